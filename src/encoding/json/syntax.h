#pragma once

#include <string_view>

#include "base/bytes.h"
#include "findings/finding.h"

namespace tenvert {

enum class Expected { kValue, kNextItem, kKey, kColon, kNextMember, kEnd };

// Says why the text at `offset` is not what JSON expects, naming the habit that usually causes it.
Finding explain_syntax(Bytes text, size_t offset, Expected expected);
// For the string that opens at `start`, and in which the parser stopped at `offset`.
Finding explain_bad_string(Bytes text, size_t start, size_t offset);

// Whether one of the findings is a comma too many or too few in an array, which miscounts its row.
bool has_misplaced_comma(const Findings& findings, Bytes text);

}  // namespace tenvert
