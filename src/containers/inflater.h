#pragma once

#include <memory>

#include "tensor/tensor.h"

namespace tenvert {

// Makes deflated data look like memory. The members of an archive share a few inflated blocks, and
// zlib's state is saved now and then, so that reading can go back without starting over. A
// member that is inflated over and over, as when many are read in step, moves to a spool.
class Inflater {
 public:
  Inflater();

  // A vector of `size` bytes. Reading it refuses data that is damaged or of another size.
  Tensor inflated(SharedBytes deflated, size_t size) const;

 private:
  class Cache;
  std::shared_ptr<Cache> cache_;
};

}  // namespace tenvert
