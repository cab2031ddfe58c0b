#include "formats/common/pickled_objects.h"

#include <algorithm>
#include <charconv>

#include "base/text.h"
#include "formats/common/pickled_arrays.h"
#include "formats/common/stored.h"
#include "tensor/convert.h"

namespace tenvert {
namespace {

// One number or several, as elements of their own dtype.
struct PickledNumber {
  DType dtype;
  std::string bytes;
};

std::optional<Tensor> numpy_scalar(const pickle::Value& value, const pickle::Pickle& pickle) {
  std::optional<Tensor> scalar;
  if (const auto array = as_pickled_array(value); array && array->is_scalar)
    Findings().attempt([&] { scalar = tensor_of(*array, pickle, {}, {}); });
  return scalar;
}

std::optional<PickledNumber> pickled_number(const pickle::Value& value,
                                            const pickle::Pickle& pickle) {
  using Type = pickle::Value::Type;
  if (value.is(Type::kBool)) return {{DType::kBool, little_endian(value.number != 0)}};
  if (value.is(Type::kInteger)) return {{DType::kInt64, little_endian(value.number)}};
  if (value.is(Type::kFloat)) return {{DType::kFloat64, little_endian(value.number)}};
  if (value.is(Type::kHugeInteger)) {
    const bool is_hex = value.text.starts_with("0x");
    const Bytes digits = value.text.substr(is_hex ? 2 : 0);
    uint64_t number = 0;
    const auto [end, fault] =
        std::from_chars(digits.begin(), digits.end(), number, is_hex ? 16 : 10);
    if (fault != std::errc() || end != digits.end()) return std::nullopt;
    return {{DType::kUint64, little_endian(number)}};
  }
  if (const pickle::Value& parts = value[pickle::Value::kArguments];
      name_of(value) == "builtins.complex" && parts[0].is(Type::kFloat) &&
      parts[1].is(Type::kFloat))
    return {{DType::kComplex128, little_endian(parts[0].number) + little_endian(parts[1].number)}};
  const auto scalar = numpy_scalar(value, pickle);
  if (!scalar || is_text(scalar->dtype())) return std::nullopt;
  Buffer scratch;
  return {{scalar->dtype(), std::string(scalar->read(0, 1, scratch))}};
}

std::optional<Tensor> uniform_numbers(std::span<const pickle::Value* const> items,
                                      const pickle::Pickle& pickle) {
  using Run = PickledNumber;
  std::vector<Run> runs;
  for (const pickle::Value* const item : items) {
    const auto number = pickled_number(*item, pickle);
    if (!number) return std::nullopt;
    if (runs.empty() || runs.back().dtype != number->dtype) runs.push_back({number->dtype});
    runs.back().bytes += number->bytes;
  }
  const auto vector_of = [](DType dtype, std::string bytes) {
    const TensorType type = TensorType::vector(dtype, bytes.size() / item_size(dtype));
    return Tensor(type, SharedBytes::own(std::move(bytes)));
  };
  if (runs.size() == 1) return vector_of(runs[0].dtype, std::move(runs[0].bytes));

  const DType widest = std::ranges::max(runs, {}, &Run::dtype).dtype;
  const DType common = is_complex(widest) ? DType::kComplex128
                       : is_float(widest) ? DType::kFloat64
                       : std::ranges::count(runs, DType::kUint64, &Run::dtype) > 0 ? DType::kUint64
                                                                                   : DType::kInt64;
  std::string bytes;
  Buffer scratch;
  for (Run& run : runs) {
    const Tensor part = vector_of(run.dtype, std::move(run.bytes));
    if (run.dtype != common && find_changes(part, common).changed.count > 0) return std::nullopt;
    bytes += converted(part, common).read(0, part.count(), scratch);
  }
  return vector_of(common, std::move(bytes));
}

std::optional<Tensor> uniform_text(std::span<const pickle::Value* const> items,
                                   const pickle::Pickle& pickle) {
  std::vector<Bytes> elements;
  const auto owners =
      std::make_shared<std::pair<std::shared_ptr<const void>, std::vector<Tensor>>>();
  owners->first = pickle.texts;
  size_t strings = 0;
  Buffer scratch;
  for (const pickle::Value* const item : items) {
    if (item->is_text()) {
      elements.push_back(item->text);
      strings += item->is(pickle::Value::Type::kString) ? 1U : 0U;
      continue;
    }
    const auto scalar = numpy_scalar(*item, pickle);
    if (!scalar || !is_text(scalar->dtype())) return std::nullopt;
    elements.push_back(owners->second.emplace_back(*scalar).read_as<Bytes>(0, 1, scratch)[0]);
    strings += scalar->dtype() == DType::kString ? 1U : 0U;
  }
  if (strings != 0 && strings != items.size()) return std::nullopt;
  const Tensor text =
      Tensor::of_text(TensorType::vector(DType::kBytes, items.size()), std::move(elements), owners);
  // Python 2's strings may be any bytes.
  return strings == items.size() ? as_string_if_utf8(text) : text;
}

}  // namespace

std::optional<Tensor> uniform_objects(std::span<const pickle::Value* const> items,
                                      const pickle::Pickle& pickle) {
  if (auto text = uniform_text(items, pickle)) return text;
  return uniform_numbers(items, pickle);
}

}  // namespace tenvert
