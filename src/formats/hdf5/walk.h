#pragma once

#include "base/bytes.h"

namespace tenvert::hdf5 {

// The records of a file, from a child process, since libhdf5 trusts its input. The last is kEnd,
// unless the library has crashed or hung.
SharedBytes walk_in_child(Bytes file);

}  // namespace tenvert::hdf5
