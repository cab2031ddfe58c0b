#include "encoding/json/number_writer.h"

#include <dragonbox/dragonbox.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <limits>

#include "base/isa.h"
#include "base/limits.h"
#include "encoding/json/float_digits.h"
#include "tensor/convert.h"
#include "tensor/native.h"

namespace tenvert {
namespace {

// The longest number with its quotes and separator, and how far the fixed-size copies overshoot.
constexpr size_t kLongestElement = 28;
constexpr size_t kOvershoot = 64;

char* append(char* out, std::string_view text) { return std::ranges::copy(text, out).out; }

// Eight digits, the first in the lowest byte, by dividing all the lanes of a word at once.
uint64_t eight_digits(uint64_t value) {
  const uint64_t fours = (value / 10000) | ((value % 10000) << 32);
  const uint64_t high_pairs = ((fours * 10486) >> 20) & 0x0000007f0000007f;
  const uint64_t pairs = high_pairs | ((fours - 100 * high_pairs) << 16);
  const uint64_t tens = ((pairs * 103) >> 10) & 0x000f000f000f000f;
  return tens | ((pairs - 10 * tens) << 8);
}

char* write_digits(char* out, uint64_t value) {
  constexpr uint64_t kZeros = 0x3030303030303030;
  constexpr uint64_t kGroup = 100'000'000;
  const auto write_leading = [&](uint64_t group) {
    const uint64_t digits = eight_digits(group);
    const int unused = std::countr_zero(digits | (uint64_t{1} << 56)) / 8;
    store(out, (digits | kZeros) >> (8 * unused));
    out += 8 - unused;
  };
  const auto write_whole = [&](uint64_t group) {
    store(out, eight_digits(group) | kZeros);
    out += 8;
  };
  if (value < kGroup) {
    write_leading(value);
    return out;
  }
  if (value < kGroup * kGroup) {
    write_leading(value / kGroup);
  } else {
    write_leading(value / kGroup / kGroup);
    write_whole(value / kGroup % kGroup);
  }
  write_whole(value % kGroup);
  return out;
}

// Lays out significand * 10^exponent as Python does: with a point from 0.0001 to 1e16.
char* write_decimal(char* out, uint64_t significand, int exponent) {
  std::array<char, 48> digits;
  const auto length = static_cast<int>(write_digits(digits.data(), significand) - digits.data());
  const int point = length + exponent;
  if (point > -4 && point <= 0) {
    std::copy_n("0.000000", 8, out);
    write_digits(out + 2 - point, significand);
    return out + 2 - point + length;
  }
  std::memcpy(out, digits.data(), 24);
  if (point > 0 && point < length) {
    out[point] = '.';
    std::memcpy(out + point + 1, digits.data() + point, 16);
    return out + length + 1;
  }
  if (point > 0 && point <= 16) {
    std::fill_n(out + length, 16, '0');
    return append(out + point, ".0");
  }
  out[1] = '.';
  std::memcpy(out + 2, digits.data() + 1, 16);
  out = append(out + (length == 1 ? 1 : length + 1), "e");
  return std::to_chars(out, out + 4, point - 1).ptr;
}

template <std::floating_point Real>
char* write_number(char* out, Real value, NumberStyle style) {
  if (!std::isfinite(value)) {
    const std::string_view quote = style.quote_non_finite ? "\"" : "";
    const std::string_view infinity = value < 0 ? "-Infinity" : "Infinity";
    return append(append(append(out, quote), std::isnan(value) ? "NaN" : infinity), quote);
  }
  *out = '-';
  out += std::signbit(value);
  value = std::fabs(value);
  if (value == 0) return append(out, "0.0");
  if constexpr (std::is_same_v<Real, float>) {
    // Read as a double, the shortest text of the first is past float32's range, and that of the
    // second narrows to its neighbour. `./dev floats` shows that no other has such a fault.
    if (value == std::numeric_limits<float>::max()) return append(out, "3.4028234663852886e38");
    if (value == 7.038531e-26F) return append(out, "7.0385307e-26");
  }
  const auto decimal = jkj::dragonbox::to_decimal(value, jkj::dragonbox::policy::sign::ignore);
  return write_decimal(out, decimal.significand, decimal.exponent);
}

template <std::integral Integer>
char* write_number(char* out, Integer value, NumberStyle style) {
  *out = '"';
  out += style.quote_integers;
  const bool negative = std::cmp_less(value, 0);
  const auto bits = static_cast<uint64_t>(static_cast<Widest<Integer>>(value));
  *out = '-';
  out = write_digits(out + negative, negative ? 0 - bits : bits);
  *out = '"';
  return out + style.quote_integers;
}

char* write_number(char* out, bool value, NumberStyle /*style*/) {
  return append(out, value ? "true" : "false");
}

// Writes the values of a span, which it is asked for in order.
template <class T, class Printed = T>
struct Printer {
  std::span<const T> values;

  char* write(char* out, size_t i, NumberStyle style) const {
    return write_number(out, static_cast<Printed>(values[i]), style);
  }
};

template <>
struct Printer<float> {
  static constexpr size_t kBlock = 256;

  explicit Printer(std::span<const float> floats) : values(floats) {}

  [[gnu::noinline]] static char* write_uncommon(char* out, float value, NumberStyle style) {
    return write_number(out, value, style);
  }

