#pragma once

#include <concepts>
#include <functional>
#include <string>
#include <utility>

#include "base/bytes.h"

namespace tenvert {

// Takes a writer's output piece by piece, in order.
class Sink {
 public:
  template <std::invocable<Bytes> Append>
  Sink(Append append) : append_(std::move(append)) {}  // NOLINT(google-explicit-constructor)

  void operator()(Bytes piece) const { append_(piece); }

  // Replaces bytes that were written before. Empty where that cannot be done, as on a pipe.
  std::function<void(size_t offset, Bytes)> overwrite;

 private:
  std::function<void(Bytes)> append_;
};

// Output that has passed every check and only waits for a place to go. It may run again.
using Emitter = std::function<void(const Sink&)>;

inline std::string emit_to_string(const Emitter& emit) {
  std::string text;
  emit([&](Bytes piece) { text += piece; });
  return text;
}

inline size_t emitted_size(const Emitter& emit) {
  size_t size = 0;
  emit([&](Bytes piece) { size += piece.size(); });
  return size;
}

}  // namespace tenvert
