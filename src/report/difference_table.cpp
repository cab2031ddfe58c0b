#include "report/difference_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "base/text.h"
#include "report/hints.h"
#include "report/numbers.h"
#include "report/order.h"
#include "report/pairing.h"
#include "report/table.h"

namespace tenvert {
namespace {

bool has_mismatch_counts(const Difference& difference) {
  return difference.status == Status::kEqual || difference.status == Status::kValues;
}

double sort_score(const Difference& difference, std::string_view key) {
  constexpr double kWorst = std::numeric_limits<double>::infinity();
  const Mismatches& found = difference.mismatches;
  const std::optional<Metrics>& metrics = difference.metrics;
  if (key == "status") return static_cast<double>(difference.status);
  if (key == "cause") return difference.cause ? static_cast<double>(difference.cause->change) : -1;
  if (key == "mismatched")
    return has_mismatch_counts(difference) ? static_cast<double>(found.count) : kWorst;
  if (!metrics) return difference.status == Status::kEqual ? -kWorst : kWorst;
  // The pair's metrics are those of another layout, and not of the tensor as it is.
  if (difference.match && !difference.match->b_path) return kWorst;
  if (key == "nonfinite_mismatched") return static_cast<double>(metrics->nonfinite_mismatched);
  if (metrics->nonfinite_mismatched > 0) return kWorst;
  if (key == "max_abs" || key == "max_rel") {
    const double error = key == "max_abs" ? found.max_abs : found.max_rel;
    if (!has_mismatch_counts(difference) || (found.count > 0 && error == 0)) return kWorst;
    return error;
  }
  if (key == "cosine") return std::isnan(metrics->cosine) ? kWorst : -metrics->cosine;
  const double error = key == "rel_l2" ? metrics->rel_l2 : metrics->mean_abs;
  if (std::isnan(error)) return kWorst;
  return error;
}

// The types where they tell the difference, and the cause.
std::string remark_on(const Difference& difference) {
  std::string remark;
  if (const auto& cause = difference.cause) {
    remark = name_of(cause->change);
    if (cause->undo) remark += " (" + worded(*cause->undo) + ')';
  }
  if (difference.status == Status::kAmbiguous && difference.a)
    return "like " + candidate_names(difference);
  if (remark.empty() && difference.match && !difference.match->edits.empty())
    remark = "after " + worded_all(difference.match->edits);
  if (has_mismatch_counts(difference)) return remark;
  if (!remark.empty()) remark += ": ";
  if (difference.a) remark += difference.a->type().describe();
  if (difference.a && difference.b) remark += " against ";
  if (difference.b) remark += difference.b->type().describe();
  return remark;
}

Row row_of(const Difference& difference) {
  const std::optional<Metrics>& metrics = difference.metrics;
  const Mismatches& found = difference.mismatches;
  const bool has_errors = metrics && has_mismatch_counts(difference);
  const size_t nonfinite = metrics ? metrics->nonfinite_mismatched : 0;
  return {{printable(difference.path.text())},
          {std::string(name_of(difference.status)),
           difference.status == Status::kEqual ? Color::kGreen : Color::kRed},
          {has_mismatch_counts(difference) ? with_commas(found.count) : ""},
          {has_errors ? brief(found.max_abs) : ""},
          {has_errors ? brief(found.max_rel) : ""},
          {metrics ? shown_error(metrics->mean_abs) : ""},
          {metrics ? shown_error(metrics->rel_l2) : ""},
          {metrics ? shown_cosine(metrics->cosine) : ""},
          {nonfinite > 0 ? with_commas(nonfinite) : "", Color::kRed},
          {remark_on(difference), Color::kYellow}};
}

}  // namespace

std::string_view name_of(Status status) {
  constexpr std::array kNames = {"equal",     "values",    "dtype",    "shape",
                                 "only-in-a", "only-in-b", "ambiguous"};
  return kNames.at(static_cast<size_t>(status));
}

std::string_view name_of(Cause::Change change) {
  constexpr std::array kNames = {"transposed",    "reversed", "scaled",
                                 "permuted-rows", "reshaped", "shifted"};
  return kNames.at(static_cast<size_t>(change));
}

std::string shown_cosine(double cosine) {
  if (std::isnan(cosine)) return "-";
  // Nearer to 1 than this, rel_l2 says more.
  constexpr int kMostNines = 6;
  if (cosine == 1) return "1";
  const int nines = static_cast<int>(-std::log10(1 - cosine));
  if (nines >= kMostNines) return ">0." + std::string(kMostNines, '9');
  return fmt::format("{:.{}f}", cosine, nines + 3);
}

std::string candidate_names(const Difference& ambiguous) {
  constexpr size_t kMostNamed = 2;
  const std::vector<Path>& all = ambiguous.match->candidates;
  std::string names;
  for (size_t i = 0; i < std::min(all.size(), kMostNamed); ++i)
    names += (i > 0 ? ", " : "") + printable(all[i].text());
  return all.size() > kMostNamed ? names + " and others"
         : all.size() == 1       ? names + ", as another one is"
                                 : names;
}

std::string shown_error(double error) { return std::isfinite(error) ? brief(error) : "-"; }

std::span<const std::string_view> difference_sort_keys() {
  static constexpr std::array<std::string_view, 10> kKeys = {
      "name",   "status", "mismatched",           "max_abs", "max_rel", "mean_abs",
      "rel_l2", "cosine", "nonfinite_mismatched", "cause"};
  return kKeys;
}

void sort_differences(std::vector<Difference>& differences, std::string_view key) {
  std::ranges::stable_sort(differences, NaturalOrder(),
                           [](const Difference& difference) { return difference.path.text(); });
  if (key == "name") return;
  std::ranges::stable_sort(differences, std::greater(), [&](const Difference& difference) {
    return std::pair(difference.status != Status::kEqual, sort_score(difference, key));
  });
}

std::string render_difference_table(std::span<const Difference* const> listed, const Style& style) {
  constexpr auto kRight = Column::Align::kRight;
  constexpr size_t kAdviceWidth = 32;
  Table table({{"NAME"},
               {"STATUS"},
               {"MISMATCHED", kRight, 3},
               {"MAX_ABS", kRight, 2},
               {"MAX_REL", kRight, 5},
               {"MEAN_ABS", kRight, 4},
               {"REL_L2", kRight},
               {"COSINE", Column::Align::kLeft, 1},
               {"NONFINITE", kRight},
               {.heading = "NOTE", .least_width = kAdviceWidth}});
  for (const Difference* const difference : listed) table.add(row_of(*difference));
  std::string text;
  table.write(style, "", [&](Bytes piece) { text += piece; });
  return text;
}

}  // namespace tenvert
