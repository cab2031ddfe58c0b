// The loops here have no branches, so that the compiler turns them into AVX2 or NEON.

#include "tensor/cast_kernels.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <span>
#include <utility>

#include "base/isa.h"
#include "tensor/native.h"
#include "tensor/small_float.h"

namespace tenvert {
namespace {

// A block of elements is first widened to one of five types, and then narrowed. That takes far
// fewer loops than one for each pair of dtypes.
constexpr size_t kCastBlock = 1024;

template <class T>
using Carrier = std::conditional_t<std::is_floating_point_v<T> || std::is_same_v<T, int32_t>, T,
                                   std::conditional_t<(sizeof(T) < 4), int32_t, Widest<T>>>;

// Flags of type bool would keep GCC from vectorizing.
template <class T>
struct Narrowed {
  T value;
  uint32_t is_exact;
  uint32_t fits;
};

constexpr int32_t kFloatInfinity = 0x7f800000;

int32_t bits_of(float value) { return std::bit_cast<int32_t>(value); }
float float_of(int32_t bits) { return std::bit_cast<float>(bits); }

// A choice that the compiler cannot turn back into a branch.
template <std::integral T>
T either(bool condition, T if_true, T if_false) {
  const auto mask = static_cast<T>(0 - static_cast<T>(condition));
  return static_cast<T>((if_true & mask) | (if_false & ~mask));
}

// Rounding to odd keeps a trace of the dropped bits in the last place, so that the next rounding is
// as good as the only one.
float rounded_to_odd(double value) {
  const auto nearest = static_cast<float>(value);
  const double back = nearest;
  return float_of((bits_of(nearest) - int32_t{std::fabs(back) > std::fabs(value)}) |
                  int32_t{back != value});
}

float rounded_to_odd(int32_t value) { return rounded_to_odd(static_cast<double>(value)); }

template <std::integral Integer>
float rounded_to_odd(Integer value) {
  constexpr Integer kDropped = 0x7ff;
  const bool is_long = std::fabs(static_cast<double>(value)) >= 0x1p53;
  const Integer odd = (value & ~kDropped) | (((value & kDropped) + kDropped) & (kDropped + 1));
  return rounded_to_odd(static_cast<double>(either(is_long, odd, value)));
}

// SmallFloat's encode and decode, for the formats whose largest patterns are NaN.
class FloatBits {
 public:
  static bool handles(const SmallFloat& format) {
    return format.specials == SmallFloat::Specials::kIeee ||
           format.specials == SmallFloat::Specials::kNanIsAllOnes;
  }

  explicit FloatBits(const SmallFloat& format)
      : shift_(23 - format.mantissa_bits),
        sign_at_(format.exponent_bits + format.mantissa_bits),
        rebias_((127 - format.bias) << 23),
        largest_(format.largest_bits()),
        has_infinity_(format.specials == SmallFloat::Specials::kIeee),
        nan_((largest_ + 1) | (1 << (format.mantissa_bits - 1))),
        subnormal_base_(rebias_ + ((1 + shift_) << 23)) {}

  // Then its subnormals round like any other value.
  bool has_range_of_float() const { return rebias_ == 0; }

  // These two leave out the sign.
  Narrowed<int32_t> round_normal(int32_t magnitude) const {
    const int32_t dropped = (1 << shift_) - 1;
    return {(magnitude - rebias_ + dropped / 2 + ((magnitude >> shift_) & 1)) >> shift_,
            (magnitude & dropped) == 0, 1};
  }
  Narrowed<int32_t> round(int32_t magnitude) const {
    const Narrowed<int32_t> normal = round_normal(magnitude);
    const float sum = float_of(magnitude) + float_of(subnormal_base_);
    const bool is_subnormal = magnitude < rebias_ + (1 << 23);
    const uint32_t is_exact = bits_of(sum - float_of(subnormal_base_)) == magnitude;
    return {either(is_subnormal, bits_of(sum) - subnormal_base_, normal.value),
            either(is_subnormal, is_exact, normal.is_exact), 1};
  }

  Narrowed<int32_t> with_sign(Narrowed<int32_t> rounded, float value) const {
    return {rounded.value | ((bits_of(value) >> 31) & (1 << sign_at_)), rounded.is_exact, 1};
  }

  // Quicker than encode, but only a finite value within range fits.
  template <auto kRound>
  Narrowed<int32_t> encode_ordinary(float value) const {
    const int32_t magnitude = bits_of(std::fabs(value));
    const int32_t within = std::min(magnitude, (largest_ << shift_) + rebias_);
    const Narrowed<int32_t> rounded = with_sign((this->*kRound)(within), value);
    return {rounded.value, rounded.is_exact, within == magnitude};
  }

