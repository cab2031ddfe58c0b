// All the lists of one depth have one size. So the wire form of a tensor is its elements with a few
// fixed headers between them, and any part of it can be made alone.

#include "encoding/proto/value_numbers.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "encoding/proto/wire.h"
#include "tensor/convert.h"

namespace tenvert {
namespace {

constexpr int kListKindField = 6;

template <class Element>
class NestedValues {
 public:
  NestedValues(int field_number, Tensor tensor) : tensor_(std::move(tensor)) {
    const Shape& shape = tensor_.shape();
    const auto field_of_axis = [&](size_t axis) { return axis == 0 ? field_number : 1; };
    std::string header;
    append_length_header(header, field_of_axis(shape.size() - 1), 1 + sizeof(Element));
    header += std::is_same_v<Element, bool> ? '\x20' : '\x11';
    element_header_ = load<uint32_t>(header.c_str());
    row_length_ = static_cast<size_t>(shape.back());
    size_ = row_length_ * kElementSize;
    size_t count = row_length_;
    for (size_t axis = shape.size() - 1; axis-- > 0; count *= static_cast<size_t>(shape[axis])) {
      header.clear();
      append_length_header(header, field_of_axis(axis), 1 + varint_size(size_) + size_);
      append_length_header(header, kListKindField, size_);
      size_ = static_cast<size_t>(shape[axis]) * (header.size() + size_);
      headers_size_ += header.size();
      lists_.insert(lists_.begin(), {header, count});
    }
  }

  size_t size() const { return size_; }

  void operator()(const Sink& sink) const {
    const Chunks chunks = {tensor_.count(),
                           (size_t{512} << 10) / (kElementSize + headers_size_ / row_length_)};
    const auto make = [&](size_t chunk, Scratch& scratch) {
      return encode(chunks.first(chunk), chunks.length(chunk), scratch);
    };
    parallel_write(chunks.count(), make, sink);
  }

 private:
  struct Depth {
    std::string header;
    size_t count;  // of the elements in each list
  };
  static constexpr size_t kHeaderSize = 3;
  static constexpr size_t kElementSize = kHeaderSize + sizeof(Element);

  // JSON has one NaN, and a tensor's bytes are to be those of its JSON.
  static Element plain(Element value) {
    if constexpr (std::is_same_v<Element, bool>) return value;
    return std::isnan(static_cast<double>(value)) ? std::numeric_limits<Element>::quiet_NaN()
                                                  : value;
  }

  Bytes encode(size_t position, size_t count, Scratch& scratch) const {
    auto values = tensor_.template read_as<Element>(position, count, scratch.input);
    char* const start =
        scratch.output.reserve(count * kElementSize + (count / row_length_ + 1) * headers_size_);
    char* out = start;
    while (!values.empty()) {
      for (const Depth& list : lists_) {
        if (position % list.count == 0) out = std::ranges::copy(list.header, out).out;
      }
      const size_t length = std::min(values.size(), row_length_ - position % row_length_);
      for (const uint32_t header = element_header_; const Element value : values.first(length)) {
        store(out, header);
        store(out + kHeaderSize, plain(value));
        out += kElementSize;
      }
      values = values.subspan(length);
      position += length;
    }
    return {start, out};
  }

  Tensor tensor_;
  std::vector<Depth> lists_;  // the outermost first
  uint32_t element_header_;
  size_t row_length_;
  size_t headers_size_ = 0;
  size_t size_;
};

template <class Element>
void append_nested(Rope& out, NestedValues<Element> values) {
  const size_t size = values.size();
  out.append(size, std::move(values));
}

}  // namespace

void append_tensor_values(Rope& out, int field_number, const Tensor& tensor) {
  if (tensor.dtype() == DType::kBool)
    return append_nested(out, NestedValues<bool>(field_number, tensor));
  append_nested(out, NestedValues<double>(field_number, converted(tensor, DType::kFloat64)));
}

}  // namespace tenvert
