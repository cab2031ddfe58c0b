#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <variant>

#include "base/bytes.h"

namespace tenvert {
// Finds an element of a tensor in the valid JSON that the tensor was read from. Readers keep no
// offset for each element, since only a few offsets are ever needed.
class ElementSearch {
 public:
  // The key of a member, or the position of an item.
  using Step = std::variant<std::string_view, size_t>;

  ElementSearch(Bytes text, double value) : text_(text), value_(value) {}

  // Both searches return the value's offset in the text, or nothing if they did not find it.
  // in_value() finds the scalar at `position` of the array at `start`.
  std::optional<size_t> in_value(size_t start, size_t position) const;
  // Searches the value that `steps` lead to from a row. The first row is at `first_row`.
  std::optional<size_t> in_rows(size_t first_row, size_t row, std::span<const Step> steps,
                                size_t position) const;

 private:
  char at(size_t offset) const { return offset < text_.size() ? text_[offset] : '\0'; }
  size_t skip_separators(size_t offset) const;
  size_t end_of_scalar(size_t start) const;
  size_t next_sibling(size_t start, size_t count = 1) const;
  std::optional<size_t> follow(size_t start, const Step& step) const;
  bool stands_at(size_t offset) const;

  Bytes text_;
  double value_;
};

}  // namespace tenvert
