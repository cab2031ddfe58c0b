#include "formats/common/pickled_frames.h"

#include <algorithm>
#include <array>

#include "formats/common/pickled_arrays.h"
#include "formats/common/pickled_fields.h"
#include "tensor/convert.h"

namespace tenvert {
namespace {

class FrameReader {
  using Value = pickle::Value;
  using Type = Value::Type;

  static constexpr size_t kMostColumns = size_t{1} << 18;
  static constexpr size_t kLongestLabel = 1000;

 public:
  FrameReader(const pickle::Pickle& pickle, const Place& place) : pickle_(pickle), place_(place) {}

  std::vector<PickledColumn> read(const Value& frame) && {
    const Value& state = frame[Value::kState];
    const Value& newer = entry(state, "_mgr");
    const Value& manager = newer.is(Type::kNone) ? entry(state, "_data") : newer;
    // A Series, and any table before pandas 1.3, has a state in place of the arguments.
    const Value& older = entry(manager[Value::kState][3], "0.14.1");
    const bool is_older = older.is(Type::kDict);
    const Value& blocks = is_older ? entry(older, "blocks") : manager[Value::kArguments][0];
    const Value& axes = is_older ? entry(older, "axes") : manager[Value::kArguments][1];
    const bool is_series = axes.items.size() == 1;
    require(blocks.is_sequence() &&
            (is_series ? blocks.items.size() == 1 : axes.items.size() == 2));
    if (is_series) columns_.push_back({"values"});
    if (!is_series) name_columns(axes[0]);
    is_placed_.resize(columns_.size());
    for (size_t i = 0; i < blocks.items.size(); ++i) {
      const Value& arguments = blocks[i][Value::kArguments];
      add_block(
          is_older ? entry(blocks[i], "values") : arguments[0],
          is_series ? Shape{0} : positions(is_older ? entry(blocks[i], "mgr_locs") : arguments[1]));
    }
    require(std::ranges::count(is_placed_, false) == 0);
    add_index(axes[is_series ? 0 : 1]);
    return std::move(columns_);
  }

 private:
  void require(bool holds) const {
    if (holds) return;
    refuse(Rule::kUnsupportedDtype, place_,
           "a table of pandas in this layout is not read, as with labels that Arrow holds or that "
           "have several levels",
           "save it with to_csv(), or pickle to_numpy()");
  }

  const Value& entry(const Value& dict, Bytes key) const {
    constexpr size_t kMostEntries = 64;
    require(dict.items.size() <= kMostEntries);
    return dict.find(key);
  }

  // Strings and dates without a zone only wrap an array, as do the codes of categories.
  static const Value* array_in(const Value& values) {
    if (as_pickled_array(values)) return &values;
    const Value& state = values[Value::kState];
    const bool is_wrapper =
        name_of(values).ends_with("unpickle_NDArrayBacked") &&
        (name_of(state[0]) == "numpy.dtype" || name_of(state[0]).ends_with(".StringDtype"));
    return is_wrapper && as_pickled_array(state[1]) ? &state[1] : nullptr;
  }
  PickledColumn column_of(const Value& values) const {
    const Value& state = values[Value::kState];
    if (!name_of(state[0]).ends_with(".CategoricalDtype")) return {.array = array_in(values)};
    const Value* const categories =
        array_in(of_index(entry(state[0][Value::kState], "categories"), "data"));
    return {.array = categories != nullptr ? array_in(state[1]) : nullptr,
            .categories = categories};
  }
  const Value& of_index(const Value& index, Bytes key) const {
    return entry(index[Value::kArguments][1], key);
  }

