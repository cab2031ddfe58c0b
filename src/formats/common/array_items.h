#pragma once

#include <string>
#include <vector>

#include "document/node.h"
#include "formats/options.h"
#include "tensor/views.h"

// The memory of a NumPy array, as a .npy file or a pickle holds it.
namespace tenvert {

// How one item of an array is stored: as an element of a dtype, or as a record of fields.
struct ItemLayout {
  std::optional<DType> dtype;  // empty for a record
  size_t size = 0;
  bool big_endian = false;
  std::vector<ItemLayout> fields;
  std::shared_ptr<const std::string> unit;  // of dates and durations

  // Set only for a field of a record.
  std::string name;
  size_t offset = 0;
  Shape shape;
};

// Refuses a shape whose steps would overflow, even that of an empty array.
void require_addressable(Shape shape, int64_t item_bytes, const Place& place);

Tensor in_host_order(const Tensor& stored, const ItemLayout& layout, const Path& path,
                     const ReadOptions& options);

// A tensor, or a struct of the fields of records. The strides count bytes, and stay inside `data`.
Node read_items(const SharedBytes& data, const ItemLayout& layout, const Shape& shape,
                const Strides& strides, const Path& path, const ReadOptions& options);

}  // namespace tenvert
