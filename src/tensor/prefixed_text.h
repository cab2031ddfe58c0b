#pragma once

#include "base/spool.h"
#include "tensor/tensor.h"

namespace tenvert {

// Strings that lie one after another, each behind its length, and stay there. `Take` takes one off
// the front; `bytes` are known to hold as many as `type` has.
template <Bytes (*Take)(Bytes& rest)>
Tensor prefixed_text(SharedBytes bytes, TensorType type) {
  // Only the start of each group is noted.
  constexpr size_t kGroup = 16;
  Spool starts;
  Bytes unseen = bytes.view;
  for (size_t i = 0; i < type.count(); ++i, Take(unseen)) {
    if (i % kGroup == 0) starts.append(little_endian(bytes.view.size() - unseen.size()));
  }
  return {std::move(type), [bytes = std::move(bytes), index = std::move(starts).finish()](
                               size_t first, size_t count, char* out) {
            Bytes rest = bytes.view.substr(
                load<size_t>(index.view.data() + first / kGroup * sizeof(size_t)));
            for (size_t i = 0; i < first % kGroup; ++i) Take(rest);
            for (size_t i = 0; i < count; ++i) store(out + i * sizeof(Bytes), Take(rest));
          }};
}

}  // namespace tenvert
