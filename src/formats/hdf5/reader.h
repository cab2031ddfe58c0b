#pragma once

#include "document/document.h"
#include "formats/options.h"

namespace tenvert::hdf5 {

// Where the superblock starts, which is after any user block of up to `most` bytes.
std::optional<size_t> find_superblock(Bytes file, size_t most = SIZE_MAX);

// A Struct of the datasets, by their paths. Attributes are metadata.
Document read_file(const SharedBytes& file, const ReadContext& context);

}  // namespace tenvert::hdf5
