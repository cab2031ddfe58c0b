#pragma once

#include <map>

#include "document/signature.h"

namespace tenvert {

struct SampleOptions {
  // Symbolic dimensions by name. "batch" also sizes a first dimension that has no name.
  std::map<std::string, int64_t> sizes;
  uint64_t seed = 0;
};

// The signature's required inputs, or for a response its outputs. Floats lie in (0, 1], and
// integers are 0 or 1, so that they serve as indices into anything. Throws Failure for a size that
// cannot be used.
Document make_sample(const Signature& signature, Role role, const SampleOptions& options);

}  // namespace tenvert
