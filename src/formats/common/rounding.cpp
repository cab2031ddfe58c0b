#include "formats/common/rounding.h"

#include <fmt/format.h>

#include <cmath>

#include "tensor/convert.h"
#include "tensor/scalar.h"

namespace tenvert {
namespace {

bool is_lost_in_float32(double value) {
  constexpr double kLargestInteger = 0x1p64;
  const bool is_whole = std::abs(value) < kLargestInteger && value == std::floor(value);
  const auto rounded = static_cast<float>(value);
  return is_whole ? static_cast<double>(rounded) != value : rounded == 0;
}

}  // namespace

void round_to_features(Node& tree, const Path& path, Findings& findings) {
  transform_tensors(tree, path, [&](const Tensor& tensor, const Place& place) {
    if (tensor.dtype() == DType::kBool) return converted(tensor, DType::kInt64);
    if (tensor.dtype() != DType::kFloat64) return tensor;
    const Occurrences huge = find_changes(tensor, DType::kFloat32).out_of_range;
    if (huge.count > 0) {
      refuse(Rule::kValueRange, place,
             format_scalar(element_at(tensor, huge.first)) +
                 " is too large for float32, a feature's only float");
    }
    Tensor rounded = converted(tensor, DType::kFloat32);
    if (const auto lost = find_element<double>(tensor, is_lost_in_float32)) {
      findings.warn(Rule::kLossy, place,
                    fmt::format("{} becomes {}, since this feature is float32",
                                format_scalar(element_at(tensor, *lost)),
                                format_scalar(to_double(element_at(rounded, *lost)))),
                    "a feature is int64 only if none of its values is a fraction or a blank");
    }
    return rounded;
  });
}

}  // namespace tenvert
