#include "formats/message/field_writer.h"

#include <fmt/format.h>
#include <google/protobuf/descriptor.h>

#include <algorithm>
#include <charconv>
#include <cstring>

#include "base/text.h"
#include "encoding/proto/field_copy.h"
#include "encoding/proto/reflection.h"
#include "formats/common/rounding.h"
#include "ops/edit/cast.h"
#include "ops/select.h"

namespace tenvert::message {
namespace {

// What limits an edit to this tensor, as in features=.
std::string edit_limit(const Place& place) {
  return place.path.empty() ? "" : escaped_glob(place.path.text()) + "=";
}

template <class T>
std::optional<uint64_t> parse_bits(std::string_view text) {
  T number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  if constexpr (std::is_integral_v<T>) return static_cast<uint64_t>(number);
  uint64_t bits = 0;
  std::memcpy(&bits, &number, sizeof number);
  return bits;
}

std::optional<uint64_t> parse_number(DType dtype, std::string_view text) {
  switch (dtype) {
    case DType::kBool:
      return text == "true" || text == "false" ? std::optional<uint64_t>(text == "true")
                                               : std::nullopt;
    case DType::kFloat32:
      return parse_bits<float>(text);
    case DType::kFloat64:
      return parse_bits<double>(text);
    case DType::kInt64:
      return parse_bits<int64_t>(text);
    case DType::kUint32:
      return parse_bits<uint32_t>(text);
    case DType::kUint64:
      return parse_bits<uint64_t>(text);
    default:
      return parse_bits<int32_t>(text);
  }
}

}  // namespace

void put_from_text(Slot slot, std::string_view text, const Place& place) {
  const FieldDescriptor& field = *slot.field;
  const DType dtype = dtype_of_field(field);
  if (is_text(dtype)) return put_text(*slot.message, field, std::string(text));
  auto bits = parse_number(dtype, text);
  if (const auto* const type = field.enum_type()) {
    if (const auto* const named = type->FindValueByName(std::string(text))) bits = named->number();
    if (!bits || (has_closed_enum(field) && !enum_name(field, static_cast<int>(*bits))))
      throw DataError(unknown_enum_value(place, text, field));
  }
  if (!bits) {
    refuse(Rule::kValueType, place, fmt::format("{} is no {}", quote(text), name_of(dtype)),
           dtype == DType::kBool ? "write true or false" : "it runs from " + describe_range(dtype));
  }
  put_number(*slot.message, field, *bits);
}

Tensor fitted(const Tensor& tensor, const FieldDescriptor& field, const Place& place,
              const WriteContext& context) {
  const DType carrier = dtype_of_field(field);
  if (is_text(tensor.dtype()) != is_text(carrier) || is_complex(tensor.dtype())) {
    refuse(Rule::kValueType, place,
           fmt::format("{} is a field of {}, found {}", field.full_name(), field.type_name(),
                       name_of(tensor.dtype())));
  }
  const Rounding rounding = context.options.may_round ? Rounding::kAllowed : Rounding::kRefused;
  if (context.has_bare_numbers && tensor.dtype() == DType::kFloat64 && carrier == DType::kFloat32)
    return as_float32(tensor, rounding, place);
  try {
    return cast(tensor, carrier, is_float(carrier) ? rounding : Rounding::kRefused, place);
  } catch (DataError& error) {
    error.finding.message += fmt::format(", the type of {}", field.full_name());
    if (!is_float(carrier) && error.finding.help.suggests(Flag::kLossy)) {
      error.finding.help = Hint(
          "to round toward zero, add {} {}",
          Option{Flag::kCast, edit_limit(place) + std::string(name_of(carrier))}, Flag::kLossy);
    }
    throw;
  }
}

void put_tensor(Slot slot, const Tensor& tensor, const Place& place, const WriteContext& context,
                Attachments* attached) {
  const FieldDescriptor& field = *slot.field;
  Message& message = *slot.message;
  if (!field.is_repeated() && field.type() == FieldDescriptor::TYPE_BYTES &&
      tensor.dtype() == DType::kUint8 && tensor.ndim() == 1)
    return put_text(message, field, std::string(tensor.storage().view));
  // Dimensions of 1, as around one row of a batch, hold no information.
  const auto long_axes =
      std::ranges::count_if(tensor.shape(), [](int64_t size) { return size != 1; });
  if (long_axes > (field.is_repeated() ? 1 : 0)) {
    refuse(Rule::kShapeMismatch, place,
           fmt::format("{} holds {}, found {}", field.full_name(),
                       field.is_repeated() ? "a flat list" : "one value", tensor.type().describe()),
           field.is_repeated()
               ? Hint("to flatten it, add {}", Option{Flag::kReshape, edit_limit(place) + "-1"})
               : Hint());
  }
  if (field.enum_type() != nullptr) {
    if (is_text(tensor.dtype()))
      return tensor.for_each_text([&](Bytes name) { put_from_text(slot, name, place); });
    const SharedBytes numbers = fitted(tensor, field, place, context).storage();
    for (size_t i = 0; i < tensor.count(); ++i)
      put_from_text(slot, std::to_string(load<int32_t>(numbers.view.data() + i * sizeof(int32_t))),
                    place);
    return;
  }
  const Tensor values = fitted(tensor, field, place, context).flattened();
  if (field.is_repeated() && attached != nullptr)
    return attached->add(message, field.number(), values);
  if (is_text(values.dtype()))
    return values.for_each_text([&](Bytes text) { put_text(message, field, std::string(text)); });
  for (size_t i = 0; i < values.count(); ++i) {
    uint64_t bits = 0;
    values.copy_to(i, 1, reinterpret_cast<char*>(&bits));
    put_number(message, field, bits);
  }
}

}  // namespace tenvert::message
