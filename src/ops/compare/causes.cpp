#include "ops/compare/causes.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <limits>
#include <utility>

#include "ops/compare/arrangement.h"
#include "ops/compare/row_digest.h"
#include "ops/compare/row_matching.h"
#include "ops/compare/value_sample.h"
#include "tensor/convert.h"
#include "tensor/scalar.h"
#include "tensor/small_float.h"
#include "tensor/views.h"

namespace tenvert {
namespace {

// Tensors with more axes than this, not counting those of size 1, have too many arrangements.
constexpr size_t kMostArrangedAxes = 6;

// The gaps between a dtype's values: relative to their size, and next to zero.
struct Spacing {
  double relative = 0x1p-50;  // arithmetic in doubles has a few roundings of its own
  double least = 0;

  static Spacing of(DType dtype) {
    if (component_of(dtype) == DType::kFloat32) return {0x1p-23, 0x1p-149};
    if (!is_small_float(dtype)) return {};
    const SmallFloat format = small_float(dtype);
    return {std::ldexp(1.0, -format.mantissa_bits), format.decode(1)};
  }
};

// Applies `change` to each number, and to both parts of a complex one.
template <class Change>
Tensor with_each(const Tensor& tensor, Change change) {
  const Tensor wide =
      converted(tensor, is_complex(tensor.dtype()) ? DType::kComplex128 : DType::kFloat64);
  return {wide.type(), [wide, change](size_t first, size_t count, char* out) {
            wide.copy_to(first, count, out);
            for (size_t at = 0; at < count * item_size(wide.dtype()); at += sizeof(double))
              store<double>(out + at, change(load<double>(out + at)));
          }};
}

Tensor divided_by(const Tensor& tensor, double divisor) {
  return with_each(tensor, [divisor](double value) { return value / divisor; });
}

// The mean of A - B over a few of the finite values.
double typical_offset(const Tensor& a, const Tensor& b) {
  double sum = 0, count = 0;
  for (const size_t position : sample_positions(a.count(), kUsualSampleSize)) {
    const double offset = to_double(element_at(a, position)) - to_double(element_at(b, position));
    if (!std::isfinite(offset)) continue;
    sum += offset;
    ++count;
  }
  return sum / count;
}

double to_digits(double value, int digits) {
  return std::strtod(fmt::format("{:.{}g}", value, digits).c_str(), nullptr);
}

// Each candidate is first tried at a few places, so a wrong one costs next to nothing.
class CauseSearch {
 public:
  CauseSearch(Tensor a, Tensor b, const Closeness& measured, const Tolerance& tolerance)
      : a_(std::move(a)), b_(std::move(b)), measured_(measured), tolerance_(tolerance) {
    probes_ = {measured.mismatches.worst, b_.count() / 3};
  }

  std::optional<Cause> reshaped() {
    if (!holds(a_.viewed_as({a_.dtype(), b_.shape()}), tolerance_)) return std::nullopt;
    return Cause{Cause::Change::kReshaped,
                 b_.ndim() == 0
                     ? Option(Flag::kSqueeze)
                     : Option(Flag::kReshape, fmt::to_string(fmt::join(b_.shape(), ","))),
                 a_.viewed_as({a_.dtype(), b_.shape()})};
  }

  std::optional<Cause> transposed() {
    std::vector<size_t> moved = long_axes(a_.shape());
    const std::vector<size_t> places = long_axes(b_.shape());
    if (a_.ndim() != b_.ndim() || moved.size() != places.size() || moved.size() > kMostArrangedAxes)
      return std::nullopt;
    const std::vector<int64_t> steps = row_major_steps(a_.shape(), 1);
    const auto fits = [&](size_t from, size_t to) { return a_.shape()[from] == b_.shape()[to]; };
    while (std::ranges::next_permutation(moved).found) {
      if (!std::ranges::equal(moved, places, fits)) continue;
      std::vector<size_t> order;
      Strides strides;
      auto next_long = moved.begin();
      auto next_unit = a_.shape().begin();
      for (const int64_t size : b_.shape()) {
        if (size == 1) next_unit = std::find(next_unit, a_.shape().end(), 1);
        order.push_back(size == 1 ? static_cast<size_t>(next_unit++ - a_.shape().begin())
                                  : *next_long++);
        strides.steps.push_back(steps[order.back()]);
      }
      if (holds_arranged(strides)) {
        return Cause{Cause::Change::kTransposed,
                     Option(Flag::kTranspose, fmt::to_string(fmt::join(order, ","))),
                     strided_view(a_, b_.shape(), strides)};
      }
    }
    return std::nullopt;
  }

