// Eight bytes with the length of a header; the header, a JSON object that gives each tensor's
// dtype, shape and data_offsets; then the tensors' bytes, without gaps. The file stays mapped.
#pragma once

#include "formats/schema.h"

namespace tenvert {

extern const Schema kSafetensors;

}  // namespace tenvert
