// libprotobuf writes the message without its values, and their records are put in at the places
// where it would have had them.

#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include <array>

#include "encoding/proto/draft.h"
#include "encoding/proto/reflection.h"
#include "encoding/proto/survey.h"
#include "encoding/proto/varints.h"
#include "tensor/convert.h"

namespace tenvert {
namespace {

void write_text_records(int field_number, const Tensor& texts, const Sink& sink) {
  constexpr size_t kMostPending = size_t{128} << 10;
  std::string pending;
  texts.for_each_text([&](Bytes text) {
    append_length_header(pending, field_number, text.size());
    if (pending.size() + text.size() <= kMostPending) {
      pending += text;
      return;
    }
    sink(pending);
    sink(text);
    pending.clear();
  });
  sink(pending);
}

class Splicer {
 public:
  Splicer(Rope& out, const Attachments& attached) : out_(out), attached_(attached) {}

  // `bytes` are libprotobuf's: the fields in the order of their numbers, and then unknown ones.
  void add_message(const Message& message, Bytes bytes) {
    const std::vector<const FieldDescriptor*> attached = attached_.set_fields(message);
    auto next = attached.begin();
    std::array<int, kMostFields> seen{};
    WireReader reader(bytes);
    while (const auto record = reader.next()) {
      const FieldDescriptor* const field = field_of(*record, *message.GetDescriptor());
      for (; next != attached.end() && (field == nullptr || (*next)->number() < record->number);
           ++next) {
        add_attached(message, **next);
      }
      if (field == nullptr || field->message_type() == nullptr) {
        out_.append(record->whole);
        continue;
      }
      const auto& reflection = *message.GetReflection();
      const int index = seen.at(static_cast<size_t>(field->index()))++;
      const Message& inner = field->is_repeated()
                                 ? reflection.GetRepeatedMessage(message, field, index)
                                 : reflection.GetMessage(message, field);
      out_.append_record(record->number, [&] { add_message(inner, record->payload); });
    }
    for (; next != attached.end(); ++next) add_attached(message, **next);
  }

 private:
  void add_attached(const Message& message, const FieldDescriptor& field) {
    for (const Tensor& values : attached_.find(message, field.number())) {
      if (is_text(values.dtype())) {
        add_texts(field.number(), values);
      } else {
        out_.append_record(field.number(), [&] { add_numbers(dtype_of_field(field), values); });
      }
    }
  }

  void add_texts(int field_number, const Tensor& texts) {
    size_t size = texts.count() * tag_size(field_number);
    texts.for_each_text([&](Bytes text) { size += varint_size(text.size()) + text.size(); });
    out_.append(size, std::bind_front(write_text_records, field_number, texts));
  }

  void add_numbers(DType carrier, const Tensor& values) {
    if (is_integer(carrier))
      return out_.append(varints_size(values), std::bind_front(write_varints, values));
    const Tensor stored = is_text(carrier) ? values : converted(values, carrier);
    out_.append(stored.type().storage_size(), std::bind_front(&Tensor::write_to, stored));
  }

  Rope& out_;
  const Attachments& attached_;
};

}  // namespace

Rope Draft::binary(Findings& findings) && {
  normalize(*message_, findings);
  check_proto_size(attached_.least_size());
  check_proto_size(message_->ByteSizeLong());
  std::string without_values = message_->SerializeAsString();
  if (attached_.empty()) return Rope(std::move(without_values));
  Rope whole;
  Splicer(whole, attached_).add_message(*message_, without_values);
  check_proto_size(whole.size());
  return whole;
}

}  // namespace tenvert
