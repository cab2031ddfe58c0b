#include "cli/axis_options.h"

#include <fmt/format.h>

#include "base/input.h"
#include "base/text.h"
#include "cli/console.h"
#include "report/statistic.h"

namespace tenvert {
namespace {

std::vector<std::string> read_labels(const std::string& path) {
  const Input input = open_input(path);
  const Bytes text = input.bytes().substr(bom_length(input.bytes()));
  if (text.find('\0') != Bytes::npos) {
    throw UsageError("--labels " + quote(path) + " is not UTF-8 text",
                     "save it as UTF-8, with a label on each line");
  }
  std::vector<std::string_view> lines = split(text, '\n');
  while (!lines.empty() && lines.back().empty()) lines.pop_back();
  if (lines.empty())
    throw UsageError("--labels " + quote(path) + " is empty", "write a label on each line");
  return {lines.begin(), lines.end()};
}

PerAxis parse_per(const std::string& text, const SummaryOptions& shown) {
  const auto axis = to_integer<int64_t>(text);
  if (!axis) {
    throw UsageError("--per takes the number of one axis, not " + quote(text),
                     "0 is the first axis, and -1 the last");
  }
  if (!shown.statistics) throw UsageError("--no-stats excludes --per");
  if (shown.tree) throw UsageError("--tree excludes --per");
  if (const auto& key = shown.listing.sort; key && find_statistic(*key) == nullptr) {
    std::vector<std::string_view> keys;
    for (const Statistic& statistic : all_statistics()) keys.push_back(statistic.key);
    throw UsageError("with --per, --sort orders indices, which do not differ in " + *key,
                     suggest("", keys));
  }
  return {*axis, shown.listing, output_is_terminal() || output_style().width != SIZE_MAX};
}

// Empty if a tensor fits, or if there is no tensor. Otherwise the largest, as the likeliest meant.
std::optional<TensorSummary> misfit(const Node& tree,
                                    const std::function<bool(const TensorSummary&)>& fits) {
  std::optional<TensorSummary> largest;
  const bool has_fit = any_terminal(tree, "", [&](const Node& node, const Path& path) {
    auto entry = summarize(node, path, {.statistics = false});
    if (!entry || !entry->tensor) return false;
    if (fits(*entry)) return true;
    if (!largest || entry->count > largest->count) largest = std::move(entry);
    return false;
  });
  return has_fit ? std::nullopt : largest;
}

std::string describe_misfit(const TensorSummary& entry) {
  return fmt::format("{} is {}{}",
                     entry.place.path.empty() ? "the tensor" : quote(entry.place.path),
                     entry.type_name(), format_shape(entry.shape));
}

}  // namespace

void AxisOptions::define(const Parser& parser) {
  parser.value("--per", per, "AXIS", "A row for each index along this axis");
  parser.value("--labels", labels, "FILE", "Name the last axis's indices, one on each line");
}

void AxisOptions::apply(SummaryOptions& shown) const {
  if (per) {
    shown.per = parse_per(*per, shown);
    shown.listing = {};
  }
  if (!labels) return;
  if (shown.top == 0 && !per)
    throw UsageError("--labels needs --top or --per", "for the five best classes, add --top 5");
  shown.labels = read_labels(*labels);
}

void AxisOptions::require_fit(const Node& tree, const SummaryOptions& shown) const {
  const auto has_axis = [&](const TensorSummary& entry) {
    return entry.axis(shown.per.value().axis).has_value();
  };
  if (const auto entry = per ? misfit(tree, has_axis) : std::nullopt) {
    const auto rank = std::ssize(entry->shape);
    throw UsageError(
        fmt::format("--per {} fits no tensor: {}", per.value(), describe_misfit(*entry)),
        entry->axis(0) ? fmt::format("its axes are {} to {}", -rank, rank - 1)
                       : "--per needs numbers, with at least one axis and rows of equal length");
  }
  const auto has_labels = [&](const TensorSummary& entry) { return entry.takes(shown.labels); };
  if (const auto entry = labels ? misfit(tree, has_labels) : std::nullopt) {
    const bool is_one_off =
        !entry->shape.empty() && std::abs(entry->shape.back() - std::ssize(shown.labels)) == 1;
    throw UsageError(fmt::format("--labels {} has {}, but {}", quote(labels.value()),
                                 counted(shown.labels.size(), "line"), describe_misfit(*entry)),
                     fmt::format("it needs a line for each index of the last axis{}",
                                 is_one_off ? "; look for a heading or a background class" : ""));
  }
}

}  // namespace tenvert
