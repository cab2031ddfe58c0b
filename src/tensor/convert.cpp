#include "tensor/convert.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "tensor/native.h"
#include "tensor/small_float.h"
#include "tensor/views.h"

namespace tenvert {
namespace {

enum class Fate : uint8_t { kExact, kRounded, kOutOfRange };

// Conversion goes through the widest type of the source's kind, a block at a time. That takes
// 10 + 3 * 11 loops instead of one for each pair of dtypes.
constexpr size_t kBlock = 1024;

bool equals(double real, double value) { return real == value || std::isnan(value); }

template <std::integral Integer>
bool equals(double real, Integer value) {
  constexpr double kBeyond = std::is_signed_v<Integer> ? 0x1p63 : 0x1p64;
  return real < kBeyond && static_cast<Integer>(real) == value &&
         static_cast<double>(value) == real;
}

// Keeps a trace of the dropped bits in the last place, so that the next rounding is the only one.
template <class Wide>
double to_double_rounding_to_odd(Wide value) {
  if constexpr (std::is_floating_point_v<Wide>) {
    return value;
  } else {
    const bool negative = std::cmp_less(value, 0);
    auto magnitude = negative ? 0 - static_cast<uint64_t>(value) : static_cast<uint64_t>(value);
    constexpr uint64_t kDropped = 0x7ff;
    if (magnitude >> 53 != 0 && (magnitude & kDropped) != 0) {
      magnitude = (magnitude & ~kDropped) | (kDropped + 1);
    }
    return negative ? -static_cast<double>(magnitude) : static_cast<double>(magnitude);
  }
}

template <class Real, class Wide>
Fate to_float(Wide value, Real& out) {
  out = static_cast<Real>(value);
  if (equals(out, value)) return Fate::kExact;
  return std::isinf(out) ? Fate::kOutOfRange : Fate::kRounded;
}

template <class Integer, class Wide>
Fate to_integer(Wide value, IntegerRange range, Integer& out) {
  out = 0;
  if constexpr (std::is_floating_point_v<Wide>) {
    const double whole = std::trunc(value);
    // max + 1 is a power of two, which a double holds even where it cannot hold max.
    const bool fits =
        whole >= static_cast<double>(range.min) && whole < static_cast<double>(range.max) + 1;
    if (!fits) return Fate::kOutOfRange;
    out = static_cast<Integer>(whole);
    return whole == value ? Fate::kExact : Fate::kRounded;
  } else {
    if (std::cmp_less(value, range.min) || std::cmp_greater(value, range.max)) {
      return Fate::kOutOfRange;
    }
    out = static_cast<Integer>(value);
    return Fate::kExact;
  }
}

template <class Wide>
void narrow_to_small_float(std::span<const Wide> values, DType target, char* out, Fate* fates) {
  const SmallFloat format = small_float(target);
  const std::span<const float> table = small_float_table(target);
  const bool two_bytes = item_size(target) == 2;
  for (size_t i = 0; i < values.size(); ++i) {
    const auto bits = format.encode(to_double_rounding_to_odd(values[i]));
    fates[i] = Fate::kOutOfRange;
    if (bits) fates[i] = equals(table[*bits], values[i]) ? Fate::kExact : Fate::kRounded;
    if (two_bytes) {
      store(out + 2 * i, bits.value_or(0));
    } else {
      out[i] = static_cast<char>(bits.value_or(0));
    }
  }
}

template <class Wide>
void narrow(std::span<const Wide> values, DType target, char* out, Fate* fates) {
  if (is_small_float(target)) return narrow_to_small_float(values, target, out, fates);
  visit_native(native_dtype(target), [&]<class T>(T element) {
    const IntegerRange range = std::is_integral_v<T> ? integer_range(target) : IntegerRange{};
    for (size_t i = 0; i < values.size(); ++i) {
      if constexpr (std::is_integral_v<T>) {
        fates[i] = to_integer(values[i], range, element);
      } else {
        fates[i] = to_float(values[i], element);
      }
      store(out + i * sizeof element, element);
    }
  });
  if (const unsigned bits = info(target).bits; bits < 8) {
    for (char& byte : std::span(out, values.size())) {
      byte = static_cast<char>(byte & ((1 << bits) - 1));
    }
  }
}

// Converts elements of a native tensor, and notes the changes if asked to.
void convert_range(const Tensor& native, size_t first, size_t count, DType target, char* out,
                   Changes* changes) {
  Buffer scratch;
  visit_native(native.dtype(), [&]<class T>(T /*zero*/) {
    const std::span<const T> values = native.read_as<T>(first, count, scratch);
    std::array<Widest<T>, kBlock> wide;
    std::array<Fate, kBlock> fates;
    for (size_t start = 0; start < count; start += kBlock) {
      const size_t length = std::min(kBlock, count - start);
      std::copy_n(values.begin() + static_cast<ptrdiff_t>(start), length, wide.begin());
      narrow<Widest<T>>({wide.data(), length}, target, out + start * item_size(target),
                        fates.data());
      for (size_t i = 0; changes != nullptr && i < length; ++i) {
        if (fates[i] != Fate::kExact) changes->changed.note(first + start + i);
        if (fates[i] == Fate::kOutOfRange) changes->out_of_range.note(first + start + i);
      }
    }
  });
}

Tensor part_of_complex(const Tensor& tensor, int64_t part) {
  return strided_view(components(tensor), tensor.shape(),
                      {part, row_major_steps(tensor.shape(), 2)});
}

Tensor complex_from_real(const Tensor& real, DType target) {
  return {TensorType(target, real.shape()), [real](size_t first, size_t count, char* out) {
            const size_t size = item_size(real.dtype());
            Buffer scratch;
            const Bytes values = real.read(first, count, scratch);
            std::fill_n(out, 2 * count * size, '\0');
            for (size_t i = 0; i < count; ++i) values.copy(out + 2 * i * size, size, i * size);
          }};
}

Changes find_complex_changes(const Tensor& tensor, DType target) {
  Changes changes = find_changes(part_of_complex(tensor, 0), component_of(target));
  const Tensor imaginary = part_of_complex(tensor, 1);
  Changes others;
  if (is_complex(target)) {
    others = find_changes(imaginary, component_of(target));
  } else if (const auto at = find_element<double>(converted(imaginary, DType::kFloat64),
                                                  [](double value) { return value != 0; })) {
    others.changed.note(*at);
  }
  for (const auto member : {&Changes::changed, &Changes::out_of_range}) {
    const Occurrences& other = others.*member;
    Occurrences& own = changes.*member;
    if (other.count > 0 && (own.count == 0 || other.first < own.first)) own = other;
  }
  return changes;
}

}  // namespace

Changes find_changes(const Tensor& tensor, DType target) {
  if (widen_within(tensor.dtype(), {target})) return {};
  if (is_complex(tensor.dtype())) return find_complex_changes(tensor, target);
  const Tensor native = as_native(tensor);
  const Chunks chunks = {tensor.count(), 32 * kBlock};
  std::vector<Changes> parts(chunks.count());
  parallel_for(chunks.count(), [&](size_t chunk, Scratch& scratch) {
    const size_t count = chunks.length(chunk);
    convert_range(native, chunks.first(chunk), count, component_of(target),
                  scratch.output.reserve(count * item_size(target)), &parts[chunk]);
  });
  Changes all;
  for (const Changes& part : parts) {
    all.changed.append(part.changed);
    all.out_of_range.append(part.out_of_range);
  }
  return all;
}

Tensor converted(const Tensor& tensor, DType target) {
  if (tensor.dtype() == target) return tensor;
  TensorType type(target, tensor.shape());
  if (is_complex(tensor.dtype())) {
    if (!is_complex(target)) return converted(part_of_complex(tensor, 0), target);
    return converted(components(tensor), component_of(target)).viewed_as(std::move(type));
  }
  if (is_complex(target)) return complex_from_real(converted(tensor, component_of(target)), target);
  Tensor native = as_native(tensor);
  if (native.dtype() == target) return native;
  return {std::move(type),
          [native = std::move(native), target](size_t first, size_t count, char* out) {
            convert_range(native, first, count, target, out, nullptr);
          }};
}

Tensor as_native(const Tensor& tensor) {
  const DType dtype = tensor.dtype();
  if (native_dtype(dtype) == dtype) return tensor;
  TensorType type(native_dtype(dtype), tensor.shape());
  if (is_small_float(dtype)) {
    return {std::move(type), [tensor](size_t first, size_t count, char* out) {
              const std::span<const float> table = small_float_table(tensor.dtype());
              Buffer scratch;
              const auto look_up = [&]<class Bits>(Bits /*zero*/) {
                const auto patterns = tensor.read_as<Bits>(first, count, scratch);
                for (size_t i = 0; i < count; ++i) store(out + 4 * i, table[patterns[i]]);
              };
              item_size(tensor.dtype()) == 2 ? look_up(uint16_t{}) : look_up(uint8_t{});
            }};
  }
  if (kind_of(dtype) != Kind::kSigned) return tensor.viewed_as(std::move(type));
  return {std::move(type), [tensor](size_t first, size_t count, char* out) {
            const int sign = 1 << (info(tensor.dtype()).bits - 1);
            tensor.copy_to(first, count, out);
            for (char& byte : std::span(out, count)) byte = static_cast<char>((byte ^ sign) - sign);
          }};
}

Tensor components(const Tensor& tensor) {
  const size_t count = tensor.count() * (is_complex(tensor.dtype()) ? 2 : 1);
  return tensor.viewed_as(TensorType::vector(component_of(tensor.dtype()), count));
}

}  // namespace tenvert
