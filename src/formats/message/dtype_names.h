// The names that a user's message gives its dtypes.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "encoding/proto/fwd.h"
#include "tensor/dtype.h"

namespace tenvert::message {

// In the spelling of NumPy, TensorFlow, ONNX or OIP, after any prefix that ends in an underscore.
std::optional<DType> dtype_named(std::string_view name);
// NumPy gives a few names, such as float, a wider dtype than the others do.
std::optional<DType> wider_dtype_named(std::string_view name);

// The name that the field holds, or an enum's number if it has no name.
std::string stated_dtype(const Message& message, const FieldDescriptor& field);
// The name for `dtype` in a string or an enum, in the style of `earlier` if that is not empty.
std::optional<std::string> name_for(DType dtype, const FieldDescriptor& field,
                                    std::string_view earlier);

}  // namespace tenvert::message
