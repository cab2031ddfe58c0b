#include "ops/stats/per_index.h"

#include "base/isa.h"
#include "ops/stats/index_tally.h"
#include "tensor/convert.h"
#include "tensor/views.h"

namespace tenvert {
namespace {

// How many indices, or columns, are tallied at a time.
constexpr size_t kWindowSize = size_t{1} << 15;

// A tensor as float32 or float64 of shape [outer, size, inner], in the order of its storage.
struct AroundAxis {
  Tensor values;
  size_t outer;
  size_t size;
  size_t inner;

  size_t position(size_t row, size_t index) const { return (row * size + index) * inner; }
  // Whether to sum down the columns of its rows, and not along each index's runs of values.
  bool suits_columns() const {
    return (inner < 64 && outer >= 8) || (size * inner <= kWindowSize && outer >= 64);
  }
};

// How many stored elements lie between two indices of an axis, which has this step through the
// transpose. Neighbouring axes may be stored as one, and a reshape may cut across the stored ones.
std::optional<size_t> stored_step(const StorageOrder& order, int64_t step, int64_t size) {
  int64_t inner = 1;
  for (size_t i = order.sizes.size(); i-- > 0; inner *= order.sizes[i]) {
    if (step % order.steps[i] == 0 && order.steps[i] * order.sizes[i] % (step * size) == 0)
      return static_cast<size_t>(inner * (step / order.steps[i]));
  }
  return std::nullopt;
}

AroundAxis around_axis(const Tensor& tensor, size_t axis) {
  const auto order = storage_order(tensor);
  const auto size = static_cast<size_t>(tensor.shape()[axis]);
  const int64_t step = row_major_steps(tensor.shape(), 1)[axis];
  const auto stored = order ? stored_step(*order, step, tensor.shape()[axis]) : std::nullopt;
  const size_t inner = stored.value_or(static_cast<size_t>(step));
  const Tensor values = measured_values(stored ? order->elements : tensor);
  const bool fits = values.dtype() == DType::kFloat32 || item_size(values.dtype()) <= 2;
  return {converted(values, fits ? DType::kFloat32 : DType::kFloat64),
          tensor.count() / size / inner, size, inner};
}

template <class Real>
void add_run(std::span<const Real> run, IndexTally& tally) {
  const Chunks blocks = {run.size(), 1024};
  for (size_t i = 0; i < blocks.count(); ++i) {
    const Real* const block = run.data() + blocks.first(i);
    const size_t rows = blocks.length(i) / kLanes;
    LaneSums sums = {Lanes{} + static_cast<double>(block[0])};
    if (rows > 2 && sums.add(block, rows, kLanes)) tally.append(sums.all_lanes());
    const size_t done = sums.count * kLanes;
    tally.add(block + done, blocks.length(i) - done, 1);
  }
}

// `tallies` are those of the indices from `first`.
template <class Real>
void tally_runs(const AroundAxis& tensor, size_t first, std::span<IndexTally> tallies) {
  const size_t inner = tensor.inner;
  const Chunks pieces = {tallies.size() * inner, tensor.values.chunks().size};
  parallel_ordered(tensor.outer * pieces.count(), [&](size_t task, Scratch& scratch) {
    const size_t begin = pieces.first(task % pieces.count());
    auto rest = tensor.values.read_as<Real>(tensor.position(task / pieces.count(), first) + begin,
                                            pieces.length(task % pieces.count()), scratch.input);
    std::vector<IndexTally> parts((begin % inner + rest.size() + inner - 1) / inner);
    with_best_isa([&] {
      size_t left = inner - begin % inner;
      for (IndexTally& part : parts) {
        const size_t length = std::min(std::exchange(left, inner), rest.size());
        add_run(rest.first(length), part);
        rest = rest.subspan(length);
      }
    });
    return [parts = std::move(parts), into = tallies.subspan(begin / inner)] {
      for (size_t i = 0; i < parts.size(); ++i) into[i].append(parts[i]);
    };
  });
}

// The tallies of the columns of some rows.
class ColumnTallies {
 public:
  explicit ColumnTallies(size_t width) : sums_(width / kLanes), tallies_(width) {}

  // The last row may be short.
  template <class Real>
  void add(std::span<const Real> values) {
    const size_t width = tallies_.size();
    const size_t rows = values.size() / width;
    const auto add_singly = [&](size_t first, size_t end) {
      for (size_t i = first; i < end; ++i) tallies_[i].add(&values[i], rows, width);
    };
    for (size_t i = 0; rows > 0 && i < sums_.size(); ++i) {
      const Real* const top = &values[i * kLanes];
      if (sums_[i].count == 0) sums_[i].origin = Lanes{top[0], top[1], top[2], top[3]};
      if (!sums_[i].add(top, rows, width)) add_singly(i * kLanes, (i + 1) * kLanes);
    }
    if (rows > 0) add_singly(sums_.size() * kLanes, width);
    for (size_t i = rows * width; i < values.size(); ++i) tallies_[i % width].add(&values[i], 1, 1);
  }

  std::vector<IndexTally> finish() && {
    for (size_t i = 0; i < sums_.size() * kLanes; ++i) {
      const LaneSums& sums = sums_[i / kLanes];
      if (sums.count > 0) tallies_[i].append(sums.lane(i % kLanes));
    }
    return std::move(tallies_);
  }

