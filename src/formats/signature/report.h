#pragma once

#include "formats/schema.h"

namespace tenvert {

// What `tenvert signature --json` prints, which a repository can commit in place of the model.
extern const Schema kSignatureReport;

}  // namespace tenvert
