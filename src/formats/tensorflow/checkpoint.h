// A checkpoint is a bundle: PREFIX.index lists the variables, and says where each lies in the files
// PREFIX.data-00000-of-00002 and so on. One of version 1 is a single table with the values in it.
#pragma once

#include "containers/sorted_table.h"
#include "formats/common/bundle_files.h"
#include "formats/schema.h"

namespace tenvert::tf {

Document read_checkpoint(const ReadContext& context);

// These readers take the sorted table of a checkpoint's file.
Document read_bundle(const SortedTable& table, size_t data_files, bool is_big_endian,
                     const ReadContext& context);
Document read_version_1(const SortedTable& table, const ReadContext& context);

}  // namespace tenvert::tf
