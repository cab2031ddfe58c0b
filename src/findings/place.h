#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace tenvert {

struct Place {
  std::string path;
  std::optional<size_t> offset;  // in bytes, for text files; reports make it a line and a column
};

inline std::string member_path(std::string_view parent, std::string_view name) {
  std::string path(parent);
  if (!parent.empty()) path += '.';
  return path += name;
}

inline std::string item_path(std::string_view parent, size_t index) {
  return std::string(parent) + '[' + std::to_string(index) + ']';
}

}  // namespace tenvert
