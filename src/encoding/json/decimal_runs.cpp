// parse_short_decimal, in a quarter of the instructions: one load holds a whole number, and one
// shuffle drops its point and aligns its digits.

#include "encoding/json/decimal_runs.h"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

#include "base/isa.h"
#include "encoding/json/digits.h"

namespace tenvert {

#if defined(__x86_64__)

namespace {

// By where the point is, and where the digits end.
struct alignas(32) DecimalForm {
  std::array<int8_t, 16> shuffle;
  double divisor;
};
constexpr auto kDecimalForms = [] {
  std::array<std::array<DecimalForm, 16>, 16> forms{};
  for (size_t point = 1; point < 16; ++point) {
    for (size_t stop = point + 2; stop < 16; ++stop) {
      DecimalForm& form = forms[point][stop];
      form.shuffle.fill(-1);
      for (size_t from = stop, to = 16; from-- > 0;) {
        if (from != point) form.shuffle[--to] = static_cast<int8_t>(from);
      }
      form.divisor = static_cast<double>(kPowersOfTen[stop - point - 1]);
    }
  }
  return forms;
}();

// The brackets of a run are known to match.
const char* past(const char* at, char bracket) {
  for (int left = 7; left > 0 && *at == bracket; --left) ++at;
  return at;
}

template <class Real>
__attribute__((target("avx2,bmi"))) size_t parse_with_avx2(const char*& start, const char* end,
                                                           size_t most, char* out) {
  const char* at = start;
  size_t count = 0;
  for (; count < most && end - at > 64; ++count) {
    const char* token = at;
    if (*token <= ' ') {
      const __m256i lead = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(token));
      const __m256i blank = _mm256_or_si256(_mm256_cmpeq_epi8(lead, _mm256_set1_epi8(' ')),
                                            _mm256_cmpeq_epi8(lead, _mm256_set1_epi8('\n')));
      token += _tzcnt_u32(~static_cast<unsigned>(_mm256_movemask_epi8(blank)));
    }
    token = past(token, '[');
    const auto text = load<__m128i>(token);
    const unsigned negative = *token == '-' ? 1 : 0;
    // The digits move to the ten least signed bytes.
    const auto others =
        static_cast<unsigned>(_mm_movemask_epi8(_mm_cmpgt_epi8(
            _mm_add_epi8(text, _mm_set1_epi8(0x80 - '0')), _mm_set1_epi8(-0x80 + 9)))) -
        negative;
    const size_t point = _tzcnt_u32(others);
    const size_t stop = _tzcnt_u32(_blsr_u32(others));
    if (stop >= 16 || token[point] != '.') break;
    const char* const separator = past(token + stop, ']');
    if (*separator != ',') break;
    const DecimalForm& form = kDecimalForms[point][stop];
    if (stop == point + 1 || point == negative) break;
    if (point > negative + 1 && token[negative] == '0') break;

    __m128i sums = _mm_shuffle_epi8(_mm_subs_epu8(text, _mm_set1_epi8('0')),
                                    load<__m128i>(reinterpret_cast<const char*>(&form.shuffle)));
    sums = _mm_maddubs_epi16(sums, _mm_set1_epi16(1 << 8 | 10));
    sums = _mm_madd_epi16(sums, _mm_set1_epi32(1 << 16 | 100));
    sums = _mm_madd_epi16(_mm_packus_epi32(sums, sums), _mm_set1_epi32(1 << 16 | 10000));
    const __m128d halves = _mm_cvtepi32_pd(sums);
    const double value = (halves[0] * 1e8 + halves[1]) / form.divisor;
    if (sizeof(Real) == 4 && is_float_tie(value)) break;
    constexpr std::array<Real, 2> kSigns = {1, -1};
    store(out + count * sizeof(Real), static_cast<Real>(value) * kSigns[negative]);
    at = separator + 1;
  }
  start = at;
  return count;
}

}  // namespace

template <class Real>
size_t parse_decimals(const char*& at, const char* end, size_t most, char* out) {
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
