#include "encoding/proto/draft.h"

#include <google/protobuf/message.h>

#include "base/limits.h"
#include "base/text.h"
#include "encoding/proto/reflection.h"

namespace tenvert {

bool Draft::is_empty() const {
  std::vector<const FieldDescriptor*> fields;
  message_->GetReflection()->ListFields(*message_, &fields);
  return fields.empty() && attached_.empty() && !has_unknown_fields(*message_);
}

void check_proto_size(size_t size) {
  if (size <= kMaxProtoBytes) return;
  refuse(Rule::kLimit, {},
         "a protobuf message must be under 2 GiB, and this one takes at least " + human_size(size),
         "use npy or safetensors, or keep a part with --select or --slice");
}

}  // namespace tenvert
