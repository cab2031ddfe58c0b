// What the formats share whose JSON is not ProtoJSON.
#pragma once

#include <functional>
#include <span>

#include "document/document.h"
#include "encoding/json/node_reader.h"
#include "encoding/json/writer.h"
#include "formats/options.h"

namespace tenvert {

// A format's own name for a dtype.
struct DTypeName {
  std::string_view name;
  DType dtype;
};

template <class Table>
constexpr DTypeSet dtypes_in(const Table& table) {
  DTypeSet dtypes;
  for (const auto& row : table) dtypes.insert(row.dtype);
  return dtypes;
}

// Refuses with `unknown-dtype`.
DType dtype_named(std::span<const DTypeName> names, std::string_view name, const Place& place);

// Null if the member is absent or null. Some servers refuse a null member.
const JsonValue* optional_member(const JsonValue& object, std::string_view key, const Path& path,
                                 const ReadContext& context);
// The text of a member that names a model or a part of it, such as model_version.
std::string read_name(const JsonValue& value, std::string_view key, const ReadContext& context);
// These functions refuse a missing or mistyped value. `path` leads to the object, or to the value.
JsonValue required_member(const JsonValue& object, std::string_view key, const Path& path);
// An array of at least one row.
JsonValue required_rows(const JsonValue& body, const std::string& key);
std::string read_string(const JsonValue& value, const Path& path);
std::span<const JsonValue> read_array(JsonTree& tree, const JsonValue& value, const Path& path);
Shape read_integers(JsonTree& tree, const JsonValue& value, const Path& path);

// Reports keys that are repeated or not among `known`.
void check_keys(const JsonValue& object, std::span<const std::string_view> known, const Path& path,
                Findings& findings);

// Reports only the keys that are not among `known`.
void check_known_keys(const JsonValue& object, std::span<const std::string_view> known,
                      const Path& path, const Judge& judge);

// Takes the dtypes of bare numbers from the document's signature or from --dtype.
DTypeHints dtype_hints(const Document& document, const ReadContext& context);
// The dtype of a model's only input, if the input takes numbers and is none of a table's `columns`.
// The columns can then only be parts of that input.
std::optional<DType> only_input_dtype(std::span<const std::string> columns,
                                      const ReadOptions& options);
// The reader notes the members that are null in `document`.
NodeReader node_reader(JsonTree& tree, Dialect dialect, Document& document,
                       const ReadContext& context);

// Reads the bare values of a server's body. A server that takes `topic` hands the values to the
// model unread. Their faults are then warnings, and leave Invalid nodes, unless a signature says
// what the model takes.
Node read_bare_values(Topic topic, const ReadContext& context,
                      const std::function<Node(Dialect, const ReadContext&)>& read);

std::string compact_text(const JsonValue& value);
// An object gives a member for each parameter.
Node read_parameters(const JsonValue& parameters);

// Keeps the members that are not `known` as siblings of the root, whose key is the first known one.
void keep_other_members(JsonTree& tree, const JsonValue& body,
                        std::span<const std::string_view> known, Document& document,
                        Findings& findings);
void write_other_members(JsonWriter& json, const Document& document);

// These functions write the member only if the document has the field.
void write_text_member(JsonWriter& json, std::string_view key, const Document& document,
                       FieldKind kind);
void write_parameters_member(JsonWriter& json, const Node* parameters);

// Warns of tensors of `dtypes`, which the JSON can say but `server` does not take.
void warn_of_refused_dtypes(const Node& node, DTypeSet dtypes, std::string_view server,
                            Findings& findings);

}  // namespace tenvert
