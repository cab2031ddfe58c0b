#pragma once

#include <span>

#include "base/spool.h"
#include "formats/hdf5/records.h"

namespace tenvert::hdf5 {

// A buffer on the heap, or in a temporary file if `size` is large. A chunk is soon freed, so it
// takes no part of the heap that make_room shares out.
Room room_for(size_t size);

// The `size` bytes of a chunk, in place if no filter has changed them. Refuses a damaged one.
SharedBytes unfiltered(SharedBytes stored, std::span<const FilterStep> filters, uint64_t skipped,
                       size_t size, const Place& place);

}  // namespace tenvert::hdf5
