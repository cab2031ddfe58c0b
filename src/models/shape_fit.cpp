#include "models/shape_fit.h"
#include "models/picture_help.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

namespace tenvert {

bool shape_fits(std::span<const int64_t> shape, std::span<const Dimension> wanted) {
  return std::ranges::equal(shape, wanted, [](int64_t size, const Dimension& dimension) {
    const int64_t fixed = size_or_any(dimension);
    return fixed == kAnySize || fixed == size || size == kAnySize;
  });
}

Hint shape_help(DType dtype, const Shape& shape, std::span<const Dimension> wanted,
                const std::string& limit) {
  const auto by_slice = [&](const char* action, const Shape& result, const char* index) {
    return Hint("{}, to make it {}, as with convert {}", action, format_shape(result),
                Option{Flag::kSlice, limit + index});
  };
  const auto batched = [](Shape sizes) {
    sizes.insert(sizes.begin(), 1);
    return sizes;
  };
  if (shape_fits(batched(shape), wanted)) {
    return by_slice("add a batch dimension", batched(shape), "None");
  }
  if (!shape.empty() && shape[0] == 1 && shape_fits(std::span(shape).subspan(1), wanted)) {
    return by_slice("remove the leading dimension", Shape(shape.begin() + 1, shape.end()), "0");
  }
  Hint as_picture = picture_help(dtype, shape, wanted, limit);
  // A new axis of size 1 would make the colours pass for a width.
  if (dtype == DType::kUint8 && shape.size() == 3 && shape[2] == 3 && shape[0] != 3 &&
      !as_picture.empty())
    return as_picture;
  Shape extended = shape;
  extended.push_back(1);
  if (shape_fits(extended, wanted)) {
    return by_slice("put each value in its own [ ]", extended, "...,None");
  }
  // Where both edits fit, one of them would mistake an axis for the channels.
  const bool channels_lead = shape_fits(batched(batched(shape)), wanted);
  if (channels_lead != shape_fits(batched(extended), wanted)) {
    return by_slice("add two dimensions", batched(channels_lead ? batched(shape) : extended),
                    channels_lead ? "None,None" : "None,...,None");
  }
  Shape moved = shape;
  std::vector<size_t> order(shape.size());
  std::iota(order.begin(), order.end(), 0);
  for (const char* const layouts :
       {"NHWC, and the model takes NCHW", "NCHW, and the model takes NHWC"}) {
    if (shape.size() < 3) break;
    std::rotate(moved.end() - 3, moved.end() - 1, moved.end());
    std::rotate(order.end() - 3, order.end() - 1, order.end());
    if (!shape_fits(moved, wanted) && !shape_fits(batched(moved), wanted)) continue;
    Hint edits = Option{Flag::kTranspose, limit + fmt::to_string(fmt::join(order, ","))};
    if (!shape_fits(moved, wanted)) edits = edits.then(Option{Flag::kStack, limit + "0"}, " ");
    return {"this looks like {}; use {}, since a reshape would scramble it", layouts, edits};
  }
  if (!as_picture.empty() || shape.empty() || wanted.empty()) return as_picture;
  Shape batch = shape;
  batch[0] = size_or_any(wanted[0]);
  if (shape_fits(batch, wanted) && batch[0] > 0 && batch[0] < shape[0])
    return {"if these are several batches, convert with {}", Option{Flag::kBatchSize, "auto"}};
  return {};
}

}  // namespace tenvert
