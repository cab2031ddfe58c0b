#pragma once

#include "findings/finding.h"
#include "tensor/tensor.h"

namespace tenvert {

enum class Rounding { kRefused, kAllowed };

// Refuses, naming the first index, a value that would change, or that rounding cannot save.
Tensor cast(const Tensor& tensor, DType target, Rounding rounding, const Place& place);

// Casts with rounding, in which a large tensor of floats is checked only as it is read, so that it
// is read once. The output must be one that can still be withdrawn after a fault.
class LateCasts {
 public:
  Tensor add(const Tensor& tensor, DType target, const Place& place);
  // Reading stops at the first tensor that is out of range. This reports the others too.
  void complete(Findings& findings) const;

 private:
  struct Cast {
    Tensor tensor;
    DType target;
    Place place;

    void refuse_if_out_of_range() const { cast(tensor, target, Rounding::kAllowed, place); }
  };

  std::vector<Cast> casts_;
};

}  // namespace tenvert
