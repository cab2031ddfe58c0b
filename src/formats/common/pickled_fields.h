#pragma once

#include <optional>
#include <string>

#include "encoding/pickle/pickle.h"

namespace tenvert {

// None, a number, text, a name or a NumPy scalar, much as Python prints it. Empty for any other
// value, and for a scalar that only a tensor can hold.
std::optional<std::string> scalar_text(const pickle::Value& value, const pickle::Pickle& pickle);

}  // namespace tenvert
