#pragma once

#include "formats/schema.h"

namespace tenvert {

// What flax.serialization writes: MessagePack, with an extension type for arrays.
extern const Schema kFlax;

}  // namespace tenvert
