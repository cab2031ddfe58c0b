#include "servers/body.h"

#include <algorithm>

#include "base/text.h"
#include "formats/common/body.h"
#include "formats/common/keys.h"
#include "servers/request.h"
#include "servers/values.h"

namespace tenvert {
namespace {

// Which side of Triton's /generate an object is, if it is one. Only a model's names can tell.
std::optional<Role> generate_role(const JsonValue& value, const ReadOptions& options) {
  if (options.server->id != ServerId::kTriton) return std::nullopt;
  for (const Role role : {Role::kRequest, Role::kResponse}) {
    const bool names_tensor =
        options.expected == nullptr
            ? has_any_key(value, {role == Role::kRequest ? "text_input" : "text_output"})
            : std::ranges::any_of(options.expected->usual.side(role), [&](const TensorSpec& spec) {
                return has_any_key(value, {spec.name});
              });
    if (names_tensor) return role;
  }
  return std::nullopt;
}

// Reads values that the server does not look at. Only a signature makes their faults matter.
template <class Read>
Node read_leniently(const ReadContext& context, Read read) {
  Findings faults({Rule::kRagged, Rule::kNonstandardJson});
  const ReadOptions& options = context.options;
  Node node = {Invalid{}};
  faults.attempt([&] { node = read(ReadContext{context.input, options, faults}); });
  accept_ragged(node);
  for (const Finding& fault : faults.all()) {
    if (options.expected != nullptr || fault.rule == Rule::kSyntax || fault.rule == Rule::kLimit)
      context.findings.add(fault);
  }
  return node;
}

void drop_extra_names(const Body& body, Document& document) {
  const Signature* const signature = body.signature(document);
  auto* const columns = document.root.get<Struct>();
  if (signature == nullptr || columns == nullptr || signature->either_side) return;
  const SpecIndex index(*signature, document.role);
  std::erase_if(*columns, [&](const Member& column) {
    if (index.find(column.name) != nullptr || column.node.is<Struct>()) return false;
    body.checker.warn({.place = {column.name, column.node.offset},
                       .what = "the name " + quote(column.name),
                       .help = "remove it",
                       .effect = "the model has no such input"});
    return true;
  });
}

// Vertex AI and KServe's v1 hand any JSON to the model, and back.
Document read_passed_on(const Body& body, Role role, const std::string& key, bool has_rows) {
  const ServerChecker& checker = body.checker;
  const JsonValue values = required_member(body.value, key, "");
  if (role == Role::kRequest) {
    check_bare_numbers(checker, body.tree.text(), body.value.offset(), Topic::kBareNonFiniteInRows);
    if (checker.server.id == ServerId::kVertex) {
      checker.check_keys(
          body.value,
          std::to_array<std::string_view>({"instances", "parameters", "labels", "endpoint"}), "");
    }
    if (has_rows) required_rows(body.value, key);
  }
  Document document = {.role = role};
  document.root = read_leniently(body.context, [&](const ReadContext& context) {
    NodeReader reader = node_reader(body.tree, kServerDialect, document, context);
    return has_rows && values.is_array() ? reader.read_rows(values, key) : reader.read(values);
  });
  if (role == Role::kRequest) drop_extra_names(body, document);
  return document;
}

// A batch job writes a line for each instance, with its prediction or its error.
void check_result_line(const JsonValue& line, Findings& findings) {
  const JsonValue* const error =
      has_any_key(line, {"instance", "key"}) ? line.find("error") : nullptr;
  const JsonValue* const message = error != nullptr ? error->find("message") : nullptr;
  if (message == nullptr) return;
  findings.error(Rule::kServerRejects, {"error", message->offset()},
                 "the batch job failed on this instance: " + quote(message->text()),
                 "correct the instance, and send it again");
}

Document read_examples(const Schema& schema, const Body& body) {
  Document document = {.root = {Invalid{}}};
  if (check_examples_body(body)) {
    Node root = read_leniently(body.context, [&](const ReadContext& context) {
      document = schema.json.value().read(body.tree, body.value, context);
      return document.root;
    });
    document.root = std::move(root);
  }
  if (const JsonValue* const name = body.value.find("signature_name"))
    document.set_field(FieldKind::kSignatureName, "signature_name", name->text());
  document.role = Role::kRequest;
  return document;
}

}  // namespace

std::string_view schema_for_server(const JsonValue& value, const Schema& detected,
                                   const ReadOptions& options) {
  const Server& server = *options.server;
  if (value.is_string()) {
    Findings none;
    const ServerChecker checker = {server, none};
    checker.refuse({Rule::kServerRejects,
                    {"", value.offset()},
                    "a body that is one JSON string",
                    "it was probably encoded twice; send the object itself"});
  }
  if (detected.model || server.id == ServerId::kVertex) return {};
  const JsonValue* const inputs = value.find("inputs");
  if (server.id == ServerId::kTfServing) {
    if (has_any_key(value, {"instances"})) return "instances";
    if (inputs != nullptr && detected.name != "oip-request") return "tf-request";
    return inputs == nullptr && has_any_key(value, {"examples"}) ? "tf-classify-request" : "";
  }
  if (inputs != nullptr && inputs->kind() == JsonKind::kArray) {
    const auto first = inputs->first_item();
    const bool is_v1 = server.id == ServerId::kKserve && first &&
                       !has_any_key(*first, {"name", "shape", "datatype", "data"});
    if (is_v1) return has_any_key(value, {"instances"}) ? "instances" : "tf-request";
    if (!first || first->is_object()) return "oip-request";
  }
  return !detected.name.starts_with("oip-") && generate_role(value, options) ? "plain" : "";
}

Document read_lines_as_server(const Schema& schema, JsonTree& tree, const JsonBatches& lines,
                              const ReadContext& context) {
  const Bytes text = tree.text();
  for (size_t at = 0; schema.role == Role::kRequest && at < text.size();) {
    at = check_bare_numbers({*context.options.server, context.findings}, text, at,
                            Topic::kBareNonFiniteInRows);
  }
  Findings repeated;
  lines(repeated, [&](std::span<const JsonValue> rows) {
    for (const JsonValue& row : rows) check_result_line(row, context.findings);
  });
  return {read_leniently(context, [&](const ReadContext& lenient) {
    return schema.rows()->read(tree, lines, lenient).root;
  })};
}

void check_text_after(const ServerChecker& checker, Bytes text, size_t end) {
  const Bytes rest = trim(text.substr(end));
  if (rest.empty()) return;
  checker.report(Topic::kTextAfter, {Rule::kSyntax,
                                     {"", static_cast<size_t>(rest.data() - text.data())},
                                     "the text " + quote(rest, 20) + " after the JSON",
                                     "remove it",
                                     "ignores it"});
}

std::optional<Document> read_body_as_server(const Schema& schema, JsonTree& tree,
                                            const JsonValue& value, const ReadContext& context) {
  const Server& server = *context.options.server;
  const Body body = {{server, context.findings}, tree, value, context};
  if (bom_length(tree.text()) > 0 && value.offset() == bom_length(tree.text())) {
    context.findings.warn(
        Rule::kNonstandardJson, {"", 0},
        "the file starts with a byte order mark, which a server's parser may refuse",
        "save it as UTF-8 without one");
  }
  if (schema.name == "plain") {
    const auto role = generate_role(value, context.options);
    if (role) check_unique_keys(value, "", context.findings);
    return role ? std::optional(read_generate_body(body, *role)) : std::nullopt;
  }
  require_known_schema(body.checker, schema, false, value.offset());
  const Role role = schema.role;
  if (schema.name.starts_with("oip-")) return read_oip_body(body, role);
  if (schema.name == "tf-classify-request") return read_examples(schema, body);
  if (schema.name == "perf-analyzer") check_perf_steps(body);
  const RowsCodec* const rows = schema.rows();
  if (rows == nullptr && schema.name != "tf-request" && schema.name != "tf-response")
    return std::nullopt;
  if (server.passes_rows_on()) {
    return read_passed_on(body, role, std::string(rows != nullptr ? rows->key : tensors_key(role)),
                          rows != nullptr);
  }
  return role == Role::kRequest ? std::optional(read_tf_predict_body(body)) : std::nullopt;
}

}  // namespace tenvert
