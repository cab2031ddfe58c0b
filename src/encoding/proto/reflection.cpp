#include "encoding/proto/reflection.h"

#include <fmt/format.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include <algorithm>
#include <bit>
#include <limits>

#include "base/text.h"
#include "encoding/json/number_writer.h"
#include "encoding/proto/message_type.h"
#include "encoding/proto/well_known.h"

// Only these accessors reach a repeated field's memory; their successors copy each element.
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

namespace tenvert {
namespace {

template <class Visit>
auto visit_element_type(const FieldDescriptor& field, Visit visit) {
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_BOOL:
      return visit(bool{}, DType::kBool);
    case FieldDescriptor::CPPTYPE_FLOAT:
      return visit(float{}, DType::kFloat32);
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return visit(double{}, DType::kFloat64);
    case FieldDescriptor::CPPTYPE_INT64:
      return visit(int64_t{}, DType::kInt64);
    case FieldDescriptor::CPPTYPE_UINT32:
      return visit(uint32_t{}, DType::kUint32);
    case FieldDescriptor::CPPTYPE_UINT64:
      return visit(uint64_t{}, DType::kUint64);
    default:
      return visit(int32_t{}, DType::kInt32);
  }
}

}  // namespace

const Descriptor& MessageType::descriptor() const { return *prototype().GetDescriptor(); }

const FieldDescriptor* field_numbered(const Descriptor& type, int number) {
  const FieldDescriptor* const field = type.FindFieldByNumber(number);
  if (field != nullptr || !type.IsExtensionNumber(number)) return field;
  return type.file()->pool()->FindExtensionByNumber(&type, number);
}

const FieldDescriptor* find_field(const Descriptor& type, std::string_view name) {
  const FieldDescriptor* found = nullptr;
  for (int i = 0; i < type.field_count(); ++i) {
    const FieldDescriptor* const field = type.field(i);
    if (name == field->json_name()) return field;
    if (name == field->name()) found = field;
  }
  if (!name.starts_with('[') || !name.ends_with(']')) return found;
  found = type.file()->pool()->FindExtensionByName(std::string(name.substr(1, name.size() - 2)));
  return found != nullptr && found->containing_type() == &type ? found : nullptr;
}

std::vector<std::string_view> field_names(const Descriptor& type, bool snake_case) {
  std::vector<std::string_view> names(static_cast<size_t>(type.field_count()));
  std::ranges::generate(names, [&, i = 0]() mutable -> std::string_view {
    const FieldDescriptor& field = *type.field(i++);
    return snake_case ? field.name() : field.json_name();
  });
  return names;
}

std::string_view text_name(const FieldDescriptor& field) {
  return field.type() == FieldDescriptor::TYPE_GROUP ? field.message_type()->name() : field.name();
}

std::string field_key(const FieldDescriptor& field, bool snake_case) {
  if (field.is_extension()) return fmt::format("[{}]", std::string_view(field.full_name()));
  return std::string(snake_case ? field.name() : field.json_name());
}

Path path_through(const Path& parent, const FieldDescriptor& field, bool snake_case) {
  const Descriptor& type = *field.containing_type();
  const JsonForm form = json_form(type);
  const bool is_named =
      type.map_key() == nullptr && form != JsonForm::kValue && form != JsonForm::kCollection;
  return is_named ? member_path(parent, field_key(field, snake_case)) : parent;
}

std::vector<const FieldDescriptor*> present_fields(const Message& message,
                                                   const Attachments& attached) {
  const Descriptor& type = *message.GetDescriptor();
  if (type.map_key() != nullptr) return {type.map_key(), type.map_value()};
  std::vector<const FieldDescriptor*> fields;
  message.GetReflection()->ListFields(message, &fields);
  for (const FieldDescriptor* field : attached.set_fields(message)) {
    const auto at = std::ranges::lower_bound(fields, field->number(), {}, &FieldDescriptor::number);
    if (at == fields.end() || *at != field) fields.insert(at, field);
  }
  return fields;
}

