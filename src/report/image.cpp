#include "report/image.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "report/numbers.h"

namespace tenvert {
namespace {

constexpr std::string_view kReset = "\x1b[0m";

std::string render_cell(const Rgba& upper, const Rgba& lower, const Style& style) {
  const auto* const mark = std::ranges::find_if(
      kMarks, [&](const Mark& each) { return each.color == upper || each.color == lower; });
  const bool is_marked = mark != kMarks.end();
  if (!style.color) {
    constexpr std::string_view kShades = " .:-=+*%@";
    const auto light = [](const Rgba& color) {
      return size_t{2} * color[0] + size_t{7} * color[1] + color[2];
    };
    return {is_marked
                ? mark->letter
                : kShades[(light(upper) + light(lower)) * kShades.size() / (size_t{20} * 256)]};
  }
  const Rgba& behind = !style.unicode && is_marked ? mark->color : lower;
  return fmt::format("\x1b[38;2;{};{};{};48;2;{};{};{}m{}", upper[0], upper[1], upper[2], behind[0],
                     behind[1], behind[2], style.pick("▀", " "));
}

std::string render_legend(const Picture& picture, const Style& style) {
  constexpr int kSteps = 16;
  std::string ramp;
  for (int step = 0; step < kSteps; ++step) {
    const double value = std::lerp(picture.low(), picture.high(), step / (kSteps - 1.0));
    ramp += render_cell(picture.color({&value, 1}), picture.color({&value, 1}), style);
  }
  const std::string_view reset = style.color ? kReset : "";
  std::string marks;
  for (size_t i = 0; i < kMarks.size(); ++i) {
    const auto& [name, color, letter] = kMarks[i];
    if (picture.has_mark(i))
      marks += fmt::format("   {}{} is {}", render_cell(color, color, style), reset, name);
  }
  return fmt::format("{} {}{} {}   {} rows, {} columns{}\n", brief(picture.low()), ramp, reset,
                     brief(picture.high()), picture.height(), picture.width(), marks);
}

}  // namespace

std::string render_image(const Picture& picture, const Style& style) {
  constexpr double kTallest = 80;
  constexpr double kComfortable = 32;
  const auto widest = static_cast<double>(style.drawing_width());
  const auto rows = static_cast<double>(picture.height());
  const auto columns = static_cast<double>(picture.width());
  const double zoom = std::min({widest / columns, kTallest / rows,
                                std::max(1.0, std::floor(kComfortable / std::max(rows, columns)))});
  // A long, thin matrix keeps its short side.
  const auto side = [&](double size) {
    return static_cast<size_t>(std::max(size * zoom, std::min(size, 8.0)));
  };
  const size_t width = side(columns);
  const size_t height = side(rows);
  std::string image;
  for (size_t y = 0; y < height; y += 2) {
    const std::vector<Rgba> upper = picture.row(y, height, width);
    const std::vector<Rgba> lower = y + 1 < height ? picture.row(y + 1, height, width) : upper;
    for (size_t x = 0; x < width; ++x) image += render_cell(upper[x], lower[x], style);
    image.append(style.color ? kReset : "").append("\n");
  }
  return image + render_legend(picture, style);
}

}  // namespace tenvert
