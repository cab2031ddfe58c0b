#include "formats/common/pickled_fields.h"

#include <fmt/format.h>

#include <fmt/ranges.h>
#include <bit>

#include "base/text.h"
#include "formats/common/pickled_arrays.h"
#include "formats/common/stored.h"
#include "tensor/convert.h"

namespace tenvert {
namespace {

// Protocols 0 and 1 make an object with this function, from its class, base and the base's value.
constexpr std::string_view kReconstructor = "copyreg._reconstructor";

template <class Float>
std::string python_float(Float number) {
  std::string text = fmt::format("{}", number);
  return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

std::string text_or_size(Bytes text) {
  return is_utf8(text) ? std::string(text) : "(" + counted(text.size(), "byte") + ")";
}

std::optional<std::string> numpy_scalar_text(const Tensor& scalar) {
  Buffer scratch;
  const auto as = [&](DType dtype, auto zero) {
    return converted(scalar, dtype).read_as<decltype(zero)>(0, 1, scratch)[0];
  };
  switch (kind_of(scalar.dtype())) {
    case Kind::kBool:
      return scalar.read(0, 1, scratch)[0] != 0 ? "True" : "False";
    case Kind::kUnsigned:
      return std::to_string(as(DType::kUint64, uint64_t{}));
    case Kind::kSigned:
      return std::to_string(as(DType::kInt64, int64_t{}));
    case Kind::kFloat:
      return scalar.dtype() == DType::kFloat64 ? python_float(as(DType::kFloat64, 0.0))
                                               : python_float(as(DType::kFloat32, 0.0F));
    case Kind::kText:
      return text_or_size(scalar.read_as<std::string_view>(0, 1, scratch)[0]);
    default:
      return std::nullopt;
  }
}

class KeySpeller {
  using Value = pickle::Value;
  using Type = Value::Type;
  static constexpr size_t kLongest = 4096;
  static constexpr size_t kDeepest = 16;

 public:
  explicit KeySpeller(const pickle::Pickle& pickle) : pickle_(pickle) {}

  bool add(const Value& value, size_t depth) {
    const auto array = as_pickled_array(value);
    if (depth > kDeepest || value.is(Type::kPersistentId) || (array && !array->is_scalar) ||
        name_of(value).starts_with("torch._"))
      return false;
    const Bytes bytes = array ? array->data.text : value.text;
    const bool is_binary =
        (value.is_text() || (array && is_numpy_bytes(*array))) && !is_utf8(bytes);
    looked_at += 1 + bytes.size();
    if (looked_at > kLongest && depth > 0) return false;
    if (is_binary) {
      const std::vector<uint8_t> octets(bytes.begin(), bytes.end());
      text += fmt::format("0x{:02x}", fmt::join(octets, ""));
    } else if (const auto scalar = scalar_text(value, pickle_)) {
      text += value.is_text() && depth > 0 ? "'" + *scalar + "'" : *scalar;
    } else {
      return value.is(Type::kObject) ? add_call(value, depth) : add_all(value.items, depth);
    }
    return true;
  }

  std::string text;
  size_t looked_at = 0;

 private:
  static bool is_numpy_bytes(const PickledArray& scalar) {
    return scalar.dtype[Value::kArguments][0].text.starts_with('S');
  }

  bool add_all(std::span<const Value* const> items, size_t depth) {
    text += '(';
    for (size_t i = 0; i < items.size(); ++i) {
      if (i > 0) text += ", ";
      if (!add(*items[i], depth + 1)) return false;
    }
    text += ')';
    return true;
  }

  bool add_call(const Value& object, size_t depth) {
    const Value& arguments = object[Value::kArguments];
    if (arguments.items.size() > kLongest) return false;
    std::vector<const Value*> parts;
    if (name_of(object) != kReconstructor) {
      parts.assign(arguments.items.begin(), arguments.items.end());
    } else if (!arguments[2].is(Type::kNone)) {
      parts.push_back(&arguments[2]);
    }
    for (const auto part : {Value::kState, Value::kListItems, Value::kDictItems}) {
      if (!object[part].is(Type::kNone)) parts.push_back(&object[part]);
    }
    text += class_name(object);
    looked_at += class_name(object).size() + parts.size();
    return (!parts.empty() || depth > 0) && add_all(parts, depth);
  }

  const pickle::Pickle& pickle_;
};

}  // namespace

std::optional<std::string> key_name(const pickle::Value& key, const pickle::Pickle& pickle,
                                    size_t& looked_at) {
  KeySpeller speller(pickle);
  const bool is_spelt = speller.add(key, 0);
  looked_at += speller.looked_at;
  return is_spelt ? std::optional(std::move(speller.text)) : std::nullopt;
}

std::string_view class_name(const pickle::Value& object) {
  std::string_view name = name_of(object);
  if (name == kReconstructor) name = name_of(object[pickle::Value::kArguments][0]);
  return name.substr(name.rfind('.') + 1);
}

std::optional<std::string> scalar_text(const pickle::Value& value, const pickle::Pickle& pickle) {
  using Type = pickle::Value::Type;
  switch (value.type) {
    case Type::kNone:
      return "None";
    case Type::kBool:
      return value.number != 0 ? "True" : "False";
    case Type::kInteger:
      return std::to_string(value.number);
    case Type::kFloat:
      return python_float(std::bit_cast<double>(value.number));
    case Type::kHugeInteger:
    case Type::kString:
    case Type::kBytes:
    case Type::kGlobal:
      return text_or_size(value.text);
    default:
      break;
  }
  std::optional<std::string> text;
  if (const auto array = as_pickled_array(value); array && array->is_scalar) {
    Findings().attempt([&] { text = numpy_scalar_text(tensor_of(*array, pickle, {}, {})); });
  }
  return text;
}

std::optional<Tensor> scalar_data(std::span<const pickle::Value* const> values,
                                  const pickle::Pickle& pickle) {
  using Type = pickle::Value::Type;
  std::vector<int64_t> integers;
  std::vector<double> reals;
  std::vector<std::string> others;
  for (const pickle::Value* const value : values) {
    if (value->is(Type::kInteger) || value->is(Type::kBool)) {
      integers.push_back(value->number);
      reals.push_back(static_cast<double>(value->number));
    } else if (value->is(Type::kFloat)) {
      reals.push_back(std::bit_cast<double>(value->number));
    } else if (value->is(Type::kHugeInteger) || (value->is_text() && !is_utf8(value->text)) ||
               (value->is(Type::kBytes) && !looks_like_text(value->text))) {
      others.emplace_back(value->text);
    } else if (const auto array = as_pickled_array(*value)) {
      const Tensor scalar = tensor_of(*array, pickle, {}, {});
      if (is_text(scalar.dtype())) continue;
      Buffer scratch;
      reals.push_back(converted(scalar, DType::kFloat64).read_as<double>(0, 1, scratch)[0]);
      if (!is_float(scalar.dtype())) {
        const Tensor wide =
            converted(scalar, scalar.dtype() == DType::kUint64 ? DType::kUint64 : DType::kInt64);
        integers.push_back(wide.read_as<int64_t>(0, 1, scratch)[0]);
      }
    }
  }
  const auto vector_of = [](DType dtype, const auto& numbers) {
    const std::string bytes(reinterpret_cast<const char*>(numbers.data()),
                            numbers.size() * sizeof(numbers[0]));
    return Tensor(TensorType::vector(dtype, numbers.size()), SharedBytes::own(bytes));
  };
  if (reals.size() > integers.size()) return vector_of(DType::kFloat64, reals);
  if (others.empty())
    return integers.empty() ? std::nullopt : std::optional(vector_of(DType::kInt64, integers));
  for (const int64_t number : integers) others.push_back(std::to_string(number));
  const TensorType type = TensorType::vector(DType::kBytes, others.size());
  return Tensor::of_text(type, std::move(others));
}

std::optional<Tensor> text_data(std::span<const pickle::Value* const> values,
                                const pickle::Pickle& pickle) {
  std::vector<std::string> texts;
  bool has_text = false;
  for (const pickle::Value* const value : values) {
    const auto scalar = as_pickled_array(*value);
    const Bytes code = scalar ? scalar->dtype[pickle::Value::kArguments][0].text : "";
    has_text = has_text || value->is_text() || code.starts_with('U') || code.starts_with('S');
    const bool is_rounded = value->is(pickle::Value::Type::kFloat);
    texts.push_back(value->is_text() || is_rounded ? std::string(value->text)
                                                   : scalar_text(*value, pickle).value_or(""));
  }
  if (!has_text) return std::nullopt;
  const TensorType type = TensorType::vector(DType::kBytes, texts.size());
  return as_string_if_utf8(Tensor::of_text(type, std::move(texts)));
}

std::optional<Tensor> array_module_data(const pickle::Value& value) {
  if (!value.is(pickle::Value::Type::kObject) || name_of(value) != "array._array_reconstructor")
    return std::nullopt;
  const pickle::Value& arguments = value[pickle::Value::kArguments];
  // CPython's codes for little-endian floats.
  constexpr int64_t kFloat = 14;
  constexpr int64_t kDouble = 16;
  if (arguments[2].number != kFloat && arguments[2].number != kDouble) return std::nullopt;
  const DType dtype = arguments[2].number == kFloat ? DType::kFloat32 : DType::kFloat64;
  const TensorType type = TensorType::vector(dtype, arguments[3].text.size() / item_size(dtype));
  return converted(
      {type, SharedBytes::own(std::string(arguments[3].text.substr(0, type.storage_size())))},
      DType::kFloat64);
}

}  // namespace tenvert
