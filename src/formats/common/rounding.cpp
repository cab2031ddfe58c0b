#include "formats/common/rounding.h"

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cmath>

#include "tensor/convert.h"
#include "tensor/scalar.h"

namespace tenvert {
namespace {

bool is_lost_in_float32(double value) {
  const auto rounded = static_cast<float>(value);
  if (static_cast<double>(rounded) == value || std::isnan(value)) return false;
  std::array<char, 32> text{};
  const char* const end =
      std::to_chars(text.begin(), text.end(), rounded, std::chars_format::scientific).ptr;
  double printed = 0;
  std::from_chars(text.begin(), end, printed);
  return printed != value;
}

}  // namespace

Tensor as_float32(const Tensor& numbers, Rounding rounding, const Place& place,
                  const Hint& advice) {
  const Occurrences huge = find_changes(numbers, DType::kFloat32).out_of_range;
  if (huge.count > 0) {
    refuse(
        Rule::kValueRange, place,
        format_scalar(element_at(numbers, huge.first)) + " is too large for the target's float32");
  }
  Tensor rounded = converted(numbers, DType::kFloat32);
  const auto lost = rounding == Rounding::kRefused
                        ? find_element<double>(numbers, is_lost_in_float32)
                        : std::nullopt;
  if (lost) {
    refuse(Rule::kLossy, place,
           fmt::format("{} would become {}, since the target holds it as float32",
                       format_scalar(element_at(numbers, *lost)),
                       format_scalar(to_double(element_at(rounded, *lost)))),
           Hint("add {} to round", Flag::kLossy).then(advice));
  }
  return rounded;
}

void round_to_features(Node& tree, const Path& path, Rounding rounding) {
  transform_tensors(tree, path, [&](const Tensor& tensor, const Place& place) {
    if (tensor.dtype() == DType::kBool) return converted(tensor, DType::kInt64);
    if (tensor.dtype() != DType::kFloat64) return tensor;
    return as_float32(tensor, rounding, place,
                      "a column is int64 only if none of its values is a fraction or a blank");
  });
}

}  // namespace tenvert
