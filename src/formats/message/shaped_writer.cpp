#include "formats/message/shaped_writer.h"

#include <fmt/format.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include <algorithm>
#include <span>

#include "base/text.h"
#include "encoding/proto/reflection.h"
#include "formats/common/message_view.h"
#include "formats/common/stored.h"
#include "formats/message/dtype_names.h"
#include "formats/message/field_writer.h"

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

}  // namespace

ShapedWriter::ShapedWriter(const Node& node, const TensorFields& fields, const Path& path,
                           const WriteContext& context, Message& message)
    : tensor_(*node.get<Tensor>()),
      fields_(fields),
      place_{path, node.offset},
      context_(context),
      message_(message) {
  if (node.message_origin && node.message_origin->type == message.GetDescriptor())
    origin_ = node.message_origin;
}

void ShapedWriter::write(Attachments& attached) const {
  const auto raw = std::ranges::find_if(fields_.values, &ValuesField::is_raw);
  const ValuesField list = best_list();
  if (!list.is_raw() && (raw == fields_.values.end() || !prefers_raw(false)))
    return write_list(list, attached);
  const bool was_raw = origin_ && origin_->values.field != nullptr && origin_->values.is_raw();
  attached.add(message_, (was_raw ? origin_->values : *raw).field->number(), write_all_but_bytes());
}

Tensor ShapedWriter::write_all_but_bytes() const {
  const auto name = name_of_dtype(tensor_.dtype());
  if (!name) {
    refuse(
        Rule::kLossy, place_,
        fmt::format("{} has no name for {}", fields_.dtype->full_name(), name_of(tensor_.dtype())),
        Hint("convert the values with {}", Flag::kCast));
  }
  put_from_text({&message_, fields_.dtype}, *name, place_);
  write_shape();
  if (!is_text(tensor_.dtype())) return tensor_;
  check_length_prefixed(tensor_, place_);
  return Tensor::of_bytes(
      SharedBytes::own(emit_to_string(std::bind_front(write_length_prefixed, tensor_))));
}

void ShapedWriter::write_shape() const {
  const bool stays_unstated =
      origin_ && origin_->lacks_shape && tensor_.ndim() == 1 && tensor_.count() > 1;
  if (!stays_unstated) write_sizes(message_, fields_.shape, tensor_.shape(), place_);
}

ValuesField ShapedWriter::best_list() const {
  return *std::ranges::min_element(fields_.values, {}, [&](const ValuesField& one) {
    const bool is_as_read =
        origin_ && one.field == origin_->values.field && one.container == origin_->values.container;
    const Fit fit = fit_of(tensor_.dtype(), one);
    const size_t size = item_size(dtype_of_field(*one.field));
    // The narrowest field that holds every value, or else the widest.
    return std::tuple(one.is_raw(), fit, !is_as_read, fit == Fit::kByValue ? 0 - size : size);
  });
}

bool ShapedWriter::prefers_raw(bool goes_beside) const {
  const DType dtype = tensor_.dtype();
  if (!name_of_dtype(dtype)) return false;
  const Fit fit = fit_of(dtype, best_list());
  const bool list_keeps_dtype = fit == Fit::kExact || (fit == Fit::kWider && !is_float(dtype));
  if (!list_keeps_dtype && !is_as_read()) return true;
  if (context_.options.values) return context_.options.values == Values::kRaw;
  if (origin_) return origin_->values.field == nullptr || origin_->values.is_raw();
  return goes_beside || !is_text(dtype);
}

bool ShapedWriter::is_as_read() const {
  return origin_ && origin_->values.field != nullptr && !origin_->values.is_raw() &&
         origin_->as_read.get<Tensor>()->dtype() == tensor_.dtype();
}

std::optional<std::string> ShapedWriter::name_of_dtype(DType dtype) const {
  if (fields_.dtype == nullptr) return std::nullopt;
  if (origin_ && origin_->knows_dtype && origin_->as_read.get<Tensor>()->dtype() == dtype)
    return origin_->dtype_name;
  return name_for(dtype, *fields_.dtype, origin_ ? origin_->dtype_name : "");
}

void ShapedWriter::write_list(const ValuesField& best, Attachments& attached) const {
  const ValuesField& list = is_as_read() ? origin_->values : best;
  const DType dtype = tensor_.dtype();
  const DType carrier = dtype_of_field(*list.field);
  // Under its own name, a dtype may be carried in another type, as the reader takes it.
  const bool keeps_dtype =
      name_of_dtype(dtype) &&
      (is_as_read() || (is_integer(dtype) && fit_of(dtype, list) == Fit::kWider));
  const bool is_carried =
      keeps_dtype && (is_complex(dtype) || (is_small_float(dtype) && is_integer(carrier)));
  const Tensor values =
      fitted(is_carried ? carried_values(tensor_) : tensor_, *list.field, place_, context_);
  const auto name = name_of_dtype(keeps_dtype ? dtype : carrier);
  if (name && (!origin_ || origin_->knows_dtype)) {
    put_from_text({&message_, fields_.dtype}, *name, place_);
    if (!keeps_dtype && dtype != carrier && !is_text(dtype)) {
      context_.findings.warn(
          Rule::kWidened, place_,
          fmt::format("{} has no {}, so the values are written as {}",
                      message_.GetDescriptor()->full_name(), name_of(dtype), *name));
    }
  }
  write_shape();
  Message& holder = list.container != nullptr ? inner_message(message_, *list.container) : message_;
  attached.add(holder, list.field->number(), values.flattened());
}

}  // namespace tenvert::message
