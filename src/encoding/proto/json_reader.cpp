#include <absl/container/inlined_vector.h>
#include <fmt/format.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include <algorithm>
#include <span>

#include "base/limits.h"
#include "base/text.h"
#include "encoding/json/long_text.h"
#include "encoding/json/node_reader.h"
#include "encoding/json/number_reader.h"
#include "encoding/proto/decoded.h"
#include "encoding/proto/reflection.h"

namespace tenvert {
namespace {

using Objects = std::unordered_map<const Message*, JsonValue>;

using Fields = absl::InlinedVector<const FieldDescriptor*, 8>;

// In proto2 an enum is closed.
bool takes_any_number(const FieldDescriptor& field) {
#if GOOGLE_PROTOBUF_VERSION >= 4022000
  return !field.enum_type()->is_closed();
#else
  return field.enum_type()->file()->syntax() == google::protobuf::FileDescriptor::SYNTAX_PROTO3;
#endif
}

size_t element_offset(const JsonValue& value, size_t index) {
  if (value.is_run() && index < value.run().count) {
    return value.offset() + value.run().find_token(index);
  }
  const auto items = value.items();
  return index < items.size() && items[index].is_scalar() ? items[index].offset() : value.offset();
}

std::optional<size_t> locate(const Objects& objects, const Message& message,
                             const FieldDescriptor* field, std::optional<size_t> index) {
  const auto found = objects.find(&message);
  if (found == objects.end()) return std::nullopt;
  const JsonValue& object = found->second;
  if (field == nullptr) return object.offset();
  const JsonValue* value = object.find(field->json_name());
  if (value == nullptr) value = object.find(field->name());
  if (value == nullptr) return object.offset();
  return index ? element_offset(*value, *index) : value->offset();
}

// How clients that print every field write the ones that they do not use.
bool is_unset(const JsonValue& value, const FieldDescriptor& field) {
  if (value.is_object()) {
    return value.members().empty() && (field.is_repeated() || field.message_type() == nullptr);
  }
  if (value.is_string()) {
    const bool holds_text = field.cpp_type() == FieldDescriptor::CPPTYPE_STRING;
    return value.text().empty() && (!holds_text || field.is_repeated());
  }
  return value.is_null() || (value.kind() == JsonKind::kArray && value.long_array() == nullptr &&
                             value.items().empty());
}

class ProtoJsonReader {
 public:
  ProtoJsonReader(JsonTree& tree, const MessageType& type, Decoded& decoded, Objects& objects,
                  Findings& findings)
      : tree_(tree),
        type_(type),
        decoded_(decoded),
        objects_(objects),
        findings_(findings),
        decoder_(tree, kProtoJsonDialect, findings) {}

  void read_message(const JsonValue& value, Message& message, const Path& path, size_t depth) {
    objects_.emplace(&message, value);
    const Descriptor& type = *message.GetDescriptor();
    const bool whole = findings_.attempt([&] {
      if (depth > kMaxMessageDepth) {
        refuse(Rule::kLimit, {"", value.offset()},
               fmt::format("messages are nested more than {} deep", kMaxMessageDepth));
      }
      if (is_wrapper(type) && !value.is_object()) {
        return read_single(value, message, *type.field(0), path);
      }
      require(value.is_object(), value, path, "an object");
    });
    if (!whole) decoded_.damaged.insert(&message);

    Fields seen;
    for (const JsonMember& member : value.members()) {
      if (!whole) break;
      const FieldDescriptor* const field = find_field(type, member.name());
      if (field == nullptr || type_.use_of(*field) == FieldUse::kSkipped) {
        note_unknown(member, message, path);
      } else if (!findings_.attempt(
                     [&] { read_member(member, message, *field, path, depth, seen); })) {
        decoded_.damaged.insert(&message);
      }
    }
  }

 private:
  static void require(bool holds, const JsonValue& value, const Path& path,
                      std::string_view wanted) {
    if (holds) return;
    refuse(Rule::kValueType, {path, value.offset()},
           fmt::format("expected {}, found {}", wanted, value.describe()));
  }

  void warn_nonstandard(const JsonValue& value, const Path& path, std::string message, Hint help) {
    findings_.warn(Rule::kNonstandardJson, {path, value.offset()}, std::move(message),
                   std::move(help));
  }

  void note_unknown(const JsonMember& member, const Message& message, const Path& path) {
    if (type_.unknown == UnknownFields::kSkip) return;
    const Place place = {member_path(path, member.name()), member.key.offset()};
    const auto added = std::ranges::find(type_.client_keys, member.name(), &ClientKey::name);
    if (added != type_.client_keys.end()) {
      return findings_.warn(Rule::kUnknownField, place, quote(member.name()) + " is dropped",
                            fmt::format("{} add it; it is not part of the message", added->client));
    }
    const bool snake_case = member.name().find('_') != std::string_view::npos;
    const auto names = field_names(*message.GetDescriptor(), snake_case);
    if (!member.value.is_scalar() || nearest(member.name(), names)) {
      decoded_.damaged.insert(&message);
    }
    findings_.error(Rule::kUnknownField, place, "the schema has no field " + quote(member.name()),
                    suggest(member.name(), names, "the fields are"));
  }

