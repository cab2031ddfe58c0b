#include "formats/tensorflow/feature_json.h"

#include "base/text.h"
#include "encoding/json/block.h"

namespace tenvert::tf {
namespace {

bool judge_feature(JsonTree& tree, const JsonValue& value, const Path& path,
                   const ReadContext& context) {
  const auto judge = [&](const std::string& what, const char* help) {
    return context.judge().report(Topic::kMixedFeature, Rule::kValueType, {path, value.offset()},
                                  what + " in " + quote(path), help);
  };
  std::vector<JsonValue> cells;
  const Block block = flatten(tree, tree.expand(value), QuotedRuns::kAreStrings, cells);
  if (block.irregular || block.shape.size() > 1)
    return judge("nested lists", "send a value, or a flat list");
  const CellKinds kinds = block.kinds;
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
  if (!kinds.contains(CellKind::kBase64)) return true;
  const TensorType type(DType::kBytes, block.shape);
  return CellDecoder(tree, server_dialect(context.options.verdicts), context.findings)
      .decode(cells, type, indexed_path(path, type))
      .has_value();
}

}  // namespace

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

}  // namespace tenvert::tf
