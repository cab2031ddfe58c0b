#include "formats/message/dtype_names.h"

#include <google/protobuf/descriptor.h>
#include <tensorflow/core/framework/types.pb.h>

#include <algorithm>
#include <array>
#include <vector>

#include "base/text.h"
#include "encoding/proto/field_copy.h"
#include "encoding/proto/reflection.h"
#include "formats/common/oip_datatypes.h"

namespace tenvert::message {
namespace {

constexpr std::array kOtherNames = std::to_array<DTypeName>({
    {"float4e2m1", DType::kFloat4E2m1fn},
    {"float8e8m0", DType::kFloat8E8m0fnu},
    {"sint32", DType::kInt32},
    {"sint64", DType::kInt64},
    {"object", DType::kBytes},
});

constexpr std::array kWiderNames = std::to_array<DTypeName>(
    {{"float", DType::kFloat64}, {"int", DType::kInt64}, {"u8", DType::kUint64}});

template <class Names>
std::optional<DType> look_up(const Names& names, std::string_view name) {
  const auto found = std::ranges::find(names, name, &DTypeName::name);
  return found == names.end() ? std::nullopt : std::optional(found->dtype);
}

std::string without_underscores(std::string text) {
  std::erase(text, '_');
  return text;
}

// NumPy's short form: a byte order, a kind and a size, as in <f4.
std::optional<DType> dtype_of_code(std::string_view code) {
  if (code.starts_with('<') || code.starts_with('|') || code.starts_with('='))
    code.remove_prefix(1);
  for (const DTypeInfo& entry : all_dtypes()) {
    const bool is_numpys =
        (kBasicDTypes | kComplexDTypes).contains(entry.dtype) || entry.dtype == DType::kFloat16;
    // The letters are in the order of Kind.
    if (is_numpys &&
        code == "buifc"[static_cast<size_t>(entry.kind)] + std::to_string(entry.item_size))
      return entry.dtype;
  }
  return std::nullopt;
}

std::optional<DType> dtype_spelt(std::string_view name) {
  if (const auto dtype = guess_dtype(name)) return dtype;
  const std::string bare = without_underscores(lowercase(name));
  for (const DTypeInfo& entry : all_dtypes()) {
    if (without_underscores(std::string(entry.name)) == bare) return entry.dtype;
  }
  if (const auto dtype = look_up(kOtherNames, bare)) return dtype;
  return dtype_of_code(name);
}

std::vector<std::string_view> names_in(const google::protobuf::EnumDescriptor& type) {
  std::vector<std::string_view> names;
  for (int i = 0; i < type.value_count(); ++i) names.emplace_back(type.value(i)->name());
  return names;
}

// The names that a string field chooses from.
std::vector<std::string_view> names_like(const FieldDescriptor& field, std::string_view earlier) {
  if (earlier.starts_with("DT_")) return names_in(*tensorflow::DataType_descriptor());
  std::vector<std::string_view> names;
  if (earlier.empty() ? field.name() == "datatype"
                      : look_up(oip::kDatatypes, earlier).has_value()) {
    for (const DTypeName& entry : oip::kDatatypes) names.push_back(entry.name);
  } else {
    for (const DTypeInfo& entry : all_dtypes()) names.push_back(entry.name);
  }
  return names;
}

}  // namespace

std::optional<DType> dtype_named(std::string_view name) {
  for (;;) {
    if (const auto dtype = dtype_spelt(name)) return dtype;
    const size_t end = name.find('_');
    if (end == std::string_view::npos) return std::nullopt;
    name.remove_prefix(end + 1);
  }
}

std::optional<DType> wider_dtype_named(std::string_view name) { return look_up(kWiderNames, name); }

std::string stated_dtype(const Message& message, const FieldDescriptor& field) {
  if (field.enum_type() == nullptr) return text_at(message, field);
  const auto number = static_cast<int>(number_bits(message, field));
  const auto name = enum_name(field, number);
  return name ? std::string(*name) : std::to_string(number);
}

std::optional<std::string> name_for(DType dtype, const FieldDescriptor& field,
                                    std::string_view earlier) {
  if (dtype_named(earlier) == dtype) return std::string(earlier);
  const auto names =
      field.enum_type() != nullptr ? names_in(*field.enum_type()) : names_like(field, earlier);
  auto found = std::ranges::find(names, dtype, dtype_named);
  // Most formats have one name for strings and bytes.
  if (found == names.end() && is_text(dtype))
    found = std::ranges::find(names, dtype == DType::kString ? DType::kBytes : DType::kString,
                              dtype_named);
  return found == names.end() ? std::nullopt : std::optional(std::string(*found));
}

}  // namespace tenvert::message