  void read_member(const JsonMember& member, Message& message, const FieldDescriptor& field,
                   const Path& parent, size_t depth, Fields& seen) {
    const JsonValue& value = member.value;
    const Path path =
        type_.use_of(field) == FieldUse::kItems ? parent : member_path(parent, field.json_name());

    const auto* const choice = field.real_containing_oneof();
    if (std::ranges::count(seen, &field) > 0 ||
        (choice != nullptr && !value.is_null() &&
         message.GetReflection()->HasOneof(message, choice))) {
      refuse(Rule::kDuplicateField, {path, member.key.offset()},
             quote(member.name()) + " sets a field that is already set", "keep one of them");
    }
    seen.push_back(&field);
    if (is_unset(value, field)) return;
    if (field.is_map()) return read_map(value, message, field, path, depth);
    if (field.is_repeated()) {
      if (!value.is_array()) {
        warn_nonstandard(value, path, "a list is given as a bare value", "put it in [ ]");
      }
      if (field.message_type() != nullptr) return read_messages(value, message, field, path, depth);
      if (field.enum_type() != nullptr) return read_enums(value, message, field, path);
      return read_values(value, message, field, path);
    }
    if (field.message_type() == nullptr) return read_single(value, message, field, path);
    read_message(value, *message.GetReflection()->MutableMessage(&message, &field), path,
                 depth + 1);
  }

  void read_map(const JsonValue& object, Message& message, const FieldDescriptor& field,
                const Path& path, size_t depth) {
    require(object.is_object(), object, path, "an object");
    check_unique_keys(object, path, findings_);
    for (const JsonMember& member : object.members()) {
      Message& pair = *message.GetReflection()->AddMessage(&message, &field);
      const Descriptor& type = *pair.GetDescriptor();
      const Path at = member_path(path, member.name());
      read_key(member.key, pair, at);
      if (type.field(1)->message_type() == nullptr) {
        read_single(member.value, pair, *type.field(1), at);
      } else {
        read_message(member.value, *pair.GetReflection()->MutableMessage(&pair, type.field(1)), at,
                     depth + 1);
      }
    }
  }

  void read_key(const JsonValue& key, Message& entry, const Path& path) {
    const FieldDescriptor& field = *entry.GetDescriptor()->map_key();
    if (field.type() != FieldDescriptor::TYPE_BOOL) return read_single(key, entry, field, path);
    require(key.text() == "true" || key.text() == "false", key, path, "true or false");
    entry.GetReflection()->SetBool(&entry, &field, key.text() == "true");
  }

  int read_enum(const JsonValue& value, const Message& message, const FieldDescriptor& field,
                const Path& path) {
    if (value.is_string() && !to_integer<int64_t>(value.text())) {
      const auto* const named = field.enum_type()->FindValueByName(std::string(value.text()));
      if (named != nullptr) return named->number();
    } else {
      const auto number = read_number<int32_t>(value, message, DType::kInt32, path);
      if (takes_any_number(field) || enum_name(field, number)) return number;
    }
    throw DataError(unknown_enum_value({path, value.offset()}, value.text(), field));
  }

  void read_enums(const JsonValue& value, Message& message, const FieldDescriptor& field,
                  const Path& path) {
    const JsonValue list = tree_.expand(value);
    size_t index = 0;
    for (const JsonValue& item : list.is_array() ? list.items() : std::span(&list, 1)) {
      message.GetReflection()->AddEnumValue(
          &message, &field, read_enum(item, message, field, item_path(path, index++)));
    }
  }

  void read_messages(const JsonValue& value, Message& message, const FieldDescriptor& field,
                     const Path& path, size_t depth) {
    const auto& reflection = *message.GetReflection();
    if (!value.is_array()) {
      const auto index = static_cast<size_t>(reflection.FieldSize(message, &field));
      return read_message(value, *reflection.AddMessage(&message, &field), item_path(path, index),
                          depth + 1);
    }
    require(!value.is_run(), value, path, "objects, not numbers, in an array");
    for (const JsonValue& item : value.items()) {
      if (item.kind() == JsonKind::kArray) {
        warn_nonstandard(item, path, "the list is nested once too often", "remove the inner [ ]");
      }
      read_messages(item, message, field, path, depth);
    }
  }

