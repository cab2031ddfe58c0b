#include "formats/tflite/tensors.h"

#include <fmt/format.h>

#include <array>

#include "base/text.h"
#include "formats/common/stored.h"
#include "formats/tflite/fields.h"
#include "tensor/views.h"

namespace tenvert::tflite {
namespace {

constexpr uint8_t kResourceType = 13;
constexpr uint8_t kVariantType = 14;

// A count, an offset for each string and one for the end, and then the text.
Tensor read_strings(const SharedBytes& data, const TensorType& type, const Place& place) {
  const auto word = [data](size_t i) -> size_t {
    return load<uint32_t>(&data.view[i * sizeof(uint32_t)]);
  };
  const size_t words = data.view.size() / sizeof(uint32_t);
  bool is_sound = words >= 2 && word(0) <= words - 2;
  for (size_t i = 1; is_sound && i <= word(0); ++i)
    is_sound = word(i) <= word(i + 1) && word(i + 1) <= data.view.size();
  if (!is_sound)
    refuse(Rule::kCorrupt, place, "a string lies outside its buffer", "convert the model again");
  require_value_count(type, type.count(), word(0), place);
  return as_string_if_utf8({type, [data, word](size_t first, size_t count, char* out) {
                              for (size_t i = first + 1; i <= first + count; ++i) {
                                store(out, data.view.substr(word(i), word(i + 1) - word(i)));
                                out += sizeof(Bytes);
                              }
                            }});
}

Tensor read_values(const FlatTable& tensor, const SharedBytes& data, const TensorType& type,
                   const Place& place, const ReadOptions& options) {
  if (const auto sparsity = tensor.table(TensorField::kSparsity))
    return densified(*sparsity, data, type, place);
  if (is_text(type.dtype())) return read_strings(data, type, place);
  const size_t bits = info(type.dtype()).bits;
  if (bits >= 8 || type.dtype() == DType::kBool) return read_block(data, type, place, options);
  const size_t per_byte = 8 / bits;
  require_byte_count(type, (type.count() + per_byte - 1) / per_byte, data.view.size(), place);
  return unpacked(Tensor::of_bytes(data), type);
}

}  // namespace

std::optional<DType> dtype_of(const FlatTable& tensor) {
  using enum DType;
  constexpr std::array kByNumber = std::to_array<std::optional<DType>>(
      {kFloat32,     kFloat16,   kInt32,  kUint8,   kInt64,      kString, kBool,
       kInt16,       kComplex64, kInt8,   kFloat64, kComplex128, kUint64, std::nullopt,
       std::nullopt, kUint32,    kUint16, kInt4,    kBfloat16,   kInt2,   kUint4});
  const auto number = tensor.number<uint8_t>(TensorField::kType);
  return number < kByNumber.size() ? kByNumber[number] : std::nullopt;
}

std::string kind_name(const FlatTable& tensor) {
  const auto number = tensor.number<uint8_t>(TensorField::kType);
  if (number == kResourceType) return "resource";
  return number == kVariantType ? "variant" : fmt::format("type {}", number);
}

std::string tensor_name(const FlatTable& tensor, size_t index) {
  const Bytes name = tensor.text(TensorField::kName);
  return name.empty() ? fmt::format("tensor_{}", index) : std::string(name);
}

void refuse_index(std::string_view what, int64_t index, size_t count) {
  refuse(Rule::kCorrupt, {},
         fmt::format("the model refers to {} {}, and has {}", what, index, counted(count, what)),
         "convert or download the model again");
}

std::shared_ptr<const Quantization> quantization_of(const FlatTable& tensor, const Place& place,
                                                    const SharedBytes& file) {
  const auto table = tensor.table(TensorField::kQuantization);
  if (!table) return nullptr;
  const auto vector = [&](int field, DType dtype) {
    const Bytes bytes = table->elements(field, item_size(dtype));
    return Tensor(TensorType::vector(dtype, bytes.size() / item_size(dtype)),
                  SharedBytes{bytes, file.owner});
  };
  Quantization found = {vector(QuantizationField::kScales, DType::kFloat32),
                        vector(QuantizationField::kZeroPoints, DType::kInt64)};
  const size_t count = found.scales.count();
  if (count == 0) return nullptr;
  // One zero point may serve all the scales.
  if (found.zero_points.count() < std::min<size_t>(count, 2))
    found.zero_points = padded(found.zero_points, TensorType::vector(DType::kInt64, count));
  const Shape shape = tensor.integers<int32_t>(TensorField::kShape);
  // Early converters gave a bias the axis of its filter.
  if (count > 1)
    found.axis = shape.size() == 1 ? 0 : table->number<uint32_t>(QuantizationField::kAxis);
  if (found.zero_points.count() != count ||
      (found.axis &&
       (*found.axis >= shape.size() || shape[*found.axis] != static_cast<int64_t>(count)))) {
    refuse(Rule::kElementCount, place,
           fmt::format("{} and {} do not fit axis {} of shape {}", counted(count, "scale"),
                       counted(found.zero_points.count(), "zero point"), found.axis.value_or(0),
                       format_shape(shape)),
           "quantize the model again");
  }
  return std::make_shared<const Quantization>(std::move(found));
}

Node read_constant(const FlatTable& tensor, const SharedBytes& data, const Place& place,
                   const ReadContext& context) {
  const Shape shape = tensor.integers<int32_t>(TensorField::kShape);
  const auto dtype = dtype_of(tensor);
  if (!dtype) {
    return {Unreadable({Rule::kUnsupportedDtype, Severity::kError, place,
                        "TFLite's " + kind_name(tensor) + " cannot be decoded"},
                       {shape, {"unknown", data.view.size()}, Tensor::of_bytes(data)})};
  }
  try {
    return {.value = read_values(tensor, data, {*dtype, shape, place}, place, context.options),
            .quantization = quantization_of(tensor, place, context.input.content)};
  } catch (DataError& fault) {
    // A fault without a place is the whole file's.
    if (fault.finding.place.path.empty()) throw;
    return {Unreadable(std::move(fault.finding))};
  }
}

}  // namespace tenvert::tflite
