#include "formats/common/column_types.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/text.h"
#include "formats/common/body.h"

namespace tenvert {
namespace {

ColumnType::Kind column_kind(std::string_view name, const Place& place) {
  std::vector<std::string_view> names;
  for (int i = 0; i <= static_cast<int>(ColumnType::Kind::kAny); ++i) {
    names.push_back(name_of(static_cast<ColumnType::Kind>(i)));
    if (names.back() == name) return static_cast<ColumnType::Kind>(i);
  }
  refuse(Rule::kUnknownDtype, place, "MLflow has no type " + quote(name), suggest(name, names));
}

void require_one_form(const std::vector<TensorSpec>& specs, std::string_view side) {
  const auto require = [&](bool holds, std::string_view fault) {
    if (!holds)
      refuse(Rule::kBadModel, {}, fmt::format("the signature's {} {}", side, fault),
             "MLflow cannot load such a model; log it again");
  };
  std::set<std::string_view> names;
  for (const TensorSpec& spec : specs) {
    require(spec.column.has_value() == specs[0].column.has_value(), "mix columns and tensors");
    require(spec.name.empty() == specs[0].name.empty(), "have names only in part");
    require(spec.column || !spec.name.empty() || specs.size() == 1,
            "are several tensors without names");
    require(spec.name.empty() || names.insert(spec.name).second,
            "have the name " + quote(spec.name) + " twice");
  }
}

}  // namespace

ColumnType read_column_type(const JsonValue& value, const Path& path) {
  using enum ColumnType::Kind;
  const JsonValue name = required_member(value, "type", path);
  const Place place = {member_path(path, "type"), name.offset()};
  if (read_string(name, place.path) == "sparkml_vector") return {kArray, {{kDouble}}};
  ColumnType type = {column_kind(name.text(), place)};
  if (type.kind == kArray || type.kind == kMap) {
    const std::string_view key = type.kind == kArray ? "items" : "values";
    type.parts.push_back(
        read_column_type(required_member(value, key, path), member_path(path, key)));
  } else if (type.kind == kObject) {
    const Path parent = member_path(path, "properties");
    for (const JsonMember& member : required_member(value, "properties", path).members()) {
      ColumnType& part = type.parts.emplace_back(
          read_column_type(member.value, member_path(parent, member.name())));
      part.name = member.name();
      part.optional = is_marked_optional(member.value);
    }
    std::ranges::sort(type.parts, {}, &ColumnType::name);
  }
  return type;
}

bool is_marked_optional(const JsonValue& value) {
  if (const JsonValue* const required = value.find("required")) return required->text() == "false";
  // Older releases of MLflow wrote the opposite key.
  const JsonValue* const optional = value.find("optional");
  return optional != nullptr && optional->text() == "true";
}

void make_column(TensorSpec& spec, ColumnType type) {
  spec.dtype = type.dtype();
  spec.shape = std::vector<Dimension>{kAnySize};
  spec.column = std::move(type);
}

void require_mlflow_form(const Signature& signature) {
  if (signature.inputs.empty()) {
    refuse(Rule::kMissingField, {}, "the model has no signature of its inputs",
           "log it again with signature=infer_signature(x, y), or with an input_example");
  }
  require_one_form(signature.inputs, "inputs");
  require_one_form(signature.outputs, "outputs");
  for (const TensorSpec& parameter : signature.parameters) {
    if (!parameter.column)
      refuse(Rule::kMissingField, {}, "the parameter " + quote(parameter.name) + " has no type");
  }
}

}  // namespace tenvert
