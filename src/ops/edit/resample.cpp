#include "ops/edit/resample.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>
#include <span>
#include <vector>

#include "base/isa.h"
#include "base/spool.h"

namespace tenvert {
namespace {

// Weights are fixed-point numbers, which leave room in 32 bits for a pixel and its overshoot.
constexpr int kWeightBits = 22;
constexpr int32_t kWholeWeight = 1 << kWeightBits;

constexpr size_t kPixelLanes = 4;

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
    const size_t end = std::min(static_cast<size_t>(std::floor(center + reach + 0.5)), old_size);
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

// A pixel's channels are the lanes of a vector, so the row and the sums need room for kPixelLanes
// more.
void weigh_pixels(const Taps& taps, size_t channels, const char* row, int32_t* sums) {
  using Lanes = int32_t __attribute__((vector_size(kPixelLanes * sizeof(int32_t))));
  for (size_t x = 0, width = taps.size(); x < width; ++x) {
    const char* pixel = row + taps.first(x) * channels;
    Lanes sum = {};
    for (const int32_t weight : taps.weights(x)) {
      const auto word = load<int32_t>(pixel);
      sum += (Lanes{word, word, word, word} >> Lanes{0, 8, 16, 24} & 255) * weight;
      pixel += channels;
    }
    std::memcpy(sums + x * channels, &sum, sizeof sum);
  }
}

// `weigh_row` adds up the row at an index that counts through all the pictures, into zeroed sums.
Pixels row_by_row(const Pixels& from, PictureSize size, const Place& place,
                  const std::function<void(size_t, Buffer&, int32_t*)>& weigh_row) {
  TensorType type = from.type_at(size, place);
  const size_t total = type.count();
  const size_t length = size.width * from.channels;
  const size_t rows = total / length;
  constexpr size_t kBandBytes = size_t{1} << 20;
  const Chunks bands = {rows, kBandBytes / std::max(length, from.tensor.count() / rows) + 1};
  const auto make_band = [&](size_t band, Scratch& scratch) {
    char* const out = scratch.output.reserve(bands.length(band) * length);
    std::vector<int32_t> sums;
    for (size_t i = 0; i < bands.length(band); ++i) {
      sums.assign(length + kPixelLanes, 0);
      weigh_row(bands.first(band) + i, scratch.input, sums.data());
      with_best_isa([row = std::span(sums).first(length), to = out + i * length] {
        std::ranges::transform(row, reinterpret_cast<uint8_t*>(to),
                               [](int32_t sum) { return to_pixel(sum); });
      });
    }
    return Bytes(out, bands.length(band) * length);
  };
  // For a small picture, threads and a spool would take as long as the work.
  if (Scratch scratch; bands.count() == 1) {
    make_band(0, scratch);
    return {{std::move(type), std::move(scratch.output).share(total)}, size, from.channels};
  }
  Spool spool(total);
  parallel_write(bands.count(), make_band, spool.sink());
  return {{std::move(type), std::move(spool).finish()}, size, from.channels};
}

}  // namespace

Pixels with_width(const Pixels& pixels, size_t width, Filter filter, const Place& place) {
  if (width == pixels.size.width) return pixels;
  const Taps taps(pixels.size.width, width, filter);
  const size_t length = pixels.row_length();
  const auto weigh_row = [&](size_t row, Buffer& scratch, int32_t* sums) {
    char* const copy = scratch.reserve(length + kPixelLanes);
    pixels.tensor.copy_to(row * length, length, copy);
    std::fill_n(copy + length, kPixelLanes, 0);
    with_best_isa([&] { weigh_pixels(taps, pixels.channels, copy, sums); });
  };
  return row_by_row(pixels, {pixels.size.height, width}, place, weigh_row);
}

Pixels with_height(const Pixels& pixels, size_t height, Filter filter, const Place& place) {
  if (height == pixels.size.height) return pixels;
  const Taps taps(pixels.size.height, height, filter);
  const size_t length = pixels.row_length();
  const auto weigh_row = [&](size_t row, Buffer& scratch, int32_t* sums) {
    size_t source = row / height * pixels.size.height + taps.first(row % height);
    for (const int32_t weight : taps.weights(row % height)) {
      const auto from = pixels.tensor.read_as<uint8_t>(source++ * length, length, scratch);
      with_best_isa([=] {
        for (size_t i = 0; i < from.size(); ++i) sums[i] += from[i] * weight;
      });
    }
  };
  return row_by_row(pixels, {height, pixels.size.width}, place, weigh_row);
}

}  // namespace tenvert
