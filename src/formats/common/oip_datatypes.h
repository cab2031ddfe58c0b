#pragma once

#include <array>

#include "formats/common/body.h"

namespace tenvert::oip {

inline constexpr std::array kDatatypes = std::to_array<DTypeName>({
    {"BOOL", DType::kBool},
    {"UINT8", DType::kUint8},
    {"UINT16", DType::kUint16},
    {"UINT32", DType::kUint32},
    {"UINT64", DType::kUint64},
    {"INT8", DType::kInt8},
    {"INT16", DType::kInt16},
    {"INT32", DType::kInt32},
    {"INT64", DType::kInt64},
    {"FP16", DType::kFloat16},
    {"FP32", DType::kFloat32},
    {"FP64", DType::kFloat64},
    {"BYTES", DType::kBytes},
    {"BF16", DType::kBfloat16},
});

}  // namespace tenvert::oip
