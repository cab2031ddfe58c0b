#include <absl/container/inlined_vector.h>
#include <fmt/format.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include <algorithm>
#include <memory>
#include <string>
#include <unordered_set>
#include <utility>
#include <vector>

#include "base/limits.h"
#include "base/text.h"
#include "encoding/json/node_reader.h"
#include "encoding/proto/any.h"
#include "encoding/proto/decoded.h"
#include "encoding/proto/json_fields.h"
#include "encoding/proto/reflection.h"
#include "encoding/proto/well_known.h"
#include "encoding/proto/whole_message.h"

namespace tenvert {
namespace {

using Objects = std::unordered_map<const Message*, JsonValue>;

using Fields = absl::InlinedVector<const FieldDescriptor*, 8>;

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
  const JsonValue* value = object.find(field_key(*field, false));
  if (value == nullptr) value = object.find(field->name());
  if (value == nullptr) return object.offset();
  return index ? element_offset(*value, *index) : value->offset();
}

// Whether null is a value of the field, or of its items, and does not leave it unset.
bool holds_null(const FieldDescriptor& field) {
  const Descriptor* const type = field.message_type();
  return type != nullptr ? json_form(*type) == JsonForm::kValue : is_null_value(field);
}

// The field of a google.protobuf.Value for each kind of JSON.
const FieldDescriptor& kind_field(const Descriptor& type, const JsonValue& value) {
  const int index = value.is_null()                     ? 0
                    : value.kind() == JsonKind::kNumber ? 1
                    : value.is_string()                 ? 2
                    : value.kind() == JsonKind::kBool   ? 3
                    : value.is_object()                 ? 4
                                                        : 5;
  return *type.field(index);
}

// How clients that print every field write the ones that they do not use.
bool is_blank(const JsonValue& value, const FieldDescriptor& field) {
  if (value.is_object()) {
    return value.members().empty() && (field.is_repeated() || field.message_type() == nullptr);
  }
  if (value.is_string()) {
    const bool holds_text = field.cpp_type() == FieldDescriptor::CPPTYPE_STRING;
    return value.text().empty() && (!holds_text || field.is_repeated());
  }
  return value.kind() == JsonKind::kArray && value.long_array() == nullptr && value.items().empty();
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
        fields_(tree, type, decoded, findings) {}

  void read_message(const JsonValue& value, Message& message, const Path& path, size_t depth) {
    if (!findings_.attempt([&] { read_form(value, message, path, depth); }))
      decoded_.damaged.insert(&message);
  }

 private:
  static void check_depth(const JsonValue& value, size_t depth) {
    if (depth > kMaxMessageDepth) throw DataError(nested_too_deep({"", value.offset()}));
  }

  void read_form(const JsonValue& value, Message& message, const Path& path, size_t depth) {
    check_depth(value, depth);
    const Descriptor& type = *message.GetDescriptor();
    const JsonForm form = json_form(type);
    if (form == JsonForm::kValue && value.kind() == JsonKind::kNumber)
      return fields_.read_value_number(value, message, path);
    objects_.emplace(&message, value);
    switch (form) {
      case JsonForm::kValue:
        return read_field(value, message, kind_field(type, value), path, depth);
      case JsonForm::kCollection:
        if (!type.field(0)->is_map()) require_kind(value.is_array(), value, path, "an array");
        return read_field(value, message, *type.field(0), path, depth);
      case JsonForm::kString:
        if (value.is_string() && parse_well_known(value.text(), message)) return;
        refuse(
            Rule::kValueType, {path, value.offset()},
            fmt::format("expected a {}, found {}", std::string_view(type.name()), value.describe()),
            well_known_help(type));
      case JsonForm::kAny:
        return read_any(value, message, path, depth);
      case JsonForm::kWrapper:
        if (!value.is_object()) return fields_.read_single(value, message, *type.field(0), path);
        if (type_.strict_json) {
          fields_.warn_nonstandard(value, path, "a wrapper is given as an object",
                                   "write its value alone");
        }
        [[fallthrough]];
      case JsonForm::kObject:
        require_kind(value.is_object(), value, path, "an object");
        return read_members(value, message, path, depth);
    }
  }

  void read_members(const JsonValue& object, Message& message, const Path& path, size_t depth) {
    const Descriptor& type = *message.GetDescriptor();
    Fields seen;
    for (const JsonMember& member : object.members()) {
      const FieldDescriptor* const field = find_field(type, member.name());
      if (field == nullptr || type_.use_of(*field) == FieldUse::kSkipped) {
        note_unknown(member, message, path);
      } else if (!findings_.attempt(
                     [&] { read_member(member, message, *field, path, depth, seen); })) {
        decoded_.damaged.insert(&message);
      }
    }
    for (int i = 0; i < type.field_count(); ++i) {
      const FieldDescriptor& field = *type.field(i);
      if (field.is_required() && !message.GetReflection()->HasField(message, &field) &&
          !decoded_.damaged.contains(&message)) {
        findings_.add(missing_required(field, path, object.offset()));
      }
    }
  }

  void read_any(const JsonValue& object, Message& any, const Path& path, size_t depth) {
    require_kind(object.is_object(), object, path, "an object");
    if (object.members().empty() || !check_unique_keys(object, path, findings_)) return;
    const JsonValue* const url = object.find("@type");
    if (url == nullptr) {
      refuse(Rule::kMissingField, {path, object.offset()}, R"(an Any needs the key "@type")",
             R"(name its message, as in "@type": "type.googleapis.com/package.Name")");
    }
    require_kind(url->is_string(), *url, member_path(path, "@type"), "a string");
    const auto payload_type = PayloadType::find(type_.outermost(), url->text());
    if (!payload_type) throw DataError(unknown_payload_type(url->text(), {path, url->offset()}));

    const MessageType type = payload_type->type();
    Decoded payload = {.message = std::shared_ptr<Message>(type.prototype().New())};
    Objects objects;
    ProtoJsonReader(tree_, type, payload, objects, findings_)
        .read_form(payload_of(object, type.descriptor(), path), *payload.message,
                   member_path(path, "value"), depth + 1);
    const auto& reflection = *any.GetReflection();
    reflection.SetString(&any, any.GetDescriptor()->field(0), std::string(url->text()));
    reflection.SetString(&any, any.GetDescriptor()->field(1), pack_payload(std::move(payload)));
  }

  // A payload's fields stand beside "@type". A payload with its own JSON form stands under "value".
  JsonValue payload_of(const JsonValue& any, const Descriptor& type, const Path& path) {
    std::vector<JsonMember> members(any.members().begin(), any.members().end());
    std::erase_if(members, [](const JsonMember& member) { return member.name() == "@type"; });
    const bool has_value = members.size() == 1 && members[0].name() == "value";
    // Go writes an Empty that way too.
    if (json_form(type) == JsonForm::kObject &&
        !(has_value && type.full_name() == "google.protobuf.Empty")) {
      return tree_.make_object(any.offset(), members);
    }
    if (has_value) return members[0].value;
    refuse(Rule::kMissingField, {path, any.offset()},
           fmt::format(R"(an Any that holds a {} has just the keys "@type" and "value")",
                       std::string_view(type.name())));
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
    const Path path = type_.use_of(field) == FieldUse::kItems
                          ? parent
                          : member_path(parent, field_key(field, type_.paths_use_proto_names));
    const bool is_absent = value.is_null() && (field.is_repeated() || !holds_null(field));

    const auto* const choice = field.real_containing_oneof();
    if (std::ranges::count(seen, &field) > 0 ||
        (choice != nullptr && !is_absent && message.GetReflection()->HasOneof(message, choice))) {
      refuse(Rule::kDuplicateField, {path, member.key.offset()},
             quote(member.name()) + " sets a field that is already set", "keep one of them");
    }
    seen.push_back(&field);
    if (is_absent || (!type_.strict_json && is_blank(value, field))) return;
    read_field(value, message, field, path, depth);
  }

  void read_field(const JsonValue& value, Message& message, const FieldDescriptor& field,
                  const Path& path, size_t depth) {
    if (field.is_map()) return read_map(value, message, field, path, depth + 1);
    if (field.is_repeated()) {
      if (!value.is_array()) {
        fields_.warn_nonstandard(value, path, "a list is given as a bare value", "put it in [ ]");
      }
      if (field.message_type() != nullptr) return read_messages(value, message, field, path, depth);
      if (field.enum_type() != nullptr) return fields_.read_enums(value, message, field, path);
      return fields_.read_values(value, message, field, path);
    }
    if (field.message_type() == nullptr) return fields_.read_single(value, message, field, path);
    check_depth(value, depth + 1);
    read_message(value, inner_message(message, field), path, depth + 1);
  }

  void read_map(const JsonValue& object, Message& message, const FieldDescriptor& field,
                const Path& path, size_t depth) {
    require_kind(object.is_object(), object, path, "an object");
    const Descriptor& type = *field.message_type();
    // Different strings, such as "1" and "1.0", may be one number.
    const bool compares_numbers = check_unique_keys(object, path, findings_) &&
                                  type.map_key()->type() != FieldDescriptor::TYPE_STRING;
    std::unordered_set<uint64_t> numbers;
    for (const JsonMember& member : object.members()) {
      check_depth(member.value, depth + (type.map_value()->message_type() != nullptr ? 1 : 0));
      Message& entry = inner_message(message, field);
      const Path at = member_path(path, member.name());
      fields_.read_key(member.key, entry, at);
      if (compares_numbers && !decoded_.damaged.contains(&entry) &&
          !numbers.insert(number_bits(entry, *type.map_key())).second) {
        report_repeated_key(member.key, path, findings_);
      }
      if (type.map_value()->message_type() == nullptr) objects_.emplace(&entry, member.value);
      read_field(member.value, entry, *type.map_value(), at, depth);
    }
  }

  void read_messages(const JsonValue& value, Message& message, const FieldDescriptor& field,
                     const Path& path, size_t depth) {
    const auto read_item = [&](const JsonValue& item) {
      check_depth(item, depth + 1);
      const auto index = static_cast<size_t>(message.GetReflection()->FieldSize(message, &field));
      read_message(item, inner_message(message, field), item_path(path, index), depth + 1);
    };
    if (!value.is_array()) return read_item(value);
    const JsonForm form = json_form(*field.message_type());
    require_kind(form != JsonForm::kObject || !value.is_run(), value, path,
                 "objects, not numbers, in an array");
    const bool holds_arrays = form == JsonForm::kValue || form == JsonForm::kCollection;
    const JsonValue list = tree_.expand(value);
    for (const JsonValue& item : list.items()) {
      if (holds_arrays || !item.is_array()) {
        read_item(item);
        continue;
      }

      fields_.warn_nonstandard(item, path, "the list is nested once too often",
                               "remove the inner [ ]");
      read_messages(item, message, field, path, depth);
    }
  }

  JsonTree& tree_;
  const MessageType& type_;
  Decoded& decoded_;
  Objects& objects_;
  Findings& findings_;
  JsonFieldReader fields_;
};

}  // namespace

Decoded decode_json(JsonTree& tree, const JsonValue& value, const MessageType& type,
                    Findings& findings) {
  Decoded decoded;
  decoded.message.reset(type.prototype().New());
  decoded.snake_case = type.paths_use_proto_names;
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
