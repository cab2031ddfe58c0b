#include "base/natural_order.h"

#include <algorithm>

#include "base/text.h"

namespace tenvert {
namespace {

// Removes the leading digits, and returns them without the zeros in front.
std::string_view take_number(std::string_view& text) {
  const std::string_view digits = take_digits(text);
  return digits.substr(std::min(digits.find_first_not_of('0'), digits.size()));
}

}  // namespace

bool NaturalOrder::operator()(std::string_view a, std::string_view b) const {
  // Paths share long beginnings. A number that goes on past the shared part is read whole.
  auto shared = static_cast<std::size_t>(std::ranges::mismatch(a, b).in1 - a.begin());
  // Numbers of one width, as in a folder of numbered files, go by their first differing digit.
  const auto digits_in = [&](std::string_view name) {
    name.remove_prefix(shared);
    return take_digits(name).size();
  };
  if (const auto digits = digits_in(a); digits > 0 && digits == digits_in(b))
    return a[shared] < b[shared];
  while (shared > 0 && is_digit(a[shared - 1])) --shared;
  std::string_view left = a.substr(shared);
  std::string_view right = b.substr(shared);
  while (!left.empty() && !right.empty()) {
    if (is_digit(left[0]) && is_digit(right[0])) {
      const std::string_view x = take_number(left);
      const std::string_view y = take_number(right);
      if (x != y) return x.size() != y.size() ? x.size() < y.size() : x < y;
    } else if (left[0] != right[0]) {
      return left < right;
    } else {
      left.remove_prefix(1);
      right.remove_prefix(1);
    }
  }
  return left.empty() && right.empty() ? a < b : left.empty();
}

}  // namespace tenvert
