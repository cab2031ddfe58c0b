#pragma once

#include "formats/model_format.h"

namespace tenvert {

// What `tenvert signature --json` prints, which a repository can commit in place of the model.
extern const ModelFormat kSignatureReport;

}  // namespace tenvert
