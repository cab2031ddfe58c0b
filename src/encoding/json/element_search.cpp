#include "encoding/json/element_search.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <string>

#include "base/text.h"

namespace tenvert {
namespace {

bool opens_container(char c) { return c == '[' || c == '{'; }
bool closes_container(char c) { return c == ']' || c == '}' || c == '\0'; }
bool separates(char c) { return is_space(c) || c == ',' || c == ':'; }

}  // namespace

size_t ElementSearch::skip_separators(size_t offset) const {
  while (separates(at(offset))) ++offset;
  return offset;
}

size_t ElementSearch::end_of_scalar(size_t start) const {
  size_t end = start + 1;
  if (at(start) == '"') {
    while (end < text_.size() && at(end) != '"') end += at(end) == '\\' ? size_t{2} : 1;
    return end + 1;
  }
  while (!separates(at(end)) && !closes_container(at(end))) ++end;
  return end;
}

size_t ElementSearch::next_sibling(size_t start, size_t count) const {
  size_t offset = start;
  for (size_t depth = 0; count > 0 && offset < text_.size();) {
    const char c = at(offset);
    if (closes_container(c) && depth == 0) break;
    if (opens_container(c)) ++depth;
    if (closes_container(c)) --depth;
    offset = skip_separators(opens_container(c) || closes_container(c) ? offset + 1
                                                                       : end_of_scalar(offset));
    if (depth == 0) --count;
  }
  return offset;
}

std::optional<size_t> ElementSearch::follow(size_t start, const Step& step) const {
  const auto* const name = std::get_if<std::string_view>(&step);
  if (at(start) != (name != nullptr ? '{' : '[')) return std::nullopt;
  const size_t first = skip_separators(start + 1);
  if (name == nullptr) return next_sibling(first, std::get<size_t>(step));
  for (size_t key = first; at(key) == '"'; key = next_sibling(key, 2)) {
    if (text_.substr(key + 1, end_of_scalar(key) - key - 2) == *name) return next_sibling(key);
  }
  return std::nullopt;
}

bool ElementSearch::stands_at(size_t offset) const {
  if (closes_container(at(offset))) return false;
  const size_t start = at(offset) == '"' ? offset + 1 : offset;
  const std::string token(text_.substr(start, end_of_scalar(offset) - start));
  const double written = token == "null"   ? NAN
                         : token == "true" ? 1
                                           : std::strtod(token.c_str(), nullptr);
  // The value may have been rounded to as few as eight bits.
  constexpr double kRounding = 1.0 / 128;
  if (std::isnan(value_) || std::isinf(value_))
    return std::isnan(value_) ? std::isnan(written) : written == value_;
  return std::abs(written - value_) <= kRounding * std::abs(value_);
}

std::optional<size_t> ElementSearch::in_value(size_t start, size_t position) const {
  if (at(start) == '{') return std::nullopt;
  size_t depth = 0;
  size_t offset = start;
  do {
    const char c = at(offset);
    if (opens_container(c)) {
      ++depth;
    } else if (closes_container(c)) {
      if (depth == 0) break;
      --depth;
    } else if (position-- == 0) {
      return stands_at(offset) ? std::optional(offset) : std::nullopt;
    }
    offset = skip_separators(opens_container(c) || closes_container(c) ? offset + 1
                                                                       : end_of_scalar(offset));
  } while (depth > 0);
  return std::nullopt;
}

std::optional<size_t> ElementSearch::in_rows(size_t first_row, size_t row,
                                             std::span<const Step> steps, size_t position) const {
  std::optional<size_t> cell = next_sibling(first_row, row);
  for (const Step& step : steps) {
    if (cell) cell = follow(*cell, step);
  }
  return cell ? in_value(*cell, position) : std::nullopt;
}

}  // namespace tenvert