  std::optional<Cause> reversed() {
    const std::vector<size_t> axes = long_axes(a_.shape());
    if (axes.size() > kMostArrangedAxes) return std::nullopt;
    for (size_t chosen = 1; chosen < size_t{1} << axes.size(); ++chosen) {
      Strides strides = {0, row_major_steps(a_.shape(), 1)};
      std::vector<std::string_view> index;
      for (size_t i = 0; i < axes.size(); ++i) {
        if ((chosen >> i & 1) == 0) continue;
        int64_t& step = strides.steps[axes[i]];
        strides.offset += (a_.shape()[axes[i]] - 1) * step;
        step = -step;
        index.resize(axes[i], ":");
        index.emplace_back("::-1");
      }
      if (holds_arranged(strides))
        return Cause{Cause::Change::kReversed,
                     Option(Flag::kSlice, fmt::to_string(fmt::join(index, ",")))};
    }
    return std::nullopt;
  }

  // Allows for the one rounding that a multiplication makes.
  std::optional<Cause> scaled() {
    // Any one number is a multiple of another.
    if (!measured_.metrics || measured_.mismatches.count < 2) return std::nullopt;
    const double scale = measured_.metrics->scale;
    const Spacing of_a = Spacing::of(a_.dtype()), of_b = Spacing::of(b_.dtype());
    const double rounding = std::max(of_a.relative, of_b.relative);
    if (!std::isnormal(scale) || std::abs(scale - 1) <= 2 * rounding) return std::nullopt;
    Tolerance rounded = tolerance_;
    rounded.rtol += rounding;
    rounded.atol += (of_a.least / std::abs(scale) + of_b.least) / 2;
    Tolerance roughly = rounded;
    roughly.rtol += 4 * rounding;
    if (!passes_probes(divided_by(a_, scale), roughly)) return std::nullopt;
    // Finds the shortest divisor that makes A equal B, which may be the inverse of a short factor.
    double tried = 0;
    for (int digits = 1; digits <= std::numeric_limits<double>::max_digits10; ++digits) {
      for (const double divisor : {to_digits(scale, digits), 1 / to_digits(1 / scale, digits)}) {
        if (std::abs(divisor / scale - 1) > 2 * rounding || divisor == tried) continue;
        if (holds(divided_by(a_, divisor), rounded))
          return Cause{Cause::Change::kScaled, Option(Flag::kDivide, fmt::to_string(divisor))};
        if (tolerance_.uses_metrics()) return std::nullopt;  // a nearby divisor does no better
        tried = divisor;
      }
    }
    return std::nullopt;
  }

  // Allows for the one rounding that an addition makes.
  std::optional<Cause> shifted() {
    if (!measured_.metrics || measured_.mismatches.count < 2 || is_complex(a_.dtype()) ||
        is_complex(b_.dtype()) || a_.dtype() == DType::kBool)
      return std::nullopt;
    const double offset = typical_offset(a_, b_);
    if (!std::isnormal(offset)) return std::nullopt;
    const bool are_integers = !is_float(a_.dtype()) && !is_float(b_.dtype());
    const double rounding =
        are_integers ? 0
                     : std::max(Spacing::of(a_.dtype()).relative, Spacing::of(b_.dtype()).relative);
    // An offset within the rounding is no cause, and a double does not hold every int64.
    const double size = std::abs(to_double(element_at(b_, measured_.mismatches.worst)));
    if (std::abs(offset) <= 4 * rounding * size ||
        (are_integers && std::max(size, std::abs(offset)) > 0x1p52))
      return std::nullopt;
    Tolerance rounded = tolerance_;
    rounded.rtol += rounding;
    rounded.atol += rounding * std::abs(offset);
    // Finds the shortest offset that makes A equal B.
    constexpr double kNearEnough = 0.01;
    double tried = 0;
    for (int digits = 1; digits <= std::numeric_limits<double>::max_digits10; ++digits) {
      const double number = to_digits(offset, digits);
      if (std::abs(number / offset - 1) > kNearEnough || number == std::exchange(tried, number))
        continue;
      if (holds(with_each(a_, [number](double value) { return value - number; }), rounded))
        return Cause{Cause::Change::kShifted, Option(Flag::kSubtract, fmt::to_string(number))};
      if (tolerance_.uses_metrics()) break;  // a nearby number does no better
    }
    return std::nullopt;
  }