  Shape counting(const Value& start, const Value& stop, const Value& step) const {
    Shape numbers;
    const int64_t end = stop.is(Type::kNone) ? -1 : stop.number;
    require(step.number != 0);
    for (int64_t at = start.number; step.number > 0 ? at < end : at > end;) {
      require(numbers.size() < kMostColumns);
      numbers.push_back(at);
      if (__builtin_add_overflow(at, step.number, &at)) break;
    }
    return numbers;
  }
  Shape integers(const Value& values) const {
    const auto array = as_pickled_array(values);
    if (!array || array->holds_objects()) {
      require(false);
      return {};
    }
    const Tensor tensor = tensor_of(*array, pickle_, place_, {});
    require(is_integer(tensor.dtype()) && tensor.count() <= kMostColumns);
    Shape numbers(tensor.count());
    converted(tensor, DType::kInt64)
        .copy_to(0, numbers.size(), reinterpret_cast<char*>(numbers.data()));
    return numbers;
  }
  Shape positions(const Value& where) const {
    const Value& slice = where[Value::kArguments];
    return name_of(where) == "builtins.slice" ? counting(slice[0], slice[1], slice[2])
                                              : integers(where);
  }

  void name_columns(const Value& index) {
    const Value* const labels = array_in(of_index(index, "data"));
    if (const auto array = labels != nullptr ? as_pickled_array(*labels) : std::nullopt;
        array && array->holds_objects()) {
      require(array->data.items.size() <= kMostColumns);
      for (const Value* const label : array->data.items) {
        const auto text = scalar_text(*label, pickle_);
        require(text && text->size() <= kLongestLabel);
        columns_.push_back({text.value_or("")});
      }
      return;
    }
    for (const int64_t number :
         labels != nullptr
             ? integers(*labels)
             : counting(of_index(index, "start"), of_index(index, "stop"), of_index(index, "step")))
      columns_.push_back({std::to_string(number)});
  }

  void add_block(const Value& values, const Shape& places) {
    PickledColumn column = column_of(values);
    const auto array = column.array != nullptr ? as_pickled_array(*column.array) : std::nullopt;
    const bool has_rows = array && array->shape.items.size() == 2;
    // The rows of a block that is still to be transposed are not those of its shape.
    require(!has_rows || array->axes == nullptr);
    require(has_rows ? static_cast<size_t>(array->shape[0].number) == places.size()
                     : places.size() == 1 || !array);
    for (size_t row = 0; row < places.size(); ++row) {
      const auto at = static_cast<size_t>(places[row]);
      require(at < columns_.size() && !is_placed_[at]);
      is_placed_[at] = true;
      column.name = std::move(columns_[at].name);
      if (has_rows) column.row = row;
      columns_[at] = column;
    }
  }

  void add_index(const Value& index) {
    if (of_index(index, "step").number == 1 && of_index(index, "start").number == 0) return;
    PickledColumn column = column_of(of_index(index, "data"));
    // A range has no array, and so gives its start, stop and step as fields.
    if (of_index(index, "step").is(Type::kInteger)) column.array = &index[Value::kArguments][1];
    column.name = "index";
    while (std::ranges::count(columns_, column.name, &PickledColumn::name) > 0) column.name += '_';
    columns_.push_back(std::move(column));
  }

  const pickle::Pickle& pickle_;
  const Place& place_;
  std::vector<PickledColumn> columns_;
  std::vector<bool> is_placed_;
};

}  // namespace

bool is_pickled_frame(const pickle::Value& value) {
  // Protocols 0 and 1 give the class as an argument. A subclass is known by its state.
  constexpr size_t kMostEntries = 64;
  const pickle::Value& state = value[pickle::Value::kState];
  if (!value.is(pickle::Value::Type::kObject) || state.items.size() > kMostEntries) return false;
  return std::ranges::any_of(std::array{"_mgr", "_data"}, [&](const char* key) {
    const pickle::Value& manager = state.find(key);
    return name_of(manager).ends_with("BlockManager") ||
           name_of(manager[pickle::Value::kArguments][0]).ends_with("BlockManager");
  });
}

std::vector<PickledColumn> columns_of(const pickle::Value& frame, const pickle::Pickle& pickle,
                                      const Place& place) {
  return FrameReader(pickle, place).read(frame);
}

}  // namespace tenvert
