// The layout of libprotobuf's printer with short repeated fields. Floats are our own: its are
// longer than they need be, and its -0 loses the sign in Python.

#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include <algorithm>

#include "base/spool.h"
#include "encoding/json/number_writer.h"
#include "encoding/proto/draft.h"
#include "encoding/proto/reflection.h"
#include "encoding/proto/survey.h"

namespace tenvert {
namespace {

constexpr size_t kEscapedAtOnce = size_t{128} << 10;

std::string c_escaped(Bytes bytes) { return absl::CEscape({bytes.data(), bytes.size()}); }

// Numbers as JSON has them, but for the words.
void write_text_numbers(Bytes json, const Sink& sink) {
  if (json.find('N') == Bytes::npos && json.find('I') == Bytes::npos) return sink(json);
  sink(absl::StrReplaceAll({json.data(), json.size()}, {{"NaN", "nan"}, {"Infinity", "inf"}}));
}

// Of a singular field that is no string, enum or message.
std::string number_as_json(const Message& message, const FieldDescriptor& field) {
  const auto& reflection = *message.GetReflection();
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_BOOL:
      return reflection.GetBool(message, &field) ? "true" : "false";
    case FieldDescriptor::CPPTYPE_FLOAT:
      return format_float(reflection.GetFloat(message, &field));
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return format_float(reflection.GetDouble(message, &field));
    case FieldDescriptor::CPPTYPE_UINT32:
      return std::to_string(reflection.GetUInt32(message, &field));
    case FieldDescriptor::CPPTYPE_UINT64:
      return std::to_string(reflection.GetUInt64(message, &field));
    case FieldDescriptor::CPPTYPE_INT64:
      return std::to_string(reflection.GetInt64(message, &field));
    default:
      return std::to_string(reflection.GetInt32(message, &field));
  }
}

class ProtoTextWriter {
 public:
  ProtoTextWriter(const Sink& sink, const Attachments& attached)
      : sink_(sink), attached_(attached) {}

  void write_message(const Message& message) {
    std::vector<const FieldDescriptor*> fields;
    message.GetReflection()->ListFields(message, &fields);
    std::ranges::copy(attached_.set_fields(message), std::back_inserter(fields));
    std::ranges::sort(fields, {}, &FieldDescriptor::number);
    for (const FieldDescriptor* field : fields) write_field(message, *field);
  }

  // The records have passed the survey, and none is unknown.
  void write_records(Bytes records, const Message& prototype) {
    WireReader reader(records);
    while (const auto record = reader.next()) {
      const FieldDescriptor& field = *field_of(*record, *prototype.GetDescriptor());
      if (field.message_type() != nullptr) {
        write_binary(field, record->payload);
        continue;
      }
      const std::unique_ptr<Message> part(prototype.New());
      if (part->ParseFromArray(record->whole.data(), static_cast<int>(record->whole.size())))
        write_field(*part, field);
    }
  }

 private:
  void write_binary(const FieldDescriptor& field, Bytes message) {
    write_braces(field, [&] { write_records(message, prototype_of_field(field)); });
  }

  void write_field(const Message& message, const FieldDescriptor& field) {
    const auto& reflection = *message.GetReflection();
    if (const auto attached = attached_.find(message, field.number()); !attached.empty()) {
      for (const Tensor& values : attached) write_values(field, values);
    } else if (field.message_type() != nullptr && field.is_repeated()) {
      for (int i = 0; i < reflection.FieldSize(message, &field); ++i) {
        const Message& item = reflection.GetRepeatedMessage(message, &field, i);
        write_braces(field, [&] { write_message(item); });
      }
    } else if (field.message_type() != nullptr) {
      write_braces(field, [&] { write_message(reflection.GetMessage(message, &field)); });
    } else if (field.is_repeated() || is_text(dtype_of_field(field))) {
      write_values(field, field_values(message, field, nullptr));
    } else if (field.enum_type() != nullptr) {
      const int number = reflection.GetEnumValue(message, &field);
      const auto* const named = field.enum_type()->FindValueByNumber(number);
      write_line(field, [&] {
        sink_(named != nullptr ? std::string(named->name()) : std::to_string(number));
      });
    } else {
      write_line(field, [&] { write_text_numbers(number_as_json(message, field), sink_); });
    }
  }

  void write_values(const FieldDescriptor& field, const Tensor& values) {
    if (field.message_type() != nullptr)
      return values.for_each_text([&](Bytes message) { write_binary(field, message); });
    if (is_text(values.dtype())) {
      return values.for_each_text([&](Bytes text) {
        if (text.size() > kEscapedAtOnce) return write_quoted(field, Tensor::of_bytes({text}));
        write_line(field, [&] { sink_('"' + c_escaped(text) + '"'); });
      });
    }
    if (is_text(dtype_of_field(field))) return write_quoted(field, values);
    const auto count = static_cast<int64_t>(values.count());
    write_line(field, [&] {
      NumberWriter(values, {.space_after_comma = true})
          .write(0, {&count, 1}, scratch_, [&](Bytes piece) { write_text_numbers(piece, sink_); });
    });
  }

  void write_quoted(const FieldDescriptor& field, const Tensor& stored) {
    const Chunks chunks = {stored.count(), kEscapedAtOnce / item_size(stored.dtype())};
    write_line(field, [&] {
      sink_("\"");
      parallel_ordered(chunks.count(), [&](size_t chunk, Scratch& scratch) -> OrderedStep {
        const Bytes piece = stored.read(chunks.first(chunk), chunks.length(chunk), scratch.input);
        return [this, text = c_escaped(piece)] { sink_(text); };
      });
      sink_("\"");
    });
  }

  void write_name(const FieldDescriptor& field, Bytes after) {
    sink_(name_.assign(indent_).append(field.name()).append(after));
  }

  template <class Value>
  void write_line(const FieldDescriptor& field, Value value) {
    write_name(field, ": ");
    value();
    sink_("\n");
  }

  template <class Body>
  void write_braces(const FieldDescriptor& field, Body body) {
    write_name(field, " {\n");
    indent_ += "  ";
    body();
    indent_.resize(indent_.size() - 2);
    sink_(indent_);
    sink_("}\n");
  }

  const Sink& sink_;
  const Attachments& attached_;
  std::string indent_;
  std::string name_;
  Scratch scratch_;
};

}  // namespace

Emitter Draft::text(Findings& findings) && {
  normalize(*message_, findings);
  check_proto_size(attached_.least_size());
  return [draft = std::move(*this)](const Sink& sink) {
    ProtoTextWriter(sink, draft.attached_).write_message(*draft.message_);
  };
}

Emitter binary_as_text(const Rope& message, const Message& prototype) {
  Spool spool(message.size());
  message(spool.sink());
  SharedBytes records = std::move(spool).finish();
  if (const auto fault = survey_wire(records.view, *prototype.GetDescriptor()).fault)
    throw DataError(*fault);
  return [records = std::move(records), &prototype](const Sink& sink) {
    ProtoTextWriter(sink, Attachments()).write_records(records.view, prototype);
  };
}

}  // namespace tenvert
