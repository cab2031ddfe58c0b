#include "tensor/views.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <utility>

#include "tensor/transpose_block.h"

namespace tenvert {
namespace {

// A stretch of the output along its last axis.
struct Row {
  int64_t source;
  size_t target;
  size_t length;
};

// Calls `visit` with the rows that cover `count` elements from `first`, a batch at a time.
template <class Visit>
void for_each_row_batch(const Shape& shape, const Strides& strides, size_t first, size_t count,
                        Visit visit) {
  constexpr size_t kBatch = 512;
  Shape index = unravel(first, shape);
  int64_t source = strides.offset;
  for (size_t axis = 0; axis < shape.size(); ++axis) source += index[axis] * strides.steps[axis];
  std::vector<Row> rows;
  for (size_t done = 0; done < count;) {
    const size_t length = std::min(count - done, static_cast<size_t>(shape.back() - index.back()));
    rows.push_back({source, done, length});
    done += length;
    source -= std::exchange(index.back(), 0) * strides.steps.back();
    for (size_t axis = shape.size() - 1; axis-- > 0;) {
      source += strides.steps[axis];
      if (++index[axis] < shape[axis]) break;
      source -= std::exchange(index[axis], 0) * strides.steps[axis];
    }
    if (rows.size() == kBatch || done == count) {
      visit(std::span<const Row>(rows));
      rows.clear();
    }
  }
}

// Goes across the rows a tile at a time, so a transpose uses each cache line that it loads.
template <size_t Size>
void gather_tiles(const char* memory, int64_t step, std::span<const Row> rows, char* out) {
  constexpr size_t kTile = 64;
  const size_t longest = std::ranges::max(rows, {}, &Row::length).length;
  for (size_t start = 0; start < longest; start += kTile) {
    for (const Row row : rows) {
      for (size_t i = start; i < std::min(start + kTile, row.length); ++i) {
        std::memcpy(out + (row.target + i) * Size,
                    memory + (row.source + static_cast<int64_t>(i) * step), Size);
      }
    }
  }
}

// For rows of one length, at least a block's side each way, whose sources are neighbours. The last
// blocks overlap those before them.
template <size_t Size>
void gather_blocks(const char* memory, int64_t step, std::span<const Row> rows, char* out) {
  using Block = TransposeBlock<Size>;
  constexpr size_t kTile = 128 / Size;
  const size_t length = rows[0].length;
  for (size_t start = 0; start < length; start += kTile) {
    for (size_t next_row = 0; next_row < rows.size(); next_row += Block::kSide) {
      const Row row = rows[std::min(next_row, rows.size() - Block::kSide)];
      for (size_t next = start; next < std::min(start + kTile, length); next += Block::kSide) {
        const size_t i = std::min(next, length - Block::kSide);
        Block::copy(memory + (row.source + static_cast<int64_t>(i) * step), step,
                    out + (row.target + i) * Size, length * Size);
      }
    }
  }
}

template <size_t Size>
void gather_sized(const char* memory, int64_t step, std::span<const Row> rows, char* out) {
  constexpr size_t kSide = TransposeBlock<Size>::kSide;
  const auto are_apart = [](const Row& a, const Row& b) {
    return b.source != a.source + int64_t{Size} || b.length != a.length;
  };
  size_t done = 0;
  for (size_t first = 0, count = 0; first < rows.size(); first += count) {
    const auto rest = rows.subspan(first);
    count = std::min(
        rest.size(),
        static_cast<size_t>(std::ranges::adjacent_find(rest, are_apart) - rest.begin()) + 1);
    if (count < kSide || rest[0].length < kSide) continue;
    if (first > done) gather_tiles<Size>(memory, step, rows.subspan(done, first - done), out);
    gather_blocks<Size>(memory, step, rest.first(count), out);
    done = first + count;
  }
  if (done < rows.size()) gather_tiles<Size>(memory, step, rows.subspan(done), out);
}

void gather(const char* memory, int64_t step, size_t size, std::span<const Row> rows, char* out) {
  switch (size) {
    case 1:
      return gather_sized<1>(memory, step, rows, out);
    case 2:
      return gather_sized<2>(memory, step, rows, out);
    case 4:
      return gather_sized<4>(memory, step, rows, out);
    case 8:
      return gather_sized<8>(memory, step, rows, out);
    default:
      return gather_tiles<16>(memory, step, rows, out);
  }
}

// Reads a row of a computed tensor through windows of bounded size.
void gather_computed(const Tensor& base, int64_t step, Row row, char* out, Buffer& scratch) {
  constexpr size_t kWindow = 4096;
  const size_t size = item_size(base.dtype());
  const auto gap = static_cast<size_t>(std::abs(step));
  const Chunks windows = {row.length, gap > 64 ? 1 : kWindow / std::max<size_t>(gap, 1)};
  for (size_t window = 0; window < windows.count(); ++window) {
    const size_t length = windows.length(window);
    const int64_t from = row.source + static_cast<int64_t>(windows.first(window)) * step;
    const int64_t lowest = std::min(from, from + static_cast<int64_t>(length - 1) * step);
    const Bytes span = base.read(static_cast<size_t>(lowest), (length - 1) * gap + 1, scratch);
    const Row within = {(from - lowest) * static_cast<int64_t>(size),
                        row.target + windows.first(window), length};
    gather(span.data(), step * static_cast<int64_t>(size), size, {&within, 1}, out);
  }
}

struct StridedMemory {
  SharedBytes memory;
  Shape shape;
  Strides strides;
  size_t item_size;

