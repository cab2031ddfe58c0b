// Numbers are parsed a batch at a time, in three loops, so that none waits for the one before it:
// find the commas, pick each number's first 15 digits, and turn four numbers at a time into floats.
// Further digits only widen the interval in which a number lies. If both ends of that round to one
// float32, so does the number, and otherwise it is left to the general parser.

#include "encoding/json/decimal_runs.h"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

#include <algorithm>
#include <limits>

#include "base/isa.h"
#include "base/text.h"
#include "encoding/json/decimal_lanes.h"
#include "encoding/json/digits.h"

namespace tenvert {

#if defined(__x86_64__)

#define TENVERT_AVX2 __attribute__((target("avx2,bmi,popcnt")))

namespace {

constexpr size_t kBatchText = 2048;
constexpr size_t kTextWindow = 32;  // a number's digits must end within it
constexpr size_t kCutOff = 17;      // the end of digits that go past the first 16 bytes

// Indexed by where the point is, and where the digits end. Both are the same for an integer.
struct alignas(32) DecimalForm {
  std::array<int8_t, 16> shuffle;
  // For a float, the factor of the digits, and how much the dropped digits may add. For a double,
  // the divisor of the digits. NaN marks a form that is no JSON or that this parser does not take.
  std::array<double, 2> scale;
};

template <class Real>
constexpr auto kDecimalForms = [] {
  std::array<std::array<DecimalForm, kCutOff + 1>, 16> forms{};
  for (size_t point = 0; point < forms.size(); ++point) {
    for (size_t stop = point; stop <= kCutOff; ++stop) {
      DecimalForm& form = forms[point][stop];
      const size_t kept = std::min<size_t>(stop, 16);
      form.shuffle.fill(-1);
      for (size_t from = kept, to = 16; from-- > 0;) {
        if (from != point) form.shuffle[--to] = static_cast<int8_t>(from);
      }
      const auto power = static_cast<double>(kPowersOfTen[kept - std::min(kept, point + 1)]);
      form.scale = {sizeof(Real) == 4 ? 1 / power : power, stop == kCutOff ? 1 / power : 0};
      if (point == 0 || stop == point + 1) form.scale[0] = std::numeric_limits<double>::quiet_NaN();
    }
  }
  return forms;
}();

// Within these exponents, 15 digits stay within float32's range.
constexpr int kLeastExponent = -30;
constexpr int kMostExponent = 20;
constexpr auto kExponentFactors = [] {
  std::array<double, kMostExponent - kLeastExponent + 1> factors{};
  long double power = 1;
  for (int exponent = 0; exponent <= -kLeastExponent; ++exponent, power *= 10) {
    factors[static_cast<size_t>(-exponent - kLeastExponent)] = static_cast<double>(1 / power);
    if (exponent <= kMostExponent)
      factors[static_cast<size_t>(exponent - kLeastExponent)] = static_cast<double>(power);
  }
  return factors;
}();

// The offsets of the commas within `size` bytes. `out` has room for eight more than there are.
TENVERT_AVX2 size_t find_commas(const char* text, size_t size, size_t most, uint16_t* out) {
  size_t count = 0;
  for (size_t start = 0; start + 64 <= size && count < most; start += 64) {
    uint64_t commas = 0;
    for (const size_t half : {0U, 32U}) {
      const __m256i bytes =
          _mm256_loadu_si256(reinterpret_cast<const __m256i*>(text + start + half));
      commas |= uint64_t{static_cast<uint32_t>(
                    _mm256_movemask_epi8(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(','))))}
                << half;
    }
    uint16_t* next = out + count;
    count += static_cast<size_t>(_mm_popcnt_u64(commas));
    // A loop over each bit would be mispredicted once a block.
    do {
#pragma GCC unroll 8
      for (int i = 0; i < 8; ++i, commas = _blsr_u64(commas))
        *next++ = static_cast<uint16_t>(start + _tzcnt_u64(commas));
    } while (commas != 0);
  }
  return std::min(count, most);
}

// Reads an exponent of one or two digits, and returns its end; null if it is too far from 0.
inline const char* take_exponent(const char* at, double& factor) {
  const bool is_negative = at[1] == '-';
  at += is_negative || at[1] == '+' ? 2 : 1;
  const bool has_two = is_digit(at[1]);
  const int size = has_two ? (at[0] - '0') * 10 + (at[1] - '0') : at[0] - '0';
  const int exponent = is_negative ? -size : size;
  if (!is_digit(at[0]) || exponent < kLeastExponent || exponent > kMostExponent) return nullptr;
  factor *= kExponentFactors[static_cast<size_t>(exponent - kLeastExponent)];
  return at + (has_two ? 2 : 1);
}

// Picks the digits of the number between `at` and the comma. The brackets of a run are known to
// match. False for any other text.
template <class Real>
TENVERT_AVX2 inline bool pick_digits(const char* at, const char* comma, DecimalForm& picked) {
  at += *at == ' ' ? 1 : 0;
  while (*at == '[' || (*at <= ' ' && is_space(*at)))
    at += load<uint32_t>(at) == 0x20202020 ? 4 : 1;
  const size_t is_negative = *at == '-' ? 1 : 0;
  at += is_negative;
  const __m256i text = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(at));
  // The digits move to the ten least signed bytes.
  const auto others = static_cast<uint32_t>(_mm256_movemask_epi8(_mm256_cmpgt_epi8(
      _mm256_add_epi8(text, _mm256_set1_epi8(0x80 - '0')), _mm256_set1_epi8(-0x80 + 9))));
  const size_t point = _tzcnt_u32(others);
  const size_t stop = _tzcnt_u32(others & (others - (at[point] == '.' ? 1 : 0)));
  const bool has_leading_zero = (size_t{*at == '0'} & size_t{point > 1}) != 0;
  if (point >= 16 || has_leading_zero || (sizeof(Real) == 8 && stop >= kCutOff)) return false;

