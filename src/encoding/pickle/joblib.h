#pragma once

#include <optional>

#include "encoding/pickle/pickle.h"

// joblib pickles a description of each array, and puts the array itself between the opcodes.
namespace tenvert::pickle {

// Older versions of scikit-learn have joblib within their own package.
inline constexpr Bytes kJoblibArray = "joblib.numpy_pickle.NumpyArrayWrapper";

struct InlineArray {
  bool is_pickled = false;  // an array of objects is a whole pickle of its own
  bool is_padded = false;   // a byte first says how many further ones to skip
  size_t size = 0;
};

// Describes the data after the opcode that sets a joblib array's state. Empty for a malformed
// state.
std::optional<InlineArray> inline_array(const Value& state);

}  // namespace tenvert::pickle
