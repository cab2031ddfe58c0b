// The text is first turned into a bitmap for each kind of character. Each of sixteen lanes then
// follows one number through those bitmaps, and finds its sign, its point and its end without a
// branch. The rounding is that of decimal_runs.cpp.

#include "encoding/json/decimal_lanes.h"

#if defined(__x86_64__)

// GCC 12 takes the unused lanes of some intrinsics for uninitialized values.
#if !defined(__clang__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wuninitialized"
#endif
#include <immintrin.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <string_view>

#define TENVERT_AVX512   \
  __attribute__((target( \
      "avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi,avx512vbmi2,avx512vpopcntdq,bmi,popcnt")))

namespace tenvert {
namespace {

using Lanes = int32_t __attribute__((vector_size(64)));
using LaneMask = __mmask16;

constexpr size_t kLaneCount = 16;
constexpr size_t kLaneText = 2048;
// How far past the last comma a lane may read.
constexpr size_t kLaneReach = 128;

enum CharacterKind { kLead, kMinus, kZero, kDigit, kPoint, kTrail, kComma, kKindCount };

// A bit for each class that an ASCII character belongs to. A run's brackets are known to match.
constexpr auto kKindsOf = [] {
  constexpr std::array<std::string_view, kKindCount> kMembers = {
      " \n\r\t[", "-", "0", "0123456789", ".", " \n\r\t]", ","};
  std::array<uint8_t, 128> kinds{};
  for (size_t kind = 0; kind < kMembers.size(); ++kind) {
    for (const char c : kMembers[kind])
      kinds[static_cast<unsigned char>(c)] |= static_cast<uint8_t>(1 << kind);
  }
  return kinds;
}();

template <class Make>
constexpr std::array<int8_t, 64> each_byte(Make make) {
  std::array<int8_t, 64> bytes{};
  for (size_t i = 0; i < bytes.size(); ++i) bytes[i] = static_cast<int8_t>(make(i));
  return bytes;
}

TENVERT_AVX512 inline __m512i raw(Lanes lanes) { return reinterpret_cast<__m512i>(lanes); }
TENVERT_AVX512 inline Lanes as_lanes(__m512i bits) { return reinterpret_cast<Lanes>(bits); }
TENVERT_AVX512 inline Lanes all(int32_t value) { return as_lanes(_mm512_set1_epi32(value)); }
TENVERT_AVX512 inline LaneMask equal(Lanes a, Lanes b) {
  return _mm512_cmpeq_epi32_mask(raw(a), raw(b));
}
// Compares the lanes as unsigned numbers.
TENVERT_AVX512 inline LaneMask below(Lanes a, int32_t bound) {
  return _mm512_cmplt_epu32_mask(raw(a), raw(all(bound)));
}
TENVERT_AVX512 inline LaneMask shares_bits(Lanes a, Lanes b) {
  return _mm512_test_epi32_mask(raw(a), raw(b));
}
TENVERT_AVX512 inline Lanes where(LaneMask mask, Lanes yes, Lanes no) {
  return as_lanes(_mm512_mask_blend_epi32(mask, raw(no), raw(yes)));
}
TENVERT_AVX512 inline Lanes plus_one(Lanes lanes, LaneMask mask) {
  return where(mask, lanes + 1, lanes);
}
// The first bit from `bit` on that `run` lacks, to which a carry ripples. The sum may wrap.
TENVERT_AVX512 inline Lanes after(Lanes run, Lanes bit) {
  return as_lanes(_mm512_add_epi32(raw(run), raw(bit))) & ~run;
}
// Gives 32 for a lane without a set bit.
TENVERT_AVX512 inline Lanes position_of(Lanes bit) {
  return as_lanes(_mm512_popcnt_epi32(_mm512_sub_epi32(raw(bit), raw(all(1)))));
}
// Gives no bit for a position from 32 on.
TENVERT_AVX512 inline Lanes bit_at(Lanes position) {
  return as_lanes(_mm512_sllv_epi32(raw(all(1)), raw(position)));
}

class TextBitmaps {
 public:
  // Returns the number of commas found, which may be fewer than the text has.
  TENVERT_AVX512 size_t scan(const char* text, size_t size, size_t most) {
    static constexpr auto kOffsets = each_byte([](size_t i) { return i; });
    const size_t blocks = size / 64;
    for (size_t block = 0; block < blocks; ++block) {
      const __m512i bytes = _mm512_loadu_si512(text + 64 * block);
      const __m512i kinds = _mm512_maskz_permutex2var_epi8(
          ~_mm512_movepi8_mask(bytes), _mm512_loadu_si512(kKindsOf.data()), bytes,
          _mm512_loadu_si512(&kKindsOf[64]));
#pragma GCC unroll 7
      for (size_t kind = 0; kind < kKindCount; ++kind)
        bitmaps_[kind][block] =
            _mm512_test_epi8_mask(kinds, _mm512_set1_epi8(static_cast<char>(1 << kind)));
    }
    // Some processors hold every load back until they know where the stores before it go. In a loop
    // of its own, that is known sooner.
    size_t count = 0;
    __m512i after_comma = _mm512_set1_epi16(1);
    for (size_t block = 0; block < blocks && std::popcount(bitmaps_[kComma][block]) <= 32;
         ++block) {
      const __mmask64 commas = bitmaps_[kComma][block];
      const __m256i offsets = _mm512_castsi512_si256(
          _mm512_maskz_compress_epi8(commas, _mm512_loadu_si512(kOffsets.data())));
      _mm512_storeu_si512(&starts_[count + 1],
                          _mm512_add_epi16(_mm512_cvtepu8_epi16(offsets), after_comma));
      after_comma = _mm512_add_epi16(after_comma, _mm512_set1_epi16(64));
      count += static_cast<size_t>(std::popcount(commas));
    }
    count = std::min(count, most);
    // Spare lanes get empty numbers.
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(&starts_[count + 1]),
                        _mm256_set1_epi16(static_cast<int16_t>(starts_[count])));
    return count;
  }

