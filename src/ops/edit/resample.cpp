#include "ops/edit/resample.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "base/isa.h"
#include "base/spool.h"

namespace tenvert {
namespace {

// Weights are fixed-point numbers, which leave room in 32 bits for a pixel and its overshoot.
constexpr int kWeightBits = 22;
constexpr int32_t kWholeWeight = 1 << kWeightBits;

uint8_t to_pixel(int32_t sum) {
  return static_cast<uint8_t>(std::clamp((sum + kWholeWeight / 2) >> kWeightBits, 0, 255));
}

// The triangle, or Keys' cubic with a = -0.5. Another order of operations would round differently.
double filter_at(Filter filter, double distance) {
  if (filter == Filter::kBilinear) return std::max(1 - distance, 0.0);
  if (distance < 1) return (1.5 * distance - 2.5) * distance * distance + 1;
  return distance < 2 ? (((distance - 5) * distance + 8) * distance - 4) * -0.5 : 0;
}

// For each new position along an axis, the run of old ones that it is a weighted sum of.
class Taps {
 public:
  Taps(size_t old_size, size_t new_size, Filter filter) {
    const double step = static_cast<double>(old_size) / static_cast<double>(new_size);
    // Pillow adds up the steps of `nearest`, and their rounding errors with them.
    double summed = step / 2;
    for (size_t i = 0; i < new_size; ++i, summed += step) {
      if (filter == Filter::kNearest) {
        firsts_.push_back(std::min(static_cast<size_t>(summed), old_size - 1));
        weights_.push_back(kWholeWeight);
      } else {
        add_run((static_cast<double>(i) + 0.5) * step, std::max(step, 1.0), old_size, filter);
      }
      starts_.push_back(weights_.size());
    }
  }

  size_t size() const { return firsts_.size(); }
  size_t first(size_t position) const { return firsts_[position]; }
  std::span<const int32_t> weights(size_t position) const {
    return {weights_.data() + starts_[position], weights_.data() + starts_[position + 1]};
  }

 private:
  // To shrink a picture, the filter is stretched over all the pixels that a new one covers.
  void add_run(double center, double stretch, size_t old_size, Filter filter) {
    const double reach = filter == Filter::kBicubic ? 2 * stretch : stretch;
    const auto first = static_cast<size_t>(std::max(center - reach + 0.5, 0.0));
    const size_t end = std::min(static_cast<size_t>(center + reach + 0.5), old_size);
    const auto weight_at = [&](size_t i) {
      return filter_at(filter, std::abs((static_cast<double>(i) - center + 0.5) * (1 / stretch)));
    };
    double total = 0;
    for (size_t i = first; i < end; ++i) total += weight_at(i);
    for (size_t i = first; i < end; ++i) {
      const double scaled = weight_at(i) / total * kWholeWeight;
      weights_.push_back(static_cast<int32_t>(scaled + std::copysign(0.5, scaled)));
    }
    firsts_.push_back(first);
  }

  std::vector<size_t> firsts_;
  std::vector<size_t> starts_ = {0};
  std::vector<int32_t> weights_;
};

template <size_t kChannels>
void resample_row(const Taps& taps, const uint8_t* row, uint8_t* out) {
  for (size_t x = 0; x < taps.size(); ++x) {
    const uint8_t* pixel = row + taps.first(x) * kChannels;
    std::array<int32_t, kChannels> sums{};
    for (const int32_t weight : taps.weights(x)) {
      for (int32_t& sum : sums) sum += *pixel++ * weight;
    }
    out = std::ranges::transform(sums, out, to_pixel).out;
  }
}

// `make_row` writes the row at an index that counts through all the pictures.
Pixels row_by_row(const Pixels& from, PictureSize size, const Place& place,
                  const std::function<void(size_t, Buffer&, uint8_t*)>& make_row) {
  TensorType type = from.type_at(size, place);
  const size_t length = size.width * from.channels;
  const size_t rows = type.count() / length;
  constexpr size_t kBandBytes = size_t{256} << 10;
  const size_t work_of_row = std::max(length, from.tensor.count() / rows);
  const Chunks bands = {rows, kBandBytes / work_of_row + 1};
  Spool spool(type.count());
  parallel_write(
      bands.count(),
      [&](size_t band, Scratch& scratch) {
        char* const out = scratch.output.reserve(bands.length(band) * length);
        for (size_t i = 0; i < bands.length(band); ++i)
          make_row(bands.first(band) + i, scratch.input,
                   reinterpret_cast<uint8_t*>(out) + i * length);
        return Bytes(out, bands.length(band) * length);
      },
      spool.sink());
  return {{std::move(type), std::move(spool).finish()}, size, from.channels};
}

const uint8_t* row_of(const Pixels& pixels, size_t row, Buffer& scratch) {
  const size_t length = pixels.row_length();
  return pixels.tensor.read_as<uint8_t>(row * length, length, scratch).data();
}

}  // namespace

Pixels with_width(const Pixels& pixels, size_t width, Filter filter, const Place& place) {
  if (width == pixels.size.width) return pixels;
  constexpr std::array kByChannels = {resample_row<1>, resample_row<2>, resample_row<3>,
                                      resample_row<4>};
  const Taps taps(pixels.size.width, width, filter);
  return row_by_row(pixels, {pixels.size.height, width}, place,
                    [&](size_t row, Buffer& scratch, uint8_t* out) {
                      kByChannels[pixels.channels - 1](taps, row_of(pixels, row, scratch), out);
                    });
}

Pixels with_height(const Pixels& pixels, size_t height, Filter filter, const Place& place) {
  if (height == pixels.size.height) return pixels;
  const Taps taps(pixels.size.height, height, filter);
  const auto make_row = [&](size_t row, Buffer& scratch, uint8_t* out) {
    std::vector<int32_t> sums(pixels.row_length());
    size_t source = row / height * pixels.size.height + taps.first(row % height);
    for (const int32_t weight : taps.weights(row % height)) {
      with_best_isa([weight, to = std::span(sums), from = row_of(pixels, source++, scratch)] {
        for (size_t i = 0; i < to.size(); ++i) to[i] += from[i] * weight;
      });
    }
    std::ranges::transform(sums, out, to_pixel);
  };
  return row_by_row(pixels, {height, pixels.size.width}, place, make_row);
}

}  // namespace tenvert
