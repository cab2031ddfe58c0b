// What stands in for data that a message does not store.
#pragma once

#include <string_view>

#include "document/node.h"

namespace tenvert {

// JSON's null, and a message with nothing in it, are data too. A scalar of bytes stands for each,
// so that `diff` sees them.
inline constexpr std::string_view kNullMark = "null";
inline constexpr std::string_view kEmptyMark = "{}";
Node mark(std::string_view text);
bool is_mark(const Node& node, std::string_view text);
// Marks the messages of a stream or a folder that hold nothing.
void mark_empty_messages(Node& tree);

// Whether the node is a field that its message leaves out, and no edit has given it another number.
bool is_unset(const Node& node);

}  // namespace tenvert
