#include "ops/quantized/scaled.h"

#include <algorithm>
#include <mutex>

#include "base/isa.h"
#include "tensor/convert.h"

namespace tenvert {
namespace {

constexpr size_t kScaleBlock = 128;

Blocks one_block(const Shape& shape) {
  Blocks blocks;
  for (const int64_t size : shape) blocks.push_back(std::max<size_t>(static_cast<size_t>(size), 1));
  return blocks;
}

// Computes (value - zero point) * scale, in Real.
template <class Real>
class BlockScaler {
 public:
  static constexpr DType kDType = sizeof(Real) == 4 ? DType::kFloat32 : DType::kFloat64;

  BlockScaler(const Tensor& values, const Quantization& factors, const Blocks& blocks)
      : values_(converted(values, kDType)),
        scale_tensor_(converted(factors.scales, kDType)),
        zero_point_tensor_(converted(factors.zero_points, kDType)) {
    for (size_t i = blocks.size(); i-- > 0;) {
      const Chunks axis = {static_cast<size_t>(values.shape()[i]), blocks[i]};
      // Neighbours that have one block each are one longer run.
      if (axis.count() == 1 && axes_.back().count() == 1) {
        axes_.back() = {axes_.back().total * axis.total, axes_.back().total * axis.total};
      } else {
        axes_.push_back(axis);
      }
    }
    if (axes_.size() > 1 && axes_[0].total == 1) axes_.erase(axes_.begin());
  }

  void produce(size_t first, size_t count, char* out) {
    read_factors();
    values_.copy_to(first, count, out);
    const size_t width = axes_[0].total;
    with_best_isa([&] {
      for (size_t at = first; at < first + count;) {
        const size_t column = at % width;
        const size_t length = std::min(width - column, first + count - at);
        scale_row(first_factor(at / width), column, length, out + (at - first) * sizeof(Real));
        at += length;
      }
    });
  }

 private:
  // The factors are read only once a value is wanted, since a model may have 50,000 such weights.
  void read_factors() {
    const std::scoped_lock lock(mutex_);
    if (!scales_.empty()) return;
    const auto all_of = [](const Tensor& tensor) {
      std::vector<Real> all(tensor.count());
      tensor.copy_to(0, all.size(), reinterpret_cast<char*>(all.data()));
      return all;
    };
    zero_points_ = all_of(zero_point_tensor_);
    scales_ = all_of(scale_tensor_);
  }

  size_t first_factor(size_t row) const {
    size_t position = 0;
    size_t step = axes_[0].count();
    for (const Chunks& axis : std::span(axes_).subspan(1)) {
      position += row % axis.total / axis.size * step;
      row /= axis.total;
      step *= axis.count();
    }
    return position;
  }

  void scale_row(size_t factor, size_t column, size_t length, char* out) const {
    const Real* const scales = &scales_[factor];
    const Real* const zero_points = &zero_points_[factor];
    const auto scale_one = [out](size_t i, Real zero_point, Real scale) {
      char* const at = out + i * sizeof(Real);
      store(at, (load<Real>(at) - zero_point) * scale);
    };
    const size_t block = axes_[0].size;
    if (block == 1) {
      for (size_t i = 0; i < length; ++i) scale_one(i, zero_points[column + i], scales[column + i]);
      return;
    }
    for (size_t i = 0, which = column / block; i < length; ++which) {
      const size_t end = std::min(length, (which + 1) * block - column);
      const Real zero_point = zero_points[which];
      const Real scale = scales[which];
      for (; i < end; ++i) scale_one(i, zero_point, scale);
    }
  }

  Tensor values_;
  Tensor scale_tensor_;
  Tensor zero_point_tensor_;
  std::vector<Chunks> axes_ = {Chunks{1, 1}};  // the last axis first
  std::mutex mutex_;
  std::vector<Real> scales_;
  std::vector<Real> zero_points_;
};

template <class Real>
Tensor scaled_in(const Tensor& values, const Quantization& factors, const Blocks& blocks) {
  const auto scaler = std::make_shared<BlockScaler<Real>>(values, factors, blocks);
  return converted({TensorType(BlockScaler<Real>::kDType, values.shape()),
                    std::bind_front(&BlockScaler<Real>::produce, scaler)},
                   DType::kFloat32);
}

}  // namespace

std::optional<Blocks> blocks_of(const Shape& weight, const Shape& scales) {
  Blocks blocks = one_block(weight);
  if (std::ranges::count(scales, 1) == std::ssize(scales)) return blocks;
  if (scales.size() > weight.size()) return std::nullopt;
  const bool has_every_axis = scales.size() == weight.size();
  for (size_t i = 0; i < scales.size(); ++i) {
    const bool is_of_matrix = has_every_axis && weight.size() >= 2 && i + 2 >= weight.size();
    const Chunks tiles = {static_cast<size_t>(weight[i]), kScaleBlock};
    if (scales[i] == weight[i]) {
      blocks[i] = 1;
    } else if (is_of_matrix && static_cast<size_t>(scales[i]) == tiles.count()) {
      blocks[i] = kScaleBlock;
    } else if (!has_every_axis || scales[i] != 1) {
      return std::nullopt;
    }
  }
  return blocks;
}

Tensor scaled(const Tensor& weight, const Tensor& scales, const Blocks& blocks) {
  const Tensor zeros(
      TensorType::vector(DType::kFloat32, scales.count()),
      [](size_t, size_t count, char* out) { std::fill_n(out, count * sizeof(float), '\0'); });
  return scaled_in<float>(weight, {scales, zeros}, blocks);
}

Tensor scaled(const Tensor& integers, const Quantization& quantization) {
  Blocks blocks = one_block(integers.shape());
  if (quantization.axis) blocks[*quantization.axis] = 1;
  // TFLite multiplies in double. Up to 16 bits that is exact, so float32 rounds to the same.
  return info(integers.dtype()).bits <= 16 ? scaled_in<float>(integers, quantization, blocks)
                                           : scaled_in<double>(integers, quantization, blocks);
}

}  // namespace tenvert
