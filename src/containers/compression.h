#pragma once

#include "base/sink.h"

namespace tenvert {

bool is_gzip(Bytes bytes);
// Tests for the magic bytes of gzip, zstd, xz, LZMA, bzip2 and LZ4. zlib has no magic bytes.
bool is_compressed(Bytes bytes);
// The first `size` decompressed bytes of a zlib stream; fewer if `bytes` is no such stream.
std::string peek_zlib(Bytes bytes, size_t size);

// Refuses data that has grown past the limit so far.
void check_expansion(size_t compressed, size_t expanded);

// Decompresses a stream that is_compressed() accepts, with any number of members, into a spool.
// Refuses a stream that is truncated, damaged, or grows past the limit.
SharedBytes decompress(Bytes stream);

Emitter gzipped(Emitter emit);

}  // namespace tenvert
