#pragma once

#include <map>

#include "tensor/signature.h"

namespace tenvert {

struct SampleOptions {
  // Symbolic dimensions by name. "batch" also sizes a first dimension that has no name.
  std::map<std::string, int64_t> sizes;
  uint64_t seed = 0;
};

// A request with the signature's required inputs. Floats lie in (0, 1], and integers are 0 or 1, so
// that they serve as indices into anything. Throws Failure for a size that cannot be used.
Document make_sample(const Signature& signature, const SampleOptions& options);

}  // namespace tenvert
