#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/enum_set.h"

namespace tenvert {

// Within a kind, narrower types come first.
enum class DType : uint8_t {
  kBool,
  kUint2,
  kInt2,
  kUint4,
  kInt4,
  kUint8,
  kInt8,
  kUint16,
  kInt16,
  kUint32,
  kInt32,
  kUint64,
  kInt64,
  kFloat4E2m1fn,
  kFloat8E4m3fn,
  kFloat8E4m3fnuz,
  kFloat8E5m2,
  kFloat8E5m2fnuz,
  kFloat8E8m0fnu,
  kFloat16,
  kBfloat16,
  kFloat32,
  kFloat64,
  kComplex64,
  kComplex128,
  kString,
  kBytes,
};
using DTypeSet = EnumSet<DType>;

enum class Kind : uint8_t { kBool, kUnsigned, kSigned, kFloat, kComplex, kText };

struct DTypeInfo {
  DType dtype;
  std::string_view name;
  Kind kind;
  unsigned bits;
  // In memory. An element of under 8 bits takes a byte's low bits, and text a std::string_view.
  size_t item_size;
};

std::span<const DTypeInfo> all_dtypes();
const DTypeInfo& info(DType dtype);
inline std::string_view name_of(DType dtype) { return info(dtype).name; }
inline Kind kind_of(DType dtype) { return info(dtype).kind; }
inline size_t item_size(DType dtype) { return info(dtype).item_size; }

inline bool is_text(DType dtype) { return kind_of(dtype) == Kind::kText; }
inline bool is_complex(DType dtype) { return kind_of(dtype) == Kind::kComplex; }
inline bool is_float(DType dtype) { return kind_of(dtype) == Kind::kFloat; }
inline bool is_small_float(DType dtype) { return is_float(dtype) && info(dtype).bits < 32; }
inline bool is_integer(DType dtype) {
  return kind_of(dtype) == Kind::kSigned || kind_of(dtype) == Kind::kUnsigned;
}
// The dtype of a complex number's halves; any other dtype itself.
DType component_of(DType dtype);

std::optional<DType> find_dtype(std::string_view name);
// Also knows other formats' names, such as FP32, DT_HALF or double. For suggestions only.
std::optional<DType> guess_dtype(std::string_view name);
// Throws UsageError, with the nearest name.
DType parse_dtype(std::string_view name);

struct IntegerRange {
  int64_t min;
  uint64_t max;
};
// For integers and bool.
IntegerRange integer_range(DType dtype);
// The largest finite value of a float.
double largest_float(DType dtype);
// "0 to 255", for any number dtype.
std::string describe_range(DType dtype);

// The narrowest of `available` that holds every value of `dtype` exactly.
std::optional<DType> widen_within(DType dtype, DTypeSet available);

inline constexpr DTypeSet kWholeByteIntegers = {DType::kInt8,   DType::kInt16, DType::kInt32,
                                                DType::kInt64,  DType::kUint8, DType::kUint16,
                                                DType::kUint32, DType::kUint64};
// What every format has.
inline constexpr DTypeSet kBasicDTypes =
    kWholeByteIntegers | DTypeSet{DType::kBool, DType::kFloat32, DType::kFloat64};
inline constexpr DTypeSet kTextDTypes = {DType::kString, DType::kBytes};
inline constexpr DTypeSet kComplexDTypes = {DType::kComplex64, DType::kComplex128};
inline constexpr DTypeSet kAllDTypes = [] {
  DTypeSet all;
  for (unsigned i = 0; i <= static_cast<unsigned>(DType::kBytes); ++i) {
    all.insert(static_cast<DType>(i));
  }
  return all;
}();

}  // namespace tenvert
