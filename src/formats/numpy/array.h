#pragma once

#include "base/sink.h"
#include "document/document.h"
#include "formats/options.h"

namespace tenvert::numpy {

inline constexpr Bytes kMagic = "\x93NUMPY";
inline constexpr DTypeSet kNumpyDTypes =
    kBasicDTypes | kTextDTypes | kComplexDTypes | DTypeSet{DType::kFloat16};

// Reads a whole .npy file, given as a vector of bytes. Several arrays in one file are a list.
// An array of Python objects is a tensor if they are of one kind, and else gives its arrays.
Document read_arrays(const Tensor& file, const ReadContext& context);

// What numpy.save writes.
struct ArrayFile {
  size_t size;
  Emitter emit;
};
ArrayFile write_array(const Tensor& tensor, const Place& place);

}  // namespace tenvert::numpy
