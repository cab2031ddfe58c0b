#pragma once

#include <memory>

#include "formats/hdf5/records.h"
#include "tensor/tensor.h"

namespace tenvert::hdf5 {

// A dataset of some items, as a grid of chunks.
struct ChunkGrid {
  SharedBytes file;
  Place place;
  // Each shape ends with an axis for the bytes of an item.
  Shape shape;
  Shape chunk;
  std::vector<FilterStep> filters;
  std::string fill;
  SharedBytes extents;  // in the order of their indices, and inside the file

  size_t extent_count() const { return extents.view.size() / sizeof(Extent); }
  Extent extent(size_t i) const { return load<Extent>(extents.view.data() + i * sizeof(Extent)); }
};

// Decodes every chunk, and refuses a damaged one.
void verify_chunks(const ChunkGrid& grid);

// Makes chunked datasets look like memory. The datasets of one file share a few decoded bands of
// rows. A dataset that is decoded over and over, as by a transpose, moves to a temporary file.
class ChunkDecoder {
 public:
  ChunkDecoder();

  // Returns a lazy vector of bytes, which refuses a damaged chunk when it is read.
  Tensor bytes_of(ChunkGrid grid) const;

 private:
  struct Cache;
  class Bands;
  std::shared_ptr<Cache> cache_;
};

// `size` bytes that repeat the item `fill`, or zeros if `fill` is empty.
Tensor filled_bytes(std::string fill, size_t size);

}  // namespace tenvert::hdf5
