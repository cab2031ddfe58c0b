#pragma once

#include <string>
#include <vector>

#include "formats/common/array_items.h"
#include "formats/numpy/literal.h"
#include "formats/options.h"

namespace tenvert::numpy {

[[noreturn]] void refuse_objects(const Place& place);

// Refuses Python objects, long doubles, and opaque items that --dtype does not name.
ItemLayout parse_descr(const Literal& descr, const Path& path, const ReadContext& context);

// Refuses anything but a tuple of integers.
Shape parse_shape(const Literal& shape);

// The descr that NumPy writes, for any NumPy dtype but text.
std::string descr_of(DType dtype);

}  // namespace tenvert::numpy
