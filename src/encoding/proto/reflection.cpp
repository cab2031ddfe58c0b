#include "encoding/proto/reflection.h"

#include <fmt/format.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include <algorithm>
#include <limits>

#include "base/limits.h"
#include "base/text.h"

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

const std::string& key_of(const Message& pair) {
  return pair.GetReflection()->GetStringReference(pair, pair.GetDescriptor()->field(0), nullptr);
}

void normalize_map(google::protobuf::RepeatedPtrField<Message>& pairs, Findings& findings) {
  for (Message& pair : pairs) {
    const Descriptor& type = *pair.GetDescriptor();
    if (key_of(pair).empty()) pair.GetReflection()->SetString(&pair, type.field(0), "");
    if (type.field(1)->message_type() != nullptr) {
      pair.GetReflection()->MutableMessage(&pair, type.field(1));
    }
  }
  std::stable_sort(pairs.pointer_begin(), pairs.pointer_end(),
                   [](const Message* a, const Message* b) { return key_of(*a) < key_of(*b); });
  int kept = 0;
  for (int i = 0; i < pairs.size(); ++i) {
    if (i + 1 == pairs.size() || key_of(pairs[i]) != key_of(pairs[i + 1])) {
      pairs.SwapElements(kept++, i);
      continue;
    }
    findings.warn(Rule::kDuplicateField, {key_of(pairs[i]), std::nullopt},
                  "the key " + quote(key_of(pairs[i])) + " appears twice",
                  "as in protobuf, the last one counts");
  }
  pairs.DeleteSubrange(kept, pairs.size() - kept);
}

void check_utf8(const Message& message, const FieldDescriptor& field) {
  const auto check = [&](std::string_view text) {
    if (is_utf8(text)) return;
    refuse(Rule::kValueType, {},
           fmt::format("{} must be UTF-8, found {}", std::string_view(field.name()), quote(text)));
  };
  if (!field.is_repeated()) return check(message.GetReflection()->GetString(message, &field));
  for (const std::string& text :
       message.GetReflection()->GetRepeatedPtrField<std::string>(message, &field)) {
    check(text);
  }
}

void normalize_at(Message& message, size_t depth, Findings& findings) {
  if (depth > kMaxMessageDepth) {
    refuse(Rule::kLimit, {}, fmt::format("messages are nested more than {} deep", kMaxMessageDepth),
           "protobuf counts a struct as two levels");
  }
  const auto& reflection = *message.GetReflection();
  std::vector<const FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const FieldDescriptor* field : fields) {
    if (field->type() == FieldDescriptor::TYPE_STRING) check_utf8(message, *field);
    if (field->message_type() == nullptr) continue;
    if (!field->is_repeated()) {
      normalize_at(*reflection.MutableMessage(&message, field), depth + 1, findings);
      continue;
    }
    auto& items = *reflection.MutableRepeatedPtrField<Message>(&message, field);
    if (is_map(*field) && field->message_type()->field(0)->type() == FieldDescriptor::TYPE_STRING)
      normalize_map(items, findings);
    for (Message& item : items) normalize_at(item, depth + 1, findings);
  }
}

std::optional<std::string> fault_of(const FieldDescriptor& field) {
  const Descriptor* const inner = field.message_type();
  if (field.is_map()) return "is a map; write it as a repeated message named ...Pair";
  if (field.type() == FieldDescriptor::TYPE_GROUP) return "is a group";
  if (field.enum_type() != nullptr && field.is_repeated()) return "is a repeated enum";
  if (!is_map(field)) return std::nullopt;
  const bool is_pair = field.is_repeated() && inner->field_count() == 2 &&
                       inner->field(0)->number() == 1 && inner->field(0)->has_presence() &&
                       inner->field(0)->type() == FieldDescriptor::TYPE_STRING &&
                       inner->field(1)->number() == 2 && inner->field(1)->has_presence();
  if (is_pair) return std::nullopt;
  return "is named like a map, but is no list of an optional string key and a value";
}

}  // namespace

std::optional<std::string> find_unsupported(const Descriptor& type) {
  std::vector<const Descriptor*> types = {&type};
  for (size_t next = 0; next < types.size(); ++next) {
    const Descriptor& message = *types[next];
    if (message.field_count() > kMostFields) {
      return fmt::format("{} has over {} fields", std::string_view(message.name()), kMostFields);
    }
    for (int i = 0; i < message.field_count(); ++i) {
      const FieldDescriptor& field = *message.field(i);
      if (const auto fault = fault_of(field)) return std::string(field.full_name()) + " " + *fault;
      const Descriptor* const inner = field.message_type();
      if (inner != nullptr && std::ranges::count(types, inner) == 0) types.push_back(inner);
    }
  }
  return std::nullopt;
}

bool has_unknown_fields(const Message& message) {
  const auto& reflection = *message.GetReflection();
  if (!reflection.GetUnknownFields(message).empty()) return true;
  std::vector<const FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  return std::ranges::any_of(fields, [&](const FieldDescriptor* field) {
    if (field->message_type() == nullptr) return false;
    if (!field->is_repeated()) return has_unknown_fields(reflection.GetMessage(message, field));
    const auto& items = reflection.GetRepeatedPtrField<Message>(message, field);
    return std::any_of(items.begin(), items.end(), has_unknown_fields);
  });
}

bool is_wrapper(const Descriptor& type) { return type.name() == "Int64Value"; }

bool is_map(const FieldDescriptor& field) {
  return field.message_type() != nullptr &&
         std::string_view(field.message_type()->name()).ends_with("Pair");
}

bool holds_tensor_values(const FieldDescriptor& field) {
  const std::string_view name = field.name();
  return field.message_type() == nullptr &&
         (name.ends_with("_val") || name.ends_with("_data") || name.ends_with("_content") ||
          name.ends_with("_contents"));
}

bool is_shape(const FieldDescriptor& field) {
  return field.name() == "shape" || field.name() == "dims";
}

const FieldDescriptor* find_field(const Descriptor& type, std::string_view name) {
  for (int i = 0; i < type.field_count(); ++i) {
    const FieldDescriptor* const field = type.field(i);
    if (name == field->json_name() || name == field->name()) return field;
  }
  return nullptr;
}

std::vector<std::string_view> field_names(const Descriptor& type, bool snake_case) {
  std::vector<std::string_view> names(static_cast<size_t>(type.field_count()));
  std::ranges::generate(names, [&, i = 0]() mutable -> std::string_view {
    const FieldDescriptor& field = *type.field(i++);
    return snake_case ? field.name() : field.json_name();
  });
  return names;
}

const Message& prototype_of_field(const FieldDescriptor& field) {
  return *google::protobuf::MessageFactory::generated_factory()->GetPrototype(field.message_type());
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

void normalize(Message& message, Findings& findings) { normalize_at(message, 0, findings); }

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
  // The first stands for "unset".
  for (int i = 1; i < field.enum_type()->value_count(); ++i) {
    names.emplace_back(field.enum_type()->value(i)->name());
  }
  return names;
}

Finding unknown_enum_value(const Place& place, std::string_view given,
                           const FieldDescriptor& field) {
  std::vector<std::string_view> names = enum_names(field);
  const auto is_dtype = [](std::string_view name) { return guess_dtype(name).has_value(); };
  if (std::ranges::any_of(names, is_dtype)) return unknown_dtype(place, given, names);
  names.insert(names.begin(), field.enum_type()->value(0)->name());
  return {Rule::kValueType, Severity::kError, place,
          fmt::format("{} cannot be {}", std::string_view(field.name()), quote(given)),
          suggest(given, names)};
}

}  // namespace tenvert
