#include "report/differences.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "base/text.h"
#include "encoding/json/writer.h"
#include "ops/compare/prefix_rename.h"
#include "report/difference_table.h"
#include "report/hints.h"
#include "report/numbers.h"
#include "report/pairing.h"
#include "report/table.h"

namespace tenvert {
namespace {

const Path* path_in_b(const Difference& difference) {
  const auto& match = difference.match;
  return match && match->b_path ? &*match->b_path : nullptr;
}

// The edits that were applied only to measure a pair, and not to judge it.
std::string measured_after(const Difference& difference) {
  return difference.match && path_in_b(difference) == nullptr ? worded_all(difference.match->edits)
                                                              : "";
}

std::string render_metrics(const Difference& difference) {
  const std::optional<Metrics>& metrics = difference.metrics;
  if (!metrics) return "";
  std::string text;
  if (metrics->rel_l2 > 0) {
    const std::string edits = measured_after(difference);
    text = fmt::format("  {}cosine {}, rel_l2 {}, mean_abs {}\n",
                       edits.empty() ? "" : "after " + edits + ": ", shown_cosine(metrics->cosine),
                       shown_error(metrics->rel_l2), shown_error(metrics->mean_abs));
  }
  if (metrics->nonfinite_mismatched > 0) {
    text += fmt::format("  NaN or Inf against another value: {}\n",
                        counted(metrics->nonfinite_mismatched, "position"));
  }
  return text;
}

std::string render_cause(const std::optional<Cause>& cause, const Style& style) {
  if (!cause) return "";
  return fmt::format("  cause: {}; {}\n", style.paint(Color::kYellow, name_of(cause->change)),
                     cause->undo
                         ? "to undo it, convert this tensor of A with " + worded(*cause->undo)
                         : "A has the rows of B in another order");
}

std::string render_values(const Tensor& a, const Tensor& b, const Difference& difference,
                          const Style& style) {
  const Mismatches& found = difference.mismatches;
  std::string text =
      fmt::format("{} of {} {} ({})\n", with_commas(found.count), counted(a.count(), "value"),
                  found.count == 1 ? "differs" : "differ", percentage(found.count, a.count()));
  if (found.max_abs > 0)
    text += fmt::format("  largest error: {} absolute{}\n", brief(found.max_abs),
                        found.max_rel > 0 ? ", " + brief(found.max_rel) + " relative" : "");
  text += render_metrics(difference) + render_cause(difference.cause, style);
  if (found.count == 0) return text;
  std::vector<size_t> positions = found.first;
  if (std::ranges::find(positions, found.worst) == positions.end())
    positions.push_back(found.worst);
  std::vector<Row> rows;
  for (const size_t position : positions) {
    rows.push_back(
        {{format_shape(unravel(position, a.shape()))},
         {shown_value(a, b, position)},
         {shown_value(b, a, position)},
         {position == found.worst && found.count > 1 && !is_text(a.dtype()) ? "worst" : "",
          Color::kYellow}});
  }
  return text + render_table({{"INDEX"}, {"A"}, {"B"}, {}}, rows, style, "  ");
}

std::string render_difference(std::span<const FileResult, 2> files, const Difference& difference,
                              const Style& style) {
  const auto& [status, a, b, cause, units, is_excused] =
      std::tie(difference.status, difference.a, difference.b, difference.cause, difference.units,
               difference.is_excused);
  if (status == Status::kAmbiguous)
    return fmt::format("{} in {} is ambiguous{}\n", (a ? a : b).value().type().describe(),
                       display_name(files[a ? 0 : 1].file),
                       a ? "; it is like " + candidate_names(difference) : "");
  if (!a || !b)
    return fmt::format("{} only in {}{}\n", (a ? a : b).value().type().describe(),
                       display_name(files[a ? 0 : 1].file),
                       is_excused ? ", and no difference, since it is no weight" : "");
  if (units) {
    return fmt::format("the dtype differs: {} against {}\n",
                       (*units)[0].empty() ? a->type().describe() : printable((*units)[0]),
                       (*units)[1].empty() ? b->type().describe() : printable((*units)[1]));
  }
  if (status == Status::kValues) return render_values(*a, *b, difference, style);
  return fmt::format("the {} differs: {} against {}{}\n",
                     status == Status::kShape ? "shape" : "dtype", a->type().describe(),
                     b->type().describe(),
                     status == Status::kDtype && is_text(a->dtype()) == is_text(b->dtype())
                         ? "; --ignore-dtype compares the values"
                         : "") +
         render_metrics(difference) + render_cause(cause, style);
}

void write_type(JsonWriter& json, const std::optional<Tensor>& tensor,
                const Match* match = nullptr) {
  if (!tensor) return json.null();
  json.object([&] {
    json.key("dtype").string(name_of(tensor->dtype()));
    json.key("shape").shape(match != nullptr ? match->a_shape : tensor->shape());
  });
}

void write_metrics(JsonWriter& json, const std::optional<Metrics>& metrics) {
  metrics ? json.key("cosine").number(metrics->cosine) : json.key("cosine").null();
  metrics ? json.key("rel_l2").number(metrics->rel_l2) : json.key("rel_l2").null();
  metrics ? json.key("mean_abs").number(metrics->mean_abs) : json.key("mean_abs").null();
  json.key("nonfinite_mismatched");
  metrics ? json.number(metrics->nonfinite_mismatched) : json.null();
}

void write_difference(JsonWriter& json, const Difference& difference) {
  const Mismatches& found = difference.mismatches;
  json.key("path").string(difference.path.text());
  if (const Path* const other = path_in_b(difference)) json.key("b_path").string(other->text());
  json.key("status").string(name_of(difference.status));
  if (difference.status == Status::kEqual || difference.status == Status::kValues) {
    json.key("mismatched").number(found.count);
    // Where only NaN, infinities, zeros or text differ, no number states the error.
    const auto write_error = [&](double error) {
      found.count > 0 && error == 0 ? json.null() : json.number(error);
    };
    json.key("max_abs");
    write_error(found.max_abs);
    json.key("max_rel");
    write_error(found.max_rel);
  } else {
    for (const char* key : {"mismatched", "max_abs", "max_rel"}) json.key(key).null();
  }
  json.key("worst_index");
  found.count > 0 && difference.a ? json.shape(unravel(found.worst, difference.a->shape()))
                                  : json.null();
  write_type(json.key("a"), difference.a, difference.match.get());
  write_type(json.key("b"), difference.b);
  write_metrics(json, difference.metrics);
  if (const std::string edits = measured_after(difference); !edits.empty())
    json.key("metrics_after").string(edits);
  if (difference.cause) json.key("cause").string(name_of(difference.cause->change));
  if (const auto edits = undoing_edits(difference);
      !edits.empty() && (difference.cause || path_in_b(difference) != nullptr))
    json.key("undo").string(worded_all(edits));
  if (difference.status != Status::kAmbiguous || !difference.match) return;
  json.key("candidates").array([&] {
    for (const Path& path : difference.match->candidates) json.string(path.text());
  });
}

void write_pairing(JsonWriter& json, const Recipe& recipe, const Comparison& comparison) {
  const auto& first_failure = comparison.first_failure;
  json.key("first_failure");
  first_failure ? json.string(first_failure->path.text()) : json.null();
  json.key("first_unpaired");
  comparison.first_unpaired ? json.string(comparison.first_unpaired->text()) : json.null();
  json.key("renames").array([&] {
    for (const Option& rename : recipe.renames) json.string(rename.value.value_or(""));
  });
  json.key("edits").array([&] {
    for (const Option& edit : recipe.edits) json.string(worded(edit));
  });
}

std::string render_rename(std::span<const Difference> differences) {
  const std::optional<PrefixRename> rename = suggest_rename(differences);
  if (!rename) return "";
  return fmt::format("help: {} would pair {}\n", worded(Option{Flag::kRename, rename->rule}),
                     counted(rename->paired, "more tensor"));
}

std::string render_scales_advice(const Comparison& comparison) {
  if (!comparison.lacks_scales) return "";
  return fmt::format("help: weights are compared without their scales; {} applies them\n",
                     worded(Option(Flag::kDequantize)));
}

// Long texts are shown from just before their first difference.
size_t start_of_excerpt(std::string_view a, std::string_view b) {
  constexpr size_t kAlwaysShown = 32;
  constexpr size_t kContext = 12;
  const auto same = static_cast<size_t>(std::ranges::mismatch(a, b).in1 - a.begin());
  size_t from = same < kAlwaysShown ? 0 : same - kContext;
  while (from > 0 && is_utf8_continuation(a[from])) --from;
  return from;
}

std::string render_metadata(std::span<const MetadataChange> changes, const Style& style) {
  constexpr size_t kMostListed = 10;
  const auto shown = [&](const std::optional<std::string>& text, size_t from) {
    if (!text) return std::string("none");
    return shortened(printable(quote((from > 0 ? "..." : "") + text->substr(from))), 40, style);
  };
  std::string text;
  for (const auto& [name, a, b] : changes.first(std::min(changes.size(), kMostListed))) {
    const size_t from = a && b ? start_of_excerpt(*a, *b) : 0;
    text +=
        fmt::format("{} {} differs{}\n", style.paint(Color::kDim, "metadata:"), printable(name),
                    a || b ? fmt::format(": {} against {}", shown(a, from), shown(b, from)) : "");
  }
  if (changes.size() <= kMostListed) return text;
  return text + fmt::format("and {} more, which --json lists\n",
                            with_commas(changes.size() - kMostListed));
}

std::string render_outcome(std::span<const Difference> differences, bool in_full,
                           const Style& style) {
  if (differences.empty()) return style.paint(Color::kRed, "no verdict");
  size_t equal = 0;
  size_t unmatched = 0;
  size_t excused = 0;
  double largest = 0;
  for (const Difference& difference : differences) {
    largest = std::max(largest, difference.mismatches.max_abs);
    if (difference.status == Status::kEqual) ++equal;
    if (!difference.a || !difference.b) ++(difference.is_excused ? excused : unmatched);
  }
  const size_t unequal = differences.size() - equal - excused;
  const auto tally = [&](size_t count, const char* what, Color ink) {
    return style.paint(count > 0 ? ink : Color::kPlain, with_commas(count) + ' ' + what);
  };
  if (in_full || unmatched > 0 || equal + unequal == 0) {
    return fmt::format("{}, {}, {}", tally(equal, "equal", Color::kGreen),
                       tally(unequal - unmatched, "different", Color::kRed),
                       tally(unmatched, "unmatched", Color::kRed));
  }
  if (unequal > 0) return tally(unequal, "different", Color::kRed);
  return style.paint(Color::kGreen, "equal") +
         (largest > 0 ? " within the tolerance, largest error " + brief(largest) : "");
}

}  // namespace

std::string shown_value(const Tensor& tensor, const Tensor& other, size_t position) {
  constexpr size_t kContext = 8;
  constexpr size_t kShown = 22;
  const Scalar value = element_at(tensor, position);
  const auto* const text = std::get_if<std::string>(&value);
  if (text == nullptr)
    return exact(tensor.dtype() != other.dtype() && is_float(tensor.dtype()) ? to_double(value)
                                                                             : value);
  const std::string other_text = std::get<std::string>(element_at(other, position));
  const auto alike =
      static_cast<size_t>(std::ranges::mismatch(*text, other_text).in1 - text->begin());
  const size_t start = alike < kShown ? 0 : alike - kContext;
  return (start > 0 ? "..." : "") + exact(text->substr(start, kShown)) +
         (text->size() > start + kShown ? "..." : "");
}

std::string render_differences(std::span<const FileResult, 2> files, const Comparison& comparison,
                               size_t limit, bool as_table, const Style& style) {
  const std::vector<Difference>& differences = comparison.tensors;
  constexpr size_t kMostBlocks = 5;
  std::vector<const Difference*> listed;
  for (const Difference& difference : differences) {
    // An export has many constants, which the last line counts.
    const bool is_folded = difference.is_excused && comparison.recipe;
    if (as_table || (difference.status != Status::kEqual && !is_folded))
      listed.push_back(&difference);
  }
  const bool tabulates = as_table || listed.size() > kMostBlocks;
  std::vector<const Difference*> mapped;
  for (const Difference& difference : differences) {
    if (path_in_b(difference) != nullptr) mapped.push_back(&difference);
  }
  // The mapping has a row for each of its pairs already.
  if (tabulates && !as_table)
    std::erase_if(listed, [](const Difference* one) { return path_in_b(*one) != nullptr; });
  size_t left_out = 0;
  for (auto* const rows : {&mapped, &listed}) {
    left_out += rows->size() - std::min(limit, rows->size());
    rows->resize(std::min(limit, rows->size()));
  }
  std::string text = render_mapping(mapped, style);
  if (tabulates) {
    if (!listed.empty()) text += render_difference_table(listed, style);
  } else {
    for (const Difference* const difference : listed) {
      if (!difference->path.empty())
        text += style.paint(Color::kBold, printable(difference->path.text())) + ": ";
      text += render_difference(files, *difference, style);
    }
  }
  if (left_out > 0) text += fmt::format("and {} more\n", with_commas(left_out));
  const auto excused =
      static_cast<size_t>(std::ranges::count(differences, true, &Difference::is_excused));
  std::string outcome = render_outcome(differences, tabulates, style);
  if (!files[0].valid || !files[1].valid)
    outcome += style.paint(Color::kRed, ", but not all could be compared");
  if (const auto count = std::ranges::count(differences, true, &Difference::has_other_norm))
    outcome += fmt::format("; {} by cosine alone, with another norm",
                           with_commas(static_cast<size_t>(count)));
  if (excused > 0) outcome += fmt::format("; {} without a counterpart", with_commas(excused));
  if (!comparison.skipped.empty())
    outcome += fmt::format("; {} not read as tensors", counted(comparison.skipped.size(), "file"));
  return text + render_metadata(comparison.metadata, style) + render_rename(differences) +
         render_scales_advice(comparison) +
         render_pairing_advice(comparison, files[0].file, style) +
         counted(differences.size() - excused, "tensor") + " compared: " + outcome + '\n';
}

std::string render_differences_json(std::span<const FileResult, 2> files,
                                    const Comparison& comparison, size_t limit) {
  const std::span<const Difference> differences = comparison.tensors;
  return report_line([&](JsonWriter& json) {
    json.key("equal").boolean(files[0].valid && files[1].valid && comparison.is_equal());
    json.key("tensors").array([&] {
      for (const Difference& difference : differences.first(std::min(limit, differences.size())))
        json.object([&] { write_difference(json, difference); });
    });
    if (comparison.recipe) write_pairing(json, *comparison.recipe, comparison);
    if (const auto rename = suggest_rename(differences))
      json.key("suggested_rename").string(rename->rule);
    if (comparison.lacks_scales)
      json.key("suggested_option").string(worded(Option(Flag::kDequantize)));
    json.key("metadata").array([&] {
      for (const MetadataChange& change : comparison.metadata) {
        json.object([&] {
          json.key("name").string(change.name);
          change.a ? json.key("a").string(*change.a) : json.key("a").null();
          change.b ? json.key("b").string(*change.b) : json.key("b").null();
        });
      }
    });
    write_skipped(json, comparison.skipped);
    json.key("files").array([&] {
      for (const FileResult& file : files) json.object([&] { write_result_members(json, file); });
    });
  });
}

}  // namespace tenvert
