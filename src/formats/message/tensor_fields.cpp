#include "formats/message/tensor_fields.h"

#include <google/protobuf/descriptor.h>

#include <algorithm>
#include <array>
#include <set>
#include <span>
#include <string_view>

#include "base/text.h"
#include "encoding/proto/reflection.h"

namespace tenvert::message {
namespace {

using Fields = std::vector<const FieldDescriptor*>;
using Words = std::span<const std::string_view>;

constexpr std::array<std::string_view, 4> kShapeNames = {"shape", "dims", "dim", "sizes"};
constexpr std::array<std::string_view, 3> kDtypeNames = {"dtype", "datatype", "data_type"};
constexpr std::array<std::string_view, 4> kSizeNames = {"size", "dim_value", "value", "length"};
// Parts of field names. Only kValueWords mark a field of values.
constexpr std::array<std::string_view, 13> kValueWords = {
    "val",   "data",  "content", "element", "array", "raw",    "buf",
    "bytes", "float", "double",  "ints",    "bools", "strings"};
constexpr std::array<std::string_view, 5> kOtherWords = {"valid", "metadata", "stride", "interval",
                                                         "lod"};
constexpr std::array<std::string_view, 5> kSparseWords = {"indices", "index", "indptr", "keys",
                                                          "coords"};

bool is_called(const FieldDescriptor& field, Words names) {
  return std::ranges::count(names, lowercase(field.name())) > 0;
}

bool mentions(const FieldDescriptor& field, Words words) {
  const std::string name = lowercase(field.name());
  return std::ranges::any_of(
      words, [&](std::string_view word) { return name.find(word) != std::string::npos; });
}

Fields fields_of(const Descriptor& type) {
  Fields fields;
  for (int i = 0; i < type.field_count(); ++i) fields.push_back(type.field(i));
  return fields;
}

bool is_plain(const FieldDescriptor& field) {
  return field.message_type() == nullptr && field.enum_type() == nullptr;
}

bool is_plain_list(const FieldDescriptor* field) {
  return is_plain(*field) && field->is_repeated();
}
bool is_integral(const FieldDescriptor& field) {
  return is_plain(field) && is_integer(dtype_of_field(field));
}

// The route through `field` to the sizes: a list of integers, or a list of messages with a size.
Fields route_to_sizes(const FieldDescriptor& field, bool may_descend) {
  if (field.is_repeated() && is_integral(field)) return {&field};
  if (field.message_type() == nullptr || field.is_map() || (!field.is_repeated() && !may_descend))
    return {};
  const Fields inner = fields_of(*field.message_type());
  for (const FieldDescriptor* next : inner) {
    if (field.is_repeated()) {
      if (!next->is_repeated() && is_integral(*next) && is_called(*next, kSizeNames))
        return {&field, next};
    } else if (is_called(*next, kShapeNames) || is_called(*next, kSizeNames) || inner.size() == 1) {
      Fields route = route_to_sizes(*next, false);
      if (!route.empty()) return route.insert(route.begin(), &field), route;
    }
  }
  return {};
}

// The fields that are named like values, or else any numbers, unless they are as alike as `mean`
// and `std`.
std::vector<ValuesField> find_values(const Fields& fields, bool has_dtype) {
  std::vector<ValuesField> named;
  std::vector<ValuesField> others;
  for (const FieldDescriptor* field : fields) {
    if (mentions(*field, kOtherWords) || mentions(*field, kSparseWords) ||
        is_called(*field, kShapeNames))
      continue;
    const bool is_named = mentions(*field, kValueWords);
    if (is_plain_list(field)) {
      if (is_named || !is_text(dtype_of_field(*field)))
        (is_named ? named : others).push_back({field});
    } else if (field->type() == FieldDescriptor::TYPE_BYTES && has_dtype) {
      (is_named ? named : others).push_back({field});
    } else if (field->message_type() != nullptr && !field->is_repeated() &&
               (is_named || field->name().ends_with("_list"))) {
      const Fields inner = fields_of(*field->message_type());
      if (!std::ranges::all_of(inner, is_plain_list)) continue;
      for (const FieldDescriptor* list : inner) named.push_back({list, field});
    }
  }
  if (!named.empty()) return named;
  std::set<FieldDescriptor::Type> types;
  for (const ValuesField& one : others) {
    if (!types.insert(one.field->type()).second) return {};
  }
  return others;
}

const FieldDescriptor* find_raw_beside(const Descriptor& type) {
  const Descriptor* const call = type.containing_type();
  if (call == nullptr) return nullptr;
  const FieldDescriptor* const raw =
      type.name() == "InferInputTensor"    ? call->FindFieldByName("raw_input_contents")
      : type.name() == "InferOutputTensor" ? call->FindFieldByName("raw_output_contents")
                                           : nullptr;
  return raw != nullptr && raw->is_repeated() && raw->type() == FieldDescriptor::TYPE_BYTES
             ? raw
             : nullptr;
}

}  // namespace

bool ValuesField::is_raw() const { return !field->is_repeated(); }

bool TensorFields::includes(const FieldDescriptor& field) const {
  return &field == dtype || std::ranges::count(shape, &field) > 0 ||
         std::ranges::any_of(values, [&](const ValuesField& one) {
           return one.field == &field || one.container == &field;
         });
}

std::optional<TensorFields> find_tensor_fields(const Descriptor& type) {
  const Fields fields = fields_of(type);
  TensorFields tensor;
  for (const std::string_view name : kShapeNames) {
    for (const FieldDescriptor* field : fields) {
      if (tensor.shape.empty() && lowercase(field->name()) == name)
        tensor.shape = route_to_sizes(*field, true);
    }
  }
  if (tensor.shape.empty()) return std::nullopt;
  const auto dtype = std::ranges::find_if(fields, [](const FieldDescriptor* field) {
    return is_called(*field, kDtypeNames) && !field->is_repeated() &&
           (field->enum_type() != nullptr || field->type() == FieldDescriptor::TYPE_STRING);
  });
  if (dtype != fields.end()) tensor.dtype = *dtype;
  tensor.values = find_values(fields, tensor.dtype != nullptr);
  if (tensor.values.empty()) return std::nullopt;
  for (const FieldDescriptor* field : fields) {
    // The values may lie elsewhere, as behind a URI that takes their place in a oneof.
    const bool replaces_values =
        field->real_containing_oneof() != nullptr && !tensor.includes(*field) &&
        std::ranges::any_of(tensor.values, [&](const ValuesField& one) {
          return (one.container != nullptr ? one.container : one.field)->containing_oneof() ==
                 field->containing_oneof();
        });
    const bool is_list = field->is_repeated() || field->type() == FieldDescriptor::TYPE_BYTES;
    if (replaces_values || (is_list && mentions(*field, kSparseWords)))
      tensor.exemptions.push_back(field);
  }
  if (tensor.dtype != nullptr) tensor.raw_beside = find_raw_beside(type);
  return tensor;
}

}  // namespace tenvert::message
