#include "models/mlflow/parameters.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "base/text.h"
#include "encoding/json/node_writer.h"
#include "models/mlflow/values.h"

namespace tenvert::mlflow {

void check_parameters(const Node& parameters, const Signature& signature, bool is_oip,
                      Findings& findings) {
  const std::vector<TensorSpec>& specs = signature.parameters;
  const Path path = is_oip ? "parameters" : "params";
  const auto* const members = parameters.get<Struct>();
  if (members == nullptr) {
    if (parameters.is<Empty>()) return;
    // Without params in the signature, MLflow ignores a request's parameters.
    return findings.add({Rule::kValueType,
                         specs.empty() ? Severity::kWarning : Severity::kError,
                         {path, parameters.offset},
                         "params must be an object"});
  }
  std::vector<std::string_view> names(specs.size());
  std::ranges::transform(specs, names.begin(), &TensorSpec::name);
  for (const auto& [name, node] : *members) {
    if (is_oip && (name == "content_type" || name == "headers")) continue;
    const Path at = member_path(path, name);
    const auto spec = std::ranges::find(specs, name, &TensorSpec::name);
    if (spec == specs.end()) {
      findings.warn(Rule::kUnknownField, {at, node.offset},
                    "the model has no parameter " + quote(name) + ", so MLflow ignores it",
                    names.empty() ? "its signature lists none" : suggest(name, names, "it has"));
      continue;
    }
    const std::string text = nested_text(node);
    JsonTree tree(text);
    Findings faults;
    ValueCheck(tree, false, faults)
        .check_parameter(tree.parse(0, text.size()).value, spec->column.value(), at);
    for (Finding fault : faults.all()) {
      fault.place.offset = node.offset;
      findings.add(std::move(fault));
    }
  }
}

}  // namespace tenvert::mlflow
