#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/schema.h"

namespace tenvert {

// Every format, in the order of `tenvert formats --json`.
std::span<const Schema* const> all_rows();
// The rows that hold tensors, and not only a model's signatures.
std::span<const Schema* const> all_schemas();

struct SchemaGroup {
  std::string_view title;
  std::vector<const Schema*> schemas;
};
// Each of all_schemas() once, grouped by what users keep in the format.
std::vector<SchemaGroup> schemas_by_purpose();

const Schema* find_schema(std::string_view name);
// The schema of the strings that a model parses as Examples, and that --examples makes.
const Schema& example_schema();
// The schemas for inputs that are made of other files, which the pipeline reads.
const Schema& folder_schema();
const Schema& shards_schema();
// The schema itself if it has a binary message, and else one that could take its place.
const Schema& message_schema_for(const Schema& schema);

// The schema `message` for these files. Throws UsageError.
std::shared_ptr<const Schema> load_message(const MessageChoice& choice);
// Puts the loaded schema, or null, in the place of the row `message`. Throws UsageError.
Format with_message(Format format, const Schema* loaded);

struct EncodingInfo {
  Encoding encoding;
  std::string_view name;
  std::vector<std::string_view> extensions;
  bool is_searched_for = false;  // as Schema::is_searched_for
};
std::span<const EncodingInfo> all_encodings();
// `encoding` must not be kOwn.
const EncodingInfo& info(Encoding encoding);

// "onnx:json", or "npy". Empty if nothing is known.
std::string name_of(Format format);
bool is_binary(Format format);
// Every schema and encoding, for help and completions.
std::vector<std::string_view> format_names();
// Throws UsageError, with the nearest name.
Format parse_format(std::string_view text);

// What a file's extension says, in any letter case; nothing if it is unknown.
Format format_of_path(std::string_view path);

// Fills in what `--to` leaves out, from the output's path ("-" is standard output) and the input's
// schema. Throws UsageError.
Format complete_encoding(Format to, std::string_view output_path);
Format complete_schema(Format to, const Schema* input);

}  // namespace tenvert
