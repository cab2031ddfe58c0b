#pragma once

#include <cstdint>
#include <stdexcept>
#include <type_traits>

#include "tensor/dtype.h"

namespace tenvert {

// The narrowest dtype with a C++ type that holds a real dtype exactly.
inline DType native_dtype(DType dtype) {
  return dtype == DType::kBool
             ? DType::kUint8
             : widen_within(dtype, kWholeByteIntegers | DTypeSet{DType::kFloat32, DType::kFloat64})
                   .value();
}

// Calls `visit` with a zero of a native dtype's C++ type: the one switch before generic code.
template <class Visit>
auto visit_native(DType dtype, Visit&& visit) {
  switch (dtype) {
    case DType::kUint8:
      return visit(uint8_t{});
    case DType::kInt8:
      return visit(int8_t{});
    case DType::kUint16:
      return visit(uint16_t{});
    case DType::kInt16:
      return visit(int16_t{});
    case DType::kUint32:
      return visit(uint32_t{});
    case DType::kInt32:
      return visit(int32_t{});
    case DType::kUint64:
      return visit(uint64_t{});
    case DType::kInt64:
      return visit(int64_t{});
    case DType::kFloat32:
      return visit(float{});
    case DType::kFloat64:
      return visit(double{});
    default:
      throw std::logic_error("not a native dtype");
  }
}

// The widest type of T's kind.
template <class T>
using Widest = std::conditional_t<std::is_floating_point_v<T>, double,
                                  std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>>;

}  // namespace tenvert
