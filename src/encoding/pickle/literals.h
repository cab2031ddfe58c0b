#pragma once

#include <optional>
#include <string>

#include "base/bytes.h"

// The ways in which a pickle spells text and numbers. Each is empty for a malformed spelling.
namespace tenvert::pickle {

// Protocol 0's str, which is Latin-1 with \u and \U escapes, as UTF-8.
std::optional<std::string> unescape_unicode(Bytes line);
// Python 2's repr of a byte string.
std::optional<std::string> unescape_quoted(Bytes line);
// Before protocol 3, bytes are text with a code point for each.
std::optional<SharedBytes> latin1_bytes(Bytes utf8);
// A little-endian integer in two's complement, of any length, as 0x... or -0x...
std::string hexadecimal(Bytes integer);

}  // namespace tenvert::pickle
