#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "encoding/json/array_writer.h"
#include "encoding/proto/draft.h"
#include "encoding/proto/reflection.h"

namespace tenvert {
namespace {

class ProtoJsonWriter {
 public:
  ProtoJsonWriter(JsonWriter& json, const Attachments& attached)
      : json_(json), attached_(attached) {}

  void write_message(const Message& message) {
    const Descriptor& type = *message.GetDescriptor();
    const auto& reflection = *message.GetReflection();
    if (is_wrapper(type)) return write_single(message, *type.field(0));
    const std::vector<const FieldDescriptor*> attached = attached_.set_fields(message);
    json_.object([&] {
      for (int i = 0; i < type.field_count(); ++i) {
        const FieldDescriptor& field = *type.field(i);
        if (std::ranges::count(attached, &field) > 0) {
          write_attached(field, attached_.find(message, field.number()));
        } else if (field.is_repeated() ? reflection.FieldSize(message, &field) > 0
                                       : reflection.HasField(message, &field)) {
          write_field(message, field);
        }
      }
    });
  }

 private:
  void write_field(const Message& message, const FieldDescriptor& field) {
    const auto& reflection = *message.GetReflection();
    if (field.message_type() == nullptr &&
        (field.is_repeated() || field.type() == FieldDescriptor::TYPE_BYTES)) {
      return write_values(field, field_values(message, field, nullptr));
    }
    json_.key(field.json_name());
    if (!field.is_repeated()) return write_single(message, field);
    const auto write_items = [&] {
      for (int i = 0; i < reflection.FieldSize(message, &field); ++i) {
        const Message& item = reflection.GetRepeatedMessage(message, &field, i);
        is_map(field) ? write_pair(item) : write_message(item);
      }
    };
    is_map(field) ? json_.object(write_items) : json_.array(write_items);
  }

  void write_attached(const FieldDescriptor& field, std::span<const Tensor> tensors) {
    if (!field.is_repeated() || !is_block(field, tensors[0]))
      return write_values(field, tensors[0]);
    json_.key(field.json_name()).array([&] {
      for (const Tensor& block : tensors) write_base64(json_, block);
    });
  }

  template <class Real>
  void write_real(Real value) {
    std::isfinite(value) ? json_.raw(format_float(value)) : json_.string(format_float(value));
  }

  void write_pair(const Message& pair) {
    const Descriptor& type = *pair.GetDescriptor();
    json_.key(pair.GetReflection()->GetString(pair, type.field(0)));
    write_single(pair, *type.field(1));
  }

  void write_values(const FieldDescriptor& field, const Tensor& values) {
    json_.key(field.json_name());
    if (!field.is_repeated()) return write_base64(json_, values);
    if (field.message_type() != nullptr)
      return json_.array([&] { write_binary_messages(field, values); });
    const DType carrier = dtype_of_field(field);
    if (carrier == DType::kBytes)
      return json_.array([&] { values.for_each_text([&](Bytes bytes) { write_bytes(bytes); }); });
    const NumberStyle style = {.quote_integers = info(carrier).bits == 64,
                               .quote_non_finite = true,
                               .space_after_comma = json_.spaced()};
    ArrayWriter(values, style, TextStyle::kString).write_flat(json_);
  }

  void write_binary_messages(const FieldDescriptor& field, const Tensor& messages) {
    const std::unique_ptr<Message> item(prototype_of_field(field).New());
    messages.for_each_text([&](Bytes bytes) {
      if (item->ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) write_message(*item);
    });
  }

  void write_bytes(Bytes bytes) {
    constexpr size_t kEncodedAtOnce = size_t{64} << 10;
    if (bytes.size() > kEncodedAtOnce) return write_base64(json_, Tensor::of_bytes({bytes}));
    json_.string(base64_encode(bytes));
  }

  void write_single(const Message& message, const FieldDescriptor& field) {
    const auto& reflection = *message.GetReflection();
    switch (field.cpp_type()) {
      case FieldDescriptor::CPPTYPE_MESSAGE:
        return write_message(reflection.GetMessage(message, &field));
      case FieldDescriptor::CPPTYPE_STRING:
        return json_.string(reflection.GetString(message, &field));
      case FieldDescriptor::CPPTYPE_ENUM:
        return json_.string(reflection.GetEnum(message, &field)->name());
      case FieldDescriptor::CPPTYPE_FLOAT:
        return write_real(reflection.GetFloat(message, &field));
      case FieldDescriptor::CPPTYPE_DOUBLE:
        return write_real(reflection.GetDouble(message, &field));
      case FieldDescriptor::CPPTYPE_UINT32:
        return json_.number(reflection.GetUInt32(message, &field));
      case FieldDescriptor::CPPTYPE_UINT64:
        return json_.string(std::to_string(reflection.GetUInt64(message, &field)));
      case FieldDescriptor::CPPTYPE_BOOL:
        return json_.boolean(reflection.GetBool(message, &field));
      case FieldDescriptor::CPPTYPE_INT64:
        return json_.string(std::to_string(reflection.GetInt64(message, &field)));
      default:
        return json_.number(reflection.GetInt32(message, &field));
    }
  }

  JsonWriter& json_;
  const Attachments& attached_;
};

}  // namespace

std::function<void(JsonWriter&)> Draft::json(Findings& findings) && {
  normalize(*message_, findings);
  return [draft = std::move(*this)](JsonWriter& json) {
    ProtoJsonWriter(json, draft.attached_).write_message(*draft.message_);
  };
}

}  // namespace tenvert
