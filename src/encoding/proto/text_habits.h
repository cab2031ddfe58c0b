#pragma once

#include <optional>

#include "base/bytes.h"
#include "findings/finding.h"

namespace tenvert {

// A `syntax` finding, if what stands at `offset` is pasted, or a habit from another language.
std::optional<Finding> explain_text_habit(Bytes text, size_t offset);

}  // namespace tenvert
