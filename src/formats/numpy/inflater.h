#pragma once

#include <memory>

#include "tensor/tensor.h"

namespace tenvert::numpy {

// Makes deflated data look like memory. The members of an archive share a few inflated blocks, and
// zlib's state is saved now and then, so that reading can go back without starting over.
class Inflater {
 public:
  Inflater();

  // A vector of `size` bytes. Reading it refuses data that is damaged or of another size.
  Tensor inflated(SharedBytes deflated, size_t size) const;

 private:
  class Cache;
  std::shared_ptr<Cache> cache_;
};

}  // namespace tenvert::numpy
