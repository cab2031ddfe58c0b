#include "pipeline/server_json.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "base/text.h"
#include "encoding/json/bare_numbers.h"
#include "encoding/json/node_reader.h"
#include "formats/common/keys.h"
#include "formats/table.h"
#include "pipeline/detect.h"
#include "servers/request.h"

namespace tenvert {
namespace {

bool follows(const Route& route, const JsonValue& body) {
  if (route.key.empty() || !has_any_key(body, {route.key})) return false;
  if (route.items == Route::Items::kAny) return true;
  const JsonValue* const list = body.find(route.key);
  if (list == nullptr || list->kind() != JsonKind::kArray) return false;
  const auto first = list->first_item();
  return !first || (route.items == Route::Items::kObjects
                        ? first->is_object()
                        : has_any_key(*first, {"name", "shape", "datatype", "data"}));
}

BareNumberCheck number_check(const Schema& schema, const ReadContext& context) {
  return {context.judge(),
          schema.states_no_dtypes ? Topic::kBareNonFiniteInRows : Topic::kBareNonFinite,
          Option{Flag::kTo, fmt::format("{}:pb", context.options.server->tensor_request)}};
}

// Only the URL names a body's method, so a body is checked against the method with most of its
// keys.
void judge_keys(const JsonValue& body, const ReadContext& context) {
  const RestMethod& method = *std::ranges::max_element(
      context.options.server->methods, {}, [&](const RestMethod& candidate) {
        return std::ranges::count_if(
            candidate.keys, [&](const BodyKey& key) { return has_any_key(body, {key.name}); });
      });
  std::vector<std::string_view> names(method.keys.size());
  std::ranges::transform(method.keys, names.begin(), &BodyKey::name);
  for (const JsonMember& member : body.members()) {
    const auto key = std::ranges::find(method.keys, member.name(), &BodyKey::name);
    if (key == method.keys.end()) {
      context.judge().report(
          Topic::kUnknownKey, Rule::kUnknownField, {member.name(), member.key.offset()},
          "the key " + quote(member.name()),
          suggest(member.name(), names, fmt::format("{} reads only", method.name)));
    } else if (key->kind && key->kind != member.value.kind() && !member.value.is_null()) {
      context.judge().report(
          std::nullopt, Rule::kValueType, {member.name(), member.value.offset()},
          fmt::format("{} as {}", member.value.describe(), member.name()),
          key->kind == JsonKind::kString ? "send a string, in quotes" : "send an object");
    }
  }
}

}  // namespace

const Schema* schema_for_server(const JsonValue& value, const Schema* detected,
                                const ReadOptions& options) {
  if (detected == nullptr && is_model_settings(value)) return nullptr;
  // TF Serving's columns are detected by the key `inputs` alone.
  if (detected == nullptr || detected->name == "tf-request") {
    for (const Route& route : options.server->routes) {
      if (follows(route, value)) return find_schema(route.schema);
    }
  }
  const bool may_be_generate =
      detected == nullptr || (!detected->model && detected->states_no_dtypes);
  return may_be_generate && generate_role(value, options) ? &plain_schema() : nullptr;
}

ReadOptions options_for(const Schema& schema, ReadOptions options) {
  const bool is_body = &schema == &plain_schema() ? options.verdicts.takes(Topic::kGenerate)
                                                  : supports(*options.server, schema, false);
  if (!is_body) {
    options.verdicts = kStrictVerdicts;
  } else if (schema.role == Role::kResponse) {
    options.verdicts = options.server->verdicts_on_reply();
  }
  return options;
}

JsonValue parse_as_server(const Schema& schema, JsonTree& tree, const JsonValue& body,
                          const ReadContext& context) {
  const Verdicts& verdicts = context.options.verdicts;
  if (verdicts.is_strict()) return body;
  if (const BareNumberCheck numbers = number_check(schema, context); numbers.is_needed())
    numbers.check_value(tree.text(), body.offset());
  if (verdicts.refuses(Topic::kUnknownKey)) judge_keys(body, context);
  // /generate makes an input of every member, and so refuses a repeated one as the schema does.
  return without_repeats(
      tree, body, {}, {&schema == &plain_schema() ? kStrictVerdicts : verdicts, context.findings});
}

void parse_lines_as_server(const Schema& schema, const ReadContext& context) {
  const BareNumberCheck numbers = number_check(schema, context);
  const Bytes text = context.input.bytes();
  for (size_t at = numbers.is_needed() ? 0 : text.size(); at < text.size();)
    at = numbers.check_value(text, at);
}

void judge_text_after(size_t end, const Findings& faults, const ReadContext& context) {
  const std::string what =
      "the text " + quote(trim(context.input.bytes().substr(end)), 20) + " after the JSON";
  for (const Finding& fault : faults.all())
    context.judge().report(Topic::kTextAfter, fault, what, "ignores it");
}

}  // namespace tenvert
