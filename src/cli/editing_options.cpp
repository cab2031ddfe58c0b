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
  if (option == "--crop") return Crop{PictureSize::parse(text, option, Flag::kCrop)};
  if (option == "--channels") return Channels::parse(text);
  if (option == "--decode") return Decode::parse(text);
  if (option == "--squeeze") return Squeeze{};
  if (option == "--reshape") return Reshape{parse_sizes(text, option)};
  if (option == "--stack") return Join{Join::Along::kNewAxis, parse_axis(text, option)};
  if (option == "--concat") return Join{Join::Along::kOwnAxis, parse_axis(text, option)};
  Transpose transpose;
  for (const std::string_view axis : split_list(text))
    transpose.axes.push_back(parse_axis(axis, option));
  return transpose;
}

// The filters of each --resize. A filter typed before all resizes or after all serves them all.
std::vector<std::shared_ptr<Filters>> filters_of_resizes(const TypedOptions& typed) {
  std::vector<std::shared_ptr<Filters>> gaps(1);  // before, between and after the resizes
  for (const TypedOption& option : typed) {
    if (option.name == "--resize") gaps.emplace_back();
    if (option.name != "--filter") continue;
    if (!gaps.back()) gaps.back() = std::make_shared<Filters>();
    std::string_view text = option.value;
    EditScope scope = EditScope::take_from(text);
    gaps.back()->add(std::move(scope), text);
  }
  const size_t resizes = gaps.size() - 1;
  const bool leads = gaps.front() != nullptr;
  const bool trails = gaps.back() != nullptr;
  if (resizes == 0 && leads)
    throw UsageError("--filter has no --resize to go with", "add one, or leave it out");
  std::erase(gaps, nullptr);
  if (gaps.empty())
    gaps.push_back(std::make_shared<Filters>());
  else if (leads == trails || (gaps.size() != 1 && gaps.size() != resizes))
    throw UsageError("it is unclear which --resize each --filter goes with",
                     Hint("type one {} after each {}", Flag::kFilter, Flag::kResize));
  gaps.resize(resizes, std::shared_ptr(gaps.front()));
  return gaps;
}

}  // namespace

void EditingOptions::define(const Parser& parser) {
  parser.heading("Editing");
  define_rename(parser, rename);
  parser.in_order("--decode", typed, "DTYPE",
                  "Read bytes or base64 as a last axis of these values");
  parser.in_order("--channels", typed, "1|3", "Make a picture gray or RGB");
  parser.in_order("--resize", typed, "H,W|N",
                  "Resize a picture as Pillow does; N is the shorter side");
  parser.in_order("--filter", typed, "FILTER",
                  "For --resize: bilinear (the default), bicubic or nearest");
  parser.in_order("--crop", typed, "H,W|N", "Keep the centre of a picture");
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
  const auto filters = filters_of_resizes(typed);
  size_t resizes = 0;
  for (const TypedOption& option : typed) {
    std::string_view text = option.value;
    EditScope scope = EditScope::take_from(text);
    if (option.name == "--cast") {
      edits.add(std::move(scope), parse_dtype(text));
    } else if (option.name == "--subtract" || option.name == "--divide") {
      const auto operation =
          option.name == "--divide" ? Step::Operation::kDivide : Step::Operation::kSubtract;
      edits.add(std::move(scope), Step::parse(operation, text));
    } else if (option.name == "--resize") {
      edits.add({option.name, std::move(scope), Resize::parse(text, filters[resizes++])});
    } else if (option.name != "--filter") {
      edits.add({option.name, std::move(scope), parse_action(option.name, text)});
    }
  }
  return edits;
}

}  // namespace tenvert
