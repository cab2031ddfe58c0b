#include "formats/common/pickled_arrays.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <set>

#include "base/limits.h"
#include "base/text.h"
#include "encoding/pickle/joblib.h"
#include "formats/common/array_items.h"
#include "formats/common/stored.h"

namespace tenvert {
namespace {

// numpy.dtype('f8') has the rest in its state: a version, the byte order, a subarray, names,
// fields, the size, the alignment, flags and a unit. ml_dtypes gives a class in place of a code.
class PickledDtype {
  using Value = pickle::Value;

 public:
  explicit PickledDtype(const Place& place) : place_(place) {}

  ItemLayout layout(const Value& dtype, size_t depth = 0) {
    constexpr size_t kDeepest = 16;
    constexpr size_t kMostFields = 20'000;
    if (depth > kDeepest || ++fields_ > kMostFields) refuse_dtype("records of so many fields");
    const Value& kind = dtype[Value::kArguments][0];
    const Bytes code = kind.text.substr(0, 100);
    const Value& state = dtype[Value::kState];
    ItemLayout item = {std::nullopt, static_cast<uint32_t>(state[5].number), state[1].text == ">"};
    if (state[4].is(Value::Type::kDict)) return with_fields(std::move(item), state[4], depth);
    if (kind.is(Value::Type::kGlobal)) {
      item.dtype = find_dtype(code.substr(code.rfind('.') + 1));
    } else if (code.starts_with('S') || code.starts_with('U')) {
      item.dtype = code[0] == 'S' ? DType::kBytes : DType::kString;
      return item;
    } else if (code == "M8" || code == "m8") {
      item.dtype = DType::kInt64;
      const Value& unit = state[8][1];
      item.unit = std::make_shared<const std::string>(fmt::format(
          "{}64[{}{}]", code[0] == 'M' ? "datetime" : "timedelta",
          unit[1].number > 1 ? std::to_string(unit[1].number) : "", unit[0].text.substr(0, 10)));
    } else {
      item.dtype = number_dtype(code);
    }
    if (!item.dtype || is_text(*item.dtype)) refuse_dtype("dtype " + quote(code));
    item.size = item_size(*item.dtype);
    return item;
  }

 private:
  static std::optional<DType> number_dtype(Bytes code) {
    if (code == "b1") return DType::kBool;
    const auto size = code.empty() ? std::nullopt : to_integer<uint64_t>(code.substr(1, 3));
    for (const Bytes kind : {"int", "uint", "float", "complex"}) {
      if (size && code[0] == kind[0]) return find_dtype(fmt::format("{}{}", kind, *size * 8));
    }
    return std::nullopt;
  }

  // Each field is name: (dtype, offset), and appears again under its title if it has one.
  ItemLayout with_fields(ItemLayout record, const Value& fields, size_t depth) {
    constexpr size_t kLongestName = 1000;
    size_t used = 0;
    std::set<Bytes> names;
    for (size_t i = 0; i < fields.items.size(); i += 2) {
      const Bytes name = fields[i].text;
      const Value& entry = fields[i + 1];
      if (name.size() > kLongestName || !names.insert(name).second)
        refuse_dtype("records with such names");
      if (entry[2].is_text() && entry[2].text == name) continue;
      const Value& subarray = entry[0][Value::kState][2];
      ItemLayout field = layout(subarray.is_sequence() ? subarray[0] : entry[0], depth + 1);
      if (subarray.is_sequence()) field.shape = pickled_sizes(subarray[1], "the shape", place_);
      field.name = name;
      field.offset = static_cast<size_t>(entry[1].number);
      const size_t count = TensorType(DType::kUint8, field.shape, place_).count();
      const size_t room = record.size - std::min(record.size, std::max(field.offset, used));
      if (field.offset > record.size || field.size > room / std::max<size_t>(count, 1))
        refuse_dtype("records whose fields overlap or do not fit");
      used += field.size * count;
      record.fields.push_back(std::move(field));
    }
    if (record.fields.empty()) refuse_dtype("records without fields");
    return record;
  }

  [[noreturn]] void refuse_dtype(const std::string& what) const {
    refuse(Rule::kUnsupportedDtype, place_, "a pickled NumPy array of " + what + " is not read",
           "save it again as numbers");
  }

