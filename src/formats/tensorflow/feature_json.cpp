#include "formats/tensorflow/feature_json.h"

#include <fmt/format.h>

#include "base/text.h"
#include "encoding/json/batches.h"
#include "encoding/json/block.h"
#include "encoding/json/number_token.h"

namespace tenvert::tf {
namespace {

bool judge_feature(JsonTree& tree, const JsonValue& value, const Path& path,
                   const ReadContext& context) {
  const auto judge = [&](const std::string& what, const char* help) {
    return context.judge().report(Topic::kMixedFeature, Rule::kValueType, {path, value.offset()},
                                  what + " in " + quote(path), help);
  };
  std::vector<JsonValue> cells;
  const Block block = flatten(tree, value, QuotedRuns::kAreStrings, cells);
  if (block.irregular || block.shape.size() > 1)
    return judge("nested lists", "send a value, or a flat list");
  // A run of numbers counts as one kind, so its values are looked at one by one.
  CellKinds kinds = block.kinds;
  std::optional<JsonValue> too_large;
  for_each_token(cells, [&](const JsonValue& token, size_t) {
    if (token.is_null()) kinds.insert(CellKind::kNull);
    if (token.kind() != JsonKind::kNumber || !is_integer_token(token.text())) return;
    kinds.insert(CellKind::kInteger);
    if (!too_large && token.text()[0] != '-' && !to_integer<int64_t>(token.text()))
      too_large = token;
  });
  if (kinds.intersects({CellKind::kNull, CellKind::kObject})) {
    return judge(kinds.contains(CellKind::kNull) ? "null" : "an object",
                 "send a number or a string, or leave the feature out");
  }
  const bool has_integers = kinds.intersects({CellKind::kInteger, CellKind::kBool});
  const bool has_fractions = kinds.contains(CellKind::kFraction);
  if (kinds.intersects({CellKind::kString, CellKind::kBase64}) && (has_integers || has_fractions))
    return judge("a mix of strings and numbers", "send values of one kind");
  if (has_integers && has_fractions)
    return judge("a mix of integers and fractions", "write each with a point, as in [1.0, 2.5]");
  if (too_large) {
    return context.judge().report(Topic::kMixedFeature, Rule::kValueRange,
                                  {path, too_large->offset()},
                                  fmt::format("{} in {}, since an integer feature is an int64",
                                              too_large->describe(), quote(path)),
                                  "send it as a string, or with a point as a float");
  }
  if (!kinds.contains(CellKind::kBase64)) return true;
  const TensorType type(DType::kBytes, block.shape);
  return CellDecoder(tree, server_dialect(context.options.verdicts), context.findings)
      .decode(cells, type, indexed_path(path, type))
      .has_value();
}

bool judge_example(JsonTree& tree, const JsonValue& example, const Path& path,
                   const ReadContext& context) {
  if (!example.is_object()) {
    return context.judge().report(Topic::kMixedFeature, Rule::kValueType, {path, example.offset()},
                                  example.describe() + " as an example",
                                  "send an object of features");
  }
  bool is_taken = true;
  for (const JsonMember& feature : example.members())
    is_taken &= judge_feature(tree, feature.value, member_path(path, feature.name()), context);
  return is_taken;
}

}  // namespace

bool judge_examples(JsonTree& tree, const JsonValue& examples, const Path& path,
                    const ReadContext& context) {
  // The reader of the examples reports their syntax errors, unless the examples are refused here.
  Findings syntax;
  bool is_taken = true;
  size_t index = 0;
  items_in_batches(tree, examples)(syntax, [&](std::span<const JsonValue> batch) {
    JsonTree expanded(tree.text());
    for (const JsonValue& example : batch)
      is_taken &= judge_example(expanded, example, item_path(path, index++), context);
  });
  if (!is_taken) context.findings.merge(syntax);
  return is_taken;
}

}  // namespace tenvert::tf
