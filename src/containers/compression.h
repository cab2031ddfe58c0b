#pragma once

#include "base/sink.h"

namespace tenvert {

bool is_gzip(Bytes bytes);
// By the magic of gzip, zstd, xz, LZMA, bzip2 or LZ4. zlib has none to go by.
bool is_compressed(Bytes bytes);
// The first `size` bytes that a zlib stream holds; fewer if it is none.
std::string peek_zlib(Bytes bytes, size_t size);

// Refuses data that has grown past the limit so far.
void check_expansion(size_t compressed, size_t expanded);

// Undoes any of those, of any number of members, into a spool. Refuses a cut or damaged stream,
// and one that grows past the limit.
SharedBytes decompress(Bytes stream);

Emitter gzipped(Emitter emit);

}  // namespace tenvert
