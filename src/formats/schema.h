#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string_view>

#include "base/sink.h"
#include "encoding/proto/fwd.h"
#include "formats/options.h"
#include "tensor/document.h"

// What a family of formats provides: one Schema for each row of the table in table.cpp.
namespace tenvert {

class Draft;
class JsonTree;
class JsonValue;
class JsonWriter;
struct Decoded;

enum class Holds { kOne, kSequence, kNamed, kTree };

// What a format has a place for. fit() reshapes a document to this before any writer sees it.
struct Capacity {
  Holds holds;
  DTypeSet dtypes;
  EnumSet<Meaning> fields;
  bool tensor_name = false;   // kOne: the tensor has a name
  bool may_be_empty = false;  // kOne: there may be no tensor
  bool may_be_bare = false;   // kNamed: a lone tensor needs no name
  bool positional = false;    // kTree: see Document::positional
};

// A field beside the tensors, by its dotted path in the schema's message or its key in a body.
struct FieldSlot {
  std::string_view name;
  Meaning meaning;
};

// Between a protobuf message and a document. The encodings pb, txtpb and ProtoJSON come with it.
struct MessageCodec {
  const Message& (*prototype)();
  Document (*read)(Decoded&, const ReadContext&);
  Draft (*write)(const Document&, const WriteContext&);
  // A field that the schema's writers always set, so that its absence tells against the schema.
  int usual_field = 0;
};

using JsonBody = std::function<void(JsonWriter&)>;

// A JSON form that is not ProtoJSON.
struct JsonCodec {
  Document (*read)(JsonTree&, const JsonValue&, const ReadContext&);
  JsonBody (*write)(const Document&, const WriteContext&);
  // Whether a value is the message's ProtoJSON instead.
  bool (*is_protojson)(const JsonValue&) = nullptr;
  // JSON Lines are rows of one document, unless each line has this key.
  std::string_view rows_key;
};

// A format with a layout of its own.
struct FileCodec {
  bool (*sniff)(Bytes) = nullptr;
  Contents (*read)(const ReadContext&) = nullptr;
  Emitter (*write)(const Contents&, const WriteContext&) = nullptr;
  std::string_view extension;
  // The file is a list of this schema's documents, and holds what they hold.
  const Schema* records = nullptr;
};

struct Schema {
  std::string_view name;
  std::string_view description;
  Role role = Role::kData;
  Capacity capacity;
  std::span<const FieldSlot> slots;

  std::optional<MessageCodec> message;
  std::optional<JsonCodec> json;
  std::optional<FileCodec> file;
  // Where the JSON form holds other things than the message.
  std::optional<Capacity> json_capacity;

  bool has(Encoding encoding) const {
    if (file) return encoding == Encoding::kOwn;
    return is_json(encoding) || (message && encoding != Encoding::kOwn);
  }
  // The schema of the documents in such a file: that of its records, or else itself.
  const Schema& document_schema() const {
    return file && file->records != nullptr ? *file->records : *this;
  }
  const Capacity& capacity_in(Encoding encoding) const {
    return is_json(encoding) && json_capacity ? *json_capacity : capacity;
  }
};

// The prototype of a generated message.
template <class Concrete>
const Message& prototype_of() {
  return Concrete::default_instance();
}

}  // namespace tenvert
