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

// `path` starts where `prefix` ends. Either may be empty.
inline std::string joined_path(std::string_view prefix, std::string_view path) {
  if (path.empty() || path.starts_with('[')) return std::string(prefix).append(path);
  return member_path(prefix, path);
}

inline std::string item_path(std::string_view parent, size_t index) {
  return std::string(parent) + '[' + std::to_string(index) + ']';
}

}  // namespace tenvert