const Message& prototype_of_field(const Message& parent, const FieldDescriptor& field) {
  return *parent.GetReflection()->GetMessageFactory()->GetPrototype(field.message_type());
}

Message& inner_message(Message& parent, const FieldDescriptor& field) {
  const auto& reflection = *parent.GetReflection();
  return field.is_repeated() ? *reflection.AddMessage(&parent, &field)
                             : *reflection.MutableMessage(&parent, &field);
}

void for_each_inner(const Message& parent, const FieldDescriptor& field,
                    const std::function<void(const Message&)>& visit) {
  const auto& reflection = *parent.GetReflection();
  if (!field.is_repeated()) return visit(reflection.GetMessage(parent, &field));
  for (const Message& item : reflection.GetRepeatedPtrField<Message>(parent, &field)) visit(item);
}

uint64_t number_bits(const Message& message, const FieldDescriptor& field, int index) {
  using google::protobuf::Reflection;
  const Reflection& reflection = *message.GetReflection();
  const auto get = [&](auto single, auto repeated) {
    return field.is_repeated() ? (reflection.*repeated)(message, &field, index)
                               : (reflection.*single)(message, &field);
  };
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_BOOL:
      return get(&Reflection::GetBool, &Reflection::GetRepeatedBool) ? 1 : 0;
    case FieldDescriptor::CPPTYPE_FLOAT:
      return std::bit_cast<uint32_t>(get(&Reflection::GetFloat, &Reflection::GetRepeatedFloat));
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return std::bit_cast<uint64_t>(get(&Reflection::GetDouble, &Reflection::GetRepeatedDouble));
    case FieldDescriptor::CPPTYPE_UINT32:
      return get(&Reflection::GetUInt32, &Reflection::GetRepeatedUInt32);
    case FieldDescriptor::CPPTYPE_UINT64:
      return get(&Reflection::GetUInt64, &Reflection::GetRepeatedUInt64);
    case FieldDescriptor::CPPTYPE_INT64:
      return static_cast<uint64_t>(get(&Reflection::GetInt64, &Reflection::GetRepeatedInt64));
    case FieldDescriptor::CPPTYPE_ENUM:
      return static_cast<uint64_t>(
          get(&Reflection::GetEnumValue, &Reflection::GetRepeatedEnumValue));
    default:
      return static_cast<uint64_t>(get(&Reflection::GetInt32, &Reflection::GetRepeatedInt32));
  }
}

std::string number_text(const Message& message, const FieldDescriptor& field) {
  const uint64_t bits = number_bits(message, field);
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_BOOL:
      return bits != 0 ? "true" : "false";
    case FieldDescriptor::CPPTYPE_FLOAT:
      return format_float(std::bit_cast<float>(static_cast<uint32_t>(bits)));
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return format_float(std::bit_cast<double>(bits));
    case FieldDescriptor::CPPTYPE_UINT64:
      return std::to_string(bits);
    default:
      return std::to_string(static_cast<int64_t>(bits));
  }
}

std::optional<std::string_view> enum_name(const FieldDescriptor& field, int number) {
  const auto* const value = field.enum_type()->FindValueByNumber(number);
  if (value == nullptr) return std::nullopt;
  return value->name();
}

bool has_closed_enum(const FieldDescriptor& field) {
  if (field.enum_type() == nullptr) return false;
#if GOOGLE_PROTOBUF_VERSION >= 4023000
  return field.legacy_enum_field_treated_as_closed();
#else
  return field.file()->syntax() != google::protobuf::FileDescriptor::SYNTAX_PROTO3;
#endif
}

DType dtype_of_field(const FieldDescriptor& field) {
  if (field.type() == FieldDescriptor::TYPE_STRING) return DType::kString;
  if (field.type() == FieldDescriptor::TYPE_BYTES) return DType::kBytes;
  return visit_element_type(field, [](auto /*zero*/, DType dtype) { return dtype; });
}

