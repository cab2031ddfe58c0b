#include "tensor/convert.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "tensor/cast_kernels.h"
#include "tensor/native.h"
#include "tensor/views.h"

namespace tenvert {
namespace {

// The same values, in a dtype that cast_elements reads.
Tensor as_cast_source(const Tensor& tensor) {
  const DType dtype = tensor.dtype();
  if (is_cast_source(dtype)) return tensor;
  TensorType type(native_dtype(dtype), tensor.shape());
  if (kind_of(dtype) != Kind::kSigned) return tensor.viewed_as(std::move(type));
  return {std::move(type), [tensor](size_t first, size_t count, char* out) {
            const int sign = 1 << (info(tensor.dtype()).bits - 1);
            tensor.copy_to(first, count, out);
            for (char& byte : std::span(out, count)) byte = static_cast<char>((byte ^ sign) - sign);
          }};
}

Changes find_real_changes(const Tensor& source, DType target) {
  const Chunks chunks = {source.count(), size_t{32} << 10};
  const auto count_in = [&](size_t first, size_t count, Scratch& scratch) {
    return cast_elements(source.read(first, count, scratch.input), source.dtype(), target,
                         scratch.output.reserve(count * item_size(target)));
  };
  std::vector<CastCounts> parts(chunks.count());
  parallel_for(chunks.count(), [&](size_t chunk, Scratch& scratch) {
    parts[chunk] = count_in(chunks.first(chunk), chunks.length(chunk), scratch);
  });
  const auto occurrences = [&](size_t CastCounts::*kind) {
    Occurrences found;
    for (size_t chunk = 0; chunk < parts.size(); ++chunk) {
      if (found.count == 0) found.first = chunks.first(chunk);
      found.count += parts[chunk].*kind;
    }
    if (found.count == 0) return Occurrences();
    // The loops only count, so the first is found by halving its chunk.
    Scratch scratch;
    for (size_t length = std::min(chunks.size, source.count() - found.first); length > 1;) {
      const size_t half = length / 2;
      const bool is_early = count_in(found.first, half, scratch).*kind > 0;
      found.first += is_early ? 0 : half;
      length = is_early ? half : length - half;
    }
    return found;
  };
  return {occurrences(&CastCounts::changed), occurrences(&CastCounts::out_of_range)};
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
  return find_real_changes(as_cast_source(tensor), component_of(target));
}

Tensor converted(const Tensor& tensor, DType target) {
  if (tensor.dtype() == target) return tensor;
  TensorType type(target, tensor.shape());
  if (is_complex(tensor.dtype())) {
    if (!is_complex(target)) return converted(part_of_complex(tensor, 0), target);
    return converted(components(tensor), component_of(target)).viewed_as(std::move(type));
  }
  if (is_complex(target)) return complex_from_real(converted(tensor, component_of(target)), target);
  Tensor source = as_cast_source(tensor);
  if (source.dtype() == target) return source;
  return {std::move(type),
          [source = std::move(source), target](size_t first, size_t count, char* out) {
            Buffer scratch;
            cast_elements(source.read(first, count, scratch), source.dtype(), target, out);
          }};
}

Tensor as_native(const Tensor& tensor) { return converted(tensor, native_dtype(tensor.dtype())); }

Tensor components(const Tensor& tensor) {
  const size_t count = tensor.count() * (is_complex(tensor.dtype()) ? 2 : 1);
  return tensor.viewed_as(TensorType::vector(component_of(tensor.dtype()), count));
}

}  // namespace tenvert
