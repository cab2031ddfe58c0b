// A .npy file is the magic \x93NUMPY, a version, the length of a header, the header (a Python dict
// of descr, fortran_order and shape), and the elements. A .npz file is a zip archive of them.
#pragma once

#include "formats/schema.h"

namespace tenvert {

extern const Schema kNpy;
extern const Schema kNpz;

}  // namespace tenvert
