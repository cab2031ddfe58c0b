#pragma once

#include <optional>
#include <string>

#include "encoding/pickle/pickle.h"
#include "tensor/tensor.h"

namespace tenvert {

// None, a number, text, a name or a NumPy scalar, much as Python prints it. Empty for any other
// value, and for a scalar that only a tensor can hold.
std::optional<std::string> scalar_text(const pickle::Value& value, const pickle::Pickle& pickle);

// A dict's key as a name. An object is spelt as its call, as in `Split(1)`, and binary data in
// hexadecimal. Empty for a key that has no value to go by: a tensor, or an object that is blank,
// endless or huge. `looked_at` grows by the bytes that this took.
std::optional<std::string> key_name(const pickle::Value& key, const pickle::Pickle& pickle,
                                    size_t& looked_at);

// The object's class without its module, which changes between the releases of a library.
std::string_view class_name(const pickle::Value& object);

// The numbers among scalar values, as a vector. If there are no numbers but other data, such as
// bytes or integers past 64 bits, returns that data as bytes. Returns nothing for text alone.
std::optional<Tensor> scalar_data(std::span<const pickle::Value* const> values,
                                  const pickle::Pickle& pickle);

// Scalar values as a vector of text, if any value is text. Floats are left blank, since they are
// compared within a tolerance.
std::optional<Tensor> text_data(std::span<const pickle::Value* const> values,
                                const pickle::Pickle& pickle);

// The floats of Python's array.array, which protocols from 3 on hold as bytes. Empty for any other
// value.
std::optional<Tensor> array_module_data(const pickle::Value& value);

}  // namespace tenvert
