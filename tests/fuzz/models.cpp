#include <algorithm>

#include "encoding/json/tree.h"
#include "fuzz/harnesses.h"
#include "models/changes.h"
#include "models/sample.h"
#include "models/signature_check.h"
#include "models/triton/ensemble.h"
#include "models/triton/model_folder.h"
#include "models/triton/onnx_agreement.h"
#include "pipeline/examples.h"
#include "report/changes.h"
#include "report/signatures.h"

namespace tenvert::fuzz {
namespace {

Model decode_model(Bytes bytes, const Schema& schema, Findings& findings) {
  const ModelCodec& codec = schema.model.value();
  if (codec.read_json == nullptr || (codec.read != nullptr && !bytes.starts_with('{')))
    return codec.read(bytes, findings);
  JsonTree tree(bytes);
  const JsonValue value = tree.parse(0, bytes.size()).value;
  return schema.fits_json(value) ? codec.read_json(tree, value, findings) : Model();
}

const Model& other_model() {
  static const Model model = WholeFile(R"({"signatures": [{"name": "serving_default",
      "inputs": [{"name": "x", "dtype": "float32", "shape": ["n", 3]},
                 {"name": "ids", "dtype": "int64", "shape": [-1], "optional": true},
                 {"name": "examples", "dtype": "string", "shape": [-1],
                  "features": [{"name": "x", "dtype": "float32", "shape": [3]}]}],
      "outputs": [{"name": "y", "dtype": "float32", "shape": [-1, 1]}]}]})",
                                       {})
                                 .model.value();
  return model;
}

void compare_models(const Model& old, const Model& model) {
  const std::vector<Change> changes = changes_since(old, model, std::nullopt);
  require_harmless(render_changes({"file"}, changes, "old", {}));
  require_json(render_changes_json({"file"}, changes));
}

void read_back_report(const Model& model) {
  const std::string report = render_signatures_json({"file"}, model.signatures);
  require_json(report);
  require(WholeFile(report, {}).model.has_value(), "a signature report is read back", report);
}

bool are_small(const std::vector<TensorSpec>& specs) {
  return std::ranges::all_of(specs, [](const TensorSpec& spec) {
    Shape sizes;
    for (const Dimension& size : spec.shape.value_or(std::vector<Dimension>())) {
      if (const auto* const fixed = std::get_if<int64_t>(&size)) sizes.push_back(*fixed);
    }
    return is_small(sizes) && are_small(spec.features);
  });
}

void sample_request(const Signature& signature) {
  if (!are_small(signature.inputs)) return;
  Findings findings;
  const SampleEncoders encoders = {
      [](const Tensor&) { return std::string("picture"); },
      [&](Struct columns) { return serialize_examples({.root = {std::move(columns)}}, findings); }};
  make_samples(
      signature, Role::kRequest, {}, encoders, findings,
      [&](const Document& request, size_t) { check_signature(request, {signature}, findings); });
}

void check_config(const ModelConfig& config, Findings& findings) {
  check_lone_config(config, findings);
  check_onnx_agreement(config, other_model().signatures[0], "model.onnx", findings);
  if (!config.steps) return;
  check_ensemble(config, std::vector<const ModelConfig*>(config.steps->size(), &config), findings);
}

}  // namespace

bool read_model(Case input, const Schema& schema) {
  const Input file = exact_input(input.body);
  Findings findings;
  Model model;
  findings.attempt([&] { model = decode_model(file.bytes(), schema, findings); });
  const bool is_sound = !findings.has_errors() && !model.signatures.empty();
  if (is_sound && model.config) check_config(*model.config, findings);
  report_findings(input, findings, file);
  const size_t use = is_sound ? input.choose(6) : 0;
  if (use == 1) require_harmless(render_signatures({"file"}, model.signatures, {}));
  if (use == 2) read_back_report(model);
  if (use == 3) compare_models(other_model(), model);
  if (use == 4) compare_models(model, other_model());
  if (use == 5) sample_request(model.signatures[0]);
  return is_sound;
}

}  // namespace tenvert::fuzz
