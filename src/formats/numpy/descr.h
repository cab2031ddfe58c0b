#pragma once

#include <string>
#include <vector>

#include "formats/numpy/literal.h"
#include "formats/options.h"

namespace tenvert::numpy {

// How one item of an array is stored: as an element of a dtype, or as a record of fields.
struct ItemLayout {
  std::optional<DType> dtype;  // empty for a record
  size_t size = 0;
  bool big_endian = false;
  std::vector<ItemLayout> fields;
  std::shared_ptr<const std::string> unit;  // of dates and durations

  // Of a field, within its record.
  std::string name;
  size_t offset = 0;
  Shape shape;
};

[[noreturn]] void refuse_objects(const Place& place);

// Refuses Python objects, long doubles, and opaque items that --dtype does not name.
ItemLayout parse_descr(const Literal& descr, const Path& path, const ReadContext& context);

// Refuses anything but a tuple of integers.
Shape parse_shape(const Literal& shape);

// As NumPy writes it, for any of its dtypes but text.
std::string descr_of(DType dtype);

}  // namespace tenvert::numpy
