#include "cli/editing_options.h"

#include <algorithm>

#include "base/text.h"
#include "base/usage_error.h"
#include "cli/console.h"
#include "cli/shared_options.h"

namespace tenvert {
namespace {

constexpr std::string_view kScalingInOneStep =
    "--subtract comes before --divide; for (x / 255 - mean) / std, subtract 255 times the mean, "
    "and divide by 255 times the std";

int64_t parse_axis(std::string_view text, const std::string& option) {
  if (const auto axis = to_integer<int64_t>(trim(text))) return *axis;
  throw UsageError(option + " takes the numbers of axes, found " + quote(text),
                   "they count from 0, or from -1 at the end");
}

}  // namespace

void EditingOptions::define(const Parser& parser) {
  parser.heading("Editing");
  define_rename(parser, rename);
  define_slice(parser, slice);
  parser.value("--subtract", subtract, "X,...",
               "Subtract one number, or one for each item of the last axis");
  parser.value("--divide", divide, "X,...", "Then divide in the same way", kScalingInOneStep);
  parser.value("--transpose", transpose, "AXES", "A new order of the axes, such as 2,0,1");
  parser.flag("--squeeze", squeeze, "Drop the axes of size 1");
  parser.value("--stack", stack, "AXIS", "Join all tensors along a new axis");
  parser.value("--concat", concat, "AXIS", "Join all tensors along an axis that they have");
  parser.value("--reshape", reshape, "SIZES", "A new shape, such as 2,-1");
  parser.value("--cast", cast, "DTYPE",
               "A new dtype that holds every value; also floats=, integers= or GLOB=DTYPE");
  parser.flag("--lossy", lossy, "Let --cast round");
}

namespace {

// Libraries state a picture's mean for values from 0 to 1, and so after the division.
void note_order_of_scaling(const Scaling& scaling) {
  const auto is_share = [](double mean) { return mean > 0 && mean < 1; };
  if (scaling.divisors != std::vector{255.0} || scaling.subtrahends.empty() ||
      !std::ranges::all_of(scaling.subtrahends, is_share)) {
    return;
  }
  print_note(kScalingInOneStep);
}

}  // namespace

Edits EditingOptions::parse() const {
  if (stack && concat) throw UsageError("give --stack or --concat, not both");
  Edits edits;
  edits.renames = Renames(rename);
  if (slice) edits.slice.emplace(*slice);
  edits.scaling = Scaling::parse(subtract, divide);
  note_order_of_scaling(edits.scaling);
  if (transpose) {
    auto& axes = edits.axes.emplace();
    for (const std::string_view axis : split_list(*transpose))
      axes.push_back(parse_axis(axis, "--transpose"));
  }
  edits.squeezes = squeeze;
  if (stack) edits.join = {Join::Along::kNewAxis, parse_axis(*stack, "--stack")};
  if (concat) edits.join = {Join::Along::kOwnAxis, parse_axis(*concat, "--concat")};
  if (reshape) edits.shape = parse_sizes(*reshape, "--reshape");
  edits.casts = {cast, lossy ? Rounding::kAllowed : Rounding::kRefused};
  return edits;
}

}  // namespace tenvert