  void operator()(size_t first, size_t count, char* out) const {
    for_each_row_batch(shape, strides, first, count, [&](std::span<const Row> rows) {
      gather(memory.view.data(), strides.steps.back(), item_size, rows, out);
    });
  }
};

// Drops axes of size one and joins neighbours that are contiguous, leaving at least one axis.
Shape simplify(const Shape& shape, Strides& strides, int64_t unit) {
  Shape sizes;
  std::vector<int64_t> steps;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) continue;
    if (!sizes.empty() && steps.back() == strides.steps[axis] * shape[axis]) {
      sizes.back() *= shape[axis];
      steps.back() = strides.steps[axis];
    } else {
      sizes.push_back(shape[axis]);
      steps.push_back(strides.steps[axis]);
    }
  }
  strides.steps = sizes.empty() ? std::vector{unit} : steps;
  return sizes.empty() ? Shape{1} : sizes;
}

}  // namespace

std::vector<int64_t> row_major_steps(std::span<const int64_t> shape, int64_t unit) {
  std::vector<int64_t> steps = column_major_steps(Shape(shape.rbegin(), shape.rend()), unit);
  std::ranges::reverse(steps);
  return steps;
}

std::vector<int64_t> column_major_steps(std::span<const int64_t> shape, int64_t unit) {
  std::vector<int64_t> steps;
  for (const int64_t size : shape) steps.push_back(std::exchange(unit, unit * size));
  return steps;
}

Tensor strided_view(SharedBytes memory, TensorType type, Strides strides) {
  if (type.count() == 0) return {std::move(type), SharedBytes{}};
  const size_t size = item_size(type.dtype());
  Shape shape = simplify(type.shape(), strides, static_cast<int64_t>(size));
  if (shape.size() == 1 && strides.steps[0] == static_cast<int64_t>(size)) {
    return {type, memory.slice(static_cast<size_t>(strides.offset), type.storage_size())};
  }
  // A transpose takes a little from every page for each band of rows.
  constexpr size_t kBandRows = 64;
  const size_t band = kBandRows * static_cast<size_t>(shape.back());
  const bool is_across = std::abs(strides.steps.back()) >= 4096;
  return {std::move(type),
          StridedMemory{std::move(memory), std::move(shape), std::move(strides), size},
          is_across ? band : 0};
}

Tensor strided_view(const Tensor& base, Shape shape, Strides strides) {
  TensorType type(base.dtype(), std::move(shape));
  if (const auto memory = base.in_memory()) {
    const auto size = static_cast<int64_t>(item_size(base.dtype()));
    strides.offset *= size;
    for (int64_t& step : strides.steps) step *= size;
    return strided_view(SharedBytes{*memory, std::make_shared<Tensor>(base)}, std::move(type),
                        std::move(strides));
  }
  Shape axes = simplify(type.shape(), strides, 1);
  if (strides.steps == std::vector<int64_t>{1}) {
    return {std::move(type), [base, start = static_cast<size_t>(strides.offset)](
                                 size_t first, size_t count, char* out) {
              base.copy_to(start + first, count, out);
            }};
  }
  return {std::move(type), [base, axes = std::move(axes), strides = std::move(strides)](
                               size_t first, size_t count, char* out) {
            Buffer scratch;
            for_each_row_batch(axes, strides, first, count, [&](std::span<const Row> rows) {
              for (const Row row : rows) {
                gather_computed(base, strides.steps.back(), row, out, scratch);
              }
            });
          }};
}

size_t StorageOrder::position_of(size_t index) const {
  size_t position = 0;
  for (size_t axis = sizes.size(); axis-- > 0; index /= static_cast<size_t>(sizes[axis])) {
    position += index % static_cast<size_t>(sizes[axis]) * static_cast<size_t>(steps[axis]);
  }
  return position;
}

size_t StorageOrder::left_in_row(size_t index) const {
  const auto length = static_cast<size_t>(sizes.back());
  return length - 1 - index % length;
}