  static constexpr std::array<double, 2> kSigns = {1, -1};
  double factor = kSigns[is_negative];
  if (const char* rest = at + stop; rest != comma) {
    if (sizeof(Real) == 4 && (*rest | 0x20) == 'e') rest = take_exponent(rest, factor);
    if (rest == nullptr) return false;
    while (*rest == ']' || is_space(*rest)) ++rest;
    if (rest != comma) return false;
  }
  const DecimalForm& form = kDecimalForms<Real>[point][std::min(stop, kCutOff)];
  store(reinterpret_cast<char*>(&picked.shuffle),
        _mm_shuffle_epi8(_mm256_castsi256_si128(text),
                         load<__m128i>(reinterpret_cast<const char*>(&form.shuffle))));
  _mm_store_pd(picked.scale.data(), _mm_load_pd(form.scale.data()) * factor);
  return true;
}

// The digits and the scales of two numbers, each in a lane.
TENVERT_AVX2 inline __m256i both(const void* low, const void* high) {
  return _mm256_loadu2_m128i(static_cast<const __m128i*>(high), static_cast<const __m128i*>(low));
}

TENVERT_AVX2 inline __m256i groups_of_four(__m256i text) {
  const __m256i digits = _mm256_and_si256(text, _mm256_set1_epi8(0x0f));
  return _mm256_madd_epi16(_mm256_maddubs_epi16(digits, _mm256_set1_epi16(1 << 8 | 10)),
                           _mm256_set1_epi32(1 << 16 | 100));
}

