#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "report/style.h"

namespace tenvert {

// Splits "a.b[0]" into "a.", "b[" and "0]".
std::vector<std::string_view> name_parts(std::string_view name);

// Shortens the printable names of one list, and keeps the parts in which they differ.
class ShortNames {
 public:
  void add(std::string_view name);
  std::string shorten(std::string_view name, size_t width, const Style& style) const;

 private:
  size_t count_with(std::string_view start) const;
  bool is_usual(std::string_view start, std::span<const std::string_view> rest) const;

  // How many names have each start, by the start's hash.
  std::unordered_map<size_t, size_t> counts_;
};

}  // namespace tenvert
