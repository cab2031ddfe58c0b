#include "formats/message/json_values.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "document/marks.h"
#include "encoding/proto/field_copy.h"
#include "encoding/proto/maps.h"
#include "encoding/proto/reflection.h"
#include "encoding/proto/well_known.h"

namespace tenvert::message {
namespace {

// Null for a Value that is not set, which means null too.
const FieldDescriptor* kind_of(const Message& value) {
  const FieldDescriptor* const kind =
      value.GetReflection()->GetOneofFieldDescriptor(value, value.GetDescriptor()->oneof_decl(0));
  return kind != nullptr && kind->enum_type() == nullptr ? kind : nullptr;
}

// Gathers nested lists whose scalars are of one type, and whose lengths agree at each depth.
class Block {
 public:
  bool add_list(const Message& parent, const FieldDescriptor& field, size_t depth) {
    const int count = element_count(parent, field);
    if (depth == shape_.size() && kind_ == nullptr) shape_.push_back(count);
    if (depth >= shape_.size() || shape_[depth] != count) return false;
    for (int i = 0; i < count; ++i) {
      if (!add(parent.GetReflection()->GetRepeatedMessage(parent, &field, i), depth + 1))
        return false;
    }
    return true;
  }

  Tensor finish() && {
    const TensorType type(kind_ != nullptr ? dtype_of_field(*kind_) : DType::kFloat64, shape_);
    return is_text(type.dtype()) ? Tensor::of_text(type, std::move(texts_))
                                 : Tensor(type, SharedBytes::own(std::move(numbers_)));
  }

 private:
  bool add(const Message& value, size_t depth) {
    const FieldDescriptor* const kind = kind_of(value);
    if (kind == nullptr) return false;
    if (const Descriptor* const inner = kind->message_type()) {
      return json_type_of(*inner) == JsonType::kList &&
             add_list(value.GetReflection()->GetMessage(value, kind), *inner->field(0), depth);
    }
    if (depth != shape_.size() || (kind_ != nullptr && kind != kind_)) return false;
    kind_ = kind;
    const DType dtype = dtype_of_field(*kind);
    is_text(dtype)
        ? texts_.push_back(text_at(value, *kind))
        : void(numbers_.append(little_endian(number_bits(value, *kind)), 0, item_size(dtype)));
    return true;
  }

  Shape shape_;
  const FieldDescriptor* kind_ = nullptr;
  std::string numbers_;
  std::vector<std::string> texts_;
};

}  // namespace

JsonType json_type_of(const Descriptor& type) {
  if (json_form(type) == JsonForm::kObject) return JsonType::kNone;
  switch (type.well_known_type()) {
    case Descriptor::WELLKNOWNTYPE_VALUE:
      return JsonType::kValue;
    case Descriptor::WELLKNOWNTYPE_STRUCT:
      return JsonType::kStruct;
    case Descriptor::WELLKNOWNTYPE_LISTVALUE:
      return JsonType::kList;
    default:
      return JsonType::kNone;
  }
}

Node read_json_list(const Message& parent, const FieldDescriptor& field) {
  if (Block block; block.add_list(parent, field, 0)) return {std::move(block).finish()};
  List list;
  for_each_inner(parent, field,
                 [&](const Message& item) { list.items.push_back(read_json_value(item)); });
  return {std::move(list)};
}

Node read_json_value(const Message& message) {
  const Descriptor& type = *message.GetDescriptor();
  if (json_type_of(type) == JsonType::kList) return read_json_list(message, *type.field(0));
  if (json_type_of(type) == JsonType::kStruct) {
    Struct members;
    for (const auto& [key, value] : message_entries(message, type.field(0)->number()))
      members.push_back({key, read_json_value(value)});
    return members.empty() ? mark(kEmptyMark) : Node{std::move(members)};
  }
  const FieldDescriptor* const kind = kind_of(message);
  if (kind == nullptr) return mark(kNullMark);
  if (kind->message_type() == nullptr) return {read_scalar(message, *kind)};
  return read_json_value(message.GetReflection()->GetMessage(message, kind));
}

Tensor read_scalar(const Message& message, const FieldDescriptor& field, int index) {
  const auto text = [](DType dtype, std::string value) {
    return Tensor::of_text({dtype, {}}, std::vector{std::move(value)});
  };
  const DType dtype = dtype_of_field(field);
  if (is_text(dtype)) return text(dtype, text_at(message, field, index));
  const uint64_t bits = number_bits(message, field, index);
  if (field.enum_type() == nullptr)
    return {{dtype, {}}, SharedBytes::own(little_endian(bits).substr(0, item_size(dtype)))};
  const auto name = enum_name(field, static_cast<int>(bits));
  return text(DType::kString, name ? std::string(*name) : std::to_string(static_cast<int>(bits)));
}

}  // namespace tenvert::message
