#include "encoding/proto/attachments.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include "encoding/proto/reflection.h"

namespace tenvert {

void Attachments::add(const Message& message, int field_number, Tensor values) {
  Field& field = fields_[{&message, field_number}];
  field.descriptor = field_numbered(*message.GetDescriptor(), field_number);
  field.tensors.push_back(std::move(values));
}

void Attachments::remove(const Message& message, const FieldDescriptor* field) {
  fields_.erase(fields_.lower_bound({&message, field != nullptr ? field->number() : 0}),
                fields_.upper_bound(
                    {&message, field != nullptr ? field->number() : FieldDescriptor::kMaxNumber}));
}

std::span<const Tensor> Attachments::find(const Message& message, int field_number) const {
  const auto found = fields_.find({&message, field_number});
  if (found == fields_.end()) return {};
  return found->second.tensors;
}

std::vector<const FieldDescriptor*> Attachments::set_fields(const Message& message) const {
  std::vector<const FieldDescriptor*> set;
  for (auto at = fields_.lower_bound({&message, 0});
       at != fields_.end() && at->first.first == &message; ++at) {
    const auto& [field, tensors] = at->second;
    if (tensors[0].count() > 0 || field->has_presence() ||
        (field->is_repeated() && is_block(*field, tensors[0]))) {
      set.push_back(field);
    }
  }
  return set;
}

size_t Attachments::least_size() const {
  size_t size = 0;
  for (const auto& [key, field] : fields_) {
    const DType carrier = dtype_of_field(*field.descriptor);
    for (const Tensor& values : field.tensors) {
      size += is_text(carrier) ? values.nbytes()
                               : values.count() * (is_float(carrier) ? item_size(carrier) : 1);
    }
  }
  return size;
}

bool is_block(const FieldDescriptor& field, const Tensor& values) {
  return field.type() == FieldDescriptor::TYPE_BYTES && !is_text(values.dtype());
}

}  // namespace tenvert
