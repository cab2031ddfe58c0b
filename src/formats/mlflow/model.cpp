// An MLmodel is YAML. Under `signature`, each of `inputs`, `outputs` and `params` is a string of
// JSON: a list of columns, of tensors or of parameters.
#include <filesystem>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "base/text.h"
#include "encoding/yaml/events.h"
#include "formats/common/body.h"
#include "formats/common/column_types.h"
#include "formats/mlflow/mlflow.h"

namespace tenvert {
namespace mlflow {
namespace {

struct Setting {
  std::string text;
  size_t offset;
};
// The values at the top and under `signature`, by their dotted paths.
using Settings = std::map<std::string, Setting>;

constexpr std::string_view kHintsKey = "is_signature_from_type_hint";

// Other values stay unread, since a flavor may hold YAML that has no JSON form.
void skip_node(YamlEvents& yaml) {
  constexpr size_t kDeepest = 100;
  for (size_t depth = 0;; yaml.next()) {
    const auto type = yaml.type();
    if (type == YAML_MAPPING_START_EVENT || type == YAML_SEQUENCE_START_EVENT) ++depth;
    if (type == YAML_MAPPING_END_EVENT || type == YAML_SEQUENCE_END_EVENT) --depth;
    if (depth == 0) return;
    if (depth > kDeepest)
      refuse(Rule::kLimit, {"", yaml.offset()}, "the YAML is nested over 100 deep");
  }
}

void read_mapping(YamlEvents& yaml, const std::string& prefix, Settings& settings) {
  while (yaml.next() != YAML_MAPPING_END_EVENT) {
    const std::string key =
        prefix + std::string(yaml.type() == YAML_SCALAR_EVENT ? yaml.text() : "");
    skip_node(yaml);
    if (yaml.next() == YAML_SCALAR_EVENT) {
      if (!yaml.is_plain() || (!yaml.text().empty() && yaml.text() != "null" && yaml.text() != "~"))
        settings[key] = {std::string(yaml.text()), yaml.offset()};
    } else if (key == "signature" && yaml.type() == YAML_MAPPING_START_EVENT) {
      read_mapping(yaml, "signature.", settings);
    } else if (key == "signature.inputs" || key == "signature.outputs" ||
               key == "signature.params") {
      refuse(Rule::kValueType, {key, yaml.offset()}, "expected a string of JSON",
             "put the list in single quotes, as MLflow writes it");
    } else {
      skip_node(yaml);
    }
  }
}

void read_tensor_spec(JsonTree& tree, const JsonValue& value, const Path& path, TensorSpec& spec) {
  const std::string name = read_string(required_member(value, "dtype", path), path);
  const Shape shape = read_integers(tree, required_member(value, "shape", path), path);
  spec.shape.emplace(shape.begin(), shape.end());
  for (const int64_t size : shape) {
    if (size < kAnySize)
      refuse(Rule::kBadShape, {path}, "a size is " + std::to_string(size), "-1 means any size");
  }
  // MLflow does not look into a vector of Python objects.
  if (name == "object" && shape == Shape{kAnySize}) spec.shape.reset();
  if (name == "object" || name.starts_with("datetime64") || name.starts_with("timedelta64")) return;
  std::vector<DTypeName> names = {{"str", DType::kString}};
  for (const DTypeInfo& entry : all_dtypes()) names.push_back({entry.name, entry.dtype});
  spec.dtype = dtype_named(names, name, {path});
}

TensorSpec read_spec(JsonTree& tree, const JsonValue& value, const Path& path) {
  TensorSpec spec;
  // pandas numbers the columns that have no names.
  if (const JsonValue* const name = value.find("name"))
    spec.name =
        name->kind() == JsonKind::kNumber ? std::string(name->text()) : read_string(*name, path);
  if (required_member(value, "type", path).text() == "tensor") {
    read_tensor_spec(tree, required_member(value, "tensor-spec", path), path, spec);
  } else {
    make_column(spec, read_column_type(value, path));
    spec.optional = is_marked_optional(value);
  }
  return spec;
}

TensorSpec read_parameter_spec(JsonTree& tree, const JsonValue& value, const Path& path) {
  TensorSpec spec = {.name = read_string(required_member(value, "name", path), path),
                     .optional = true};
  // Older releases of MLflow called the type `dtype`.
  const JsonValue* const dtype = value.find("dtype");
  const JsonMember renamed = {{JsonKind::kString, 0, "type", 4},
                              dtype != nullptr ? *dtype : JsonValue()};
  ColumnType type =
      read_column_type(dtype != nullptr ? tree.make_object(0, {&renamed, 1}) : value, path);
  if (value.find("shape") != nullptr) type = {ColumnType::Kind::kArray, {type}};
  make_column(spec, std::move(type));
  return spec;
}

std::vector<TensorSpec> read_specs(const Settings& settings, std::string_view side) {
  const Path path = member_path("signature", side);
  const auto found = settings.find(path.text());
  if (found == settings.end()) return {};
  const auto& [text, offset] = found->second;
  std::vector<TensorSpec> specs;
  try {
    JsonTree tree(text);
    const auto [list, end] = tree.parse(0, text.size());
    if (!trim(std::string_view(text).substr(end)).empty())
      refuse(Rule::kSyntax, {path}, "there is text after the list");
    for (const JsonValue& item : read_array(tree, list, path)) {
      specs.push_back((side == "params" ? read_parameter_spec : read_spec)(
          tree, item, item_path(path, specs.size())));
    }
  } catch (DataError& data_error) {
    // Offsets within the string do not point into the file.
    Place& place = data_error.finding.place;
    place = {place.path.empty() ? path : place.path, offset};
    throw;
  }
  return specs;
}

Model model_of(const Settings& settings) {
  Signature signature = {"", read_specs(settings, "inputs"), read_specs(settings, "outputs")};
  signature.parameters = read_specs(settings, "params");
  const auto hints = settings.find(std::string(kHintsKey));
  signature.enforcement = hints != settings.end() && lowercase(hints->second.text) == "true"
                              ? Signature::Enforcement::kTypeHints
                              : Signature::Enforcement::kMlflow;
  require_mlflow_form(signature);
  return {.signatures = {std::move(signature)}};
}

Model read_yaml(Bytes text, Findings& /*findings*/) {
  YamlEvents yaml(text);
  Settings settings;
  while (yaml.next() != YAML_STREAM_END_EVENT) {
    if (yaml.type() == YAML_MAPPING_START_EVENT) read_mapping(yaml, "", settings);
  }
  return model_of(settings);
}

// A file that is named *.yaml arrives as JSON.
Model read_json(JsonTree& /*tree*/, const JsonValue& model, Findings& /*findings*/) {
  Settings settings;
  if (const JsonValue* const hints = model.find(kHintsKey))
    settings[std::string(kHintsKey)] = {std::string(hints->text()), hints->offset()};
  if (const JsonValue* const signature = model.find("signature")) {
    for (const JsonMember& member : signature->members()) {
      const Path path = member_path("signature", member.name());
      if (!member.value.is_null())
        settings[path.text()] = {read_string(member.value, path), member.value.offset()};
    }
  }
  return model_of(settings);
}

bool probe_yaml(const Input& input, const ReadOptions& /*options*/) {
  const bool is_named = std::filesystem::path(input.path).filename() == "MLmodel";
  const Bytes text = input.bytes().substr(bom_length(input.bytes()), is_named ? Bytes::npos : 4096);
  const auto has_key = [&](const std::string& key) {
    return text.starts_with(key) || text.find('\n' + key) != Bytes::npos;
  };
  return (has_key("flavors:") || (is_named && has_key("signature:"))) && looks_like_text(text);
}

bool probe_json(const JsonValue& model) {
  const JsonValue* const flavors = model.find("flavors");
  return flavors != nullptr && flavors->is_object() &&
         (model.find("mlflow_version") != nullptr || flavors->find("python_function") != nullptr);
}

}  // namespace
}  // namespace mlflow

constexpr Schema kMlflowModel = {
    .name = "mlmodel",
    .description = "MLflow's description of a model",
    .is_certain = mlflow::probe_yaml,
    .fits_json = mlflow::probe_json,
    .model = ModelCodec{mlflow::read_yaml, mlflow::read_json},
};

}  // namespace tenvert
