#pragma once

#include "document/node.h"
#include "formats/options.h"
#include "tensor/tensor.h"

// Elements as files store them: plain little-endian bytes.
namespace tenvert {

// `bytes` has exactly the type's storage size. Refuses a bool other than 0 and 1, and stray high
// bits beside an element of under 8 bits.
Tensor checked_elements(const Tensor& bytes, const TensorType& type, const Place& place,
                        const ReadOptions& options);

// Refuses with `truncated` a tensor whose bytes lie past the end of the file. If only the headers
// are wanted, returns a node with what the header says instead.
Node cut_tensor(const Place& place, std::string message, const TensorType& type, Stored stored,
                const ReadOptions& options);

// Refuses with `element-count` unless `found` bytes are what the type needs.
void require_byte_count(const TensorType& type, size_t needed, size_t found, const Place& place);
// Refuses with `element-count` unless `found` values are what the shape needs.
void require_value_count(const TensorType& type, size_t needed, size_t found, const Place& place);
// Gives a lone tensor the shape of --shape, for a format that states none.
void apply_stated_shape(Node& root, const ReadOptions& options);

// The bytes of a tensor that a file implies without holding it, for Tensor::implying. Refuses with
// `limit` one that is too large even alone.
size_t implied_size(const TensorType& type, const Place& place, size_t string_length = 0);

// Strings with a 4-byte length before each. Without a shape, as many as there are.
Tensor read_length_prefixed(const SharedBytes& bytes, DType dtype,
                            const std::optional<Shape>& shape, const Place& place);
// All of `block` as a tensor of that type: its elements, or strings with their lengths.
Tensor read_block(const SharedBytes& block, const TensorType& type, const Place& place,
                  const ReadOptions& options);
void check_length_prefixed(const Tensor& text, const Place& place);
void write_length_prefixed(const Tensor& text, const Sink& sink);

// Text as `string` if all of it is UTF-8, or else as `bytes`.
Tensor as_string_if_utf8(const Tensor& text);

}  // namespace tenvert
