#pragma once

#include "base/bytes.h"
#include "base/input.h"
#include "encoding/json/value.h"
#include "findings/finding.h"

namespace tenvert {

// Each refuses with `unknown-format` a text that people often mistake for a tensor file.
// A comment or a code fence at the top hides what a text is, so here the file's name tells.
void refuse_bad_start(const Input& input);
void refuse_error_reply(const JsonValue& value);
Finding unknown_object(const JsonValue& value, bool is_one_line = false);
// The same for a body that is OpenAI's, or that has a misspelt key; empty for any other object.
std::optional<Finding> explain_object(const JsonValue& value);

// Whether a line is a server's error reply, and not a row with a column of that name.
bool is_failed_call(const JsonValue& value);

}  // namespace tenvert
