#include "ops/edit/cast.h"

#include <fmt/format.h>

#include "base/text.h"
#include "findings/finding.h"
#include "tensor/cast_kernels.h"
#include "tensor/convert.h"
#include "tensor/scalar.h"

namespace tenvert {
namespace {

std::string index_of(const Tensor& tensor, size_t position) {
  return format_shape(unravel(position, tensor.shape()));
}

Tensor cast_text(const Tensor& tensor, DType target, const Place& place) {
  if (is_text(tensor.dtype()) != is_text(target)) {
    refuse(Rule::kLossy, place,
           fmt::format("{} cannot be cast to {}", name_of(tensor.dtype()), name_of(target)),
           Hint("a bare {} applies to every tensor; limit it, as in {}, or pick some with {}",
                Flag::kCast, Option{Flag::kCast, "floats=float32"}, Flag::kSelect));
  }
  const auto at = target == DType::kString
                      ? find_element<std::string_view>(tensor, std::not_fn(is_utf8))
                      : std::nullopt;
  if (at)
    refuse(Rule::kLossy, place,
           fmt::format("the bytes at index {} are not UTF-8", index_of(tensor, *at)));
  return tensor.viewed_as({target, tensor.shape()});
}

// A float's own shortest text may be that of the double that it was rounded from.
std::string format_exactly(const Scalar& value) {
  return format_scalar(std::holds_alternative<float>(value) ? Scalar(to_double(value)) : value);
}

}  // namespace

Tensor cast(const Tensor& tensor, DType target, Rounding rounding, const Place& place) {
  if (is_text(tensor.dtype()) || is_text(target)) return cast_text(tensor, target, place);
  const auto [changed, out_of_range] = find_changes(tensor, target);
  Tensor result = converted(tensor, target);
  // NumPy makes 0.5 true, and rounding toward zero false.
  const bool may_round = target != DType::kBool;
  if (!may_round) rounding = Rounding::kRefused;
  const Occurrences& faults = rounding == Rounding::kAllowed ? out_of_range : changed;
  if (faults.count == 0) return result;
  const bool is_outside = out_of_range.count > 0 && out_of_range.first == faults.first;
  throw DataError(
      {rounding == Rounding::kAllowed ? Rule::kValueRange : Rule::kLossy, Severity::kError, place,
       fmt::format("{} at index {} {}", format_scalar(element_at(tensor, faults.first)),
                   index_of(tensor, faults.first),
                   is_outside ? fmt::format("is outside the range of {} ({})", name_of(target),
                                            describe_range(target))
                              : fmt::format("would become {} as {}",
                                            format_exactly(element_at(result, faults.first)),
                                            name_of(target))),
       out_of_range.count > 0 || !may_round ? "choose a dtype that holds it"
                                            : Hint("add {} to round", Flag::kLossy),
       faults.count});
}

Tensor LateCasts::add(const Tensor& tensor, DType target, const Place& place) {
  if (!is_float(tensor.dtype()) || !is_float(target) || tensor.chunks().count() < 2 ||
      widen_within(tensor.dtype(), {target}))
    return cast(tensor, target, Rounding::kAllowed, place);
  return {{target, tensor.shape()},
          [late = casts_.emplace_back(Cast{tensor, target, place})](size_t first, size_t count,
                                                                    char* out) {
            Buffer scratch;
            const Bytes values = late.tensor.read(first, count, scratch);
            if (cast_elements(values, late.tensor.dtype(), late.target, out).out_of_range > 0)
              late.refuse_if_out_of_range();
          }};
}

void LateCasts::complete(Findings& findings) const {
  if (!findings.has(Rule::kValueRange)) return;
  for (const Cast& late : casts_) {
    const bool is_reported = std::ranges::any_of(findings.all(), [&](const Finding& finding) {
      return finding.rule == Rule::kValueRange && finding.place.path == late.place.path;
    });
    if (!is_reported) findings.attempt([&] { late.refuse_if_out_of_range(); });
  }
}

}  // namespace tenvert