  std::optional<Cause> permuted_rows() {
    constexpr double kSummingError = 1e-12;
    const auto& metrics = measured_.metrics;
    if (measured_.mismatches.count < 2) return std::nullopt;
    const bool keeps_norm = !metrics || metrics->nonfinite_mismatched > 0 ||
                            std::abs(metrics->norm_ratio - 1) < kSummingError;
    if ((keeps_norm && has_same_rows(a_, b_)) || has_near_rows())
      return Cause{Cause::Change::kPermutedRows};
    return std::nullopt;
  }

 private:
  bool has_near_rows() {
    // Among many short rows, each has a near one by chance.
    constexpr int64_t kLeastWidth = 8;
    constexpr size_t kMostNarrowValues = 1024;
    const bool is_narrow = a_.ndim() < 2 || a_.shape().back() < kLeastWidth;
    const bool is_exact =
        tolerance_.atol == 0 && tolerance_.rtol == 0 && !tolerance_.uses_metrics();
    if (is_exact || !measured_.metrics || is_complex(a_.dtype()) || is_complex(b_.dtype()) ||
        (is_narrow &&
         (a_.count() > kMostNarrowValues || (a_.ndim() < 2 && tolerance_.uses_metrics()))))
      return false;
    const auto ordered = with_rows_ordered_like(a_, b_, measured_.mismatches.worst);
    return ordered && holds_everywhere(*ordered, tolerance_);
  }

  bool passes_probes(const Tensor& changed, const Tolerance& tolerance) const {
    const bool whole = tolerance.uses_metrics() && !is_text(b_.dtype());
    const size_t length = std::min<size_t>(whole ? 256 : 16, b_.count());
    const auto probe = [&](size_t position) {
      return closeness_within(changed, b_, std::min(position, b_.count() - length), length,
                              tolerance);
    };
    if (!whole)
      return std::ranges::all_of(probes_,
                                 [&](size_t at) { return probe(at).satisfies(tolerance); });
    // A sample may miss a metric that the whole meets, so it need only be much nearer to B than the
    // unchanged A is.
    const double unchanged_error = measured_.metrics ? measured_.metrics->rel_l2 : 1;
    const Closeness part = probe(probes_.back());
    return length == b_.count() || part.satisfies(tolerance) ||
           part.metrics.value().rel_l2 < unchanged_error / 2;
  }

  bool holds_everywhere(const Tensor& changed, const Tolerance& tolerance) {
    if (tolerance.uses_metrics()) return closeness(changed, b_, tolerance).satisfies(tolerance);
    const std::optional<size_t> mismatch = find_mismatch(changed, b_, tolerance);
    // What refutes one candidate is likely to refute the next.
    if (mismatch) probes_.push_back(*mismatch);
    return !mismatch;
  }

  bool holds(const Tensor& changed, const Tolerance& tolerance) {
    return passes_probes(changed, tolerance) && holds_everywhere(changed, tolerance);
  }

  bool holds_arranged(const Strides& strides) {
    if (!passes_probes(strided_view(a_, b_.shape(), strides), tolerance_)) return false;
    // Computed elements are slow to read out of order.
    if (!is_text(a_.dtype())) a_ = Tensor(a_.type(), a_.storage());
    return holds_everywhere(strided_view(a_, b_.shape(), strides), tolerance_);
  }

  Tensor a_;
  Tensor b_;
  const Closeness& measured_;
  const Tolerance& tolerance_;
  std::vector<size_t> probes_;
};

}  // namespace

std::optional<Cause> find_cause(const Tensor& a, const Tensor& b, const Closeness& measured,
                                const Tolerance& tolerance) {
  if (a.count() != b.count() || a.count() == 0) return std::nullopt;
  CauseSearch search(a, b, measured, tolerance);
  if (a.shape() != b.shape()) {
    const std::optional<Cause> cause = search.reshaped();
    return cause ? cause : search.transposed();
  }
  if (auto cause = search.transposed()) return cause;
  if (auto cause = search.reversed()) return cause;
  if (auto cause = search.scaled()) return cause;
  if (auto cause = search.shifted()) return cause;
  return search.permuted_rows();
}

}  // namespace tenvert
