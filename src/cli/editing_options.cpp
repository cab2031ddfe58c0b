#include "cli/editing_options.h"

#include "base/text.h"
#include "base/usage_error.h"
#include "cli/shared_options.h"

namespace tenvert {
namespace {

int64_t parse_axis(std::string_view text, std::string_view option) {
  if (const auto axis = to_integer<int64_t>(trim(text))) return *axis;
  throw UsageError(std::string(option) + " takes the numbers of axes, found " + quote(text),
                   "they count from 0, or from -1 at the end");
}

decltype(ShapeEdit::action) parse_action(std::string_view option, std::string_view text) {
  if (option == "--slice") return Slice(text);
  if (option == "--squeeze") return Squeeze{};
  if (option == "--reshape") return Reshape{parse_sizes(text, option)};
  if (option == "--stack") return Join{Join::Along::kNewAxis, parse_axis(text, option)};
  if (option == "--concat") return Join{Join::Along::kOwnAxis, parse_axis(text, option)};
  Transpose transpose;
  for (const std::string_view axis : split_list(text))
    transpose.axes.push_back(parse_axis(axis, option));
  return transpose;
}

}  // namespace

void EditingOptions::define(const Parser& parser) {
  parser.heading("Editing");
  define_rename(parser, rename);
  parser.in_order("--slice", typed, "INDEX", "Index as NumPy does, such as '0,:,2:8'");
  parser.in_order("--subtract", typed, "X,...",
                  "Subtract one number, or one for each item of the last axis");
  parser.in_order("--divide", typed, "X,...", "Divide in the same way");
  parser.in_order("--transpose", typed, "AXES", "A new order of the axes, such as 2,0,1");
  parser.in_order("--squeeze", typed, "", "Drop the axes of size 1");
  parser.in_order("--stack", typed, "AXIS", "Join the tensors along a new axis");
  parser.in_order("--concat", typed, "AXIS", "Join the tensors along an axis that they have");
  parser.in_order("--reshape", typed, "SIZES", "A new shape, such as 2,-1");
  parser.in_order("--cast", typed, "DTYPE",
                  "A new dtype that holds every value. Edits run in the order typed, and floats=, "
                  "integers= or GLOB= before a value limits one");
  parser.flag("--lossy", lossy, "Allow rounding");
}

Edits EditingOptions::parse() const {
  Edits edits;
  edits.renames = Renames(rename);
  edits.rounding = lossy ? Rounding::kAllowed : Rounding::kRefused;
  for (const TypedOption& option : typed) {
    std::string_view text = option.value;
    EditScope scope = EditScope::take_from(text);
    if (option.name == "--cast") {
      edits.add(std::move(scope), parse_dtype(text));
    } else if (option.name == "--subtract" || option.name == "--divide") {
      const auto operation =
          option.name == "--divide" ? Step::Operation::kDivide : Step::Operation::kSubtract;
      edits.add(std::move(scope), Step::parse(operation, text));
    } else {
      edits.add({option.name, std::move(scope), parse_action(option.name, text)});
    }
  }
  return edits;
}

}  // namespace tenvert
