#include "ops/compare/row_matching.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <span>
#include <vector>

#include "tensor/convert.h"
#include "tensor/views.h"

namespace tenvert {
namespace {

// Evenly spaced columns of every row.
class RowSketches {
 public:
  RowSketches(const Tensor& tensor, size_t width)
      : length_(std::min(width, kMostColumns)), values_(tensor.count() / width * length_) {
    const auto as_size = [](size_t value) { return static_cast<int64_t>(value); };
    converted(strided_view(tensor, {as_size(rows()), as_size(length_)},
                           {0, {as_size(width), as_size(width / length_)}}),
              DType::kFloat32)
        .copy_to(0, values_.size(), reinterpret_cast<char*>(values_.data()));
    std::ranges::replace_if(
        values_, [](float value) { return !std::isfinite(value); }, 0.0F);
  }

  size_t rows() const { return values_.size() / length_; }
  double key(size_t row) const { return values_[row * length_]; }
  double squared_distance(size_t row, const RowSketches& other, size_t other_row) const {
    double squares = 0;
    for (size_t i = 0; i < length_; ++i) {
      const double error =
          double{values_[row * length_ + i]} - other.values_[other_row * length_ + i];
      squares += error * error;
    }
    return squares;
  }

 private:
  static constexpr size_t kMostColumns = 16;

  size_t length_;
  std::vector<float> values_;
};

// For each row of B, the nearest row of A that no earlier one has taken.
std::optional<std::vector<size_t>> nearest_rows(const RowSketches& a, const RowSketches& b) {
  size_t steps_left = size_t{1} << 26;
  std::vector<size_t> by_key(a.rows());
  std::iota(by_key.begin(), by_key.end(), 0);
  const auto key = [&](size_t row) { return a.key(row); };
  std::ranges::stable_sort(by_key, {}, key);
  std::vector<bool> is_taken(a.rows());
  std::vector<size_t> sources(b.rows());
  for (size_t row = 0; row < b.rows(); ++row) {
    double least = std::numeric_limits<double>::infinity();
    // A row whose first column alone is further off cannot be nearer.
    const auto scan = [&](auto next, const auto& end) {
      for (; next != end && steps_left > 0 && std::pow(a.key(*next) - b.key(row), 2) < least;
           ++next, --steps_left) {
        const double distance = is_taken[*next] ? least : a.squared_distance(*next, b, row);
        if (distance >= least) continue;
        least = distance;
        sources[row] = *next;
      }
    };
    const auto start = std::ranges::lower_bound(by_key, b.key(row), {}, key);
    // The first few neighbours on both sides bound the longer scans.
    constexpr ptrdiff_t kNeighbours = 8;
    scan(start - std::min(kNeighbours, start - by_key.begin()),
         start + std::min(kNeighbours, by_key.end() - start));
    scan(start, by_key.end());
    scan(std::make_reverse_iterator(start), by_key.rend());
    if (steps_left == 0) return std::nullopt;
    is_taken[sources[row]] = true;
  }
  return sources;
}

}  // namespace

std::optional<Tensor> with_rows_ordered_like(const Tensor& a, const Tensor& b, size_t mismatch) {
  constexpr size_t kMostRows = size_t{1} << 18;
  const size_t width = a.ndim() < 2 ? 1 : static_cast<size_t>(a.shape().back());
  if (a.count() / width > kMostRows) return std::nullopt;
  const RowSketches of_a(a, width), of_b(b, width);
  const size_t wrong = mismatch / width;
  const double own = of_a.squared_distance(wrong, of_b, wrong);
  bool has_better_place = false;
  for (size_t row = 0; row < of_b.rows() && !has_better_place; ++row)
    has_better_place = 4 * of_a.squared_distance(wrong, of_b, row) < own;
  auto sources = has_better_place ? nearest_rows(of_a, of_b) : std::nullopt;
  if (!sources) return std::nullopt;
  return Tensor(a.type(),
                [a, width, sources = std::move(*sources)](size_t first, size_t count, char* out) {
                  for (const size_t end = first + count; first < end;) {
                    const size_t length = std::min(end - first, width - first % width);
                    a.copy_to(sources[first / width] * width + first % width, length, out);
                    out += length * item_size(a.dtype());
                    first += length;
                  }
                });
}

}  // namespace tenvert
