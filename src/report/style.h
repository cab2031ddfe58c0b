#pragma once

#include <string>
#include <string_view>

namespace tenvert {

enum class Color { kPlain, kBold, kDim, kRed, kYellow, kGreen, kCyan };

// What the terminal or file that receives the text can show.
struct Style {
  bool color = false;
  bool unicode = false;
  size_t width = SIZE_MAX;  // no limit, except on a terminal

  // For what has no width of its own, such as a bar or a picture.
  size_t drawing_width() const { return width == SIZE_MAX ? 80 : width; }
  std::string paint(Color ink, std::string_view text) const;
  std::string_view pick(std::string_view in_unicode, std::string_view in_ascii) const {
    return unicode ? in_unicode : in_ascii;
  }
};

// Text from a file, with whatever a terminal or a CI runner would act on written as an escape.
std::string printable(std::string_view text);
// The columns that printable text takes.
size_t display_width(std::string_view text);
enum class Keep { kStart, kBothEnds };
// Cuts printable text that is wider than `width`.
std::string shortened(std::string_view text, size_t width, const Style& style,
                      Keep keep = Keep::kStart);
// Breaks at spaces, and starts each line with `indent`.
std::string wrapped(std::string_view text, size_t width, std::string_view indent = "");
// A file's path as reports show it.
std::string display_name(std::string_view path);

}  // namespace tenvert
