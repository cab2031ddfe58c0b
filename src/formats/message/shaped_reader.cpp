#include "formats/message/shaped_reader.h"

#include <fmt/format.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include <algorithm>
#include <span>

#include "base/text.h"
#include "encoding/proto/field_copy.h"
#include "encoding/proto/reflection.h"
#include "formats/common/message_view.h"
#include "formats/common/stored.h"
#include "formats/message/dtype_names.h"
#include "tensor/convert.h"
#include "tensor/scalar.h"

namespace tenvert::message {
namespace {

void read_sizes(const Decoded& decoded, const Message& message,
                std::span<const FieldDescriptor* const> route, const Place& place, Shape& shape) {
  const FieldDescriptor& field = *route[0];
  if (route.size() > 1) {
    return for_each_inner(message, field, [&](const Message& inner) {
      read_sizes(decoded, inner, route.subspan(1), place, shape);
    });
  }
  if (!decoded.borrowed.find(message, field.number()).empty())
    refuse(Rule::kLimit, place, "the shape has too many dimensions");
  for (int i = 0, count = element_count(message, field); i < count; ++i)
    shape.push_back(static_cast<int64_t>(number_bits(message, field, i)));
}

class ShapedReader {
 public:
  ShapedReader(Decoded& decoded, const Message& message, const TensorFields& fields,
               const Path& path, const ReadContext& context)
      : decoded_(decoded),
        message_(message),
        fields_(fields),
        view_(decoded, message, path, context),
        origin_{message.GetDescriptor()} {}

  std::optional<Node> read(const std::optional<SharedBytes>& raw) {
    const auto is_set_here = [&](const FieldDescriptor* field) { return is_set(message_, *field); };
    if (std::ranges::any_of(fields_.exemptions, is_set_here)) return std::nullopt;
    std::vector<ValuesField> given;
    std::ranges::copy_if(fields_.values, std::back_inserter(given), [&](const ValuesField& one) {
      return is_set(holder_of(one), *one.field);
    });
    if (given.empty() && !raw && !is_set_here(fields_.shape[0])) return std::nullopt;
    if (view_.damaged()) return Node{Invalid{}};

    if (fields_.dtype != nullptr) {
      std::string name = stated_dtype(message_, *fields_.dtype);
      dtype_ = dtype_named(name);
      origin_.knows_dtype = dtype_.has_value();
      if (dtype_ || is_set_here(fields_.dtype)) origin_.dtype_name = std::move(name);
    }
    if (!raw) origin_.values = given.empty() ? field_for_none() : given[0];
    const bool is_raw = raw || origin_.values.is_raw();
    if (!dtype_ && !origin_.dtype_name.empty() && !takes_unknown_dtype(is_raw)) return std::nullopt;

    Node node = view_.attempt([&] {
      if (raw && !given.empty()) refuse_second(given[0], fields_.raw_beside->name());
      // Without a dtype to choose among them, the other lists are fields of their own.
      if (given.size() > 1 && dtype_) refuse_second(given[1], given[0].field->name());
      read_sizes(decoded_, message_, fields_.shape, shape_place(), shape_);
      if (raw) return Node{read_raw(*raw, view_.place())};
      const MessageView values = view_of(origin_.values);
      const int number = origin_.values.field->number();
      const Place place = values.place(number);
      Tensor tensor =
          is_raw ? read_raw(values.values(number).storage(), place) : read_typed(values, number);
      values_offset_ = place.offset;
      return Node{std::move(tensor)};
    });
    node.values_offset = values_offset_;
    origin_.as_read = node;
    node.message_origin = std::make_shared<const TensorOrigin>(std::move(origin_));
    return node;
  }

 private:
  bool is_set(const Message& message, const FieldDescriptor& field) const {
    return !decoded_.borrowed.find(message, field.number()).empty() ||
           (field.is_repeated() ? element_count(message, field) > 0
                                : message.GetReflection()->HasField(message, &field));
  }

  const Message& holder_of(const ValuesField& values) const {
    return values.container == nullptr
               ? message_
               : message_.GetReflection()->GetMessage(message_, values.container);
  }

  MessageView view_of(const ValuesField& values) const {
    if (values.container == nullptr) return view_;
    return {decoded_, holder_of(values), member_path(view_.path(), values.container->name()),
            view_.context()};
  }

  Place shape_place() const { return view_.place(fields_.shape[0]->number()); }

  // The field of exactly the stated dtype, if there is one.
  const ValuesField* own_field() const {
    const auto found = std::ranges::find_if(fields_.values, [&](const ValuesField& one) {
      return !one.is_raw() && dtype_of_field(*one.field) == dtype_;
    });
    return found == fields_.values.end() ? nullptr : &*found;
  }

  // Where the values would be, if there were any.
  ValuesField field_for_none() const {
    if (own_field() != nullptr) return *own_field();
    const auto found = std::ranges::find(fields_.values, dtype_.has_value(), &ValuesField::is_raw);
    return found != fields_.values.end() ? *found : fields_.values[0];
  }