  const Place& place_;
  size_t fields_ = 0;
};

void transpose_pickled(const pickle::Value& order, Shape& shape, Strides& strides,
                       const Place& place) {
  Shape all_axes(shape.size());
  std::iota(all_axes.begin(), all_axes.end(), 0);
  const Shape axes = pickled_sizes(order, "the order of the axes", place);
  if (!std::ranges::is_permutation(axes, all_axes)) {
    refuse(Rule::kBadShape, place, format_shape(axes) + " is no order of the array's axes");
  }
  for (Shape* const numbers : {&shape, &strides.steps}) {
    const Shape before = *numbers;
    std::ranges::transform(axes, numbers->begin(),
                           [&](int64_t axis) { return before[static_cast<size_t>(axis)]; });
  }
}

PickledArray array_of_state(const pickle::Value& state) {
  PickledArray array = {state[2], state[1], state[4], state[3].number != 0};
  if (state.items.size() != 5) array.unread = "an array of a subclass with data of its own";
  return array;
}

}  // namespace

std::optional<PickledArray> as_pickled_array(const pickle::Value& value) {
  using pickle::Value;
  static const Value no_sizes = {Value::Type::kTuple};
  if (!value.is(Value::Type::kObject)) return std::nullopt;
  const std::string_view name = name_of(value);
  const Value& arguments = value[Value::kArguments];
  const Value& state = value[Value::kState];
  const auto unread = [](Bytes what) {
    return PickledArray{.dtype = no_sizes, .shape = no_sizes, .data = no_sizes, .unread = what};
  };
  if (name.ends_with(pickle::kJoblibArray) && value[Value::kListItems].is(Value::Type::kBytes)) {
    return PickledArray{state.find("dtype"), state.find("shape"), value[Value::kListItems],
                        state.find("order").text == "F"};
  }
  if (name.find("joblib.numpy_pickle") != Bytes::npos && name.ends_with("NDArrayWrapper"))
    return unread("an array that joblib before 0.10 kept in a file of its own");
  // These callables take NumPy's own function and its state as their arguments.
  const bool is_jax = name.starts_with("jax.") && (name.ends_with("._reconstruct_array") ||
                                                   name.ends_with(".reconstruct_device_array"));
  if (is_jax || name == "dill._dill._create_array") return array_of_state(arguments[2]);
  if (!name.starts_with("numpy.")) return std::nullopt;
  if (name.ends_with("multiarray._reconstruct")) return array_of_state(state);
  if (name.ends_with("numeric._frombuffer")) {
    return PickledArray{arguments[1], arguments[2], arguments[0], arguments[3].text == "F",
                        arguments[4].is_sequence() ? &arguments[4] : nullptr};
  }
  if (name.ends_with("multiarray.scalar")) {
    return PickledArray{arguments[0], no_sizes, arguments[1], false, nullptr, true};
  }
  // The values of a masked array mean nothing without the mask.
  if (name.ends_with("._mareconstruct") || name.ends_with("._mrreconstruct"))
    return unread("a masked NumPy array");
  return std::nullopt;
}

Node node_of(const PickledArray& array, const pickle::Pickle& pickle, const Place& place,
             const ReadOptions& options) {
  if (!array.unread.empty()) {
    refuse(Rule::kUnsupportedDtype, place, std::string(array.unread) + " is not read",
           "save it again as a plain array, such as numpy.asarray(array) or array.filled()");
  }
  const ItemLayout layout = PickledDtype(place).layout(array.dtype);
  Shape shape = pickled_sizes(array.shape, "the shape", place);
  const TensorType type(layout.dtype.value_or(DType::kUint8), shape, place);
  const auto item_bytes = static_cast<int64_t>(layout.size);
  require_addressable(shape, item_bytes, place);
  const SharedBytes data = {array.data.text, pickle.texts};
  require_byte_count(type, type.count() * layout.size, data.view.size(), place);
  if (layout.dtype && !is_text(type.dtype()) && !array.is_fortran && array.axes == nullptr)
    return {.value = in_host_order({type, data}, layout, place.path, options), .unit = layout.unit};
  Strides strides = {0, array.is_fortran ? column_major_steps(shape, item_bytes)
                                         : row_major_steps(shape, item_bytes)};
  if (array.axes != nullptr) transpose_pickled(*array.axes, shape, strides, place);
  return read_items(data, layout, shape, strides, place.path, options);
}

Tensor tensor_of(const PickledArray& array, const pickle::Pickle& pickle, const Place& place,
                 const ReadOptions& options) {
  const Node node = node_of(array, pickle, place, options);
  if (!node.is<Tensor>() || node.unit) {
    refuse(Rule::kUnsupportedDtype, place, "records and dates are not read here",
           "save them again as numbers");
  }
  return *node.get<Tensor>();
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