  Narrowed<int32_t> encode(float value) const {
    const int32_t magnitude = bits_of(std::fabs(value));
    const int32_t finite = std::min(magnitude, kFloatInfinity);
    Narrowed<int32_t> rounded = round(finite);
    const bool is_nan = magnitude > kFloatInfinity;
    const int32_t special = either(is_nan, nan_ | ((magnitude - finite) >> shift_), largest_ + 1);
    const bool is_special = magnitude >= kFloatInfinity + 1 - has_infinity_;
    const bool fits = either(is_special, 0, rounded.value) <= largest_;
    rounded.value = either(is_special, special, rounded.value);
    return {either(fits, with_sign(rounded, value).value, 0), rounded.is_exact, fits};
  }

  // Only for a format with infinities.
  float decode(int32_t bits) const {
    const int32_t magnitude = bits & ((1 << sign_at_) - 1);
    const int32_t moved = magnitude << shift_;
    const float subnormal = float_of(subnormal_base_ + magnitude) - float_of(subnormal_base_);
    const int32_t finite = either(moved < 1 << 23, bits_of(subnormal), moved + rebias_);
    return float_of(either(magnitude > largest_, moved | kFloatInfinity, finite) |
                    (bits >> sign_at_ << 31));
  }

 private:
  int32_t shift_;
  int32_t sign_at_;
  int32_t rebias_;
  int32_t largest_;
  int32_t has_infinity_;
  int32_t nan_;
  // The float whose last place is the least subnormal, so that adding to it rounds as we need.
  int32_t subnormal_base_;
};

template <class Real, std::floating_point Wide>
Narrowed<Real> to_real(Wide value) {
  const auto real = static_cast<Real>(value);
  const bool is_exact = !(std::fabs(real - value) > 0);
  const bool is_finite = std::fabs(real) <= std::numeric_limits<Real>::max();
  return {real, is_exact, uint32_t{is_exact} | uint32_t{is_finite}};
}

template <class Real, std::integral Wide>
Narrowed<Real> to_real(Wide value) {
  const auto real = static_cast<Real>(value);
  if constexpr (sizeof(Wide) == 4) {
    return {real, static_cast<double>(real) == value, true};
  } else {
    constexpr Real kBeyond = std::is_signed_v<Wide> ? 0x1p63F : 0x1p64F;
    return {real, real < kBeyond && static_cast<Wide>(real) == value, true};
  }
}

// The least and the largest Wide that are within a range once their fraction is cut off.
template <class Wide>
std::pair<Wide, Wide> bounds_of(IntegerRange range) {
  using Limits = std::numeric_limits<Wide>;
  if constexpr (std::is_floating_point_v<Wide>) {
    // min and max + 1 are powers of two, which a float holds even where it cannot hold max.
    const auto min = static_cast<Wide>(range.min);
    const auto beyond = static_cast<Wide>(static_cast<double>(range.max) + 1);
    return {std::min(min, std::nextafter(min - 1, Wide{0})), std::nextafter(beyond, Wide{0})};
  } else {
    return {static_cast<Wide>(std::max<int64_t>(range.min, Limits::min())),
            static_cast<Wide>(std::min<uint64_t>(range.max, Limits::max()))};
  }
}

// `Whole` holds every value that fits.
template <class Whole, class Integer, class Wide>
Narrowed<Integer> to_integer(Wide value, Wide least, Wide most, Integer mask) {
  using Bits = std::conditional_t<sizeof(Wide) == 4, int32_t, int64_t>;
  const bool fits = (int{value >= least} & int{value <= most}) != 0;
  const auto kept = std::bit_cast<Wide>(either<Bits>(fits, std::bit_cast<Bits>(value), 0));
  const auto whole = static_cast<Whole>(kept);
  return {static_cast<Integer>(static_cast<Integer>(whole) & mask),
          static_cast<Wide>(whole) == kept, fits};
}

template <class Stored, class Wide, class Narrow>
void narrow_each(std::span<const Wide> values, char* __restrict out, CastCounts& counts,
                 const Narrow narrow) {
  uint32_t unchanged = 0;
  uint32_t fitting = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    auto [value, is_exact, fits] = narrow(values[i]);
    store(out + i * sizeof(Stored), static_cast<Stored>(value));
    unchanged += is_exact & fits;
    fitting += fits;
  }
  counts.changed += values.size() - unchanged;
  counts.out_of_range += values.size() - fitting;
}

void to_small_floats(std::span<const float> values, DType target, char* out, CastCounts& counts) {
  const SmallFloat format = small_float(target);
  if (!FloatBits::handles(format)) {
    return narrow_each<uint8_t>(
        values, out, counts, [format, table = small_float_table(target)](float value) {
          const auto bits = format.encode(value);
          return Narrowed<uint16_t>{bits.value_or(0),
                                    table[bits.value_or(0)] == value || std::isnan(value),
                                    bits.has_value()};
        });
  }
  const auto run = [&](auto encode) {
    CastCounts block;
    item_size(target) == 1 ? narrow_each<uint8_t>(values, out, block, encode)
                           : narrow_each<uint16_t>(values, out, block, encode);
    return block;
  };
  const CastCounts found = with_best_isa([&, bits = FloatBits(format)] {
    const CastCounts ordinary =
        bits.has_range_of_float()
            ? run([bits](float value) {
                return bits.encode_ordinary<&FloatBits::round_normal>(value);
              })
            : run([bits](float value) { return bits.encode_ordinary<&FloatBits::round>(value); });
    if (ordinary.out_of_range == 0) return ordinary;
    return run([bits](float value) { return bits.encode(value); });
  });
  counts.changed += found.changed;
  counts.out_of_range += found.out_of_range;
}

template <class From, class To, class Convert>
std::span<const To> mapped(std::span<const From> values, std::array<To, kCastBlock>& block,
                           const Convert convert) {
  with_best_isa([values, convert, out = block.data()] {
    std::transform(values.begin(), values.end(), out, convert);
  });
  return {block.data(), values.size()};
}

// AVX2 cannot convert between floats and integers of 64 bits, and mostly 32 will do.
template <class Wide>
bool fit_32_bits(std::span<const Wide> values) {
  const auto bounds = bounds_of<Wide>(integer_range(DType::kInt32));
  return with_best_isa([values, bounds] {
    uint32_t fitting = 0;
    for (const Wide value : values)
      fitting += uint32_t{value >= bounds.first} & uint32_t{value <= bounds.second};
    return fitting == values.size();
  });
}

template <class Wide>
void narrow(std::span<const Wide> values, DType target, char* out, CastCounts& counts) {
  if constexpr (std::is_same_v<Wide, int64_t>) {
    std::array<int32_t, kCastBlock> room;
    const auto shorten = [](Wide value) { return static_cast<int32_t>(value); };
    if (is_float(target) && fit_32_bits(values))
      return narrow(mapped(values, room, shorten), target, out, counts);
  }
  if (is_small_float(target)) {
    if constexpr (std::is_same_v<Wide, float>) {
      return to_small_floats(values, target, out, counts);
    } else {
      std::array<float, kCastBlock> room;
      const auto round = [](Wide value) { return rounded_to_odd(value); };
      return to_small_floats(mapped(values, room, round), target, out, counts);
    }
  }
  visit_native(native_dtype(target), [&]<class T>(T /*zero*/) {
    const auto run = [&](auto each) {
      with_best_isa([&] { narrow_each<T>(values, out, counts, each); });
    };
    if constexpr (std::is_floating_point_v<T>) {
      run([](Wide value) { return to_real<T>(value); });
    } else {
      const auto mask = static_cast<T>(~uint64_t{0} >> (64 - info(target).bits));
      const auto run_through = [&]<class Whole>(Whole /*zero*/) {
        run([bounds = bounds_of<Wide>(integer_range(target)), mask](Wide value) {
          return to_integer<Whole>(value, bounds.first, bounds.second, mask);
        });
      };
      if constexpr (std::is_floating_point_v<Wide> && sizeof(T) == 8) {
        if (fit_32_bits(values)) return run_through(int32_t{});
      }
      run_through(T{});
    }
  });
}

template <class T>
std::span<const T> elements_as(Bytes bytes) {
  return {reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)};
}

