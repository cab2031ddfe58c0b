#pragma once

#include "base/bytes.h"
#include "findings/finding.h"

namespace tenvert {

// The faults for each ${name} that a script should have filled in. Comments may have any.
struct UnfilledTemplates {
  Findings all;
  // A template stands outside quotes, so the text cannot be parsed.
  bool breaks_syntax = false;
};

UnfilledTemplates find_templates(Bytes config_text);
bool has_template(std::string_view value);

}  // namespace tenvert
