#include "formats/common/batch.h"

#include <array>

#include "encoding/json/node_writer.h"
#include "formats/common/body.h"

namespace tenvert {
namespace {

// The text itself, so that a finding within it still has its place.
Node verbatim(JsonTree& tree, const JsonValue& rows, const Input& input) {
  const size_t end = rows.is_run() ? rows.offset() + rows.run().text.size()
                     : rows.long_array() != nullptr
                         ? rows.long_array()->cuts.back()
                         : JsonTree(tree.text()).parse(rows.offset(), tree.text().size()).end;
  // The code that takes the text checks the numbers.
  if (rows.is_run()) rows.run().checked = true;
  if (rows.long_array() != nullptr) rows.long_array()->checked = true;
  return {JsonText(input.content.slice(rows.offset(), end - rows.offset())), rows.offset()};
}

// Reads everything in the body but the rows.
Document read_envelope(Role role, JsonTree& tree, const JsonValue& body,
                       const ReadContext& context) {
  const std::array<std::string_view, 3> keys = {rows_key(role), "signature_name", "parameters"};
  const std::string key(rows_key(role));
  required_member(body, key, "");
  Document document = {.role = role};
  if (const JsonValue* const name = optional_member(body, "signature_name", "", context)) {
    document.set_field(FieldKind::kSignatureName, "signature_name",
                       read_name(*name, "signature_name", context));
  }
  if (const JsonValue* const parameters = body.find("parameters")) {
    document.fields.push_back({FieldKind::kParameters, "parameters", read_parameters(*parameters)});
  }
  keep_other_members(tree, body, keys, document, context.findings);
  if (const JsonValue* const inputs = optional_member(body, "inputs", "", context);
      inputs != nullptr && role == Role::kRequest) {
    context.findings.error(Rule::kWrongField, {"inputs", inputs->offset()},
                           "the body has both 'instances' and 'inputs'",
                           "keep one: rows under 'instances', or columns under 'inputs'");
  }
  return document;
}

}  // namespace

Document read_batch(Role role, JsonTree& tree, const JsonValue& body, const ReadContext& context) {
  Document document = read_envelope(role, tree, body, context);
  const std::string key(rows_key(role));
  const JsonValue rows = required_rows(body, key);
  document.root =
      read_bare_values(Topic::kNoTensor, context, [&](Dialect dialect, const ReadContext& own) {
        return node_reader(tree, dialect, document, own).read_rows(rows, key);
      });
  return document;
}

Document read_batch_as_text(Role role, JsonTree& tree, const JsonValue& body,
                            const ReadContext& context) {
  Document document = read_envelope(role, tree, body, context);
  document.root = verbatim(tree, required_rows(body, std::string(rows_key(role))), context.input);
  return document;
}

Document read_batch_lines(Role role, JsonTree& tree, const JsonBatches& lines,
                          const ReadContext& context) {
  Document document = {.role = role};
  document.root =
      read_bare_values(Topic::kNoTensor, context, [&](Dialect dialect, const ReadContext& own) {
        return node_reader(tree, dialect, document, own).read_rows(lines, rows_key(role));
      });
  return document;
}

JsonBody write_batch(const Document& document, const WriteContext& context) {
  check_rows(document.root, context.findings);
  return [document, role = context.schema.role](JsonWriter& json) {
    json.object([&] {
      write_text_member(json, "endpoint", document, FieldKind::kEndpoint);
      write_text_member(json, "signature_name", document, FieldKind::kSignatureName);
      write_rows(json.key(rows_key(role)), document.root);
      write_parameters_member(json, document.parameters());
      write_other_members(json, document);
    });
  };
}

}  // namespace tenvert
