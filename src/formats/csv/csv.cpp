#include "formats/csv/csv.h"

#include <google/protobuf/message.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "base/text.h"
#include "encoding/json/documents.h"
#include "encoding/proto/survey.h"
#include "encoding/proto/text_walker.h"
#include "formats/common/stored.h"
#include "formats/csv/decoder.h"
#include "formats/csv/totals.h"
#include "formats/csv/writer.h"
#include "formats/table.h"

namespace tenvert::csv {
namespace {

void check_layout(const TableLayout& layout, Findings& findings) {
  for (const std::string& cell : layout.first_row) require_utf8(cell, layout.begin);
  if (layout.title) {
    findings.warn(Rule::kReinterpreted, {"", layout.title},
                  "what stands above the table is taken for a title, and skipped",
                  "remove it; if it is the header, give it a name for every column");
  }
  if (!layout.header_doubt) return;
  if (layout.header_doubt->severity == Severity::kError) throw DataError(*layout.header_doubt);
  findings.add(*layout.header_doubt);
}

bool has_text(const Node& root) {
  return any_terminal(root, {}, [](const Node& node, const Path&) {
    return node.is<Tensor>() && is_text(node.get<Tensor>()->dtype());
  });
}

// pandas writes a row of NaN as a spreadsheet writes a row that is only there for space.
void check_skipped_rows(const Body& body, const Node& root, Findings& findings) {
  if (!body.inner_gap() && !body.final_gap()) return;

  if (body.layout().width() > 1 && has_text(root)) return;
  const Hint help("give {} to leave such rows out, or {} to read them as missing values",
                  Option{Flag::kEmptyRows, "skip"}, Option{Flag::kEmptyRows, "keep"});
  if (body.inner_gap())
    refuse(Rule::kMissingField, {"", body.inner_gap()},
           "this row is empty, which may mean that its values are missing", help);
  findings.warn(Rule::kReinterpreted, {"", body.final_gap()},
                "the table ends in a row of empty cells, which is skipped", help);
}

// Most tables go on as they start, so a plan from the first piece is tried first. That plan stands
// if no cell gives a finding.
Node read_cells(const Body& body, const ReadContext& context) {
  if (body.pieces().size() > 1) {
    Findings trial;
    Node root;
    trial.attempt([&] {
      const Plan plan =
          plan_of(body, profile_columns(body, body.pieces().first(1)), context.reporting_to(trial));
      const auto is_plain = [](const ColumnPlan& one) { return !one.fault && one.mark == '.'; };
      if (trial.all().empty() && std::ranges::all_of(plan.columns, is_plain))
        root = decode(body, plan, trial);
    });
    if (trial.all().empty() && !root.is<Empty>()) return root;
  }
  return decode(body, plan_of(body, profile_columns(body, body.pieces()), context),
                context.findings);
}

template <char Separator>
Document read(const ReadContext& context) {
  const Bytes file = context.input.bytes();
  const TableLayout layout = sniff_layout(file, Separator, context.options.header);
  check_layout(layout, context.findings);
  if (layout.width() == 0) refuse(Rule::kEmptyInput, {}, "every row of the table is empty");
  const std::optional<EmptyRows> empty_rows = context.options.empty_rows;
  std::optional<Body> body(std::in_place, file, layout, empty_rows == EmptyRows::kKeep);
  if (body->rows() == 0) {
    refuse(Rule::kEmptyInput, {"", layout.begin}, "the table has a header and no rows",
           Hint("if this row holds values, give {}", Option{Flag::kHeader, "no"}));
  }
  if (ends_in_totals(*body, context))
    body.emplace(file.substr(0, body->last_row()), layout, empty_rows == EmptyRows::kKeep);
  Node root = read_cells(*body, context);
  if (!empty_rows && !context.findings.has_errors())
    check_skipped_rows(*body, root, context.findings);
  apply_stated_shape(root, context.options);
  return {std::move(root)};
}

template <char Separator>
Emitter write(const Document& document, const WriteContext& context) {
  return write_table(document, Separator, context);
}

// Whatever its name, JSON stays JSON, and so does a lone column that is JSON Lines.
bool is_json_text(Bytes text) {
  JsonDocuments documents(text);
  JsonTree tree(text);
  Findings faults;
  std::optional<JsonKind> kind;
  while (const auto entry = documents.next(tree, faults)) {
    if (faults.has_errors() || (entry->value.is_scalar() && kind && kind != entry->value.kind()))
      return false;
    if (!entry->value.is_scalar() && kind) return true;
    kind = entry->value.kind();
    tree.clear();
  }
  return !faults.has_errors();
}

// JSON Lines would pass over a lone column's blank lines, and read its header as a value.
bool is_more_than_lines(Bytes file, const TableLayout& layout, const ReadOptions& options) {
  if (layout.width() != 1 || layout.first_row[0].find_first_of("[{") == 0) return false;
  if (layout.header_doubt || options.header == true) return true;
  bool has_gap = false;
  Findings().attempt([&] { has_gap = Body(file, layout, false).inner_gap().has_value(); });
  return has_gap;
}

// A proto of strings can look like text.
bool fits_a_message(Bytes file) {
  return std::ranges::any_of(all_schemas(), [&](const Schema* schema) {
    if (!schema->message) return false;
    const WireSurvey wire = survey_wire(file, schema->message->type);
    return !wire.fault && wire.unknown == 0;
  });
}

// Printed arrays and broken JSON have even rows too, but their commas cut through brackets.
bool is_piece_of_code(const std::string& cell) {
  return cell.find('{') != std::string::npos ||
         std::ranges::count(cell, '[') != std::ranges::count(cell, ']');
}

template <char Separator>
bool probe(const Input& input, const ReadOptions& options) {
  const Bytes file = input.bytes();
  const Format named = format_of_path(input.path);
  const bool is_named = named.schema == &kCsv || named.schema == &kTsv;
  const Bytes content = trim(file.substr(bom_length(file)));
  if (content.empty() || (named.encoding && !is_named)) return false;
  if (!is_named &&
      (!looks_like_text(file) || content.starts_with('{') || content.starts_with('[') ||
       starts_with_event(content) || looks_like_text_proto(content))) {
    return false;
  }
  TableLayout layout = {Separator};
  Findings().attempt([&] { layout = sniff_layout(file, Separator, options.header); });
  const bool is_table = layout.is_even && std::ranges::none_of(layout.first_row, is_piece_of_code);
  if (is_named) {
    const bool is_other =
        looks_like_text(file)
            ? !is_table && ((is_json_text(file) && !is_more_than_lines(file, layout, options)) ||
                            looks_like_text_proto(content))
            : !is_table || !is_utf8(file) || fits_a_message(file);
    const bool is_ours = named.schema == (Separator == '\t' ? &kTsv : &kCsv);
    return is_ours && !is_other;
  }
  const bool is_ours = (layout.separator == '\t') == (Separator == '\t');
  return is_table && is_ours && !fits_a_message(file);
}

constexpr Capabilities kCapabilities = {Layout::kColumns, kAllDTypes - kComplexDTypes};

}  // namespace
}  // namespace tenvert::csv

namespace tenvert {

constexpr Schema kCsv = {
    .name = "csv",
    .description = "A table: a tensor for each named column, or one matrix",
    .capabilities = csv::kCapabilities,
    .extensions = {".csv"},
    .is_table = true,
    .states_no_dtypes = true,
    .is_likely = csv::probe<','>,
    .file = FileCodec{.read = csv::read<','>, .write = csv::write<','>, .is_text = true},
};

constexpr Schema kTsv = {
    .name = "tsv",
    .description = "A table as in csv, with tabs between the cells",
    .capabilities = csv::kCapabilities,
    .extensions = {".tsv"},
    .is_table = true,
    .states_no_dtypes = true,
    .is_likely = csv::probe<'\t'>,
    .file = FileCodec{.read = csv::read<'\t'>, .write = csv::write<'\t'>, .is_text = true},
};

}  // namespace tenvert
