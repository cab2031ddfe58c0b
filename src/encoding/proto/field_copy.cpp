#include "encoding/proto/field_copy.h"

#include <fmt/format.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include <bit>
#include <utility>

#include "encoding/proto/reflection.h"

namespace tenvert {

void put_number(Message& message, const FieldDescriptor& field, uint64_t bits) {
  using google::protobuf::Reflection;
  const auto put = [&](auto set, auto add, auto value) {
    (message.GetReflection()->*(field.is_repeated() ? add : set))(&message, &field, value);
  };
  const auto low = static_cast<uint32_t>(bits);
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_BOOL:
      return put(&Reflection::SetBool, &Reflection::AddBool, bits != 0);
    case FieldDescriptor::CPPTYPE_FLOAT:
      return put(&Reflection::SetFloat, &Reflection::AddFloat, std::bit_cast<float>(low));
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return put(&Reflection::SetDouble, &Reflection::AddDouble, std::bit_cast<double>(bits));
    case FieldDescriptor::CPPTYPE_UINT32:
      return put(&Reflection::SetUInt32, &Reflection::AddUInt32, low);
    case FieldDescriptor::CPPTYPE_UINT64:
      return put(&Reflection::SetUInt64, &Reflection::AddUInt64, bits);
    case FieldDescriptor::CPPTYPE_INT64:
      return put(&Reflection::SetInt64, &Reflection::AddInt64, static_cast<int64_t>(bits));
    case FieldDescriptor::CPPTYPE_ENUM:
      return put(&Reflection::SetEnumValue, &Reflection::AddEnumValue, static_cast<int32_t>(low));
    default:
      return put(&Reflection::SetInt32, &Reflection::AddInt32, static_cast<int32_t>(low));
  }
}

void put_text(Message& message, const FieldDescriptor& field, std::string text) {
  const auto& reflection = *message.GetReflection();
  field.is_repeated() ? reflection.AddString(&message, &field, std::move(text))
                      : reflection.SetString(&message, &field, std::move(text));
}

int element_count(const Message& message, const FieldDescriptor& field) {
  return field.is_repeated() ? message.GetReflection()->FieldSize(message, &field) : 1;
}

const std::string& text_at(const Message& message, const FieldDescriptor& field, int index) {
  const auto& reflection = *message.GetReflection();
  return field.is_repeated()
             ? reflection.GetRepeatedStringReference(message, &field, index, nullptr)
             : reflection.GetStringReference(message, &field, nullptr);
}

void FieldCopy::field(const Message& from, const FieldDescriptor& source, Message& to) const {
  const FieldDescriptor* const target =
      source.containing_type() == to.GetDescriptor()
          ? &source
          : to.GetDescriptor()->FindFieldByNumber(source.number());
  if (target == nullptr || target->type() != source.type() ||
      target->is_repeated() != source.is_repeated()) {
    refuse(Rule::kUnknownField, {},
           fmt::format("{} has no counterpart in the other version of that message",
                       std::string_view(source.full_name())),
           "use the .proto file as its project publishes it");
  }
  if (const auto attached = from_attached.find(from, source.number()); !attached.empty()) {
    for (const Tensor& values : attached) to_attached.add(to, target->number(), values);
  } else if (source.message_type() != nullptr) {
    for_each_inner(from, source, [&](const Message& inner) {
      Message& copy = inner_message(to, *target);
      if (on_inner) on_inner(inner, copy);
      all_fields(inner, copy);
    });
  } else if (to_type.use_of(*target) == FieldUse::kValues) {
    to_attached.add(to, target->number(), field_values(from, source, owner));
  } else {
    for (int i = 0, count = element_count(from, source); i < count; ++i) {
      source.cpp_type() == FieldDescriptor::CPPTYPE_STRING
          ? put_text(to, *target, text_at(from, source, i))
          : put_number(to, *target, number_bits(from, source, i));
    }
  }
}

void FieldCopy::all_fields(const Message& from, Message& to) const {
  for (const FieldDescriptor* source : present_fields(from, from_attached))
    field(from, *source, to);
}

}  // namespace tenvert