  char* write(char* out, size_t i, NumberStyle style) {
    if (i % kBlock == 0)
      find_digits(values.subspan(i, std::min(kBlock, values.size() - i)), block.data());
    const FloatDigits& found = block[i % kBlock];
    const size_t begin = found.begin;
    const size_t point = found.point;
    const size_t end = found.end;
    if (end == 0) return write_uncommon(out, values[i], style);
    const auto* const digits = reinterpret_cast<const char*>(&found);
    char* const start = out + std::signbit(values[i]);
    *out = '-';
    std::memcpy(start, digits + begin, 8);
    start[point - begin] = '.';
    std::memcpy(start + point - begin + 1, digits + point, 16);
    return start + end - begin + 1;
  }

  std::span<const float> values;
  std::array<FloatDigits, kBlock + 1> block;  // the copies overshoot
};

// Writes each value and what follows it: a comma, or the brackets between two rows.
template <class Elements>
char* write_elements(char* out, Elements& printer, std::span<const int64_t> shape, size_t position,
                     const NumberStyle style) {
  if (shape.empty()) return printer.write(out, 0, style);
  const size_t outer_brackets = style.lines ? shape.size() - 1 : shape.size();
  if (position == 0) out = std::fill_n(out, outer_brackets, '[');
  std::array<int64_t, kMaxRank> left;  // in the open array of each depth
  for (size_t axis = shape.size(); axis-- > 0; position /= static_cast<size_t>(shape[axis])) {
    left[axis] = shape[axis] - static_cast<int64_t>(position % static_cast<size_t>(shape[axis]));
  }
  const size_t last_axis = shape.size() - 1;
  const auto separator = [&](size_t axis) { return style.lines && axis == 0 ? '\n' : ','; };
  const char item_separator = separator(last_axis);
  int64_t left_in_row = left[last_axis];
  for (size_t i = 0, count = printer.values.size(); i < count; ++i) {
    out = printer.write(out, i, style);
    if (--left_in_row != 0) {
      out[0] = item_separator;
      out[1] = ' ';
      out += 1 + style.space_after_comma;
      continue;
    }
    left_in_row = shape[last_axis];
    size_t closed = last_axis;
    while (closed > 0 && --left[closed - 1] == 0) {
      --closed;
      left[closed] = shape[closed];
    }
    if (closed == 0) return std::fill_n(out, outer_brackets, ']');
    for (size_t axis = closed; axis <= last_axis; ++axis) *out++ = ']';
    out[0] = separator(closed - 1);
    out[1] = ' ';
    out += 1 + style.space_after_comma;
    for (size_t axis = closed; axis <= last_axis; ++axis) *out++ = '[';
  }
  return out;
}

template <class Real>
std::string format_one(Real value) {
  std::array<char, kLongestElement + kOvershoot> text;
  return {text.data(), write_number(text.data(), value, {})};
}

}  // namespace

std::string format_float(float value) { return format_one(value); }
std::string format_float(double value) { return format_one(value); }

void append_number(std::string& out, double value) {
  std::array<char, kLongestElement + kOvershoot> text;
  const bool is_whole = std::fabs(value) < 0x1p63 &&
                        static_cast<double>(static_cast<int64_t>(value)) == value &&
                        !(value == 0 && std::signbit(value));
  const char* const end = is_whole ? write_number(text.data(), static_cast<int64_t>(value), {})
                                   : write_number(text.data(), value, {});
  out.append(text.data(), static_cast<size_t>(end - text.data()));
}

struct NumberWriter::Part {
  size_t array_start;
  std::span<const int64_t> shape;
  size_t position;  // within the array
  size_t count;
};

NumberWriter::NumberWriter(const Tensor& tensor, NumberStyle style)
    : native_(as_native(tensor)), is_bool_(tensor.dtype() == DType::kBool), style_(style) {}

Bytes NumberWriter::format(const Part& part, Scratch& scratch) const {
  const size_t brackets = 2 * part.shape.size();
  char* const out =
      scratch.output.reserve((part.count + 1) * (kLongestElement + brackets) + kOvershoot);
  const char* const end = visit_native(native_.dtype(), [&]<class T>(T /*zero*/) {
    const auto values =
        native_.read_as<T>(part.array_start + part.position, part.count, scratch.input);
    const auto write_with = [&](auto&& printer) {
      return write_elements(out, printer, part.shape, part.position, style_);
    };
    if constexpr (std::is_same_v<T, uint8_t>) {
      if (is_bool_) return write_with(Printer<T, bool>{values});
    }
    return with_best_isa([&] { return write_with(Printer<T>{values}); });
  });
  return {out, end};
}

void NumberWriter::write(size_t first, std::span<const int64_t> shape, Scratch& scratch,
                         const Sink& sink) const {
  Chunks chunks = {1, size_t{32} << 10};
  for (const int64_t size : shape) chunks.total *= static_cast<size_t>(size);
  if (chunks.count() == 1) return sink(format({first, shape, 0, chunks.total}, scratch));
  parallel_write(
      chunks.count(),
      [&](size_t chunk, Scratch& own) {
        return format({first, shape, chunks.first(chunk), chunks.length(chunk)}, own);
      },
      sink);
}

}  // namespace tenvert
