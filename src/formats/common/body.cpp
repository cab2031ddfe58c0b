#include "formats/common/body.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "encoding/json/node_writer.h"
#include "encoding/proto/reflection.h"

namespace tenvert {
namespace {

[[noreturn]] void refuse_type(std::string_view expected, const JsonValue& value, const Path& path) {
  refuse(Rule::kValueType, {path, value.offset()},
         fmt::format("expected {}, found {}", expected, value.describe()));
}

bool is_among(std::span<const std::string_view> known, std::string_view key) {
  return std::ranges::find(known, key) != known.end();
}

// Whether the member is one of the fields of Vertex AI's Predict call that hold no data.
bool describes_call(const JsonMember& member) {
  constexpr auto kTexts = std::to_array<std::string_view>(
      {"endpoint", "deployedModelId", "deployed_model_id", "model", "modelVersionId",
       "model_version_id", "modelDisplayName", "model_display_name"});
  if (member.value.is_string()) return is_among(kTexts, member.name());
  return member.name() == "labels" && member.value.is_object() &&
         std::ranges::all_of(member.value.members(), &JsonValue::is_string, &JsonMember::value);
}

// Servers take any JSON under another key, so what is no tensor stays text and is no fault.
Node read_sibling(JsonTree& tree, const JsonMember& member, const std::string& text,
                  Findings& findings) {
  Findings faults({Rule::kNonstandardJson});
  Node node = NodeReader(tree, kPlainDialect, {}, faults).read(member.value, member.name());
  accept_ragged(node);
  if (!faults.has_errors()) return node;
  if (faults.has(Rule::kSyntax) || faults.has(Rule::kLimit)) findings.merge(faults);
  JsonText json(text);
  json.why_no_tensor = std::make_shared<const Finding>(faults.all()[0]);
  return {std::move(json), member.value.offset()};
}

// Numbers that the signature describes only after their edits are not yet narrowed.
std::optional<DType> dtype_to_read(std::optional<DType> expected, bool is_after_edits) {
  if (!expected || !is_after_edits) return expected;
  if (is_float(*expected)) return DType::kFloat64;
  return is_integer(*expected) ? std::nullopt : expected;
}

}  // namespace

DType dtype_named(std::span<const DTypeName> names, std::string_view name, const Place& place) {
  const auto found = std::ranges::find(names, name, &DTypeName::name);
  if (found != names.end()) return found->dtype;
  std::vector<std::string_view> known(names.size());
  std::ranges::transform(names, known.begin(), &DTypeName::name);
  throw DataError(unknown_dtype(place, name, known));
}

const JsonValue* optional_member(const JsonValue& object, std::string_view key, const Path& path,
                                 const ReadContext& context) {
  const auto member = std::ranges::find(object.members(), key, &JsonMember::name);
  if (member != object.members().end() && member->value.is_null()) {
    context.judge().report(Topic::kNullField, Rule::kServerRejects,
                           {member_path(path, key), member->value.offset()},
                           "null as " + quote(key), "leave the key out");
  }
  return object.find(key);
}

std::string read_name(const JsonValue& value, std::string_view key, const ReadContext& context) {
  if (value.is_string()) return std::string(value.text());
  context.judge().require(Topic::kNumericName, Rule::kValueType, {key, value.offset()},
                          fmt::format("{} as {}", value.describe(), key), "put it in quotes",
                          "expected a string, found " + value.describe());
  return compact_text(value);
}

JsonValue required_member(const JsonValue& object, std::string_view key, const Path& path) {
  if (!object.is_object()) refuse_type("an object", object, path);
  if (const JsonValue* const member = object.find(key)) return *member;
  refuse(Rule::kMissingField, {path, object.offset()}, fmt::format("'{}' is missing", key));
}

JsonValue required_rows(const JsonValue& body, const std::string& key) {
  const JsonValue rows = required_member(body, key, "");
  if (!rows.is_array()) {
    refuse(Rule::kValueType, {key, rows.offset()},
           key + " must be an array of rows, found " + rows.describe(), "put a single row in [ ]");
  }
  if (!rows.is_run() && !rows.first_item()) {
    refuse(Rule::kEmptyInput, {key, rows.offset()}, key + " is empty",
           "servers need at least one row");
  }
  return rows;
}

std::string read_string(const JsonValue& value, const Path& path) {
  if (!value.is_string()) refuse_type("a string", value, path);
  return std::string(value.text());
}

std::span<const JsonValue> read_array(JsonTree& tree, const JsonValue& value, const Path& path) {
  if (!value.is_array()) refuse_type("an array", value, path);
  return tree.expand(value).items();
}

Shape read_integers(JsonTree& tree, const JsonValue& value, const Path& path) {
  const auto refuse_shape = [&](const JsonValue& found) {
    refuse(Rule::kBadShape, {path, found.offset()},
           "expected an array of whole numbers, found " + found.describe(),
           "write it as in [1, 3]");
  };
  if (!value.is_array()) refuse_shape(value);
  Shape numbers;
  for (const JsonValue& item : tree.expand(value).items()) {
    const auto number = to_integer<int64_t>(item.text());
    if (!number || item.is_string()) refuse_shape(item);
    numbers.push_back(number.value());
  }
  return numbers;
}

void check_keys(const JsonValue& object, std::span<const std::string_view> known, const Path& path,
                Findings& findings) {
  check_unique_keys(object, path, findings);
  check_known_keys(object, known, path, {kStrictVerdicts, findings});
}

void check_known_keys(const JsonValue& object, std::span<const std::string_view> known,
                      const Path& path, const Judge& judge) {
  for (const JsonMember& member : object.members()) {
    if (is_among(known, member.name())) continue;
    judge.report(Topic::kUnknownInnerKey, Rule::kUnknownField,
                 {member_path(path, member.name()), member.key.offset()}, "",
                 suggest(member.name(), known, "the fields are"),
                 "there is no field " + quote(member.name()));
  }
}

DTypeHints dtype_hints(const Document& document, const ReadContext& context) {
  DTypeHints hints = {nullptr, context.options.dtype};
  const Expectation* const expected = context.options.expected;
  const Signature* const signature =
      expected != nullptr ? expected->for_document(document) : nullptr;
  const std::vector<NamedDType>& named = context.options.named_dtypes;
  if (signature == nullptr && named.empty()) return hints;
  const auto specs =
      signature != nullptr ? std::optional(SpecIndex(*signature, document.role)) : std::nullopt;
  hints.by_path = [specs, named,
                   is_after_edits = context.options.expects_after_edits](std::string_view path) {
    if (const auto stated = dtype_at(named, std::string(path))) return stated;
    const TensorSpec* const spec = specs ? specs->find(path) : nullptr;
    return spec != nullptr ? dtype_to_read(spec->dtype, is_after_edits) : std::nullopt;
  };
  return hints;
}

std::optional<DType> only_input_dtype(std::span<const std::string> columns,
                                      const ReadOptions& options) {
  if (options.expected == nullptr) return std::nullopt;
  const TensorSpec* const only = SpecIndex(options.expected->usual, options.side).find("");
  if (only == nullptr || !only->dtype || std::ranges::count(columns, only->name) > 0)
    return std::nullopt;
  return is_integer(*only->dtype) || is_float(*only->dtype)
             ? dtype_to_read(only->dtype, options.expects_after_edits)
             : std::nullopt;
}

NodeReader node_reader(JsonTree& tree, Dialect dialect, Document& document,
                       const ReadContext& context) {
  return {tree, dialect, dtype_hints(document, context), context.findings,
          [&document](const Path& path) { document.null_members.insert(path.text()); }};
}

Node read_bare_values(Topic topic, const ReadContext& context,
                      const std::function<Node(Dialect, const ReadContext&)>& read) {
  const Verdicts& verdicts = context.options.verdicts;
  if (!verdicts.takes(topic)) return read(server_dialect(verdicts), context);
  Findings faults;
  Node node = {Invalid{}};
  faults.attempt([&] { node = read(kServerDialect, context.reporting_to(faults)); });
  for (const Finding& fault : faults.all()) {
    if (context.options.expected != nullptr || fault.severity == Severity::kWarning ||
        fault.rule == Rule::kSyntax || fault.rule == Rule::kLimit) {
      context.findings.add(fault);
    } else {
      context.judge().report(topic, fault);
    }
  }
  // A model may take ragged rows, so even with a signature they are no error here.
  Findings ragged;
  report_ragged(node, ragged);
  for (const Finding& fault : ragged.all()) context.judge().report(topic, fault);
  return node;
}

std::string compact_text(const JsonValue& value) {
  return json_text([&](JsonWriter& json) { json.copy(value); });
}

Node read_parameters(const JsonValue& parameters) {
  if (!parameters.is_object()) return {JsonText{compact_text(parameters)}};
  Struct members;
  for (const JsonMember& member : parameters.members()) {
    members.push_back({std::string(member.name()), {JsonText{compact_text(member.value)}}});
  }
  return {std::move(members)};
}

void keep_other_members(JsonTree& tree, const JsonValue& body,
                        std::span<const std::string_view> known, Document& document,
                        Findings& findings) {
  check_unique_keys(body, "", findings);
  document.root_key = known[0];
  for (const JsonMember& member : body.members()) {
    if (is_among(known, member.name())) continue;
    if (member.value.is_null()) {
      document.null_members.emplace(member.name());
      continue;
    }
    document.fields.push_back(
        {FieldKind::kJsonMember, std::string(member.name()), compact_text(member.value)});
    if (!describes_call(member))
      document.siblings.push_back(
          {std::string(member.name()),
           read_sibling(tree, member, document.fields.back().text(), findings)});
    if (const auto meant = nearest(member.name(), known)) {
      findings.warn(Rule::kUnknownField, {std::string(member.name()), member.key.offset()},
                    "servers ignore the key " + quote(member.name()),
                    "did you mean " + quote(*meant) + "?");
    }
  }
}

void write_other_members(JsonWriter& json, const Document& document) {
  for (const Field& field : document.fields) {
    const bool is_replaced = field.name == "endpoint" && document.field(FieldKind::kEndpoint);
    if (field.kind == FieldKind::kJsonMember && !is_replaced)
      json.key(field.name).raw(field.text());
  }
}

void write_text_member(JsonWriter& json, std::string_view key, const Document& document,
                       FieldKind kind) {
  if (const auto value = document.field(kind)) json.key(key).string(*value);
}

void write_parameters_member(JsonWriter& json, const Node* parameters) {
  if (parameters != nullptr && !parameters->is<Empty>()) {
    json.key("parameters").raw(nested_text(*parameters));
  }
}

void warn_of_refused_dtypes(const Node& node, DTypeSet dtypes, std::string_view server,
                            Findings& findings) {
  for (const auto& [place, tensor] : leaves(node)) {
    if (!dtypes.contains(tensor.dtype())) continue;
    findings.warn(Rule::kUnsupportedDtype, place,
                  fmt::format("{} refuses {} in JSON", server, name_of(tensor.dtype())),
                  Hint("send the binary form ({}), or use {} if the model takes another dtype",
                       Option{Flag::kOutput, "FILE.pb"}, Flag::kCast));
  }
}

}  // namespace tenvert
