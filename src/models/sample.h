#pragma once

#include <map>

#include "document/signature.h"

namespace tenvert {

struct SampleOptions {
  // Symbolic dimensions by name. "batch" also sizes a first dimension that has no name.
  std::map<std::string, int64_t> sizes;
  // Whole shapes, by the name of the input.
  std::map<std::string, Shape> shapes;
  uint64_t seed = 0;
};

// What a sample needs from the formats.
struct SampleEncoders {
  // The file of a uint8 picture [H, W, 3].
  std::function<std::string(const Tensor&)> image;
  // A serialized Example for each row of the columns.
  std::function<Tensor(Struct)> examples;
};

// The signature's required inputs, or for a response its outputs. Floats lie in (0, 1], and
// integers are 0 or 1, so that they serve as indices into anything. Examples have every feature.
// Throws UsageError for a size that cannot be used.
Document make_sample(const Signature& signature, Role role, const SampleOptions& options,
                     const SampleEncoders& encoders);

}  // namespace tenvert
