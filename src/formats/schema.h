// What a family of formats provides: one Schema for each row of the table in table.cpp.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/sink.h"
#include "document/capabilities.h"
#include "encoding/json/batches.h"
#include "formats/message_codec.h"
#include "formats/options.h"

namespace tenvert {

class JsonWriter;
class Rope;

// A field beside the tensors, by its dotted path in the schema's message or its key in a body.
struct FieldSlot {
  std::string_view name;
  FieldKind kind;
  bool is_number = false;
};

using JsonBody = std::function<void(JsonWriter&)>;

// For a schema whose JSON Lines are the rows of one document. Lines that have `key`, such as
// "instances", are whole documents instead.
struct RowsCodec {
  std::string_view key;
  Document (*read)(JsonTree&, const JsonBatches&, const ReadContext&);
  // A body whose rows stay JsonText, for a change of encoding.
  Document (*read_as_text)(JsonTree&, const JsonValue&, const ReadContext&);
};

// For a schema whose file has one list of steps, each of which is sent by itself.
struct StepsCodec {
  std::string_view key;
  // Judges the file as a whole. Gives a body for each step if the steps make no batch of the model,
  // and otherwise none.
  std::vector<JsonValue> (*open)(JsonTree&, const JsonValue&, const ReadContext&);
  // The steps without the list around them, so that those of several documents can share one.
  JsonBody (*write)(const Document&, const WriteContext&);
};

// A JSON form that is not ProtoJSON.
struct JsonCodec {
  Document (*read)(JsonTree&, const JsonValue&, const ReadContext&);
  JsonBody (*write)(const Document&, const WriteContext&);
  // Whether a value is the message's ProtoJSON instead of this form.
  bool (*is_protojson)(const JsonValue&) = nullptr;
  // Whether binary data follows a value.
  bool (*has_payload)(const JsonValue&) = nullptr;
  Emitter (*write_with_payload)(const Document&, const WriteContext&) = nullptr;
  std::optional<RowsCodec> rows;
  std::optional<StepsCodec> steps;
  // Set if the JSON form holds other things than the message does.
  std::optional<Capabilities> capabilities;
};

// A format with a layout of its own. Either direction may be missing.
struct FileCodec {
  Document (*read)(const ReadContext&) = nullptr;
  Emitter (*write)(const Document&, const WriteContext&) = nullptr;
  bool compresses = false;
  bool is_text = false;
  // The format is bare bytes, so that even an empty file is a tensor.
  bool needs_dtype = false;
  // Even bytes that look like gzip are content, and are not decompressed.
  bool takes_any_bytes = false;
};

// A TFRecord whose records each wrap a message of another schema.
struct LogCodec {
  struct Call {
    std::string_view name;
    int number;
    const Schema* request;
    const Schema* response;
  };
  struct Logged {
    const Call* call;
    const Schema* schema;
    Bytes message;
    std::vector<Field> envelope;
    std::vector<Unread> unread;
  };

  std::span<const Call> calls;  // the usual call first
  // Empty for a record that holds nothing to read.
  std::optional<Logged> (*unwrap)(const SharedBytes& record, const ReadContext&);
  Rope (*wrap)(const Call&, Rope request);
  void (*check_count)(size_t records, Findings&);
};

// A file that holds a model's signatures, as bytes or as JSON.
struct ModelCodec {
  Model (*read)(Bytes, Findings&) = nullptr;
  Model (*read_json)(JsonTree&, const JsonValue&, Findings&) = nullptr;
  // The file's name within a model's folder.
  std::string_view file_name;
};

struct Schema {
  std::string_view name;
  std::string_view description;
  Role role = Role::kData;
  Capabilities capabilities;
  std::span<const FieldSlot> slots;
  // How the names of the format's files end. The first extension is the usual one.
  std::array<std::string_view, 4> extensions;
  // Such files count among the tensor files of a folder.
  bool is_searched_for = false;
  // The format holds a model's weights, so its file may stand for the folder that the file is in.
  bool is_checkpoint = false;
  // The format's rows may differ in shape and have gaps, and so may JSON that is converted to it.
  bool takes_ragged_rows = false;
  // The tensors are the columns of rows, whatever the format's layout.
  bool is_table = false;
  // The format's writers sort the names, or its files keep no order among the names.
  bool keeps_no_order = false;
  // The message has a list of named tensors, where other schemas have a map.
  bool lists_names = false;
  // The format's JSON or text has bare numbers.
  bool states_no_dtypes = false;
  // The format has no float64, so the server rounds JSON fractions to float32.
  bool rounds_fractions = false;
  // The rows are tf.Examples, which a server serializes for the model.
  bool holds_examples = false;
  // The schema whose body is this schema's JSON. Such JSON is detected under that schema's name.
  std::string_view same_json_as;

  // The probes, which pipeline/detect.cpp asks in its own order. The first is as sure as magic
  // bytes are, and the second goes by a file's name or its looks.
  bool (*is_certain)(const Input&, const ReadOptions&) = nullptr;
  bool (*is_likely)(const Input&, const ReadOptions&) = nullptr;
  bool (*fits_json)(const JsonValue&) = nullptr;

  std::optional<MessageCodec> message;
  std::optional<JsonCodec> json;
  std::optional<FileCodec> file;
  std::optional<LogCodec> log;
  std::optional<ModelCodec> model;

  // Whether the schema is `message`, whose codec comes from the user's .proto files.
  bool is_users() const { return capabilities.layout == Layout::kMessage; }
  bool has(Encoding encoding) const;
  bool is_named_like(std::string_view path) const;
  bool shares_fields_with(const Schema& other) const {
    return this == &other || same_json_as == other.name || other.same_json_as == name;
  }
  const MessageRowsCodec* message_rows() const {
    return message && message->rows ? &*message->rows : nullptr;
  }
  const RowsCodec* rows() const { return json && json->rows ? &*json->rows : nullptr; }
  const StepsCodec* steps() const { return json && json->steps ? &*json->steps : nullptr; }
  // The schema of the documents in a file: the schema of its records, or else this schema.
  const Schema& document_schema() const { return log ? *log->calls[0].request : *this; }
  const Capabilities& capabilities_in(Encoding encoding) const {
    return is_json(encoding) && json && json->capabilities ? *json->capabilities : capabilities;
  }
};

// A probe that looks for magic bytes alone.
template <bool (*HasMagic)(Bytes)>
bool probe_magic(const Input& input, const ReadOptions& /*options*/) {
  return !input.bytes().empty() && HasMagic(input.bytes());
}

}  // namespace tenvert
