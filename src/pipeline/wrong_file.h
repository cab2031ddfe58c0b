#pragma once

#include "base/bytes.h"
#include "base/input.h"
#include "encoding/json/value.h"
#include "findings/finding.h"

namespace tenvert {

// These functions refuse with `unknown-format` a text that people often mistake for a tensor file.
// A comment or a code fence at the top hides what a text is, so the file's name decides here.
void refuse_bad_start(const Input& input);
void refuse_error_reply(const JsonValue& value);
Finding unknown_object(const JsonValue& value, bool is_one_line = false);
// Explains a body that is OpenAI's, or that has a misspelt key. Empty for any other object.
std::optional<Finding> explain_object(const JsonValue& value);

// Whether a line is a server's error reply, and not a row with a column of that name.
bool is_failed_call(const JsonValue& value);

}  // namespace tenvert
