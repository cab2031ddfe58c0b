#include "pipeline/assignments.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "base/usage_error.h"
#include "encoding/json/documents.h"
#include "encoding/json/node_writer.h"
#include "formats/common/body.h"
#include "formats/table.h"

namespace tenvert {
namespace {

constexpr std::string_view kParameterPrefix = "parameters.";
constexpr std::string_view kMetadataPrefix = "metadata.";

// JSON if it parses as such, and otherwise a string.
Node parameter_value(std::string_view text) {
  JsonTree tree(text);
  Findings faults;
  std::string json;
  faults.attempt([&] {
    const auto [value, end] = tree.parse(0, text.size());
    if (trim(text.substr(end)).empty() && !has_non_finite(value)) json = compact_text(value);
  });
  tree.check_unread(faults);
  const bool is_strict = !json.empty() && !faults.has_errors();
  return {JsonText{is_strict ? json : json_text([&](JsonWriter& writer) { writer.string(text); })}};
}

bool has_metadata(Format format) {
  return format.schema->file && format.schema->capabilities.fields.contains(FieldKind::kMetadata);
}

// Empty if the schema has no such field.
std::string_view slot_name(const Schema& schema, FieldKind kind) {
  const auto slot = std::ranges::find(schema.slots, kind, &FieldSlot::kind);
  return slot != schema.slots.end() ? slot->name : "";
}

const FieldSlot& slot_named(std::string_view name, Format format, bool has_parameters) {
  const auto slots = format.schema->document_schema().slots;
  const auto slot = std::ranges::find_if(slots, [&](const FieldSlot& candidate) {
    return candidate.name == name ||
           (candidate.kind == FieldKind::kSignatureName && name == "signature_name");
  });
  if (slot != slots.end()) return *slot;
  std::vector<std::string_view> names(slots.size());
  std::ranges::transform(slots, names.begin(), &FieldSlot::name);
  if (has_parameters) names.emplace_back("parameters.KEY");
  if (has_metadata(format)) names.emplace_back("metadata.KEY");
  throw UsageError(fmt::format("{} has no field {} to set", format.schema->name, quote(name)),
                   names.empty() ? Hint("name a request format with {}", Flag::kTo)
                                 : suggest(name, names, "its fields are"));
}

}  // namespace

Assignments::Assignments(std::span<const std::string> texts, Format format)
    : schema_(format.schema->document_schema()) {
  const bool has_parameters = format.schema->capabilities_in(format.encoding.value())
                                  .fields.contains(FieldKind::kParameters);
  for (const std::string_view text : texts) {
    const size_t equals = text.find('=');
    if (equals == std::string_view::npos) {
      throw UsageError("--set takes FIELD=TEXT, found " + quote(text),
                       Hint("write it as in {}", Option{Flag::kSet, "model_name=resnet"}));
    }
    const std::string_view name = text.substr(0, equals);
    const std::string_view value = text.substr(equals + 1);
    if (!is_utf8(text))
      throw UsageError("the text for --set " + std::string(name) + " is not UTF-8");
    if (schema_.is_users()) {
      assigned_.push_back({FieldKind::kAssigned, std::string(name), std::string(value)});
      continue;
    }
    if (has_parameters && name.starts_with(kParameterPrefix) && name != kParameterPrefix) {
      parameters_.push_back(
          {std::string(name.substr(kParameterPrefix.size())), parameter_value(value)});
      continue;
    }
    if (has_metadata(format) && name.starts_with(kMetadataPrefix) && name != kMetadataPrefix) {
      metadata_.push_back({FieldKind::kMetadata, std::string(name.substr(kMetadataPrefix.size())),
                           std::string(value)});
      continue;
    }
    const FieldSlot& slot = slot_named(name, format, has_parameters);
    if (slot.is_number && !value.empty() && !to_integer<int64_t>(value)) {
      throw UsageError(
          fmt::format("{} is a number, found {}", slot.name, quote(value)),
          fmt::format("for a label, set {}", slot_name(schema_, FieldKind::kVersionLabel)));
    }
    fields_.push_back({&slot, std::string(value)});
  }
}

void Assignments::apply(Document& document, Findings& findings) const {
  EnumSet<FieldKind> assigned;
  for (const auto& [slot, value] : fields_) {
    // The first --set replaces what the input had, and later ones add to a list.
    const bool adds = slot->kind == FieldKind::kRequestedOutput && assigned.contains(slot->kind);
    if (adds && !value.empty()) {
      document.fields.push_back({slot->kind, std::string(slot->name), value});
    } else {
      document.set_field(slot->kind, slot->name, value);
    }
    assigned.insert(slot->kind);
  }
  if (assigned.intersects({FieldKind::kModelVersion, FieldKind::kVersionLabel}) &&
      document.field(FieldKind::kModelVersion) && document.field(FieldKind::kVersionLabel) &&
      !slot_name(schema_, FieldKind::kVersionLabel).empty()) {
    throw UsageError(
        "a request has a version or a version label, not both",
        Hint("clear the other first, as in {}",
             Option{Flag::kSet, fmt::format("{}=", slot_name(schema_, FieldKind::kModelVersion))}));
  }
  for (const Field& entry : metadata_) {
    std::erase_if(document.fields, [&](const Field& field) {
      return field.kind == entry.kind && field.name == entry.name;
    });
    if (!entry.text().empty()) document.fields.push_back(entry);
  }
  std::ranges::copy(assigned_, std::back_inserter(document.fields));
  if (!parameters_.empty()) set_parameters(document, findings);
}

void Assignments::set_parameters(Document& document, Findings& findings) const {
  if (document.parameters() == nullptr)
    document.fields.push_back({FieldKind::kParameters, "parameters", Node()});
  Node& parameters = *document.parameters();
  if (!parameters.is<Struct>()) {
    if (!parameters.is<Empty>()) {
      findings.warn(Rule::kLossy, {"parameters"},
                    "the parameters have no names, so --set replaces them");
    }
    parameters.value = Struct{};
  }
  Struct& members = *parameters.get<Struct>();
  for (const Member& member : parameters_) {
    const auto same = std::ranges::find(members, member.name, &Member::name);
    (same != members.end() ? *same : members.emplace_back()) = member;
  }
}

}  // namespace tenvert
