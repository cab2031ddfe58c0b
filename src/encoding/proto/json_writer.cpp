#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include <memory>
#include <span>
#include <string>

#include "base/text.h"
#include "encoding/json/array_writer.h"
#include "encoding/json/number_writer.h"
#include "encoding/proto/any.h"
#include "encoding/proto/decoded.h"
#include "encoding/proto/draft.h"
#include "encoding/proto/json_checks.h"
#include "encoding/proto/maps.h"
#include "encoding/proto/reflection.h"
#include "encoding/proto/well_known.h"

namespace tenvert {
namespace {

class ProtoJsonWriter {
 public:
  ProtoJsonWriter(JsonWriter& json, const Attachments& attached, const Message& outermost)
      : json_(json), attached_(attached), outermost_(outermost) {}

  // The message has passed prepare_for_json.
  void write_message(const Message& message) {
    const Descriptor& type = *message.GetDescriptor();
    switch (json_form(type)) {
      case JsonForm::kObject:
        return json_.object([&] { write_members(message); });
      case JsonForm::kWrapper:
      case JsonForm::kCollection:
        return write_field(message, *type.field(0));
      case JsonForm::kValue:
        return write_value(message);
      case JsonForm::kString:
        return json_.string(well_known_string(message, attached_).value());
      case JsonForm::kAny:
        return json_.object([&] { write_any(message); });
    }
  }

 private:
  void write_members(const Message& message) {
    for (const FieldDescriptor* field : present_fields(message, attached_)) {
      field->is_extension() ? json_.key(field_key(*field, false)) : json_.key(field->json_name());
      write_field(message, *field);
    }
  }

  void write_value(const Message& value) {
    const FieldDescriptor& number = *value.GetDescriptor()->field(1);
    if (value.GetReflection()->HasField(value, &number)) {
      std::string text;
      append_number(text, value.GetReflection()->GetDouble(value, &number));
      return json_.raw(text);
    }
    const auto kinds = present_fields(value, attached_);
    kinds.empty() || is_null_value(*kinds[0]) ? json_.null() : write_field(value, *kinds[0]);
  }

  void write_any(const Message& any) {
    if (present_fields(any, attached_).empty()) return;
    Findings reported;
    const Decoded payload = unpack_any(any, attached_, outermost_, reported);
    json_.key("@type").string(type_url(any));
    ProtoJsonWriter inner(json_, payload.borrowed, outermost_);
    if (json_form(*payload.message->GetDescriptor()) == JsonForm::kObject)
      return inner.write_members(*payload.message);
    json_.key("value");
    inner.write_message(*payload.message);
  }

  void write_field(const Message& message, const FieldDescriptor& field) {
    if (const auto attached = attached_.find(message, field.number()); !attached.empty())
      return write_attached(message, field, attached);
    if (!field.is_repeated()) return write_single(message, field);
    if (field.is_map()) {
      return json_.object([&] {
        for_each_inner(message, field, [&](const Message& entry) {
          json_.key(key_text(entry));
          write_field(entry, *entry.GetDescriptor()->map_value());
        });
      });
    }
    if (field.message_type() != nullptr) {
      return json_.array([&] {
        for_each_inner(message, field, [&](const Message& item) { write_message(item); });
      });
    }
    if (field.enum_type() == nullptr)
      return write_values(field, field_values(message, field, nullptr));
    json_.array([&] {
      for (int i = 0; i < message.GetReflection()->FieldSize(message, &field); ++i)
        write_enum(field, number_bits(message, field, i));
    });
  }

  void write_attached(const Message& message, const FieldDescriptor& field,
                      std::span<const Tensor> tensors) {
    if (!field.is_repeated()) return write_base64(json_, tensors[0]);
    if (field.message_type() != nullptr) {
      return json_.array(
          [&] { write_binary_messages(prototype_of_field(message, field), tensors[0]); });
    }
    if (!is_block(field, tensors[0])) return write_values(field, tensors[0]);
    json_.array([&] {
      for (const Tensor& block : tensors) write_base64(json_, block);
    });
  }

  void write_enum(const FieldDescriptor& field, uint64_t bits) {
    const auto number = static_cast<int32_t>(bits);
    if (number == 0 && is_null_value(field)) return json_.null();
    const auto name = enum_name(field, number);
    name ? json_.string(*name) : json_.number(number);
  }

  void write_values(const FieldDescriptor& field, const Tensor& values) {
    const DType carrier = dtype_of_field(field);
    if (carrier == DType::kBytes)
      return json_.array([&] { values.for_each_text([&](Bytes bytes) { write_bytes(bytes); }); });
    const NumberStyle style = {.quote_integers = info(carrier).bits == 64,
                               .quote_non_finite = true,
                               .space_after_comma = json_.spaced()};
    ArrayWriter(values, style, TextStyle::kString).write_flat(json_);
  }

  void write_binary_messages(const Message& prototype, const Tensor& messages) {
    const std::unique_ptr<Message> item(prototype.New());
    messages.for_each_text([&](Bytes bytes) {
      item->Clear();
      merge_binary(bytes, *item);
      write_message(*item);
    });
  }

  void write_bytes(Bytes bytes) {
    constexpr size_t kEncodedAtOnce = size_t{64} << 10;
    if (bytes.size() > kEncodedAtOnce) return write_base64(json_, Tensor::of_bytes({bytes}));
    json_.string(base64_encode(bytes));
  }

  void write_single(const Message& message, const FieldDescriptor& field) {
    const auto& reflection = *message.GetReflection();
    if (field.message_type() != nullptr)
      return write_message(reflection.GetMessage(message, &field));
    if (field.enum_type() != nullptr) return write_enum(field, number_bits(message, field));
    const DType dtype = dtype_of_field(field);
    if (is_text(dtype)) {
      const std::string& text = reflection.GetStringReference(message, &field, nullptr);
      return dtype == DType::kBytes ? write_bytes(text) : json_.string(text);
    }
    const std::string number = number_text(message, field);
    const bool is_quoted = is_float(dtype) ? !is_digit(number.back()) : info(dtype).bits == 64;
    is_quoted ? json_.string(number) : json_.raw(number);
  }

  JsonWriter& json_;
  const Attachments& attached_;
  const Message& outermost_;
};

}  // namespace

std::function<void(JsonWriter&)> Draft::json(Findings& findings) && {
  prepare_for_json(*message_, attached_, findings);
  return [draft = std::move(*this)](JsonWriter& json) {
    ProtoJsonWriter(json, draft.attached_, *draft.message_).write_message(*draft.message_);
  };
}

}  // namespace tenvert