std::optional<StorageOrder> storage_order(const Tensor& tensor) {
  const auto* const view = tensor.producer<StridedMemory>();
  if (view == nullptr || tensor.chunks().count() < 2) return std::nullopt;
  std::vector<size_t> axes(view->shape.size());
  std::iota(axes.begin(), axes.end(), 0);
  std::ranges::sort(axes, std::greater(), [&](size_t axis) { return view->strides.steps[axis]; });
  const std::vector<int64_t> own_steps = row_major_steps(view->shape, 1);
  Shape sizes;
  std::vector<int64_t> steps;
  std::vector<int64_t> stored_steps;
  for (const size_t axis : axes) {
    sizes.push_back(view->shape[axis]);
    steps.push_back(own_steps[axis]);
    stored_steps.push_back(view->strides.steps[axis]);
  }
  if (stored_steps != row_major_steps(sizes, static_cast<int64_t>(view->item_size))) {
    return std::nullopt;
  }
  const SharedBytes memory =
      view->memory.slice(static_cast<size_t>(view->strides.offset), tensor.type().storage_size());
  return StorageOrder{{TensorType::vector(tensor.dtype(), tensor.count()), memory},
                      std::move(sizes),
                      std::move(steps)};
}

Tensor concatenated(std::vector<Tensor> parts) {
  Shape shape = parts.at(0).shape();
  shape.at(0) = 0;
  std::vector<size_t> ends;
  for (const Tensor& part : parts) {
    shape[0] += part.shape()[0];
    ends.push_back((ends.empty() ? 0 : ends.back()) + part.count());
  }
  TensorType type(parts[0].dtype(), std::move(shape));
  return {std::move(type), [parts = std::move(parts), ends = std::move(ends)](
                               size_t first, size_t count, char* out) {
            auto i = static_cast<size_t>(std::ranges::upper_bound(ends, first) - ends.begin());
            for (; count > 0; ++i) {
              const size_t length = std::min(count, ends[i] - first);
              parts[i].copy_to(first - (ends[i] - parts[i].count()), length, out);
              out += length * item_size(parts[i].dtype());
              first += length;
              count -= length;
            }
          }};
}

Tensor byte_swapped(const Tensor& big_endian) {
  return {big_endian.type(), [big_endian](size_t first, size_t count, char* out) {
            big_endian.copy_to(first, count, out);
            const size_t width = item_size(component_of(big_endian.dtype()));
            const char* const end = out + count * item_size(big_endian.dtype());
            for (char* at = out; at != end; at += width) {
              if (width == 2) store(at, __builtin_bswap16(load<uint16_t>(at)));
              if (width == 4) store(at, __builtin_bswap32(load<uint32_t>(at)));
              if (width == 8) store(at, __builtin_bswap64(load<uint64_t>(at)));
            }
          }};
}

Tensor padded(const Tensor& values, TensorType type) {
  const size_t size = item_size(type.dtype());
  std::string filler(size, '\0');
  if (is_text(type.dtype())) store(filler.data(), std::string_view(""));
  if (values.count() > 0) values.copy_to(values.count() - 1, 1, filler.data());
  return {std::move(type), [values, filler, size](size_t first, size_t count, char* out) {
            const size_t given = std::min(count, values.count() - std::min(first, values.count()));
            values.copy_to(first, given, out);
            const Row rest = {0, given, count - given};
            gather(filler.data(), 0, size, {&rest, 1}, out);
          }};
}

Tensor unpacked(const Tensor& packed_bytes, TensorType type) {
  const unsigned bits = info(type.dtype()).bits;
  return {std::move(type), [packed_bytes, bits](size_t first, size_t count, char* out) {
            const size_t first_byte = first * bits / 8;
            const size_t end_byte = ((first + count) * bits + 7) / 8;
            Buffer scratch;
            const auto bytes =
                packed_bytes.read_as<uint8_t>(first_byte, end_byte - first_byte, scratch);
            for (size_t i = 0; i < count; ++i) {
              const size_t bit = (first + i) * bits;
              const int shifted = bytes[bit / 8 - first_byte] >> (bit % 8);
              out[i] = static_cast<char>(shifted & ((1 << bits) - 1));
            }
          }};
}

Tensor packed(const Tensor& tensor) {
  const unsigned bits = info(tensor.dtype()).bits;
  return {TensorType::vector(DType::kUint8, tensor.nbytes()),
          [tensor, bits](size_t first, size_t count, char* out) {
            const size_t begin = first * 8 / bits;
            Buffer scratch;
            const auto elements = tensor.read_as<uint8_t>(
                begin, std::min(count * 8 / bits, tensor.count() - begin), scratch);
            std::fill_n(out, count, '\0');
            for (size_t i = 0; i < elements.size(); ++i) {
              char& byte = out[i * bits / 8];
              byte = static_cast<char>(byte | (elements[i] << (i * bits % 8)));
            }
          }};
}

}  // namespace tenvert