Tensor field_values(const Message& message, const FieldDescriptor& field,
                    std::shared_ptr<const void> owner) {
  const auto& reflection = *message.GetReflection();
  if (!field.is_repeated()) {
    const std::string& bytes = reflection.GetStringReference(message, &field, nullptr);
    return {TensorType::vector(DType::kUint8, bytes.size()), SharedBytes{bytes, std::move(owner)}};
  }
  if (field.cpp_type() == FieldDescriptor::CPPTYPE_STRING) {
    const auto& texts = reflection.GetRepeatedPtrField<std::string>(message, &field);
    return Tensor::of_text(
        TensorType::vector(dtype_of_field(field), static_cast<size_t>(texts.size())),
        {texts.begin(), texts.end()}, std::move(owner));
  }
  return visit_element_type(field, [&]<class T>(T /*zero*/, DType dtype) {
    const auto& values = reflection.GetRepeatedField<T>(message, &field);
    const auto type = TensorType::vector(dtype, static_cast<size_t>(values.size()));
    const char* const data = values.empty() ? "" : reinterpret_cast<const char*>(values.data());
    return Tensor(type, SharedBytes{{data, type.storage_size()}, std::move(owner)});
  });
}

Tensor field_content(const Message& message, const FieldDescriptor& field,
                     const Attachments& attached) {
  const auto tensors = attached.find(message, field.number());
  return tensors.empty() ? field_values(message, field, nullptr) : tensors[0];
}

char* append_elements(Message& message, const FieldDescriptor& field, size_t count) {
  if (count == 0) return nullptr;
  return visit_element_type(field, [&]<class T>(T /*zero*/, DType /*dtype*/) {
    auto& values = *message.GetReflection()->MutableRepeatedField<T>(&message, &field);
    if (std::cmp_greater(count, std::numeric_limits<int>::max() - values.size() - 16)) {
      refuse(Rule::kLimit, {}, counted(count, "value") + " are more than a protobuf field holds",
             "write npy or safetensors instead");
    }
    values.Reserve(values.size() + static_cast<int>(count));
    return reinterpret_cast<char*>(values.AddNAlreadyReserved(static_cast<int>(count)));
  });
}

Finding unknown_dtype(const Place& place, std::string_view given,
                      const std::vector<std::string_view>& names) {
  const auto meant = guess_dtype(given);
  const auto match = std::ranges::find_if(names, [&](std::string_view name) {
    const auto dtype = guess_dtype(name);
    return meant && dtype && (dtype == meant || (is_text(*dtype) && is_text(*meant)));
  });
  return {Rule::kUnknownDtype, Severity::kError, place, "the format has no dtype " + quote(given),
          suggest(match == names.end() ? given : *match, names)};
}

std::vector<std::string_view> enum_names(const FieldDescriptor& field) {
  std::vector<std::string_view> names;
  // The first value of the enum stands for "unset".
  for (int i = 1; i < field.enum_type()->value_count(); ++i) {
    names.emplace_back(field.enum_type()->value(i)->name());
  }
  return names;
}

Finding unknown_enum_value(const Place& place, std::string_view given,
                           const FieldDescriptor& field) {
  std::vector<std::string_view> names = enum_names(field);
  const auto is_dtype = [](std::string_view name) { return guess_dtype(name).has_value(); };
  const bool names_type = lowercase(field.name()).find("type") != std::string::npos;
  if (names_type && std::ranges::any_of(names, is_dtype)) return unknown_dtype(place, given, names);
  names.insert(names.begin(), field.enum_type()->value(0)->name());
  return {Rule::kValueType, Severity::kError, place,
          fmt::format("{} cannot be {}", std::string_view(field.name()), quote(given)),
          suggest(given, names)};
}

}  // namespace tenvert
