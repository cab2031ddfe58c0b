#pragma once

#include "formats/schema.h"

namespace tenvert {

extern const Schema kHdf5;
// A zip archive of a model's settings and one HDF5 file.
extern const Schema kKeras;

}  // namespace tenvert
