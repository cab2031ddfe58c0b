#include "encoding/proto/whole_message.h"

#include <fmt/format.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/message.h>
#include <google/protobuf/unknown_field_set.h>

#include <string_view>
#include <utility>
#include <vector>

#include "base/limits.h"
#include "base/text.h"
#include "encoding/proto/maps.h"
#include "encoding/proto/reflection.h"
#include "encoding/proto/wire.h"

namespace tenvert {
namespace {

class Normalizer {
 public:
  Normalizer(const Attachments& attached, Findings& findings, const Normalizing& how)
      : attached_(attached), findings_(findings), how_(how) {}

  void visit(Message& message) {
    const size_t depth = how_.depth + steps_.size();
    if (depth > kMaxMessageDepth)
      throw DataError(nested_too_deep({}, "protobuf counts a struct as two levels"));
    const Descriptor& type = *message.GetDescriptor();
    for (int index = 0; index < type.field_count(); ++index)
      visit_field(message, *type.field(index));
    if (type.extension_range_count() > 0) visit_extensions(message);
    if (how_.check_well_known && type.well_known_type() != Descriptor::WELLKNOWNTYPE_UNSPECIFIED)
      how_.check_well_known(
          message, [this] { return path(); }, depth);
  }

 private:
  struct Step {
    const FieldDescriptor* field;
    size_t index;
    const Message* message;
  };

  Path path() const {
    Path at = how_.path;
    for (const auto& [field, index, message] : steps_) {
      at = path_through(at, *field, true);
      if (field->is_map()) {
        at = member_path(at, key_text(*message));
      } else if (field->is_repeated()) {
        at = item_path(at, index);
      }
    }
    return at;
  }

  Path path_if_whole(const FieldDescriptor& field) const {
    return how_.has_whole_paths ? path_through(path(), field, true) : Path();
  }

  std::optional<size_t> offset(const Message& message, const FieldDescriptor* field) const {
    if (how_.source == nullptr || !how_.has_whole_paths) return std::nullopt;
    return how_.source->locate(message, field, std::nullopt);
  }

  void visit_extensions(Message& message) {
    const Descriptor& type = *message.GetDescriptor();
    if (type.options().message_set_wire_format()) {
      refuse(Rule::kUnknownFormat, {path()},
             quote(type.full_name()) + " has message_set_wire_format, which is not supported");
    }
    for (const FieldDescriptor* field : present_fields(message, attached_)) {
      if (field->is_extension()) visit_field(message, *field);
    }
  }

  void visit_field(Message& message, const FieldDescriptor& field) {
    const auto& reflection = *message.GetReflection();
    if (field.is_required() && !reflection.HasField(message, &field) &&
        attached_.find(message, field.number()).empty()) {
      findings_.add(missing_required(field, path(), offset(message, nullptr)));
    }
    if (field.type() == FieldDescriptor::TYPE_STRING) check_utf8(message, field);
    if (field.cpp_type() != FieldDescriptor::CPPTYPE_MESSAGE) return;
    if (!field.is_repeated()) {
      // A map's entry is written with its value, even if it was read without.
      if (reflection.HasField(message, &field) || field.containing_type()->map_key() != nullptr)
        visit_inner(field, 0, inner_message(message, field));
      return;
    }
    if (field.is_map() && reflection.FieldSize(message, &field) > 1) {
      for (const std::string& key : arrange_map(message, field, how_.order)) {
        findings_.warn(Rule::kDuplicateField,
                       {member_path(path_if_whole(field), key), offset(message, &field)},
                       "the key " + quote(key) + " appears twice",
                       "as in protobuf, the last one counts");
      }
    }
    for (int i = 0, count = reflection.FieldSize(message, &field); i < count; ++i)
      visit_inner(field, i, *reflection.MutableRepeatedMessage(&message, &field, i));
  }

  void visit_inner(const FieldDescriptor& field, int index, Message& inner) {
    steps_.push_back({&field, static_cast<size_t>(index), &inner});
    visit(inner);
    steps_.pop_back();
  }

  void check_utf8(const Message& message, const FieldDescriptor& field) const {
    const auto check = [&](std::string_view text) {
      if (is_utf8(text)) return;
      refuse(
          Rule::kValueType, {path_if_whole(field), offset(message, &field)},
          fmt::format("{} must be UTF-8, found {}", std::string_view(field.name()), quote(text)));
    };
    const auto& reflection = *message.GetReflection();
    if (!field.is_repeated()) {
      if (reflection.HasField(message, &field))
        check(reflection.GetStringReference(message, &field, nullptr));
      return;
    }
    for (int i = 0, count = reflection.FieldSize(message, &field); i < count; ++i)
      check(reflection.GetRepeatedStringReference(message, &field, i, nullptr));
  }

  const Attachments& attached_;
  Findings& findings_;
  const Normalizing& how_;
  std::vector<Step> steps_;
};

void append_unknown_records(const Message& message, std::string& route, std::string& out) {
  const auto& reflection = *message.GetReflection();
  if (const auto& unknown = reflection.GetUnknownFields(message); !unknown.empty()) {
    std::string records;
    unknown.SerializeToString(&records);
    append_length_record(out, 1, route);
    append_length_record(out, 2, records);
  }
  std::vector<const FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const FieldDescriptor* field : fields) {
    if (field->message_type() == nullptr) continue;
    uint64_t index = 0;
    for_each_inner(message, *field, [&](const Message& inner) {
      const size_t length = route.size();
      append_varint(route, static_cast<uint64_t>(field->number()));
      append_varint(route, index++);
      append_unknown_records(inner, route, out);
      route.resize(length);
    });
  }
}

}  // namespace

void normalize(Message& message, const Attachments& attached, Findings& findings,
               const Normalizing& how) {
  Normalizer(attached, findings, how).visit(message);
}

std::string unknown_records(const Message& message) {
  std::string route;
  std::string records;
  append_unknown_records(message, route, records);
  return records;
}

Finding nested_too_deep(const Place& place, Hint help) {
  return {Rule::kLimit, Severity::kError, place,
          fmt::format("messages are nested more than {} deep", kMaxMessageDepth), std::move(help)};
}

Finding missing_required(const FieldDescriptor& field, const Path& parent,
                         std::optional<size_t> offset) {
  return {Rule::kMissingField,
          Severity::kError,
          {member_path(parent, field.name()), offset},
          fmt::format("{} is required", std::string_view(field.full_name())),
          "set the field"};
}

}  // namespace tenvert
