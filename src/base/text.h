#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tenvert {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_space(char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; }
constexpr bool is_control(char c) { return static_cast<unsigned char>(c) < 0x20 || c == 0x7f; }
constexpr bool is_utf8_continuation(char c) { return (c & 0xc0) == 0x80; }

bool is_utf8(std::string_view text);
// Whether the first few KiB are free of control characters.
bool looks_like_text(std::string_view bytes);
size_t count_characters(std::string_view text);
std::string lowercase(std::string_view text);
std::string_view trim(std::string_view text);
// Each part is trimmed.
std::vector<std::string_view> split(std::string_view text, char separator);
// "2, 3", "[2, 3]" or "(2,)", as people copy them from Python.
std::vector<std::string_view> split_list(std::string_view text);
// The length of a leading UTF-8 byte order mark: 3 or 0.
size_t bom_length(std::string_view text);

// The whole of `text` as a decimal number.
template <class Integer>
std::optional<Integer> to_integer(std::string_view text);
// The same for an option's double or long double, which may be infinite but not NaN.
template <class Real>
std::optional<Real> to_real(std::string_view text);

// Removes the leading digits from `text`, and returns them.
constexpr std::string_view take_digits(std::string_view& text) {
  size_t count = 0;
  while (count < text.size() && is_digit(text[count])) ++count;
  const std::string_view digits = text.substr(0, count);
  text.remove_prefix(count);
  return digits;
}

// In single quotes, and cut if long. Reports escape it later, each in its own way.
std::string quote(std::string_view text, size_t longest = 100);
std::string with_commas(size_t number);
// "1 value", "3,000 values".
std::string counted(size_t number, std::string_view noun);
std::string human_size(size_t bytes);
// "a, b, c, d, e and 3 more".
std::string first_few(std::span<const std::string> names);

// The candidate that `word` is probably a misspelling of.
std::optional<std::string_view> nearest(std::string_view word,
                                        std::span<const std::string_view> candidates);
// "did you mean 'x'?", or else `lead` and the candidates.
std::string suggest(std::string_view word, std::span<const std::string_view> candidates,
                    std::string_view lead = "choose from");

std::string base64_encode(std::string_view bytes);
// Takes either alphabet, padded or not.
std::optional<std::string> base64_decode(std::string_view text);

}  // namespace tenvert
