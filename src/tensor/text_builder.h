#pragma once

#include "base/spool.h"
#include "tensor/tensor.h"

namespace tenvert {

// Makes a tensor of text, element by element. `Store` is Spool, for bounded memory, or InMemory.
template <class Store>
class TextBuilder {
 public:
  void add(Bytes element) {
    text_.append(element);
    const uint64_t end = text_.size();
    ends_.append({reinterpret_cast<const char*>(&end), sizeof end});
  }
  size_t count() const { return ends_.size() / sizeof(uint64_t); }

  Tensor finish(TensorType type) && {
    return {std::move(type), [text = std::move(text_).finish(), ends = std::move(ends_).finish()](
                                 size_t first, size_t count, char* out) {
              const auto end_of = [&](size_t i) {
                return load<uint64_t>(ends.view.data() + i * sizeof(uint64_t));
              };
              for (size_t i = first; i < first + count; ++i, out += sizeof(Bytes)) {
                const size_t begin = i == 0 ? 0 : end_of(i - 1);
                store(out, text.view.substr(begin, end_of(i) - begin));
              }
            }};
  }

 private:
  Store text_;
  Store ends_;
};

class InMemory {
 public:
  void append(Bytes piece) { bytes_ += piece; }
  size_t size() const { return bytes_.size(); }
  SharedBytes finish() && {
    bytes_.shrink_to_fit();
    return SharedBytes::own(std::move(bytes_));
  }

 private:
  std::string bytes_;
};

}  // namespace tenvert