 private:
  std::vector<LaneSums> sums_;
  std::vector<IndexTally> tallies_;  // of the values that the sums did not take
};

template <class Real>
void tally_columns(const AroundAxis& tensor, size_t first, std::span<IndexTally> tallies) {
  constexpr size_t kRowsAtOnce = 8;
  constexpr size_t kRowsInTask = 512;
  const size_t width = tallies.size() * tensor.inner;
  const bool is_whole = tallies.size() == tensor.size;
  // Several short rows are summed as one long row.
  const size_t joined = std::clamp<size_t>(1024 / width, 1, tensor.outer);
  const Chunks tasks = {tensor.outer, kRowsInTask * joined};
  parallel_ordered(tasks.count(), [&](size_t task, Scratch& scratch) {
    ColumnTallies columns(width * joined);
    const Chunks bands = {tasks.length(task), kRowsAtOnce * joined};
    std::vector<Real> gathered(is_whole ? 0 : bands.size * width);
    for (size_t band = 0; band < bands.count(); ++band) {
      const size_t top = tasks.first(task) + bands.first(band);
      const size_t count = bands.length(band) * width;
      for (size_t row = 0; !is_whole && row < bands.length(band); ++row) {
        tensor.values.copy_to(tensor.position(top + row, first), width,
                              reinterpret_cast<char*>(&gathered[row * width]));
      }
      const std::span<const Real> values =
          is_whole ? tensor.values.read_as<Real>(top * width, count, scratch.input)
                   : std::span<const Real>(gathered).first(count);
      with_best_isa([&] { columns.add(values); });
    }
    return [parts = std::move(columns).finish(), tallies, inner = tensor.inner] {
      for (size_t i = 0; i < parts.size();) {
        for (IndexTally& tally : tallies) {
          for (const size_t end = i + inner; i < end; ++i) tally.append(parts[i]);
        }
      }
    };
  });
}

// Sums of doubles do not serve integers that they round, values whose squares leave their range,
// or values that differ only in their last bits.
bool needs_care(const IndexTally& tally, DType dtype) {
  if (item_size(dtype) < 8 || tally.moments.count == 0) return false;
  const double largest = std::max(-tally.min, tally.max);
  if (is_integer(dtype) && largest >= 0x1p53) return true;
  if (tally.min == tally.max) return false;
  return largest > 0x1p400 || largest < 0x1p-400 || tally.max - tally.min < largest * 0x1p-24;
}

Scalar native_scalar(double value, DType dtype) {
  if (dtype == DType::kFloat32) return static_cast<float>(value);
  if (dtype == DType::kFloat64) return value;
  if (kind_of(dtype) == Kind::kSigned) return static_cast<int64_t>(value);
  return static_cast<uint64_t>(value);
}

Statistics tallied_statistics(const IndexTally& tally, DType dtype) {
  const Moments& moments = tally.moments;
  Statistics result = {.nan = tally.nan,
                       .positive_infinity = tally.positive_infinity,
                       .negative_infinity = tally.negative_infinity,
                       .finite = moments.count,
                       .zeros = tally.zeros};
  if (moments.count == 0) return result;
  result.min = {native_scalar(tally.min, dtype), 0, 0};
  result.max = {native_scalar(tally.max, dtype), 0, 0};
  result.mean = tally.min;
  if (tally.min == tally.max) return result;
  result.mean = std::clamp(moments.mean, tally.min, tally.max);
  result.std = std::sqrt(moments.squares / static_cast<double>(moments.count));
  return result;
}

}  // namespace

Tensor at_index(const Tensor& tensor, size_t axis, size_t index) {
  Shape shape = tensor.shape();
  const std::vector<int64_t> steps = row_major_steps(shape, 1);
  shape[axis] = 1;
  return strided_view(tensor, std::move(shape), {static_cast<int64_t>(index) * steps[axis], steps});
}

Statistics statistics_per_index(const Tensor& tensor, size_t axis,
                                const std::function<void(size_t, const Statistics&)>& visit) {
  if (tensor.count() == 0) return {};
  const DType dtype = measured_values(tensor).dtype();
  const AroundAxis around = around_axis(tensor, axis);
  const bool by_columns = around.suits_columns();
  const auto tally = around.values.dtype() == DType::kFloat32
                         ? (by_columns ? tally_columns<float> : tally_runs<float>)
                         : (by_columns ? tally_columns<double> : tally_runs<double>);
  const Chunks windows = {around.size, kWindowSize / (by_columns ? around.inner : 1)};
  IndexTally whole;
  std::vector<IndexTally> tallies;
  for (size_t window = 0; window < windows.count(); ++window) {
    tallies.assign(windows.length(window), {});
    size_t index = windows.first(window);
    tally(around, index, tallies);
    for (const IndexTally& one : tallies) {
      visit(index, needs_care(one, dtype) ? statistics(at_index(tensor, axis, index))
                                          : tallied_statistics(one, dtype));
      whole.append(one);
      ++index;
    }
  }
  return needs_care(whole, dtype) ? statistics(tensor) : tallied_statistics(whole, dtype);
}

}  // namespace tenvert
