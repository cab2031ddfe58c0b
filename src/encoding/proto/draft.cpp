#include "encoding/proto/draft.h"

#include <google/protobuf/message.h>

#include "base/limits.h"
#include "base/text.h"
#include "encoding/proto/whole_message.h"

namespace tenvert {
namespace {

void refuse_if_too_large(size_t size, const Hint& help) {
  if (size <= kMaxProtoBytes) return;
  refuse(Rule::kLimit, {},
         "a protobuf message must be under 2 GiB, and this one takes at least " + human_size(size),
         help);
}

}  // namespace

bool Draft::is_empty() const {
  std::vector<const FieldDescriptor*> fields;
  message_->GetReflection()->ListFields(*message_, &fields);
  return fields.empty() && attached_.empty() && unknown_records(*message_).empty();
}

void check_proto_size(size_t size) {
  refuse_if_too_large(
      size, Hint("use npy or safetensors, cut the rows with {}, or keep a part with {} or {}",
                 Flag::kBatchSize, Flag::kSelect, Flag::kSlice));
}

void check_input_proto_size(size_t size) {
  refuse_if_too_large(size, "libprotobuf cannot read it either; save it as npy or safetensors");
}

}  // namespace tenvert