  // Where a number's text starts, which is just after a comma.
  size_t start_of(size_t number) const { return starts_[number]; }
  TENVERT_AVX512 Lanes starts_from(size_t number) const {
    return as_lanes(_mm512_cvtepu16_epi32(
        _mm256_loadu_si256(reinterpret_cast<const __m256i*>(&starts_[number]))));
  }

  // The 32 bits from each position. Positions count from `block`, and stay under kSpan.
  static constexpr int32_t kSpan = 960;
  TENVERT_AVX512 Lanes bits_at(CharacterKind kind, size_t block, Lanes positions) const {
    const __m512i low = _mm512_loadu_si512(&bitmaps_[kind][block]);
    const __m512i high = _mm512_loadu_si512(&bitmaps_[kind][block + 8]);
    const Lanes word = positions >> 5;
    return as_lanes(_mm512_shrdv_epi32(_mm512_permutex2var_epi32(low, raw(word), high),
                                       _mm512_permutex2var_epi32(low, raw(word + 1), high),
                                       raw(positions)));
  }

 private:
  std::array<std::array<uint64_t, kLaneText / 64 + 16>, kKindCount> bitmaps_{};
  std::array<uint16_t, kLaneText / 2 + 64> starts_{};
};

// Where sixteen numbers lie, and what they are like.
struct LaneLayout {
  Lanes start;   // of the digits
  Lanes point;   // the digits before the point
  Lanes digits;  // that are kept
  Lanes power;   // of ten, by which the digits are multiplied
  LaneMask is_negative;
  LaneMask is_cut;  // digits have been dropped
  LaneMask is_sound;
};

// Within these powers, 15 digits stay within float32's range.
constexpr int32_t kLeastPower = -44;
constexpr int32_t kPowerCount = 64;

// Reads exponents of one or two digits, and moves `rest` past them.
TENVERT_AVX512 inline Lanes take_exponents(const char* text, Lanes& rest) {
  const Lanes word = as_lanes(_mm512_i32gather_epi32(raw(rest), text, 1));
  const Lanes sign = word >> 8 & 0xff;
  const LaneMask is_negative = equal(sign, all('-'));
  const LaneMask has_sign = is_negative | equal(sign, all('+'));
  const Lanes figures = where(has_sign, word >> 16, word >> 8);
  const Lanes first = (figures & 0xff) - '0';
  const Lanes second = (figures >> 8 & 0xff) - '0';
  const LaneMask has_two = below(second, 10);
  const LaneMask has_exponent = equal((word & 0xff) | 0x20, all('e')) & below(first, 10);
  const Lanes size = where(has_two, first * 10 + second, first);
  rest = where(has_exponent, plus_one(plus_one(rest + 2, has_sign), has_two), rest);
  return where(has_exponent, where(is_negative, -size, size), all(0));
}

// `text` is where `block` starts, and positions count from there.
TENVERT_AVX512 inline LaneLayout lay_out(const TextBitmaps& maps, const char* text, size_t block,
                                         size_t first) {
  const auto base = static_cast<int32_t>(64 * block);
  const Lanes begin = maps.starts_from(first) - base;
  const Lanes comma = maps.starts_from(first + 1) - (base + 1);
  const Lanes origin = begin + position_of(after(maps.bits_at(kLead, block, begin), all(1)));
  const Lanes minus = maps.bits_at(kMinus, block, origin) & 1;
  const Lanes digits = maps.bits_at(kDigit, block, origin);
  const Lanes first_digit = minus + 1;
  const Lanes after_whole = after(digits, first_digit);
  const Lanes point = maps.bits_at(kPoint, block, origin) & after_whole;
  const Lanes after_digits = after(digits | point, first_digit);
  const Lanes stop = position_of(after_digits) - minus;

  LaneLayout numbers = {.start = origin + minus, .point = position_of(after_whole) - minus};
  numbers.is_negative = shares_bits(minus, minus);
  numbers.is_cut = static_cast<LaneMask>(~below(stop, 17));
  const Lanes kept = where(numbers.is_cut, all(16), stop);
  numbers.digits = where(shares_bits(point, point), kept - 1, kept);
  numbers.power = numbers.point - numbers.digits;

  const Lanes trail = maps.bits_at(kTrail, block, origin);
  LaneMask ends_well = shares_bits(after(trail, after_digits), bit_at(comma - origin));
  if (ends_well != 0xffff) {
    Lanes rest = numbers.start + stop;
    numbers.power += take_exponents(text, rest);
    ends_well = equal(rest + position_of(after(maps.bits_at(kTrail, block, rest), all(1))), comma);
  }
  const LaneMask has_leading_zero =
      shares_bits(maps.bits_at(kZero, block, origin) & first_digit, digits >> 1);
  numbers.is_sound = ends_well & below(numbers.point - 1, 15) & below(comma, TextBitmaps::kSpan) &
                     below(numbers.power - kLeastPower, kPowerCount) &
                     static_cast<LaneMask>(~(has_leading_zero | equal(stop, numbers.point + 1)));
  return numbers;
}

// The digits of numbers 4 * Quarter and on, without their points, summed in groups of four.
template <size_t Quarter>
TENVERT_AVX512 inline __m512i groups_of_four(const char* text, const LaneLayout& numbers) {
  static constexpr auto kOwnLane = each_byte([](size_t i) { return 4 * (4 * Quarter + i / 16); });
  static constexpr auto kFromEnd =
      each_byte([](size_t i) { return static_cast<int>(i % 16) - 16; });
  const auto* const at = reinterpret_cast<const int32_t*>(&numbers.start) + 4 * Quarter;
  __m512i bytes = _mm512_castsi128_si512(_mm_loadu_epi8(text + at[0]));
  bytes = _mm512_inserti32x4(bytes, _mm_loadu_epi8(text + at[1]), 1);
  bytes = _mm512_inserti32x4(bytes, _mm_loadu_epi8(text + at[2]), 2);
  bytes = _mm512_inserti32x4(bytes, _mm_loadu_epi8(text + at[3]), 3);
  const __m512i own = _mm512_loadu_si512(kOwnLane.data());
  const __m512i digit = _mm512_add_epi8(_mm512_permutexvar_epi8(own, raw(numbers.digits)),
                                        _mm512_loadu_si512(kFromEnd.data()));
  const __mmask64 is_fraction =
      _mm512_cmpge_epi8_mask(digit, _mm512_permutexvar_epi8(own, raw(numbers.point)));
  bytes = _mm512_shuffle_epi8(_mm512_and_si512(bytes, _mm512_set1_epi8(0x0f)),
                              _mm512_mask_add_epi8(digit, is_fraction, digit, _mm512_set1_epi8(1)));
  return _mm512_madd_epi16(_mm512_maddubs_epi16(bytes, _mm512_set1_epi16(1 << 8 | 10)),
                           _mm512_set1_epi32(1 << 16 | 100));
}

TENVERT_AVX512 inline __m512i groups_of_eight(__m512i first, __m512i second) {
  return _mm512_madd_epi16(_mm512_packus_epi32(first, second), _mm512_set1_epi32(1 << 16 | 10000));
}

// Makes eight magnitudes from their two groups of digits each, and returns those that are settled.
TENVERT_AVX512 inline __mmask8 round_eight(__m512i eights, __m256i power, __mmask8 is_cut,
                                           __m256& values) {
  const __m512i halves = _mm512_permutexvar_epi32(
      _mm512_setr_epi32(0, 4, 8, 12, 2, 6, 10, 14, 1, 5, 9, 13, 3, 7, 11, 15), eights);
  const __m512d digits = _mm512_cvtepi32_pd(_mm512_castsi512_si256(halves)) * 1e8 +
                         _mm512_cvtepi32_pd(_mm512_extracti64x4_epi64(halves, 1));
  const __m512i index = _mm512_cvtepu32_epi64(power);
  const __m512d scale =
      _mm512_permutexvar_pd(index, _mm512_setr_pd(1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7)) *
      _mm512_permutexvar_pd(_mm512_srli_epi64(index, 3),
                            _mm512_setr_pd(1e-44, 1e-36, 1e-28, 1e-20, 1e-12, 1e-4, 1e4, 1e12));
  // The scale and the product have been rounded a few times, by 2^-53 at most.
  constexpr double kError = 0x1p-49;
  const __m512d least = digits * scale;
  const __m512d most = _mm512_mask_add_pd(least, is_cut, least, scale);
  values = _mm512_cvtpd_ps(least * (1 - kError));
  return _mm256_cmp_ps_mask(values, _mm512_cvtpd_ps(most * (1 + kError)), _CMP_EQ_OQ);
}

// Returns how many of the sixteen numbers were stored.
TENVERT_AVX512 inline size_t store_sixteen(const char* text, const LaneLayout& numbers, char* out) {
  const __m512i power = raw(numbers.power - kLeastPower);
  __m256 low, high;
  const __mmask8 is_low_settled = round_eight(
      groups_of_eight(groups_of_four<0>(text, numbers), groups_of_four<1>(text, numbers)),
      _mm512_castsi512_si256(power), static_cast<__mmask8>(numbers.is_cut), low);
  const __mmask8 is_high_settled = round_eight(
      groups_of_eight(groups_of_four<2>(text, numbers), groups_of_four<3>(text, numbers)),
      _mm512_extracti64x4_epi64(power, 1), static_cast<__mmask8>(numbers.is_cut >> 8), high);
  const __m512 values = _mm512_insertf32x8(_mm512_castps256_ps512(low), high, 1);
  const auto count = static_cast<size_t>(std::countr_one(
      static_cast<uint16_t>(numbers.is_sound & _mm512_kunpackb(is_high_settled, is_low_settled))));
  _mm512_mask_storeu_ps(
      out, static_cast<LaneMask>((1U << count) - 1),
      _mm512_mask_xor_ps(values, numbers.is_negative, values, _mm512_set1_ps(-0.0F)));
  return count;
}

}  // namespace