  void read_values(const JsonValue& value, Message& message, const FieldDescriptor& field,
                   const Path& path) {
    const DType dtype = dtype_of_field(field);
    if (is_text(dtype) && type_.use_of(field) == FieldUse::kValues) {
      auto text =
          read_long_text(tree_, value, dtype == DType::kBytes ? Base64::kAlways : Base64::kNever);
      if (text && text->ndim() == 1)
        return decoded_.borrowed.add(message, field.number(), std::move(*text));
    }
    std::vector<JsonValue> cells;
    const Block block =
        flatten(tree_, is_text(dtype) ? tree_.expand(value) : value,
                is_text(dtype) ? QuotedRuns::kAreStrings : QuotedRuns::kAreNumbers, cells);
    if (block.irregular) throw DataError(ragged_finding(*block.irregular, path));
    if (block.shape.size() > 1) {
      warn_nonstandard(value, path, "the values are nested", "write them as one flat list");
      decoded_.nesting[&message] = block.shape;
    }
    if (is_text(dtype)) {
      for (size_t i = 0; i < cells.size(); ++i) {
        message.GetReflection()->AddString(&message, &field, read_text(cells[i], field, path, i));
      }
      return;
    }
    const TensorType type(dtype, block.shape, {path, value.offset()});
    char* const out = append_elements(message, field, type.count());
    try {
      const bool sound = decoder_.decode_into(cells, type, path, out);
      // A faulty value is a zero that still counts; a faulty size would mislead.
      if (!sound && type_.use_of(field) == FieldUse::kShape) {
        decoded_.damaged.insert(&message);
        message.GetReflection()->ClearField(&message, &field);
      }
    } catch (const DataError&) {
      message.GetReflection()->ClearField(&message, &field);
      throw;
    }
  }

  static std::string read_text(const JsonValue& value, const FieldDescriptor& field,
                               const Path& path, std::optional<size_t> index) {
    const bool is_bytes = field.type() == FieldDescriptor::TYPE_BYTES;
    if (value.is_string() && !is_bytes) return std::string(value.text());
    const Path at = index ? item_path(path, *index) : path;
    require(value.is_string(), value, at, is_bytes ? "a base64 string" : "a string");
    return decode_base64(value, at);
  }

  template <class T>
  T read_number(const JsonValue& value, const Message& message, DType dtype, const Path& path) {
    require(value.is_scalar(), value, path, "one value");
    T number{};
    if (!decoder_.decode_into({&value, 1}, TensorType(dtype, {}), path,
                              reinterpret_cast<char*>(&number))) {
      decoded_.damaged.insert(&message);
    }
    return number;
  }

  void read_single(const JsonValue& value, Message& message, const FieldDescriptor& field,
                   const Path& path) {
    const auto& reflection = *message.GetReflection();
    const DType dtype = dtype_of_field(field);
    const auto number = [&]<class T>(T /*zero*/) {
      return read_number<T>(value, message, dtype, path);
    };
    switch (field.cpp_type()) {
      case FieldDescriptor::CPPTYPE_STRING:
        return reflection.SetString(&message, &field, read_text(value, field, path, std::nullopt));
      case FieldDescriptor::CPPTYPE_ENUM:
        return reflection.SetEnumValue(&message, &field, read_enum(value, message, field, path));
      case FieldDescriptor::CPPTYPE_BOOL:
        return reflection.SetBool(&message, &field, number(bool{}));
      case FieldDescriptor::CPPTYPE_FLOAT:
        return reflection.SetFloat(&message, &field, number(float{}));
      case FieldDescriptor::CPPTYPE_UINT32:
        return reflection.SetUInt32(&message, &field, number(uint32_t{}));
      case FieldDescriptor::CPPTYPE_DOUBLE:
        return reflection.SetDouble(&message, &field, number(double{}));
      case FieldDescriptor::CPPTYPE_INT64:
        return reflection.SetInt64(&message, &field, number(int64_t{}));
      case FieldDescriptor::CPPTYPE_UINT64:
        return reflection.SetUInt64(&message, &field, number(uint64_t{}));
      default:
        return reflection.SetInt32(&message, &field, number(int32_t{}));
    }
  }

  JsonTree& tree_;
  const MessageType& type_;
  Decoded& decoded_;
  Objects& objects_;
  Findings& findings_;
  const CellDecoder decoder_;
};

}  // namespace

Decoded decode_json(JsonTree& tree, const JsonValue& value, const MessageType& type,
                    Findings& findings) {
  Decoded decoded;
  decoded.message.reset(type.prototype().New());
  const auto objects = std::make_shared<Objects>();
  ProtoJsonReader(tree, type, decoded, *objects, findings)
      .read_message(value, *decoded.message, "", 0);
  decoded.locate = [objects](const Message& message, const FieldDescriptor* field,
                             std::optional<size_t> index) {
    return locate(*objects, message, field, index);
  };
  return decoded;
}

}  // namespace tenvert
