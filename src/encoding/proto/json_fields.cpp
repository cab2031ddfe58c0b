#include "encoding/proto/json_fields.h"

#include <fmt/format.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "base/text.h"
#include "encoding/json/long_text.h"
#include "encoding/json/number_token.h"
#include "encoding/proto/reflection.h"
#include "encoding/proto/survey.h"
#include "encoding/proto/well_known.h"

namespace tenvert {
namespace {

std::string read_text(const JsonValue& value, const FieldDescriptor& field, const Path& path,
                      std::optional<size_t> index) {
  const bool is_bytes = field.type() == FieldDescriptor::TYPE_BYTES;
  if (value.is_string() && !is_bytes) return std::string(value.text());
  const Path at = index ? item_path(path, *index) : path;
  require_kind(value.is_string(), value, at, is_bytes ? "a base64 string" : "a string");
  return decode_base64(value, at);
}

// Go and JavaScript write a large double as its shortest digits, filled up with zeros.
bool is_shortest_spelling(std::string_view integer, double number) {
  const auto digits = [](std::string_view text) {
    std::string kept(text.substr(0, text.find('e')));
    std::erase(kept, '.');
    return kept.substr(0, kept.find_last_not_of('0') + 1);
  };
  return digits(integer) == digits(fmt::format("{}", number));
}

}  // namespace

void require_kind(bool holds, const JsonValue& value, const Path& path, std::string_view wanted) {
  if (holds) return;
  refuse(Rule::kValueType, {path, value.offset()},
         fmt::format("expected {}, found {}", wanted, value.describe()));
}

void JsonFieldReader::warn_nonstandard(const JsonValue& value, const Path& path,
                                       std::string message, Hint help) {
  findings_.warn(Rule::kNonstandardJson, {path, value.offset()}, std::move(message),
                 std::move(help));
}

void JsonFieldReader::read_key(const JsonValue& key, Message& entry, const Path& path) {
  const FieldDescriptor& field = *entry.GetDescriptor()->map_key();
  if (field.type() != FieldDescriptor::TYPE_BOOL) return read_single(key, entry, field, path);
  require_kind(key.text() == "true" || key.text() == "false", key, path, "true or false");
  entry.GetReflection()->SetBool(&entry, &field, key.text() == "true");
}

int JsonFieldReader::read_enum(const JsonValue& value, const Message& message,
                               const FieldDescriptor& field, const Path& path) {
  if (value.is_null() && is_null_value(field)) return 0;
  if (value.is_string() && !to_integer<int64_t>(value.text())) {
    const auto* const named = field.enum_type()->FindValueByName(std::string(value.text()));
    if (named != nullptr) return named->number();
  } else {
    const auto number = read_number<int32_t>(value, message, DType::kInt32, path);
    if (!has_closed_enum(field) || enum_name(field, number)) return number;
  }
  throw DataError(unknown_enum_value({path, value.offset()}, value.text(), field));
}

void JsonFieldReader::read_enums(const JsonValue& value, Message& message,
                                 const FieldDescriptor& field, const Path& path) {
  const JsonValue list = tree_.expand(value);
  size_t index = 0;
  for (const JsonValue& item : list.is_array() ? list.items() : std::span(&list, 1)) {
    message.GetReflection()->AddEnumValue(
        &message, &field, read_enum(item, message, field, item_path(path, index++)));
  }
}

void JsonFieldReader::read_values(const JsonValue& value, Message& message,
                                  const FieldDescriptor& field, const Path& path) {
  const DType dtype = dtype_of_field(field);
  if (is_text(dtype) && type_.use_of(field) == FieldUse::kValues) {
    auto text =
        read_long_text(tree_, value, dtype == DType::kBytes ? Base64::kAlways : Base64::kNever);
    if (text && text->ndim() == 1)
      return decoded_.borrowed.add(message, field.number(), std::move(*text));
  }
  std::vector<JsonValue> cells;
  const Block block =
      flatten(tree_, is_text(dtype) ? tree_.expand(value) : value,
              is_text(dtype) ? QuotedRuns::kAreStrings : QuotedRuns::kAreNumbers, cells);
  if (block.irregular) throw DataError(ragged_finding(*block.irregular, path));
  if (block.shape.size() > 1) {
    warn_nonstandard(value, path, "the values are nested", "write them as one flat list");
    decoded_.nesting[&message] = block.shape;
  }
  if (is_text(dtype)) {
    for (size_t i = 0; i < cells.size(); ++i) {
      message.GetReflection()->AddString(&message, &field, read_text(cells[i], field, path, i));
    }
    return;
  }
  const TensorType type(dtype, block.shape, {path, value.offset()});
  // As in a binary message, a tensor's bulk stays outside it.
  constexpr size_t kSmallestAttached = size_t{64} << 10;
  if (type.storage_size() >= kSmallestAttached && type_.use_of(field) == FieldUse::kValues &&
      !is_zigzag(field)) {
    return decoded_.borrowed.add(
        message, field.number(),
        decoder_.decode_numbers(cells, type, indexed_path(path, type)).tensor.flattened());
  }
  char* const out = append_elements(message, field, type.count());
  try {
    const bool sound = decoder_.decode_into(cells, type, path, out);
    // A faulty value is a zero that still counts; a faulty size would mislead.
    if (!sound && type_.use_of(field) == FieldUse::kShape) {
      decoded_.damaged.insert(&message);
      message.GetReflection()->ClearField(&message, &field);
    }
  } catch (const DataError&) {
    message.GetReflection()->ClearField(&message, &field);
    throw;
  }
}

template <class T>
T JsonFieldReader::read_number(const JsonValue& value, const Message& message, DType dtype,
                               const Path& path) {
  require_kind(value.is_scalar(), value, path, "one value");
  T number{};
  if (!decoder_.decode_into({&value, 1}, TensorType(dtype, {}), path,
                            reinterpret_cast<char*>(&number))) {
    decoded_.damaged.insert(&message);
  }
  return number;
}

void JsonFieldReader::read_single(const JsonValue& value, Message& message,
                                  const FieldDescriptor& field, const Path& path) {
  const auto& reflection = *message.GetReflection();
  const DType dtype = dtype_of_field(field);
  const auto number = [&]<class T>(T /*zero*/) {
    return read_number<T>(value, message, dtype, path);
  };
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_STRING:
      return reflection.SetString(&message, &field, read_text(value, field, path, std::nullopt));
    case FieldDescriptor::CPPTYPE_ENUM:
      return reflection.SetEnumValue(&message, &field, read_enum(value, message, field, path));
    case FieldDescriptor::CPPTYPE_BOOL:
      return reflection.SetBool(&message, &field, number(bool{}));
    case FieldDescriptor::CPPTYPE_FLOAT:
      return reflection.SetFloat(&message, &field, number(float{}));
    case FieldDescriptor::CPPTYPE_UINT32:
      return reflection.SetUInt32(&message, &field, number(uint32_t{}));
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return reflection.SetDouble(&message, &field, number(double{}));
    case FieldDescriptor::CPPTYPE_INT64:
      return reflection.SetInt64(&message, &field, number(int64_t{}));
    case FieldDescriptor::CPPTYPE_UINT64:
      return reflection.SetUInt64(&message, &field, number(uint64_t{}));
    default:
      return reflection.SetInt32(&message, &field, number(int32_t{}));
  }
}

void JsonFieldReader::read_value_number(const JsonValue& number, Message& value, const Path& path) {
  const FieldDescriptor& field = *value.GetDescriptor()->field(1);
  double parsed = 0;
  const auto remark =
      convert_token(number.text(), false, DType::kFloat64, reinterpret_cast<char*>(&parsed));
  if (remark == Remark::kOutOfRange) return read_single(number, value, field, path);
  if (remark == Remark::kBareNonFinite) {
    warn_nonstandard(number, path, fmt::format("a bare {} is not standard JSON", number.text()),
                     "strict parsers refuse it, and in quotes a Value takes it for a string");
  }
  if (remark == Remark::kRoundedInteger && !is_shortest_spelling(number.text(), parsed)) {
    findings_.error(
        Rule::kLossy, {path, number.offset()},
        fmt::format("a Value's number is a double, and {} would be rounded", number.describe()),
        "send it as a string");
  }
  value.GetReflection()->SetDouble(&value, &field, parsed);
}

}  // namespace tenvert
