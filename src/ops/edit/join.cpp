#include "ops/edit/join.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "base/usage_error.h"
#include "ops/edit/axes.h"
#include "tensor/views.h"

namespace tenvert {
namespace {

// Whether NumPy promotes `narrow` to `wide`.
bool promotes(const DTypeInfo& narrow, DType wide) {
  const DTypeInfo& part = info(component_of(wide));
  if (narrow.dtype == wide || narrow.kind == Kind::kBool) return true;
  if (is_integer(narrow.dtype) && part.kind == Kind::kFloat) return 2 * narrow.bits <= part.bits;
  if (narrow.kind == Kind::kComplex && !is_complex(wide)) return false;
  const DType own = component_of(narrow.dtype);
  return own == part.dtype || widen_within(own, {part.dtype});
}

DType promoted(const std::vector<Leaf>& parts) {
  DTypeSet given;
  for (const Leaf& part : parts) {
    given.insert(part.tensor.dtype());
    if (is_text(part.tensor.dtype()) == is_text(parts[0].tensor.dtype())) continue;
    const Leaf& text = is_text(part.tensor.dtype()) ? part : parts[0];
    refuse(Rule::kDtypeMismatch, text.place,
           quote(text.place.path) + " is text, which cannot be joined with numbers",
           Hint("leave it out with {}", Option{Flag::kExclude, text.place.path.text()}));
  }
  if (given.intersects(kTextDTypes))
    return given.contains(DType::kBytes) ? DType::kBytes : DType::kString;
  const DTypeSet candidates = given | kBasicDTypes | kComplexDTypes | DTypeSet{DType::kFloat16};
  const auto holds_all = [&](DType wide) {
    return std::ranges::all_of(all_dtypes(), [&](const DTypeInfo& narrow) {
      return !given.contains(narrow.dtype) || promotes(narrow, wide);
    });
  };
  for (const DTypeInfo& entry : all_dtypes()) {
    if (candidates.contains(entry.dtype) && holds_all(entry.dtype)) return entry.dtype;
  }
  return given.intersects(kComplexDTypes) ? DType::kComplex128 : DType::kFloat64;
}

Hint one_shape_help(const Tensor& a, const Tensor& b) {
  Hint help("they need one shape; crop them with {}", Flag::kSlice);
  if (std::min(a.ndim(), b.ndim()) < 2 || std::max(a.ndim(), b.ndim()) != 3) return help;
  return {"{}, or if they are pictures, start the edits with {} {}", help,
          Option{Flag::kChannels, "3"}, Option{Flag::kResize, "224,224"}};
}

// Each row of the result is a row of every part, one after another.
Tensor interleaved(std::vector<Tensor> parts, TensorType type, size_t rows) {
  const size_t width = type.count() / rows;
  const size_t size = item_size(type.dtype());
  return {std::move(type),
          [parts = std::move(parts), rows, width, size](size_t first, size_t count, char* out) {
            Buffer scratch;
            size_t start = 0;  // of the part within a row
            for (const Tensor& part : parts) {
              const size_t own = part.count() / rows;
              const auto before = [&](size_t position) {
                return position / width * own + std::clamp(position % width, start, start + own) -
                       start;
              };
              const size_t begin = before(first);
              const size_t end = before(first + count);
              const Bytes values = begin < end ? part.read(begin, end - begin, scratch) : Bytes();
              for (size_t i = begin; i < end;) {
                const size_t length = std::min(own - i % own, end - i);
                std::memcpy(out + (i / own * width + start + i % own - first) * size,
                            values.data() + (i - begin) * size, length * size);
                i += length;
              }
              start += own;
            }
          }};
}

}  // namespace

Tensor Join::apply(const std::vector<Leaf>& parts, Rounding rounding) const {
  const bool stacks = along == Along::kNewAxis;
  const char* const option = stacks ? "--stack" : "--concat";
  if (parts.empty())
    refuse(Rule::kEmptyInput, {}, fmt::format("there is no tensor for {}", option));
  const Leaf& first_part = parts[0];
  const auto found = axis_within(axis, first_part.tensor.ndim() + (stacks ? 1 : 0));
  if (!found) {
    throw UsageError(
        fmt::format("{} {} is no axis for {}", option, axis,
                    describe_tensor(first_part.tensor, first_part.place)),
        stacks ? "axes count from 0" : Hint("axes count from 0; {} makes a new one", Flag::kStack));
  }
  const auto position = static_cast<std::ptrdiff_t>(*found);
  const DType dtype = promoted(parts);
  // The sizes without the axis along which the tensors are joined.
  const auto other_sizes = [&](Shape shape) {
    if (!stacks && *found < shape.size()) shape[*found] = 0;
    return shape;
  };
  Shape shape = other_sizes(first_part.tensor.shape());
  if (stacks) shape.insert(shape.begin() + position, 0);
  std::vector<Tensor> tensors;
  for (const auto& [place, tensor] : parts) {
    if (other_sizes(tensor.shape()) != other_sizes(first_part.tensor.shape())) {
      refuse(Rule::kShapeMismatch, place,
             fmt::format("{} cannot join {} to {}", option, describe_tensor(tensor, place),
                         describe_tensor(first_part.tensor, first_part.place)),
             stacks ? one_shape_help(first_part.tensor, tensor)
                    : fmt::format("they may differ only in axis {}", *found));
    }
    if (__builtin_add_overflow(shape[*found], stacks ? 1 : tensor.shape()[*found],
                               &shape[*found])) {
      refuse(Rule::kLimit, place, "the joined axis is too long");
    }
    tensors.push_back(tensor.dtype() == dtype ? tensor : cast(tensor, dtype, rounding, place));
  }
  TensorType type(dtype, shape);
  if (type.count() == 0) return {std::move(type), SharedBytes{}};
  const size_t rows = TensorType(dtype, {shape.begin(), shape.begin() + position}).count();
  if (rows > 1) return interleaved(std::move(tensors), std::move(type), rows);
  for (Tensor& tensor : tensors)
    tensor = tensor.viewed_as(TensorType::vector(dtype, tensor.count()));
  return concatenated(std::move(tensors)).viewed_as(std::move(type));
}

}  // namespace tenvert
