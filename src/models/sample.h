#pragma once

#include <map>

#include "document/signature.h"
#include "findings/finding.h"
#include "ops/stats/bounds.h"

namespace tenvert {

struct SampleOptions {
  // Symbolic dimensions by name. "batch" also sizes a first dimension that has no name.
  std::map<std::string, int64_t> sizes;
  // Whole shapes, by the name of the input.
  std::map<std::string, Shape> shapes;
  std::vector<PathBounds> ranges;
  uint64_t count = 1;
  uint64_t seed = 0;
};

// What a sample needs from the formats.
struct SampleEncoders {
  // The file of a uint8 picture [H, W, 3].
  std::function<std::string(const Tensor&)> image;
  // A serialized Example for each row of the columns.
  std::function<Tensor(Struct)> examples;
};

// Makes requests of the signature's required inputs, or responses of its outputs, one at a time
// until there is an error. Without a range, floats lie in (0, 1], and integers are 0 or 1, so that
// they serve as indices into anything. Examples have every feature. The requests all differ, or
// else there is a warning. Throws UsageError for an option that cannot be used.
void make_samples(const Signature& signature, Role role, const SampleOptions& options,
                  const SampleEncoders& encoders, Findings& findings,
                  const std::function<void(Document, size_t index)>& take);

}  // namespace tenvert
