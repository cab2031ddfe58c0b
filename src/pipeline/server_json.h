// Where --server enters the reading of JSON: what holds for a body as a whole, whatever its schema.
#pragma once

#include "formats/schema.h"

namespace tenvert {

// Each needs options that have a server.

// The schema that the server takes a value for; null to keep the one detected, which may be null.
const Schema* schema_for_server(const JsonValue& value, const Schema* detected,
                                const ReadOptions& options);

// The options with the verdicts that hold for such a file. They are the strict ones if it is no
// body of the server.
ReadOptions options_for(const Schema& schema, ReadOptions options);

// Judges what the server's parser does before it looks for tensors, and gives the body as it comes
// out of that.
JsonValue parse_as_server(const Schema& schema, JsonTree& tree, const JsonValue& body,
                          const ReadContext& context);
// The same for a file of rows.
void parse_lines_as_server(const Schema& schema, const ReadContext& context);

// Judges the `faults` of whatever follows a body that ends at `end`.
void judge_text_after(size_t end, const Findings& faults, const ReadContext& context);

}  // namespace tenvert