TENVERT_AVX512 size_t parse_floats_in_lanes(const char*& start, const char* end, size_t most,
                                            char* out) {
  TextBitmaps maps;
  std::array<LaneLayout, kLaneText / 2 / kLaneCount> layouts;
  size_t done = 0;
  // The first batch is short, since the numbers may have a form that is not taken.
  for (size_t size = kLaneText / 4; end - start > static_cast<ptrdiff_t>(kLaneReach);
       size = kLaneText) {
    const char* const text = start;
    size_t found =
        maps.scan(text, std::min(size, static_cast<size_t>(end - text) - kLaneReach), most - done);
    // The next batch has the rest, unless this one is the last.
    if (found > kLaneCount && found < most - done) found -= found % kLaneCount;
    // Two short loops keep more work in flight than one long one.
    const auto block_of = [&](size_t first) { return maps.start_of(first) / 64; };
    for (size_t first = 0; first < found; first += kLaneCount) {
      // The next batch comes from memory meanwhile.
      for (size_t block = block_of(first); block <= block_of(std::min(first + kLaneCount, found));
           ++block)
        __builtin_prefetch(text +
                           std::min(kLaneText + 64 * block, static_cast<size_t>(end - text)));
      layouts[first / kLaneCount] =
          lay_out(maps, text + 64 * block_of(first), block_of(first), first);
    }
    size_t count = 0;
    for (size_t first = 0; first < found && count == first; first += kLaneCount)
      count += store_sixteen(text + 64 * block_of(first), layouts[first / kLaneCount],
                             out + (done + first) * sizeof(float));
    start += maps.start_of(count);
    done += count;
    if (count < found || found == 0) break;
  }
  return done;
}

}  // namespace tenvert

#undef TENVERT_AVX512
#if !defined(__clang__)
#pragma GCC diagnostic pop
#endif

#endif
