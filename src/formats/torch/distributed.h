// A folder of torch.distributed.checkpoint. Its .metadata is a pickle that says where the pieces of
// each tensor lie in the *.distcp files, and each piece is what torch.save would write.
#pragma once

#include "formats/schema.h"

namespace tenvert {

extern const Schema kDcp;

}  // namespace tenvert