void cast_small_floats(Bytes block, DType source, DType target, char* out, CastCounts& counts) {
  std::array<float, kCastBlock> room;
  const auto floats =
      item_size(source) == 1
          ? mapped(elements_as<uint8_t>(block), room,
                   [table = small_float_table(source)](uint8_t bits) { return table[bits]; })
          : mapped(elements_as<uint16_t>(block), room,
                   [format = FloatBits(small_float(source))](uint16_t bits) {
                     return format.decode(bits);
                   });
  if (target != DType::kFloat32) return narrow(floats, target, out, counts);
  std::memcpy(out, floats.data(), floats.size_bytes());
}

void cast_block(Bytes block, DType source, DType target, char* out, CastCounts& counts) {
  if (is_small_float(source)) return cast_small_floats(block, source, target, out, counts);
  visit_native(source, [&]<class T>(T /*zero*/) {
    if constexpr (std::is_same_v<T, Carrier<T>>) {
      narrow(elements_as<T>(block), target, out, counts);
    } else {
      std::array<Carrier<T>, kCastBlock> room;
      narrow(mapped(elements_as<T>(block), room, [](T value) { return Carrier<T>{value}; }), target,
             out, counts);
    }
  });
}

}  // namespace

bool is_cast_source(DType dtype) { return is_small_float(dtype) || native_dtype(dtype) == dtype; }

CastCounts cast_elements(Bytes elements, DType source, DType target, char* out) {
  CastCounts counts;
  const size_t block_size = kCastBlock * item_size(source);
  for (size_t at = 0; at < elements.size(); at += block_size) {
    cast_block(elements.substr(at, block_size), source, target,
               out + at / item_size(source) * item_size(target), counts);
  }
  return counts;
}

}  // namespace tenvert
