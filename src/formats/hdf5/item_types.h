#pragma once

#include "formats/hdf5/library.h"

namespace tenvert::hdf5 {

// A datatype as h5py understands it.
ItemType describe_type(hid_t type);
// Whether part of the type's data lies in the file's heap, so that only libhdf5 can read it.
bool uses_heap(hid_t type);
// An integer with unused bits, which the library must widen.
bool is_padded_integer(hid_t type);

}  // namespace tenvert::hdf5
