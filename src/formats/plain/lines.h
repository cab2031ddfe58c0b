#pragma once

#include "encoding/json/documents.h"
#include "formats/schema.h"

namespace tenvert {

// JSON Lines with one row of `schema` on each line.
Node read_lines(const Schema& schema, JsonTree& tree, const JsonDocuments& lines,
                const ReadContext& context);

// The first line of a large file, if it is a whole value and more lines follow.
std::optional<JsonValue> first_of_many_lines(JsonTree& tree);
// The same result as read_lines, from pieces read on all cores and in little memory. Empty if the
// file would get any finding.
std::optional<Node> read_sound_lines(const Schema& schema, const ReadContext& context);

}  // namespace tenvert
