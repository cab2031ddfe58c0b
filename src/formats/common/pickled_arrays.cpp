#include "formats/common/pickled_arrays.h"

#include <utf8/checked.h>

#include <algorithm>
#include <iterator>
#include <numeric>

#include "base/limits.h"
#include "base/text.h"
#include "formats/common/stored.h"
#include "tensor/text_builder.h"
#include "tensor/views.h"

namespace tenvert {
namespace {

struct PickledItem {
  DType dtype;
  size_t size;
  bool is_big_endian;
};

// numpy.dtype('f8'), with the byte order in its state; ml_dtypes gives a class in place of a code.
PickledItem pickled_item(const pickle::Value& dtype, const Place& place) {
  const Bytes code = dtype[pickle::Value::kArguments][0].text;
  const pickle::Value& state = dtype[pickle::Value::kState];
  const bool is_big_endian = state[1].text == ">";
  if (code.starts_with('S') || code.starts_with('U')) {
    return {code[0] == 'S' ? DType::kBytes : DType::kString, static_cast<uint32_t>(state[5].number),
            is_big_endian};
  }
  constexpr Bytes kExtension = "ml_dtypes.";
  std::string name(code == "b1" ? "bool" : "");
  if (code.starts_with(kExtension)) name = code.substr(kExtension.size());
  const auto size = code.empty() ? std::nullopt : to_integer<uint64_t>(code.substr(1));
  for (const Bytes kind : {"int", "uint", "float", "complex"}) {
    if (size && code[0] == kind[0]) name = std::string(kind) + std::to_string(*size * 8);
  }
  const auto found = find_dtype(name);
  if (!found || is_text(*found)) {
    refuse(Rule::kUnsupportedDtype, place,
           "a pickled NumPy array of dtype " + quote(code) + " is not read",
           "save it again as numbers");
  }
  return {*found, item_size(*found), is_big_endian};
}

// Each string is padded with NULs to the size of an item.
Tensor pickled_text(Bytes data, const PickledItem& item, const Place& place) {
  TextBuilder<Spool> elements;
  for (; !data.empty(); data.remove_prefix(item.size)) {
    const Bytes stored = data.substr(0, item.size);
    std::string text(item.dtype == DType::kBytes ? stored : "");
    for (size_t i = 0; item.dtype == DType::kString && i + 4 <= stored.size(); i += 4) {
      const auto code = load<uint32_t>(stored.data() + i);
      try {
        utf8::append(item.is_big_endian ? __builtin_bswap32(code) : code, std::back_inserter(text));
      } catch (const utf8::invalid_code_point&) {
        refuse(Rule::kValueRange, place, "a string holds what is no Unicode character");
      }
    }
    elements.add(Bytes(text).substr(0, text.find_last_not_of('\0') + 1));
  }
  TensorType type = TensorType::vector(item.dtype, elements.count());
  return std::move(elements).finish(std::move(type));
}

Tensor in_pickled_order(const Tensor& flat, const Shape& shape, const PickledArray& array,
                        const Place& place) {
  const auto steps = array.is_fortran ? column_major_steps(shape, 1) : row_major_steps(shape, 1);
  if (array.axes == nullptr) return strided_view(flat, shape, {0, steps});
  Shape all_axes(shape.size());
  std::iota(all_axes.begin(), all_axes.end(), 0);
  const Shape axes = pickled_sizes(*array.axes, "the order of the axes", place);
  if (!std::ranges::is_permutation(axes, all_axes)) {
    refuse(Rule::kBadShape, place, format_shape(axes) + " is no order of the array's axes");
  }
  Shape sizes;
  Strides strides;
  for (const int64_t axis : axes) {
    sizes.push_back(shape[static_cast<size_t>(axis)]);
    strides.steps.push_back(steps[static_cast<size_t>(axis)]);
  }
  return strided_view(flat, std::move(sizes), std::move(strides));
}

}  // namespace

std::optional<PickledArray> as_pickled_array(const pickle::Value& value) {
  using pickle::Value;
  static const Value no_sizes = {Value::Type::kTuple};
  const std::string_view name = name_of(value);
  if (!value.is(Value::Type::kObject) || !name.starts_with("numpy.")) return std::nullopt;
  const Value& arguments = value[Value::kArguments];
  if (name.ends_with("multiarray._reconstruct")) {
    const Value& state = value[Value::kState];
    return PickledArray{state[2], state[1], state[4], state[3].number != 0};
  }
  if (name.ends_with("numeric._frombuffer")) {
    return PickledArray{arguments[1], arguments[2], arguments[0], arguments[3].text == "F",
                        arguments[4].is_sequence() ? &arguments[4] : nullptr};
  }
  if (name.ends_with("multiarray.scalar")) {
    return PickledArray{arguments[0], no_sizes, arguments[1], false, nullptr, true};
  }
  if (name.ends_with("._mareconstruct")) {
    // The values of a masked array mean nothing without the mask, so it has no dtype here.
    return PickledArray{value[Value::kCallable], no_sizes, no_sizes};
  }
  return std::nullopt;
}

Tensor tensor_of(const PickledArray& array, const pickle::Pickle& pickle, const Place& place,
                 const ReadOptions& options) {
  if (name_of(array.dtype).ends_with("._mareconstruct")) {
    refuse(Rule::kUnsupportedDtype, place, "a masked NumPy array is not read",
           "save array.filled()");
  }
  const PickledItem item = pickled_item(array.dtype, place);
  const TensorType type(item.dtype, pickled_sizes(array.shape, "the shape", place), place);
  const TensorType stored(
      DType::kUint8, {static_cast<int64_t>(type.count()), static_cast<int64_t>(item.size)}, place);
  const Bytes data = array.data.text;
  require_byte_count(type, stored.count(), data.size(), place);
  if (is_text(item.dtype)) {
    const Tensor flat = pickled_text(data, item, place);
    if (!data.empty()) return in_pickled_order(flat, type.shape(), array, place);
    return padded(flat, type).implying(implied_size(type, place));
  }
  const Tensor flat =
      checked_elements(Tensor::of_bytes({data, pickle.texts}),
                       TensorType::vector(item.dtype, type.count()), place, options);
  const Tensor ordered = in_pickled_order(flat, type.shape(), array, place);
  return item.is_big_endian ? byte_swapped(ordered) : ordered;
}

Shape pickled_sizes(const pickle::Value& sizes, std::string_view what, const Place& place) {
  using pickle::Value;
  const Value& listed = name_of(sizes) == "torch.Size" ? sizes[Value::kArguments][0] : sizes;
  if (listed.items.size() > kMaxRank) {
    refuse(Rule::kLimit, place,
           std::string(what) + " has more than " + counted(kMaxRank, "dimension"));
  }
  const auto is_size = [](const Value* size) {
    return size->is(Value::Type::kInteger) && size->number >= 0;
  };
  if (!listed.is_sequence() || !std::ranges::all_of(listed.items, is_size)) {
    refuse(Rule::kBadShape, place, std::string(what) + " must be integers from 0 to 2^63 - 1",
           "copy or save the file again");
  }
  Shape shape;
  for (const Value* size : listed.items) shape.push_back(size->number);
  return shape;
}

}  // namespace tenvert
