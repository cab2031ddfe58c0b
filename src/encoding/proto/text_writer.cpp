// The layout of libprotobuf's printer with short repeated fields. Floats are printed here, since
// libprotobuf's are longer than they need be, and its -0 loses the sign in Python.

#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "base/spool.h"
#include "encoding/json/number_writer.h"
#include "encoding/proto/any.h"
#include "encoding/proto/draft.h"
#include "encoding/proto/reflection.h"
#include "encoding/proto/survey.h"
#include "encoding/proto/well_known.h"
#include "encoding/proto/whole_message.h"

namespace tenvert {
namespace {

constexpr size_t kEscapedAtOnce = size_t{128} << 10;

std::string c_escaped(Bytes bytes) { return absl::CEscape({bytes.data(), bytes.size()}); }

// Writes numbers as JSON has them, except for words such as NaN and Infinity.
void write_text_numbers(Bytes json, const Sink& sink) {
  if (json.find('N') == Bytes::npos && json.find('I') == Bytes::npos) return sink(json);
  sink(absl::StrReplaceAll({json.data(), json.size()}, {{"NaN", "nan"}, {"Infinity", "inf"}}));
}

class ProtoTextWriter {
 public:
  ProtoTextWriter(const Sink& sink, const Attachments& attached, const Message& outermost,
                  std::string indent = "")
      : sink_(sink), attached_(attached), outermost_(outermost), indent_(std::move(indent)) {}

  void write_message(const Message& message) {
    if (json_form(*message.GetDescriptor()) == JsonForm::kAny && write_expanded(message)) return;
    for (const FieldDescriptor* field : present_fields(message, attached_))
      write_field(message, *field);
  }

  // The records have passed the survey, and none is unknown.
  void write_records(Bytes records, const Message& prototype) {
    WireReader reader(records);
    while (const auto record = reader.next()) {
      const FieldDescriptor& field = *field_of(*record, *prototype.GetDescriptor());
      if (field.message_type() != nullptr) {
        write_binary(prototype, field, record->payload);
        continue;
      }
      const std::unique_ptr<Message> part(prototype.New());
      if (part->ParsePartialFromArray(record->whole.data(), static_cast<int>(record->whole.size())))
        write_field(*part, field);
    }
  }

 private:
  // Declines an Any that would not read back the same. Its two fields are then written as they are.
  bool write_expanded(const Message& any) {
    constexpr std::string_view kHost = "type.googleapis.com/";
    const std::string& url = type_url(any);
    if (!url.starts_with(kHost) || url.rfind('/') + 1 != kHost.size()) return false;
    Findings faults;
    Decoded payload;
    faults.attempt([&] {
      payload = unpack_any(any, attached_, outermost_, faults);
      normalize(*payload.message, payload.borrowed, faults, {.depth = indent_.size() / 2 + 1});
    });
    if (!faults.all().empty()) return false;
    sink_(indent_ + "[" + url + "] {\n");
    ProtoTextWriter(sink_, payload.borrowed, outermost_, indent_ + "  ")
        .write_message(*payload.message);
    sink_(indent_ + "}\n");
    return true;
  }

  void write_binary(const Message& parent, const FieldDescriptor& field, Bytes message) {
    write_braces(field, [&] { write_records(message, prototype_of_field(parent, field)); });
  }

  void write_field(const Message& message, const FieldDescriptor& field) {
    if (const auto attached = attached_.find(message, field.number()); !attached.empty()) {
      for (const Tensor& values : attached) {
        if (field.message_type() == nullptr) {
          write_values(field, values);
        } else {
          values.for_each_text([&](Bytes item) { write_binary(message, field, item); });
        }
      }
    } else if (field.message_type() != nullptr) {
      for_each_inner(message, field, [&](const Message& item) {
        write_braces(field, [&] { write_message(item); });
      });
    } else if (field.enum_type() != nullptr) {
      write_line(field, [&] { write_enums(message, field); });
    } else if (field.is_repeated() || is_text(dtype_of_field(field))) {
      write_values(field, field_values(message, field, nullptr));
    } else {
      write_line(field, [&] { write_text_numbers(number_text(message, field), sink_); });
    }
  }

  void write_enums(const Message& message, const FieldDescriptor& field) {
    const bool is_list = field.is_repeated();
    for (int i = 0; i < (is_list ? message.GetReflection()->FieldSize(message, &field) : 1); ++i) {
      const auto number = static_cast<int32_t>(number_bits(message, field, i));
      if (is_list) sink_(i == 0 ? "[" : ", ");
      sink_(enum_name(field, number).value_or(std::to_string(number)));
    }
    if (is_list) sink_("]");
  }

  void write_values(const FieldDescriptor& field, const Tensor& values) {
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
    name_ = indent_;
    field.is_extension() ? name_ += field_key(field, true) : name_ += text_name(field);
    sink_(name_.append(after));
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
  const Message& outermost_;
  std::string indent_;
  std::string name_;
  Scratch scratch_;
};

}  // namespace

Emitter Draft::text(Findings& findings) && {
  normalize(*message_, attached_, findings);
  check_proto_size(attached_.least_size());
  return [draft = std::move(*this)](const Sink& sink) {
    ProtoTextWriter(sink, draft.attached_, *draft.message_).write_message(*draft.message_);
  };
}

Emitter binary_as_text(const Rope& message, const MessageType& type) {
  Spool spool(message.size());
  message(spool.sink());
  SharedBytes records = std::move(spool).finish();
  if (const auto fault = survey_wire(records.view, type).fault) throw DataError(*fault);
  return [records = std::move(records), &prototype = type.prototype()](const Sink& sink) {
    ProtoTextWriter(sink, Attachments(), prototype).write_records(records.view, prototype);
  };
}

}  // namespace tenvert
