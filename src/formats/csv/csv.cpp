#include "formats/csv/csv.h"

#include <google/protobuf/message.h>

#include <algorithm>

#include "base/text.h"
#include "encoding/json/documents.h"
#include "encoding/proto/survey.h"
#include "encoding/proto/text_walker.h"
#include "formats/common/stored.h"
#include "formats/csv/decoder.h"
#include "formats/csv/writer.h"
#include "formats/table.h"

namespace tenvert::csv {
namespace {

void check_layout(const TableLayout& layout, Findings& findings) {
  for (const std::string& cell : layout.first_row) require_utf8(cell, layout.begin);
  if (layout.width() == 1 && layout.has_header) {
    std::vector<Bytes> words = split(layout.first_row[0], ' ');
    std::erase(words, Bytes());
    if (words.size() > 1 && std::ranges::all_of(words, is_number, spelling_of)) {
      refuse(Rule::kSyntax, {"", layout.begin}, "these numbers are separated by spaces",
             "use commas, semicolons or tabs, as with numpy.savetxt(..., delimiter=',')");
    }
  }
  if (layout.title) {
    findings.warn(Rule::kReinterpreted, {"", layout.title},
                  "what stands above the table is taken for a title, and skipped",
                  "remove it; if it is the header, give it a name for every column");
  }
}

bool is_total_label(Bytes cell) {
  constexpr std::array kLabels = std::to_array<Bytes>(
      {"total", "totals", "grand total", "subtotal", "sum", "average", "mean", "summe", "gesamt",
       "gesamtergebnis", "totale", "totaal", "suma", "somme", "Итого", "合计", "合計"});
  if (cell.ends_with(':')) cell.remove_suffix(1);
  return std::ranges::count(kLabels, lowercase(cell)) > 0;
}

// Only a word tells such a row from data, so it is not skipped.
void check_for_totals(const Body& body, Findings& findings) {
  if (body.rows() < 2) return;
  Records row(body.file(), body.layout().separator, body.last_row());
  row.next();
  const std::vector<Bytes>& cells = row.cells();
  const auto label = std::ranges::find_if_not(cells, &Bytes::empty);
  if (label == cells.end() || !is_total_label(*label) ||
      std::ranges::none_of(cells, is_number, spelling_of))
    return;
  findings.warn(
      Rule::kReinterpreted, {"", row.offset_of(*label)},
      "the last row, " + quote(*label) + ", looks like a row of totals, but is read as data",
      Hint("remove it, or leave it out with {}", Option{Flag::kSlice, ":-1"}));
}

// Most tables go on as they start, so a plan from the first piece is tried first. It stands if no
// cell gives a finding.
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
  const Body body(file, layout);
  if (body.rows() == 0) {
    refuse(Rule::kEmptyInput, {"", layout.begin}, "the table has a header and no rows",
           Hint("if this row holds values, give {}", Option{Flag::kHeader, "no"}));
  }
  check_for_totals(body, context.findings);
  Node root = read_cells(body, context);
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
    const bool is_other = looks_like_text(file)
                              ? !is_table && (is_json_text(file) || looks_like_text_proto(content))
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
    .description = "The same with tabs",
    .capabilities = csv::kCapabilities,
    .extensions = {".tsv"},
    .is_table = true,
    .states_no_dtypes = true,
    .is_likely = csv::probe<'\t'>,
    .file = FileCodec{.read = csv::read<'\t'>, .write = csv::write<'\t'>, .is_text = true},
};

}  // namespace tenvert
