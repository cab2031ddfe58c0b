#pragma once

#include <optional>
#include <string>

#include "document/node.h"
#include "encoding/pickle/pickle.h"
#include "formats/options.h"
#include "tensor/tensor.h"

// NumPy's arrays and scalars, as they pickle themselves.
namespace tenvert {

struct PickledArray {
  const pickle::Value& dtype;
  const pickle::Value& shape;
  const pickle::Value& data;  // bytes, or a list of Python objects in row-major order
  bool is_fortran = false;
  const pickle::Value* axes = nullptr;  // a transposition that is still to be made
  bool is_scalar = false;
  Bytes unread;  // the kind of array, if that kind is not read

  bool holds_objects() const { return unread.empty() && data.is(pickle::Value::Type::kList); }
};

// Returns nothing for a value that is no NumPy array or scalar.
std::optional<PickledArray> as_pickled_array(const pickle::Value& value);

// A view of the pickle's bytes: a tensor, or a struct for records. Refuses objects and long
// doubles.
Node node_of(const PickledArray& array, const pickle::Pickle& pickle, const Place& place,
             const ReadOptions& options);
// Like node_of(), but also refuses records and dates.
Tensor tensor_of(const PickledArray& array, const pickle::Pickle& pickle, const Place& place,
                 const ReadOptions& options);

// Refuses anything but a sequence of integers, none negative. `what` is a phrase such as "the
// shape".
Shape pickled_sizes(const pickle::Value& sizes, std::string_view what, const Place& place);

}  // namespace tenvert
