#pragma once

#include "formats/options.h"

namespace tenvert {

// Someone who gives --dtype or --shape for a file that states its own expects a change that would
// not happen.
class HintCheck {
 public:
  explicit HintCheck(const ReadOptions& options) : options_(options) {}

  void observe(const Document& document);
  // Throws Failure.
  void reject_unused() const;

 private:
  const ReadOptions& options_;
  std::optional<TensorType> first_;
  bool has_numbers_ = false;
  bool has_dtype_ = false;
  bool has_shape_ = false;
};

}  // namespace tenvert
