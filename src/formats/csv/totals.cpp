#include "formats/csv/totals.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.h"
#include "formats/csv/plan.h"

namespace tenvert::csv {
namespace {

// The sum of a column's numbers, as read with one decimal mark.
struct Sum {
  char mark;
  double value = 0;
  double magnitude = 0;

  void add(Bytes cell) {
    const auto number = number_in(cell, mark);
    const double term = number ? to_real<double>(number->token).value_or(0) : 0;
    value += term;
    magnitude += std::abs(term);
  }

  // A total may be shown with fewer digits than it has.
  bool is(Bytes cell) const {
    const auto number = number_in(cell, mark);
    const auto total = number ? to_real<double>(number->token) : std::nullopt;
    if (!number || !total || magnitude == 0) return total == 0.0;
    const std::string& token = number->token;
    const size_t point = token.find('.');
    const double rounding =
        point == std::string::npos ? 0 : 0.5 * std::pow(0.1, token.size() - point - 1);
    return std::abs(*total - value) <= rounding + 1e-12 * magnitude;
  }
};

bool are_sums(const Body& body, std::span<const Bytes> totals, size_t label) {
  std::vector<std::array<Sum, 2>> sums(totals.size(), {{{'.'}, {','}}});
  for (const Body::Piece& piece : body.pieces()) {
    for (Records row = body.records(piece); row.next() && row.begin() != body.last_row();) {
      auto column = sums.begin();
      for (const Bytes cell : body.cells(row)) {
        for (Sum& sum : *column++) sum.add(trim(cell));
      }
    }
  }
  for (size_t i = label + 1; i < totals.size(); ++i) {
    const Bytes cell = trim(totals[i]);
    const Spelling spelling = spelling_of(cell);
    if (is_gap(spelling) || spelling == Spelling::kAmount) continue;
    if (!sums[i][0].is(cell) && !sums[i][1].is(cell)) return false;
  }
  return true;
}

constexpr std::array kSumLabels = std::to_array<Bytes>(
    {"total", "totals", "grand total", "subtotal", "sum", "summe", "gesamt", "gesamtergebnis",
     "totale", "totaal", "suma", "somme", "Итого", "合计", "合計"});
// A mean is a statistic among others, even where it equals the sum.
constexpr std::array kMeanLabels = std::to_array<Bytes>({"average", "mean"});

bool is_label_among(std::span<const Bytes> labels, Bytes cell) {
  cell = trim(cell);
  if (cell.ends_with(':')) cell.remove_suffix(1);
  return std::ranges::count(labels, lowercase(cell)) > 0;
}

}  // namespace

bool is_total_label(Bytes cell) {
  return is_label_among(kSumLabels, cell) || is_label_among(kMeanLabels, cell);
}

bool ends_in_totals(const Body& body, const ReadContext& context) {
  if (body.rows() < 2) return false;
  Records row = body.records({body.last_row(), Bytes::npos, 0});
  row.next();
  const std::span<const Bytes> cells = row.cells();
  const auto label = std::ranges::find_if_not(cells, &Bytes::empty, trim);
  if (label == cells.end() || !is_total_label(*label) || cells.size() < body.layout().width() ||
      std::ranges::none_of(cells, [](Bytes cell) { return is_number(spelling_of(trim(cell))); }))
    return false;
  const auto column = static_cast<size_t>(label - cells.begin());
  if (column >= body.layout().width()) return false;
  const Path path = column_path(body, column);
  const auto named = dtype_at(context.options.named_dtypes, path.text());
  const auto stated = named ? named : context.options.dtype;
  const bool is_skipped = is_label_among(kSumLabels, *label) && !(stated && is_text(*stated)) &&
                          are_sums(body, cells.first(body.layout().width()), column);
  const Place place = {"", row.offset_of(*label)};
  const std::string what = "the last row, " + quote(*label);
  if (is_skipped) {
    context.findings.warn(
        Rule::kReinterpreted, place, what + ", is a row of totals, and is skipped",
        Hint("remove it; if it is data, give {}", dtype_option(path, DType::kString)));
  } else {
    context.findings.warn(Rule::kReinterpreted, place,
                          what + ", looks like a row of totals, but is read as data",
                          Hint("remove it, or leave it out with {}", Option{Flag::kSlice, ":-1"}));
  }
  return is_skipped;
}

}  // namespace tenvert::csv
