#include "formats/common/message_view.h"

#include <fmt/format.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include "encoding/proto/reflection.h"
#include "formats/common/stored.h"
#include "tensor/convert.h"
#include "tensor/scalar.h"

namespace tenvert {
namespace {

DType bit_pattern_dtype(DType dtype) {
  if (!is_small_float(dtype)) return dtype;
  if (info(dtype).bits == 4) return DType::kUint4;
  return item_size(dtype) == 2 ? DType::kUint16 : DType::kUint8;
}

}  // namespace

const FieldDescriptor& MessageView::descriptor(int field) const {
  return *message_.GetDescriptor()->FindFieldByNumber(field);
}

std::string MessageView::name(int field) const {
  return std::string(decoded_.snake_case ? descriptor(field).name()
                                         : descriptor(field).json_name());
}

Place MessageView::place(int field, std::optional<size_t> index) const {
  Place result = {field == 0 ? path_ : member_path(path_, name(field)), std::nullopt};
  if (index) result.path = item_path(result.path, *index);
  if (decoded_.locate) {
    result.offset = decoded_.locate(message_, field == 0 ? nullptr : &descriptor(field), index);
  }
  return result;
}

Node MessageView::attempt(const std::function<Node()>& read) const {
  Node node = {Invalid{}};
  context_.findings.attempt([&] { node = read(); });
  if (decoded_.locate) node.offset = decoded_.locate(message_, nullptr, std::nullopt);
  node.values_offset = values_offset_;
  return node;
}

int MessageView::value_field(std::span<const int> fields) const {
  const auto& reflection = *message_.GetReflection();
  const auto& type = *message_.GetDescriptor();
  int found = 0;
  for (const int number : fields) {
    const FieldDescriptor& field = *type.FindFieldByNumber(number);
    const bool is_set = field.is_repeated() ? reflection.FieldSize(message_, &field) > 0
                                            : reflection.HasField(message_, &field);
    if (!is_set && decoded_.borrowed.find(message_, number).empty()) continue;
    if (found != 0) {
      refuse(Rule::kWrongField, place(number),
             fmt::format("both {} and {} are set, but only one field may hold the values",
                         name(found), name(number)),
             "keep the one that belongs to the dtype");
    }
    found = number;
  }
  return found;
}

void MessageView::require_field(int found, int expected, std::string_view dtype_name) const {
  if (found == 0 || found == expected) return;
  refuse(Rule::kWrongField, place(found),
         fmt::format("{} values belong in {}, found them in {}", dtype_name, name(expected),
                     name(found)),
         fmt::format("rename the field to {}, or change the dtype", name(expected)));
}

const Shape* MessageView::nesting() const {
  const auto found = decoded_.nesting.find(&message_);
  return found == decoded_.nesting.end() ? nullptr : &found->second;
}

Tensor MessageView::values(int field) const {
  if (decoded_.locate) values_offset_ = place(field).offset;
  if (const auto borrowed = decoded_.borrowed.find(message_, field); !borrowed.empty())
    return borrowed[0];
  return field_values(message_, descriptor(field), decoded_.message);
}

Tensor MessageView::values_as(int field, DType dtype) const {
  Tensor carrier = values(field);
  if (is_text(dtype)) return carrier.viewed_as(TensorType::vector(dtype, carrier.count()));
  if (is_complex(dtype)) {
    if (carrier.count() % 2 != 0) {
      refuse(Rule::kElementCount, place(field),
             fmt::format("complex values are pairs, found {} numbers", carrier.count()));
    }
    return carrier.viewed_as(TensorType::vector(dtype, carrier.count() / 2));
  }
  const DType stored = bit_pattern_dtype(dtype);
  if (const Occurrences bad = find_changes(carrier, stored).out_of_range; bad.count > 0) {
    context_.findings.add(
        {Rule::kValueRange, Severity::kError, place(field, bad.first),
         fmt::format("{} is outside the range of {}{} ({})",
                     format_scalar(element_at(carrier, bad.first)), name_of(dtype),
                     stored == dtype ? "" : " bit patterns", describe_range(stored)),
         "correct the value, or use a wider dtype", bad.count});
  }
  return converted(carrier, stored).viewed_as(TensorType::vector(dtype, carrier.count()));
}

Tensor MessageView::shaped(const Tensor& flat, int field, const TensorType& type) const {
  if (flat.count() != type.count()) {
    require_value_count(type, type.count(), flat.count(), place(field));
  }
  if (const Shape* nested = nesting(); nested != nullptr && *nested != type.shape()) {
    refuse(Rule::kBadShape, place(field),
           fmt::format("the shape is {}, but the values are nested as {}",
                       format_shape(type.shape()), format_shape(*nested)),
           "correct the shape, or write the values as one flat list");
  }
  return flat.viewed_as(type);
}

Tensor MessageView::raw_tensor(int field, const TensorType& type) const {
  const Tensor bytes = values(field);
  require_byte_count(type, type.storage_size(), bytes.count(), place(field));
  return checked_elements(bytes, type, place(field), context_.options);
}

Tensor carried_values(const Tensor& tensor) {
  if (is_complex(tensor.dtype())) return components(tensor);
  return tensor.viewed_as(TensorType(bit_pattern_dtype(tensor.dtype()), tensor.shape()));
}

}  // namespace tenvert
