#include "encoding/proto/draft.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include "base/limits.h"
#include "base/text.h"
#include "encoding/proto/reflection.h"
#include "tensor/convert.h"

namespace tenvert {
namespace {

void copy_in_parallel(const Tensor& values, char* out) {
  // A chunk spans whole huge pages, so that two threads seldom fault on the same one.
  const Chunks chunks = {values.count(), values.chunks().size * 8};
  parallel_for(chunks.count(), [&](size_t chunk, Scratch&) {
    const size_t first = chunks.first(chunk);
    values.copy_to(first, chunks.length(chunk), out + first * item_size(values.dtype()));
  });
}

void fill_field(Message& message, const FieldDescriptor& field, const Tensor& values) {
  const auto& reflection = *message.GetReflection();
  if (field.cpp_type() != FieldDescriptor::CPPTYPE_STRING) {
    return copy_in_parallel(converted(values, dtype_of_field(field)),
                            append_elements(message, field, values.count()));
  }
  if (is_text(values.dtype())) {
    return values.for_each_text(
        [&](std::string_view text) { reflection.AddString(&message, &field, std::string(text)); });
  }
  std::string bytes;
  bytes.reserve(values.type().storage_size());
  values.write_to([&](Bytes piece) { bytes += piece; });
  if (field.is_repeated()) {
    reflection.AddString(&message, &field, std::move(bytes));
  } else {
    reflection.SetString(&message, &field, std::move(bytes));
  }
}

size_t least_wire_size(const FieldDescriptor& field, const Tensor& values) {
  const DType carrier = dtype_of_field(field);
  if (is_text(carrier)) return values.nbytes();
  return values.count() * (is_float(carrier) ? item_size(carrier) : 1);
}

}  // namespace

void Draft::attach(Message& message, int field_number, Tensor values) {
  auto& [owner, tensors] = attached_[{&message, field_number}];
  owner = &message;
  tensors.push_back(std::move(values));
}

const std::vector<Tensor>* Draft::attached(const Message& message, int field_number) const {
  const auto found = attached_.find({&message, field_number});
  return found == attached_.end() ? nullptr : &found->second.second;
}

bool Draft::is_empty() const {
  std::vector<const FieldDescriptor*> fields;
  message_->GetReflection()->ListFields(*message_, &fields);
  return fields.empty() && attached_.empty() && !has_unknown_fields(*message_);
}

void Draft::fill() {
  const auto for_each_attachment = [&](const auto& visit) {
    for (const auto& [key, entry] : attached_) {
      const FieldDescriptor& field = *entry.first->GetDescriptor()->FindFieldByNumber(key.second);
      for (const Tensor& values : entry.second) visit(*entry.first, field, values);
    }
  };
  size_t least = 0;
  for_each_attachment([&](Message&, const FieldDescriptor& field, const Tensor& values) {
    least += least_wire_size(field, values);
  });
  check_proto_size(least);
  for_each_attachment(fill_field);
  attached_.clear();
}

void check_proto_size(size_t size) {
  if (size <= kMaxProtoBytes) return;
  refuse(Rule::kLimit, {},
         "a protobuf message must be under 2 GiB, and this one takes at least " + human_size(size),
         "use npy or safetensors, or keep a part with --select or --slice");
}

}  // namespace tenvert
