#include "ops/compare/value_sample.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <functional>
#include <limits>
#include <numeric>
#include <random>

#include "tensor/convert.h"

namespace tenvert {
namespace {

using Doubles = std::numeric_limits<double>;

// `tensor` is text, complex128 or float64.
double as_one_number(const Tensor& tensor, const char* element) {
  if (is_text(tensor.dtype()))
    return static_cast<double>(std::hash<std::string_view>()(load<std::string_view>(element)));
  const double value = load<double>(element) +
                       (is_complex(tensor.dtype()) ? load<double>(element + sizeof(double)) : 0);
  return std::isfinite(value) ? value : 0;
}

}  // namespace

std::vector<size_t> sample_positions(size_t count, size_t most) {
  std::vector<size_t> positions(std::min(count, most));
  // One position from each stretch, at an offset that follows no row length.
  std::mt19937_64 random(count);
  const size_t stretch = count / std::max<size_t>(positions.size(), 1);
  const size_t longer = count - stretch * positions.size();
  for (size_t i = 0; i < positions.size(); ++i)
    positions[i] = i * stretch + std::min(i, longer) + random() % (stretch + (i < longer ? 1 : 0));
  return positions;
}

ValueSample::ValueSample(const Tensor& tensor, std::span<const size_t> positions,
                         const Arrangement* arrangement)
    : values_(positions.size()) {
  const DType dtype = tensor.dtype();
  const Tensor wide =
      is_text(dtype) ? tensor
                     : converted(tensor, is_complex(dtype) ? DType::kComplex128 : DType::kFloat64);
  // Compressed elements are read fastest from front to back.
  std::vector<std::pair<size_t, size_t>> reads(positions.size());
  for (size_t i = 0; i < positions.size(); ++i)
    reads[i] = {arrangement != nullptr ? arrangement->source_of(positions[i]) : positions[i], i};
  std::ranges::sort(reads);
  constexpr size_t kDenseGap = 64;
  const bool is_dense = tensor.count() <= kDenseGap * positions.size();
  Buffer scratch;
  const Bytes all = is_dense ? wide.read(0, wide.count(), scratch) : Bytes();
  for (const auto& [source, slot] : reads) {
    values_[slot] = as_one_number(wide, is_dense ? &all[source * item_size(wide.dtype())]
                                                 : wide.read(source, 1, scratch).data());
  }

  const auto count = static_cast<double>(values_.size());
  for (const double value : values_) mean_ += value / count;
  // The squares of doubles may leave their range.
  long double squares = 0;
  for (const long double value : values_) squares += (value - mean_) * (value - mean_);
  for (size_t i = 1; i < values_.size(); ++i) changes_ += values_[i] != values_[i - 1] ? 1U : 0U;
  spread_ = static_cast<double>(std::min<long double>(std::sqrt(squares), Doubles::max()));
}

void ValueSample::standardize() {
  for (double& value : values_) value = (value - mean_) / spread_;
  mean_ = 0;
  spread_ = 1;
}

double ValueSample::distance(const ValueSample& reference, double limit) const {
  // Values that hardly vary may still have been rounded to a narrower dtype.
  constexpr double kLeastVariation = 0.02;
  constexpr size_t kStep = 16;
  const double scale =
      std::max(reference.spread_, kLeastVariation * std::abs(reference.mean_) *
                                      std::sqrt(static_cast<double>(values_.size())));
  const double factor = 1 / std::clamp(scale, Doubles::min(), Doubles::max());
  const auto squared_error = [factor](double own, double other) {
    const double error = (own - other) * factor;
    return error * error;
  };
  double squares = 0;
  for (size_t first = 0; first < values_.size(); first += kStep) {
    const double* const own = &values_[first];
    squares += std::transform_reduce(own, own + std::min(kStep, values_.size() - first),
                                     &reference.values_[first], 0.0, std::plus(), squared_error);
    if (!(squares <= limit * limit)) return Doubles::infinity();
  }
  return std::sqrt(squares);
}

// Of unrelated vectors with n values, about d^n lie within a distance of d.
double distance_beyond_chance(size_t values, size_t trials) {
  constexpr double kChance = 0.01;
  constexpr double kMostNoise = 0.6;  // quantizing to 4 bits gives 0.1 to 0.3
  return std::min(kMostNoise,
                  std::pow(kChance / static_cast<double>(trials), 1 / static_cast<double>(values)));
}

std::optional<Arrangement> nearest_arrangement(const Tensor& a, const Tensor& b) {
  const std::vector<size_t> positions = sample_positions(b.count(), kUsualSampleSize);
  const ValueSample reference(b, positions);
  if (reference.is_constant()) return std::nullopt;
  const std::vector<Arrangement> all = arrangements(a.shape(), b.shape(), Layouts::kAxes);
  std::optional<Arrangement> nearest;
  double least = distance_beyond_chance(positions.size(), all.size());
  for (const Arrangement& arrangement : all) {
    const double distance = ValueSample(a, positions, &arrangement).distance(reference, least);
    if (distance >= least) continue;
    least = distance;
    nearest = arrangement;
  }
  return nearest;
}

}  // namespace tenvert
