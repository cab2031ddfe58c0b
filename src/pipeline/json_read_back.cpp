#include "pipeline/json_read_back.h"

#include <algorithm>

#include "base/text.h"
#include "encoding/json/tree.h"
#include "encoding/json/writer.h"
#include "ops/compare/compare.h"
#include "pipeline/detect.h"
#include "pipeline/source.h"
#include "tensor/views.h"

namespace tenvert {
namespace {

// Detection looks at keys and at first values, so one element stands for a tensor.
void shrink(Node& tree) {
  update_terminals(tree, {}, [](Node& node, const Path&) {
    const Tensor* const values = node.values();
    if (values == nullptr) return;
    Shape corner = values->shape();
    for (int64_t& size : corner) size = std::min<int64_t>(size, 1);
    node.value = strided_view(*values, corner, {0, row_major_steps(values->shape(), 1)});
  });
}

// Empty if the text cannot be read.
std::optional<std::vector<Leaf>> read_as(const std::string& text, Format from) {
  Input input = {"-", {text}};
  Findings faults;
  const Node tree = read_all(identify(input, {.from = from}, faults), {}, faults).root;
  return faults.has_errors() ? std::nullopt : std::optional(compared_leaves(tree));
}

void warn(Findings& findings, Hint help) {
  findings.warn(
      Rule::kAmbiguousFormat, {},
      "these names are another schema's keys, so the output will be detected as other data",
      std::move(help));
}

}  // namespace

void check_body_reads_back(Document document, const WriteContext& context) {
  const Schema& schema = context.schema;
  const Layout layout = schema.capabilities_in(Encoding::kJson).layout;
  if (layout != Layout::kTree && layout != Layout::kColumns) return;
  // The signature that shapes such a body also tells how to read it.
  if (schema.is_table && mlflow_signature(context.expected) != nullptr) return;
  if (context.encoding == Encoding::kJsonl && &schema == &plain_schema()) {
    return context.findings.warn(
        Rule::kAmbiguousFormat, {},
        "the output is one line, which will be detected as one row of a batch",
        Hint("read it with {}, or write a line for each row with {}",
             Option{Flag::kFrom, "plain:json"}, Option{Flag::kTo, "instances:jsonl"}));
  }
  shrink(document.root);
  std::string text;
  Findings faults;
  faults.attempt([&] {
    text = json_text(
        schema.json->write(document, {schema, context.encoding, context.options, faults}));
  });
  if (faults.has_errors()) return;
  const auto detected = read_as(text, {});
  const auto stated = read_as(text, {&schema, Encoding::kJson});
  const auto are_same = [](const Leaf& a, const Leaf& b) {
    return (a.place.path.empty() || a.place.path == b.place.path) && identical(a.tensor, b.tensor);
  };
  if (!stated || (detected && std::ranges::equal(*detected, *stated, are_same))) return;
  warn(context.findings, Hint("read it with {}", Option{Flag::kFrom, schema.name}));
}

void check_lines_read_back(const Emitter& lines, Format format, Findings& findings) {
  struct HasLine : std::exception {};
  std::string line;
  try {
    lines([&](Bytes piece) {
      // Only an object has keys.
      if (line.empty() && !piece.empty() && piece[0] != '{') throw HasLine();
      const size_t end = piece.find('\n');
      line += piece.substr(0, end);
      if (end != Bytes::npos) throw HasLine();
    });
  } catch (const HasLine&) {
  }
  if (line.empty()) return;
  JsonTree tree(line);
  const JsonValue row = tree.parse(0, line.size()).value;
  const std::string_view key = format.schema->rows()->key;
  if (row.find(key) != nullptr) {
    warn(findings, Hint("give {} another name with {}", quote(key), Flag::kRename));
  } else if (detect_json_row(row, true) == nullptr) {
    warn(findings, Hint("read it with {}", Option{Flag::kFrom, name_of(format)}));
  }
}

}  // namespace tenvert
