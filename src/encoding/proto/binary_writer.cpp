// The bytes of libprotobuf's deterministic serializer. Values are streamed from where they lie,
// whether that is an attached tensor or the message itself.

#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>
#include <google/protobuf/unknown_field_set.h>

#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "encoding/proto/draft.h"
#include "encoding/proto/reflection.h"
#include "encoding/proto/survey.h"
#include "encoding/proto/varints.h"
#include "encoding/proto/whole_message.h"
#include "tensor/convert.h"

namespace tenvert {
namespace {

// Fewer values or bytes than this are copied, which costs less than making a tensor of them.
constexpr int kFewestStreamed = 256;
constexpr size_t kSunkAtOnce = size_t{128} << 10;

uint64_t zigzag(uint64_t bits) { return (bits << 1) ^ (0 - (bits >> 63)); }

Tensor zigzagged(const Tensor& integers) {
  return {TensorType::vector(DType::kUint64, integers.count()),
          [wide = converted(integers, DType::kInt64)](size_t first, size_t count, char* out) {
            wide.copy_to(first, count, out);
            for (; count > 0; --count, out += sizeof(uint64_t))
              store(out, zigzag(load<uint64_t>(out)));
          }};
}

void append_wire_number(std::string& out, const FieldDescriptor& field, uint64_t bits) {
  const WireType type = wire_type_of(field);
  if (type == WireType::kVarint) return append_varint(out, is_zigzag(field) ? zigzag(bits) : bits);
  out.append(reinterpret_cast<const char*>(&bits), type == WireType::kFixed32 ? 4 : 8);
}

void write_text_records(int field_number, const Tensor& texts, const Sink& sink) {
  std::string pending;
  texts.for_each_text([&](Bytes text) {
    append_length_header(pending, field_number, text.size());
    if (pending.size() + text.size() <= kSunkAtOnce) {
      pending += text;
      return;
    }
    sink(pending);
    sink(text);
    pending.clear();
  });
  sink(pending);
}

// Puts a tag before each number of a packed run, which comes in pieces of whole numbers.
void write_unpacked(int field_number, WireType type, const Emitter& run, const Sink& sink) {
  std::string pending;
  run([&](Bytes rest) {
    while (!rest.empty()) {
      const char* const start = rest.data();
      if (type == WireType::kVarint) {
        take_varint(rest);
      } else {
        rest.remove_prefix(type == WireType::kFixed32 ? 4 : 8);
      }
      append_tag(pending, field_number, type);
      pending.append(start, rest.data());
      if (pending.size() > kSunkAtOnce) sink(std::exchange(pending, {}));
    }
  });
  sink(pending);
}

class BinaryWriter {
 public:
  // `owner` keeps the message alive for as long as `out` refers to it.
  BinaryWriter(Rope& out, const Attachments& attached, std::shared_ptr<const void> owner,
               bool keeps_unknown)
      : out_(out), attached_(attached), owner_(std::move(owner)), keeps_unknown_(keeps_unknown) {}

  void add_message(const Message& message) {
    for (const FieldDescriptor* field : present_fields(message, attached_))
      add_field(message, *field);
    const auto& unknown = message.GetReflection()->GetUnknownFields(message);
    if (unknown.empty() || !keeps_unknown_) return;
    unknown.SerializeToString(&scratch_);
    flush();
  }

 private:
  void add_field(const Message& message, const FieldDescriptor& field) {
    if (const auto attached = attached_.find(message, field.number()); !attached.empty()) {
      for (const Tensor& values : attached) add_tensor(field, values);
      return;
    }
    if (field.message_type() != nullptr)
      return for_each_inner(message, field, [&](const Message& inner) { add_inner(field, inner); });
    const auto& reflection = *message.GetReflection();
    const int count = field.is_repeated() ? reflection.FieldSize(message, &field) : 1;
    if (count >= kFewestStreamed && field.enum_type() == nullptr)
      return add_tensor(field, field_values(message, field, owner_));
    if (field.cpp_type() != FieldDescriptor::CPPTYPE_STRING)
      return add_numbers(message, field, count);
    for (int i = 0; i < count; ++i) {
      add_text(field, field.is_repeated()
                          ? reflection.GetRepeatedStringReference(message, &field, i, nullptr)
                          : reflection.GetStringReference(message, &field, nullptr));
    }
  }

  void add_inner(const FieldDescriptor& field, const Message& inner) {
    if (field.type() != FieldDescriptor::TYPE_GROUP)
      return out_.append_record(field.number(), [&] { add_message(inner); });
    append_tag(scratch_, field.number(), WireType::kGroup);
    flush();
    add_message(inner);
    append_tag(scratch_, field.number(), WireType::kGroupEnd);
    flush();
  }

  void add_text(const FieldDescriptor& field, Bytes text) {
    append_length_header(scratch_, field.number(), text.size());
    flush();
    if (text.size() < kFewestStreamed) return out_.append(text);
    out_.append(text.size(), [text, owner = owner_](const Sink& sink) { sink(text); });
  }

  void add_numbers(const Message& message, const FieldDescriptor& field, int count) {
    const bool is_packed = field.is_packed();
    for (int i = 0; i < count; ++i) {
      if (!is_packed) append_tag(scratch_, field.number(), wire_type_of(field));
      append_wire_number(scratch_, field, number_bits(message, field, i));
    }
    is_packed ? out_.append_record(field.number(), [&] { flush(); }) : flush();
  }

  void add_tensor(const FieldDescriptor& field, const Tensor& values) {
    const int number = field.number();
    if (is_text(values.dtype())) {
      size_t size = values.count() * tag_size(number);
      values.for_each_text([&](Bytes text) { size += varint_size(text.size()) + text.size(); });
      return out_.append(size, std::bind_front(write_text_records, number, values));
    }
    const auto [size, run] = packed_run(field, values);
    if (field.is_packed() || wire_type_of(field) == WireType::kLength) {
      append_length_header(scratch_, number, size);
      flush();
      return out_.append(size, run);
    }
    out_.append(size + values.count() * tag_size(number),
                std::bind_front(write_unpacked, number, wire_type_of(field), run));
  }

  static std::pair<size_t, Emitter> packed_run(const FieldDescriptor& field, const Tensor& values) {
    const DType carrier = dtype_of_field(field);
    if (is_integer(carrier) && wire_type_of(field) == WireType::kVarint) {
      const Tensor integers = is_zigzag(field) ? zigzagged(values) : values;
      return {varints_size(integers), std::bind_front(write_varints, integers)};
    }
    const Tensor stored = is_text(carrier) ? values : converted(values, carrier);
    return {stored.type().storage_size(), std::bind_front(&Tensor::write_to, stored)};
  }

  void flush() {
    out_.append(scratch_);
    scratch_.clear();
  }

  Rope& out_;
  const Attachments& attached_;
  const std::shared_ptr<const void> owner_;
  const bool keeps_unknown_;
  std::string scratch_;
};

}  // namespace

Rope Draft::binary(Findings& findings) && {
  normalize(*message_, attached_, findings);
  check_proto_size(attached_.least_size());
  Rope whole;
  BinaryWriter(whole, attached_, message_, true).add_message(*message_);
  check_proto_size(whole.size());
  return whole;
}

std::string known_fields_as_binary(const Message& message) {
  Rope whole;
  BinaryWriter(whole, Attachments(), nullptr, false).add_message(message);
  return emit_to_string(std::cref(whole));
}

}  // namespace tenvert
