#include "formats/message/shaped_writer.h"

#include <fmt/format.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include <algorithm>
#include <span>

#include "base/text.h"
#include "encoding/proto/field_copy.h"
#include "encoding/proto/reflection.h"
#include "formats/common/message_view.h"
#include "formats/common/rounding.h"
#include "formats/common/stored.h"
#include "formats/message/dtype_names.h"
#include "formats/message/router.h"
#include "ops/edit/cast.h"
#include "ops/select.h"

namespace tenvert::message {
namespace {

void write_sizes(Message& message, std::span<const FieldDescriptor* const> route,
                 std::span<const int64_t> sizes, const Place& place) {
  const FieldDescriptor& field = *route[0];
  if (route.size() > 1 && !field.is_repeated())
    return write_sizes(inner_message(message, field), route.subspan(1), sizes, place);
  for (const int64_t& size : sizes) {
    route.size() > 1
        ? write_sizes(inner_message(message, field), route.subspan(1), {&size, 1}, place)
        : put_from_text({&message, &field}, std::to_string(size), place);
  }
}

// How well a list suits a dtype; the lower the better.
enum class Fit { kExact, kWider, kByValue, kNone };

Fit fit_of(DType dtype, const ValuesField& values) {
  if (values.is_raw()) return Fit::kNone;
  const DType carrier = dtype_of_field(*values.field);
  if (carrier == dtype) return Fit::kExact;
  if (widen_within(dtype, {carrier})) return Fit::kWider;
  const bool is_floating = is_float(dtype) || is_complex(dtype);
  return is_text(carrier) != is_text(dtype) || carrier == DType::kBool ||
                 (is_floating && !is_float(carrier))
             ? Fit::kNone
             : Fit::kByValue;
}

Tensor as_block(const Tensor& tensor, const Place& place) {
  if (!is_text(tensor.dtype())) return tensor;
  check_length_prefixed(tensor, place);
  return Tensor::of_bytes(
      SharedBytes::own(emit_to_string(std::bind_front(write_length_prefixed, tensor))));
}

class ShapedWriter {
 public:
  ShapedWriter(const Node& node, const TensorFields& fields, const Path& path,
               const WriteContext& context, Message& message)
      : tensor_(*node.get<Tensor>()),
        origin_(node.message_origin && node.message_origin->type == message.GetDescriptor()
                    ? node.message_origin.get()
                    : nullptr),
        fields_(fields),
        place_{path, node.offset},
        context_(context),
        message_(message) {}

  std::optional<Tensor> write(bool is_listed, Attachments& attached) const {
    write_sizes(message_, fields_.shape, tensor_.shape(), place_);
    const auto raw = std::ranges::find_if(fields_.values, &ValuesField::is_raw);
    const bool goes_beside = is_listed && fields_.raw_beside != nullptr;
    const ValuesField list = best_list();
    if ((goes_beside || raw != fields_.values.end()) && name_of_dtype(tensor_.dtype()) &&
        prefers_raw(fit_of(tensor_.dtype(), list), goes_beside)) {
      state_dtype(tensor_.dtype());
      if (goes_beside) return as_block(tensor_, place_);
      const bool was_raw =
          origin_ != nullptr && origin_->values.field != nullptr && origin_->values.is_raw();
      attached.add(message_, (was_raw ? origin_->values : *raw).field->number(),
                   as_block(tensor_, place_));
      return std::nullopt;
    }
    if (list.is_raw()) {
      refuse(Rule::kLossy, place_,
             fmt::format("{} has no name for {}", fields_.dtype->full_name(),
                         name_of(tensor_.dtype())),
             Hint("convert the values with {}", Flag::kCast));
    }
    write_list(list, attached);
    return std::nullopt;
  }

 private:
  ValuesField best_list() const {
    return *std::ranges::min_element(fields_.values, {}, [&](const ValuesField& one) {
      const bool is_as_read = origin_ != nullptr && one.field == origin_->values.field &&
                              one.container == origin_->values.container;
      const Fit fit = fit_of(tensor_.dtype(), one);
      const size_t size = item_size(dtype_of_field(*one.field));
      // The narrowest field that holds every value, or else the widest.
      return std::tuple(one.is_raw(), fit, !is_as_read, fit == Fit::kByValue ? 0 - size : size);
    });
  }

  bool prefers_raw(Fit of_list, bool goes_beside) const {
    const bool list_serves =
        of_list == Fit::kExact || (of_list == Fit::kWider && !is_small_float(tensor_.dtype()));
    if (!list_serves) return true;
    if (context_.options.values) return context_.options.values == Values::kRaw;
    if (origin_ != nullptr) return origin_->values.field == nullptr || origin_->values.is_raw();
    return goes_beside || !is_text(tensor_.dtype());
  }

  std::optional<std::string> name_of_dtype(DType dtype) const {
    if (fields_.dtype == nullptr) return std::nullopt;
    return name_for(dtype, *fields_.dtype, origin_ != nullptr ? origin_->dtype_name : "");
  }

  void state_dtype(DType dtype) const {
    if (const auto name = name_of_dtype(dtype))
      put_from_text({&message_, fields_.dtype}, *name, place_);
  }

  void write_list(const ValuesField& list, Attachments& attached) const {
    const DType dtype = tensor_.dtype();
    const DType carrier = dtype_of_field(*list.field);
    const bool states_dtype = origin_ == nullptr || origin_->knows_dtype;
    // Under its own name, a dtype may be carried in another type, as the reader takes it.
    const bool keeps_dtype = states_dtype && name_of_dtype(dtype) &&
                             ((is_integer(dtype) && fit_of(dtype, list) == Fit::kWider) ||
                              (origin_ != nullptr && origin_->values.field == list.field &&
                               dtype_named(origin_->dtype_name) == dtype));
    const bool is_carried =
        keeps_dtype && (is_complex(dtype) || (is_small_float(dtype) && is_integer(carrier)));
    const Tensor values =
        fitted(is_carried ? carried_values(tensor_) : tensor_, *list.field, place_, context_);
    if (states_dtype) state_dtype(keeps_dtype ? dtype : carrier);
    Message& holder =
        list.container != nullptr ? inner_message(message_, *list.container) : message_;
    attached.add(holder, list.field->number(), values.flattened());
  }

  const Tensor& tensor_;
  const TensorOrigin* const origin_;
  const TensorFields& fields_;
  const Place place_;
  const WriteContext& context_;
  Message& message_;
};

}  // namespace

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
      const std::string limit = place.path.empty() ? "" : escaped_glob(place.path.text()) + "=";
      error.finding.help =
          Hint("to round toward zero, add {} {}",
               Option{Flag::kCast, limit + std::string(name_of(carrier))}, Flag::kLossy);
    }
    throw;
  }
}

std::optional<Tensor> write_shaped(const Node& node, const TensorFields& fields, bool is_listed,
                                   const Path& path, const WriteContext& context, Message& message,
                                   Attachments& attached) {
  return ShapedWriter(node, fields, path, context, message).write(is_listed, attached);
}

}  // namespace tenvert::message
