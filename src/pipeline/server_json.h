// Where --server enters the reading of JSON: what holds for a body as a whole, whatever its schema.
#pragma once

#include "formats/schema.h"

namespace tenvert {

// The functions below need `options` to have a server.

// The schema that the server takes a value for. Null keeps the detected schema, which may be null.
const Schema* schema_for_server(const JsonValue& value, const Schema* detected,
                                const ReadOptions& options);

// The options with the verdicts for a file of this schema. A file that is no body of the server
// gets the strict verdicts.
ReadOptions options_for(const Schema& schema, ReadOptions options);

// Judges what the server's parser does before it looks for tensors, and returns the parsed body.
JsonValue parse_as_server(const Schema& schema, JsonTree& tree, const JsonValue& body,
                          const ReadContext& context);
// Like parse_as_server(), for a file of rows.
void parse_lines_as_server(const Schema& schema, const ReadContext& context);

// Judges the `faults` of whatever follows a body that ends at `end`.
void judge_text_after(size_t end, const Findings& faults, const ReadContext& context);

}  // namespace tenvert
