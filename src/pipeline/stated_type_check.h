#pragma once

#include <optional>
#include <vector>
#include "formats/options.h"

namespace tenvert {

// Rejects a --dtype or --shape that had no effect, since the file states its own. The user most
// likely meant --cast or --reshape.
class StatedTypeCheck {
 public:
  explicit StatedTypeCheck(const ReadOptions& options)
      : options_(options), matched_(options.named_dtypes.size()) {}

  void observe(const Document& document);
  // Throws UsageError.
  void reject_unused() const;

 private:
  const ReadOptions& options_;
  std::optional<TensorType> first_;
  bool has_numbers_ = false;
  bool has_dtype_ = false;
  bool has_shape_ = false;
  // For each GLOB=DTYPE, the dtype of a matching tensor. The stated dtype wins if any match has it.
  std::vector<std::optional<DType>> matched_;
};

}  // namespace tenvert