  // A list has a type of its own. Bytes need the dtype: a string that names none is a fault, but
  // an enum has only names that the schema allows.
  bool takes_unknown_dtype(bool is_raw) const {
    const auto& field = *fields_.dtype;
    const bool is_allowed = field.enum_type() != nullptr &&
                            enum_name(field, static_cast<int>(number_bits(message_, field)));
    if (is_raw && !is_allowed) return true;
    view_.context().findings.warn(
        Rule::kUnknownDtype, view_.place(field.number()),
        fmt::format("{} is no dtype that tenvert knows, so {}", quote(origin_.dtype_name),
                    is_raw ? "the bytes are not checked against the shape"
                           : "the values have the type of their field"));
    return !is_raw;
  }

  [[noreturn]] void refuse_second(const ValuesField& second, std::string_view first) const {
    refuse(Rule::kWrongField, view_of(second).place(second.field->number()),
           fmt::format("both {} and {} are set, but only one field may hold the values", first,
                       second.field->name()),
           "keep the one that belongs to the dtype");
  }

  // Without a shape, one value is a scalar and more are a vector.
  TensorType type_for(DType dtype, size_t count, const Place& values) {
    if (!shape_.empty() || count <= 1 || is_set(message_, *fields_.shape[0]))
      return {dtype, shape_, shape_place()};
    origin_.lacks_shape = true;
    view_.context().findings.warn(
        Rule::kShapeMissing, values,
        fmt::format("there are {} but no shape", counted(count, "value")),
        fmt::format("they are read as a vector; add the shape [{}]", count));
    return TensorType::vector(dtype, count);
  }

  Tensor read_raw(const SharedBytes& bytes, const Place& place) {
    const Place dtype_place = view_.place(fields_.dtype->number());
    if (origin_.dtype_name.empty()) {
      refuse(Rule::kMissingField, dtype_place, "the tensor has no dtype",
             "add one, such as " +
                 name_for(DType::kFloat32, *fields_.dtype, "").value_or("its enum has"));
    }
    if (!dtype_) {
      std::vector<std::string_view> names;
      for (const DTypeInfo& entry : all_dtypes()) names.push_back(entry.name);
      throw DataError(unknown_dtype(
          dtype_place, origin_.dtype_name,
          fields_.dtype->enum_type() != nullptr ? enum_names(*fields_.dtype) : names));
    }
    DType dtype = *dtype_;
    if (const auto wider = wider_dtype_named(origin_.dtype_name);
        wider && TensorType(*wider, shape_, shape_place()).storage_size() == bytes.view.size())
      dtype = *wider;
    const size_t count = is_text(dtype) ? 1 : bytes.view.size() / item_size(dtype);
    return read_block(bytes, type_for(dtype, count, place), place, view_.context().options);
  }

  Tensor read_typed(const MessageView& values, int number) {
    const Tensor flat = typed_values(values, number);
    if (shape_.empty() && values.nesting() != nullptr) {
      // The message itself has lost the nesting.
      shape_ = *values.nesting();
      decoded_.is_self_contained = false;
    }
    return values.shaped(flat, number, type_for(flat.dtype(), flat.count(), values.place(number)));
  }

  // The field's elements in the stated dtype, as far as that changes no value.
  Tensor typed_values(const MessageView& values, int number) const {
    const DType carrier = dtype_of_field(*origin_.values.field);
    const DType dtype = dtype_.value_or(carrier);
    if (dtype == carrier || (is_text(dtype) && is_text(carrier)))
      return values.values_as(number, carrier);
    if (const ValuesField* const own = own_field();
        own != nullptr && wider_dtype_named(origin_.dtype_name) != carrier)
      refuse_field(values, number, own->field->name());
    if (is_float(carrier) && is_float(dtype)) return values.values_as(number, carrier);
    const bool holds_bits = is_integer(carrier) &&
                            (is_integer(dtype) || is_small_float(dtype) || dtype == DType::kBool);
    if (holds_bits || component_of(dtype) == carrier) return values.values_as(number, dtype);
    if (is_text(carrier) || is_text(dtype) || is_complex(dtype))
      refuse_field(values, number, "another field");
    const Tensor given = values.values(number);
    if (const Occurrences bad = find_changes(given, dtype).changed; bad.count > 0) {
      refuse(
          Rule::kValueRange, values.place(number, bad.first),
          fmt::format("{} is no {}", format_scalar(element_at(given, bad.first)), name_of(dtype)),
          "correct the value, or the dtype");
    }
    return converted(given, dtype);
  }

  [[noreturn]] void refuse_field(const MessageView& values, int number,
                                 std::string_view right) const {
    refuse(Rule::kWrongField, values.place(number),
           fmt::format("{} values belong in {}, found them in {}", origin_.dtype_name, right,
                       values.name(number)),
           "move the values, or change the dtype");
  }

  Decoded& decoded_;
  const Message& message_;
  const TensorFields& fields_;
  const MessageView view_;
  TensorOrigin origin_;
  std::optional<DType> dtype_;
  Shape shape_;
  std::optional<size_t> values_offset_;
};

}  // namespace

std::optional<Node> read_shaped(Decoded& decoded, const Message& message,
                                const TensorFields& fields, const std::optional<SharedBytes>& raw,
                                const Path& path, const ReadContext& context) {
  return ShapedReader(decoded, message, fields, path, context).read(raw);
}

}  // namespace tenvert::message
