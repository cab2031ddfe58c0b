#include "report/difference_findings.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "base/text.h"
#include "report/difference_table.h"
#include "report/differences.h"
#include "report/numbers.h"

namespace tenvert {
namespace {

Hint cause_help(const std::optional<Cause>& cause) {
  if (!cause) return {};
  return Hint("the cause is {}", name_of(cause->change))
      .then(cause->undo ? Hint("convert undoes it with {}", *cause->undo) : Hint());
}

void report_values(const Difference& difference, const std::string& reference,
                   const DifferencePlace& place_of, Findings& findings) {
  const Tensor& a = difference.a.value();
  const Tensor& b = difference.b.value();
  const Mismatches& found = difference.mismatches;
  std::vector<size_t> positions = found.first;
  if (std::ranges::count(positions, found.worst) == 0) positions.push_back(found.worst);
  const Hint extent =
      found.max_abs > 0 ? fmt::format("{} of {} {}, by up to {}", with_commas(found.count),
                                      counted(a.count(), "value"),
                                      found.count == 1 ? "differs" : "differ", brief(found.max_abs))
                        : "";
  for (const size_t position : positions) {
    const bool is_last = position == positions.back();
    findings.add({Rule::kDiffers, Severity::kError, place_of(position),
                  fmt::format("found {}, but {} has {}", shown_value(a, b, position), reference,
                              shown_value(b, a, position)),
                  is_last ? extent.then(cause_help(difference.cause)) : Hint(),
                  is_last ? found.count - positions.size() + 1 : 1});
  }
}

std::string describe_whole(const Difference& difference, const std::string& reference) {
  const auto& [a, b] = std::tie(difference.a, difference.b);
  if (difference.status == Status::kAmbiguous)
    return a ? "by its values, this may be " + candidate_names(difference) + " in " + reference
             : "by its values, several tensors may be this one of " + reference;
  if (!a)
    return fmt::format("this is missing, and {} has {}", reference, b.value().type().describe());
  if (!b) return fmt::format("found {}, which {} lacks", a->type().describe(), reference);
  if (difference.status == Status::kValues && difference.match && !difference.match->b_path)
    return "the values are those of " + reference + " in another order";
  if (difference.status == Status::kValues && difference.metrics) {
    return fmt::format("against {}, the cosine is {} and rel_l2 is {}{}", reference,
                       shown_cosine(difference.metrics->cosine),
                       shown_error(difference.metrics->rel_l2),
                       difference.metrics->nonfinite_mismatched > 0
                           ? ", and NaN or Inf stands against another value"
                           : "");
  }
  const auto type = [&](const Tensor& tensor, size_t side) {
    return difference.units && !(*difference.units)[side].empty() ? (*difference.units)[side]
                                                                  : tensor.type().describe();
  };
  return fmt::format("found {}, but {} has {}", type(*a, 0), reference, type(*b, 1));
}

}  // namespace

void warn_of_other_norms(std::span<const Difference> differences, Findings& findings) {
  for (const Difference& difference : differences) {
    if (!difference.has_other_norm) continue;
    findings.warn(
        Rule::kDiffers, {difference.path},
        fmt::format("this passes by its cosine, but its norm is {} times that of the reference",
                    brief(difference.metrics.value().norm_ratio)),
        Hint("a cosine does not see a scale, and {} does", Flag::kMaxRelL2));
  }
}

void report_difference(const Difference& difference, const Tolerance& tolerance,
                       const std::string& reference, const DifferencePlace& place_of,
                       Findings& findings) {
  if (difference.status == Status::kEqual || difference.is_excused) return;
  const bool judges_values =
      !tolerance.uses_metrics() || tolerance.is_stated || !difference.metrics;
  // After a change of layout, a position no longer points into the file.
  const auto& match = difference.match;
  const bool is_moved = match && match->b_path && !match->edits.empty();
  const DifferencePlace place_in_file = [&](std::optional<size_t> position) {
    return place_of(is_moved ? std::nullopt : position);
  };
  if (difference.status == Status::kValues && difference.mismatches.count > 0 && judges_values)
    return report_values(difference, reference, place_in_file, findings);
  const bool is_dtype = difference.status == Status::kDtype && difference.metrics;
  findings.error(
      Rule::kDiffers, place_of(std::nullopt), describe_whole(difference, reference),
      is_dtype ? Hint("{} compares the values", Flag::kIgnoreDtype) : cause_help(difference.cause));
}

}  // namespace tenvert