// Stores four numbers, and returns a bit for each that is not settled.
template <class Real>
TENVERT_AVX2 inline unsigned round_four(const DecimalForm* picked, char* out) {
  const __m256i fours =
      _mm256_packus_epi32(groups_of_four(both(&picked[0].shuffle, &picked[2].shuffle)),
                          groups_of_four(both(&picked[1].shuffle, &picked[3].shuffle)));
  const __m256i eights =
      _mm256_permutevar8x32_epi32(_mm256_madd_epi16(fours, _mm256_set1_epi32(1 << 16 | 10000)),
                                  _mm256_setr_epi32(0, 2, 4, 6, 1, 3, 5, 7));
  const __m256d digits = _mm256_cvtepi32_pd(_mm256_castsi256_si128(eights)) * 1e8 +
                         _mm256_cvtepi32_pd(_mm256_extracti128_si256(eights, 1));
  const __m256d even = _mm256_castsi256_pd(both(&picked[0].scale, &picked[2].scale));
  const __m256d odd = _mm256_castsi256_pd(both(&picked[1].scale, &picked[3].scale));
  const __m256d scale = _mm256_unpacklo_pd(even, odd);
  if constexpr (sizeof(Real) == 8) {
    // The digits and the scale are exact, so only the division rounds.
    const __m256d values = digits / scale;
    _mm256_storeu_pd(reinterpret_cast<double*>(out), values);
    return static_cast<unsigned>(_mm256_movemask_pd(_mm256_cmp_pd(values, values, _CMP_UNORD_Q)));
  } else {
    // The scale and the product have been rounded a few times, by 2^-53 at most.
    constexpr double kError = 0x1p-49;
    const __m256d values = digits * scale;
    const __m128 least = _mm256_cvtpd_ps(values * (1 - kError));
    const __m128 most = _mm256_cvtpd_ps((values + _mm256_unpackhi_pd(even, odd)) * (1 + kError));
    _mm_storeu_ps(reinterpret_cast<float*>(out), least);
    return static_cast<unsigned>(_mm_movemask_ps(_mm_cmpneq_ps(least, most)));
  }
}

template <class Real>
TENVERT_AVX2 size_t parse_with_avx2(const char*& start, const char* end, size_t most, char* out) {
  constexpr size_t kMostInBatch = 256;
  std::array<uint16_t, kMostInBatch + 64 + 8> commas;
  std::array<DecimalForm, kMostInBatch> picked;
  size_t done = 0;
  // The first batch is short, since the numbers may have a form that is not taken.
  for (size_t wanted = 8; end - start > static_cast<ptrdiff_t>(2 * kTextWindow);
       wanted = kMostInBatch) {
    const char* const text = start;
    const size_t size = std::min(kBatchText, static_cast<size_t>(end - text) - 2 * kTextWindow);
    const size_t found =
        find_commas(text, size, std::min(wanted, most - done), commas.data()) / 4 * 4;
    size_t count = 0;
    for (const char* at = text;
         count < found && pick_digits<Real>(at, text + commas[count], picked[count]);)
      at = text + commas[count++] + 1;
    // The last group is filled up, and what is stored for the rest is written again later.
    for (size_t i = count; i % 4 != 0; ++i) picked[i] = {};
    for (size_t i = 0; i < count; i += 4) {
      const unsigned unsettled = round_four<Real>(&picked[i], out + (done + i) * sizeof(Real));
      if (unsettled != 0) count = std::min(count, i + _tzcnt_u32(unsettled));
    }
    if (count > 0) start = text + commas[count - 1] + 1;
    done += count;
    if (count < found || found == 0) break;
  }
  return done;
}

}  // namespace

#undef TENVERT_AVX2

template <class Real>
size_t parse_decimals(const char*& at, const char* end, size_t most, char* out) {
  if (sizeof(Real) == 4 && may_use_avx512()) return parse_floats_in_lanes(at, end, most, out);
  return may_use_avx2() ? parse_with_avx2<Real>(at, end, most, out) : 0;
}

#else

template <class Real>
size_t parse_decimals(const char*& /*at*/, const char* /*end*/, size_t /*most*/, char* /*out*/) {
  return 0;
}

#endif

template size_t parse_decimals<float>(const char*&, const char*, size_t, char*);
template size_t parse_decimals<double>(const char*&, const char*, size_t, char*);

}  // namespace tenvert
