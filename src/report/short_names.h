#pragma once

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
  struct Sequel {
    size_t first;  // the hash of the first part seen
    bool varies = false;
  };

  // What follows each start of a name, by the start's hash.
  std::unordered_map<size_t, Sequel> sequels_;
};

}  // namespace tenvert
