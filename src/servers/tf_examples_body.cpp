// The body of TF Serving's Classify and Regress.
#include "base/text.h"
#include "encoding/json/number_token.h"
#include "formats/common/body.h"
#include "servers/tf_body.h"
#include "servers/values.h"

namespace tenvert {
namespace {

void check_feature(const Body& body, const JsonValue& value, const Path& path) {
  std::vector<JsonValue> cells;
  const Block block = flatten(body.tree, value, QuotedRuns::kAreStrings, cells);
  const auto refuse_as = [&](const std::string& what, const char* help) {
    body.checker.report(
        Topic::kMixedFeature,
        {Rule::kValueType, {path, value.offset()}, what + " in " + quote(path), help});
  };
  if (block.irregular || block.shape.size() > 1)
    return refuse_as("nested lists", "send a value, or a flat list");
  CellKinds kinds;
  for (const JsonValue& item :
       value.is_array() ? body.tree.expand(value).items() : std::span(&value, 1)) {
    if (item.is_null() || has_names(item))
      return refuse_as(item.describe(), "send a number or a string, or leave the feature out");
    const bool is_bytes = item.is_string() || item.is_object();
    const bool is_whole = item.kind() == JsonKind::kBool || is_integer_token(item.text());
    kinds.insert(is_bytes   ? CellKind::kString
                 : is_whole ? CellKind::kInteger
                            : CellKind::kFraction);
    if (item.is_object())
      read_as_server(body.checker, body.tree, {&item, 1}, {DType::kBytes, {}}, path);
  }
  if (kinds == CellKinds{CellKind::kInteger, CellKind::kFraction}) {
    refuse_as("a mix of integers and fractions", "write each with a point, as in [1.0, 2.5]");
  } else if (kinds.contains(CellKind::kString) && kinds != CellKinds{CellKind::kString}) {
    refuse_as("a mix of strings and numbers", "send values of one kind");
  }
}

void check_example(const Body& body, const JsonValue& example, const Path& path) {
  if (!example.is_object()) {
    body.checker.error({Rule::kValueType,
                        {path, example.offset()},
                        example.describe() + " as an example",
                        "send an object of features"});
  }
  for (const JsonMember& feature : example.members())
    check_feature(body, feature.value, member_path(path, feature.name()));
}

}  // namespace

bool check_examples_body(const Body& body) {
  Document routing;
  read_signature_name(body, routing);
  const JsonValue examples = body.tree.expand(required_rows(body.value, "examples"));
  size_t index = 0;
  for (const JsonValue& example : examples.items())
    check_example(body, example, item_path("examples", index++));
  if (const JsonValue* const shared = body.checker.find_member(body.value, "context"))
    check_example(body, *shared, "context");
  return !body.checker.findings.has_errors();
}

}  // namespace tenvert
