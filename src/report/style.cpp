#include "report/style.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <utf8/unchecked.h>

#include <algorithm>
#include <array>

#include "base/text.h"

namespace tenvert {
namespace {

// Controls, line separators, and marks that reorder or hide text.
bool is_invisible(uint32_t code) {
  return (code >= 0x80 && code < 0xa0) || (code >= 0x200b && code <= 0x200f) ||
         (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069) ||
         code == 0xfeff || code == 0xfffe || code == 0xffff;
}

// wcwidth would need a locale, which a static binary cannot count on.
size_t width_of(uint32_t code) {
  constexpr std::array<std::pair<uint32_t, uint32_t>, 7> kWide = {{{0x1100, 0x115f},
                                                                   {0x2e80, 0xa4cf},
                                                                   {0xac00, 0xd7a3},
                                                                   {0xf900, 0xfaff},
                                                                   {0xff00, 0xff60},
                                                                   {0x1f300, 0x1faff},
                                                                   {0x20000, 0x3fffd}}};
  if (code < 0x300) return 1;
  if (code <= 0x36f) return 0;
  return std::ranges::any_of(
             kWide, [&](auto range) { return code >= range.first && code <= range.second; })
             ? 2
             : 1;
}

std::string escape_byte(char byte) {
  if (byte == '\n') return "\\n";
  if (byte == '\r') return "\\r";
  return byte == '\t' ? "\\t" : fmt::format("\\x{:02x}", static_cast<uint8_t>(byte));
}

// How many bytes of `text` fit in `width` columns.
size_t bytes_within(std::string_view text, size_t width) {
  for (const char* at = text.begin(); at != text.end();) {
    const auto taken = static_cast<size_t>(at - text.begin());
    const size_t next = width_of(utf8::unchecked::next(at));
    if (next > width) return taken;
    width -= next;
  }
  return text.size();
}

}  // namespace

std::string Style::paint(Color ink, std::string_view text) const {
  constexpr std::array kCodes = {"", "1", "2", "1;31", "1;33", "32", "36"};
  if (!color || ink == Color::kPlain || text.empty()) return std::string(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", kCodes.at(static_cast<size_t>(ink)), text);
}

std::string printable(std::string_view text) {
  // Most text needs no escape. The commands of GitHub's runner start with # or a colon.
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '#' && c != ':'; };
  if (std::ranges::all_of(text, is_plain)) return std::string(text);
  std::string shown;
  while (!text.empty()) {
    const auto length =
        static_cast<size_t>(std::max(1, std::countl_one(static_cast<uint8_t>(text[0]))));
    std::string_view character = text.substr(0, length);
    // GitHub's runner takes a line that starts with :: or holds ##[ as a command.
    const bool is_command =
        (text[0] == '[' && shown.ends_with("##")) ||
        (text.starts_with("::") && shown.find_first_not_of(' ') == std::string::npos);
    if (is_control(text[0]) || is_command || !is_utf8(character)) {
      character = text.substr(0, 1);
      shown += escape_byte(text[0]);
    } else if (const uint32_t code = utf8::unchecked::peek_next(character.begin());
               is_invisible(code)) {
      shown += fmt::format("\\u{:04x}", code);
    } else {
      shown += character;
    }
    text.remove_prefix(character.size());
  }
  return shown;
}

size_t display_width(std::string_view text) {
  if (std::ranges::all_of(text, absl::ascii_isascii)) return text.size();
  size_t width = 0;
  for (const char* at = text.begin(); at < text.end();)
    width += width_of(utf8::unchecked::next(at));
  return width;
}

std::string shortened(std::string_view text, size_t width, const Style& style, Keep keep) {
  const size_t whole = display_width(text);
  const std::string_view gap = style.pick("…", "...");
  if (whole <= width || width <= display_width(gap)) return std::string(text);
  const size_t kept = width - display_width(gap);
  const size_t start = keep == Keep::kStart ? kept : kept / 2;
  std::string_view end = text.substr(bytes_within(text, whole - (kept - start)));
  // A wide character may lie across the cut.
  if (display_width(end) > kept - start) end.remove_prefix(bytes_within(end, 2));
  return fmt::format("{}{}{}", text.substr(0, bytes_within(text, start)), gap, end);
}

std::string wrapped(std::string_view text, size_t width, std::string_view indent) {
  std::string lines(indent);
  size_t used = indent.size();
  for (const std::string_view word : split(text, ' ')) {
    if (used > indent.size()) {
      const bool breaks = used + 1 + display_width(word) > width;
      lines.append(breaks ? "\n" : " ").append(breaks ? indent : "");
      used = breaks ? indent.size() : used + 1;
    }
    lines += word;
    used += display_width(word);
  }
  return lines + '\n';
}

std::string display_name(std::string_view path) {
  return path == "-" ? "<stdin>" : printable(path);
}

}  // namespace tenvert
