#include <filesystem>
#include <unordered_set>

#include "base/folders.h"
#include "base/text.h"
#include "formats/tensorflow/checkpoint.h"
#include "formats/tensorflow/constants.h"

namespace tenvert::tf {
namespace {

Document read_variables(bool are_needed, const ReadContext& context) {
  const bool is_piped = context.input.path == "-";
  const auto path = std::filesystem::path(context.input.path).parent_path() / kVariablesIndex;
  if (is_piped || !is_file(path)) {
    Struct missing;
    if (are_needed) {
      missing.push_back(
          {"variables",
           {Unreadable(
               {Rule::kMissingField,
                Severity::kError,
                {"variables"},
                "the model has variables, but " + quote(kVariablesIndex) + " is missing",
                "name the model's whole folder; `tenvert signature` needs only this file"})}});
    }
    return {{std::move(missing)}};
  }
  const Input index = open_input(path);
  try {
    if (index.bytes().starts_with(kLfsPointer))
      refuse(Rule::kUnknownFormat, {}, "this is a Git LFS pointer", "run git lfs pull");
    return read_checkpoint({index, context.options, context.findings});
  } catch (DataError& fault) {
    fault.finding.message = "in " + quote(kVariablesIndex) + ", " + fault.finding.message;
    fault.finding.names_part = true;
    throw;
  }
}

// Beside its variables, a graph has hundreds of axes, sizes and messages, which are no weights.
bool is_setting(const Tensor& constant, bool has_variables) {
  constexpr size_t kLargestSetting = 16;
  return constant.count() <= kLargestSetting && (has_variables || is_text(constant.dtype()));
}

}  // namespace

Document read_saved_weights(bool is_text, const ReadContext& context) {
  GraphContents graph = read_constants(GraphFile::kSavedModel, is_text, context);
  Document document = read_variables(graph.has_variables, context);
  Struct& weights = std::get<Struct>(document.root.value);
  std::unordered_set<std::string> names;
  for (const Member& variable : weights) names.insert(variable.name);
  for (Member& constant : graph.constants) {
    while (!names.insert(constant.name).second) constant.name += '_';
    const Tensor* const values = constant.node.get<Tensor>();
    if (values != nullptr && is_setting(*values, graph.has_variables)) {
      document.fields.push_back({FieldKind::kSetting, constant.name, std::string(), *values});
    } else {
      constant.node.standing = Standing::kConstant;
      weights.push_back(std::move(constant));
    }
  }
  document.fields.push_back(std::move(graph.summary));
  document.standings = {Standing::kConstant};
  return document;
}

}  // namespace tenvert::tf
