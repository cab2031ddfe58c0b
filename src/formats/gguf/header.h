#pragma once

#include <cstdint>

#include "document/document.h"

namespace tenvert::gguf {

struct TensorInfo {
  std::string name;
  Shape shape;  // row-major, which is the reverse of the file's order
  uint32_t type;
  uint64_t offset;  // within the data
};

// All that comes before the tensors' data.
struct Header {
  bool is_big_endian = false;
  std::vector<Field> metadata;
  std::vector<std::pair<std::string, Bytes>> long_arrays;  // which the metadata only counts
  std::vector<TensorInfo> tensors;
  size_t alignment = 32;
  size_t data_start = 0;  // may lie past the end of a file without tensors
};

bool has_magic(Bytes file);
Header read_header(Bytes file, Findings& findings);

}  // namespace tenvert::gguf
