#include "tensor/dtype.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>
#include <utility>
#include <vector>

#include "base/text.h"
#include "base/usage_error.h"
#include "tensor/small_float.h"

namespace tenvert {
namespace {

constexpr std::array kDTypes = std::to_array<DTypeInfo>({
    {DType::kBool, "bool", Kind::kBool, 8, 1},
    {DType::kUint2, "uint2", Kind::kUnsigned, 2, 1},
    {DType::kInt2, "int2", Kind::kSigned, 2, 1},
    {DType::kUint4, "uint4", Kind::kUnsigned, 4, 1},
    {DType::kInt4, "int4", Kind::kSigned, 4, 1},
    {DType::kUint8, "uint8", Kind::kUnsigned, 8, 1},
    {DType::kInt8, "int8", Kind::kSigned, 8, 1},
    {DType::kUint16, "uint16", Kind::kUnsigned, 16, 2},
    {DType::kInt16, "int16", Kind::kSigned, 16, 2},
    {DType::kUint32, "uint32", Kind::kUnsigned, 32, 4},
    {DType::kInt32, "int32", Kind::kSigned, 32, 4},
    {DType::kUint64, "uint64", Kind::kUnsigned, 64, 8},
    {DType::kInt64, "int64", Kind::kSigned, 64, 8},
    {DType::kFloat4E2m1fn, "float4_e2m1fn", Kind::kFloat, 4, 1},
    {DType::kFloat8E4m3fn, "float8_e4m3fn", Kind::kFloat, 8, 1},
    {DType::kFloat8E4m3fnuz, "float8_e4m3fnuz", Kind::kFloat, 8, 1},
    {DType::kFloat8E5m2, "float8_e5m2", Kind::kFloat, 8, 1},
    {DType::kFloat8E5m2fnuz, "float8_e5m2fnuz", Kind::kFloat, 8, 1},
    {DType::kFloat8E8m0fnu, "float8_e8m0fnu", Kind::kFloat, 8, 1},
    {DType::kFloat16, "float16", Kind::kFloat, 16, 2},
    {DType::kBfloat16, "bfloat16", Kind::kFloat, 16, 2},
    {DType::kFloat32, "float32", Kind::kFloat, 32, 4},
    {DType::kFloat64, "float64", Kind::kFloat, 64, 8},
    {DType::kComplex64, "complex64", Kind::kComplex, 64, 8},
    {DType::kComplex128, "complex128", Kind::kComplex, 128, 16},
    {DType::kString, "string", Kind::kText, 0, sizeof(std::string_view)},
    {DType::kBytes, "bytes", Kind::kText, 0, sizeof(std::string_view)},
});
static_assert(std::ranges::is_sorted(kDTypes, {}, &DTypeInfo::dtype) &&
              static_cast<size_t>(DType::kBytes) + 1 == kDTypes.size());

constexpr std::array kForeignNames = std::to_array<std::pair<std::string_view, DType>>({
    {"float", DType::kFloat32}, {"single", DType::kFloat32}, {"fp32", DType::kFloat32},
    {"f32", DType::kFloat32},   {"double", DType::kFloat64}, {"fp64", DType::kFloat64},
    {"f64", DType::kFloat64},   {"half", DType::kFloat16},   {"fp16", DType::kFloat16},
    {"f16", DType::kFloat16},   {"bf16", DType::kBfloat16},  {"int", DType::kInt32},
    {"i32", DType::kInt32},     {"long", DType::kInt64},     {"i64", DType::kInt64},
    {"i16", DType::kInt16},     {"u8", DType::kUint8},       {"u16", DType::kUint16},
    {"u32", DType::kUint32},    {"u64", DType::kUint64},     {"str", DType::kString},
    {"boolean", DType::kBool},
});

bool holds_exactly(DType wide, DType narrow) {
  if (is_text(narrow)) return wide == DType::kBytes;
  if (is_integer(narrow)) {
    return is_integer(wide) && integer_range(wide).min <= integer_range(narrow).min &&
           integer_range(wide).max >= integer_range(narrow).max;
  }
  if (kind_of(wide) != kind_of(narrow) || info(wide).bits < 16) return false;
  // The exponents of float8_e8m0fnu reach as far as float32's.
  if (narrow == DType::kFloat8E8m0fnu && wide == DType::kFloat16) return false;
  return info(wide).bits > info(narrow).bits;
}

}  // namespace

std::span<const DTypeInfo> all_dtypes() { return kDTypes; }

const DTypeInfo& info(DType dtype) { return kDTypes[static_cast<size_t>(dtype)]; }

DType component_of(DType dtype) {
  if (!is_complex(dtype)) return dtype;
  return dtype == DType::kComplex64 ? DType::kFloat32 : DType::kFloat64;
}

std::optional<DType> find_dtype(std::string_view name) {
  const auto* const found = std::ranges::find(kDTypes, name, &DTypeInfo::name);
  return found == kDTypes.end() ? std::nullopt : std::optional(found->dtype);
}

std::optional<DType> guess_dtype(std::string_view name) {
  std::string bare = lowercase(name);
  for (const std::string_view prefix : {"dt_", "type_", "np.", "tf.", "torch."}) {
    if (bare.starts_with(prefix)) bare.erase(0, prefix.size());
  }
  for (const auto& [foreign, dtype] : kForeignNames) {
    if (foreign == bare) return dtype;
  }
  return find_dtype(bare);
}

DType parse_dtype(std::string_view name) {
  const auto meant = guess_dtype(name);
  // NumPy gives these names other sizes than C, PyTorch or Rust does.
  constexpr std::array<std::string_view, 5> kAmbiguous = {"float", "int", "np.float", "np.int",
                                                          "u8"};
  if (meant && std::ranges::count(kAmbiguous, lowercase(name)) == 0) return *meant;
  std::vector<std::string_view> names(kDTypes.size());
  std::ranges::transform(kDTypes, names.begin(), &DTypeInfo::name);
  throw UsageError("there is no dtype " + quote(name),
                   suggest(meant ? name_of(*meant) : name, names));
}

IntegerRange integer_range(DType dtype) {
  if (dtype == DType::kBool) return {0, 1};
  const uint64_t all_ones = ~uint64_t{0} >> (64 - info(dtype).bits);
  if (kind_of(dtype) == Kind::kUnsigned) return {0, all_ones};
  return {-static_cast<int64_t>(all_ones >> 1) - 1, all_ones >> 1};
}

double largest_float(DType dtype) {
  if (is_small_float(dtype)) return small_float(dtype).largest();
  return dtype == DType::kFloat32 ? std::numeric_limits<float>::max()
                                  : std::numeric_limits<double>::max();
}

std::string describe_range(DType dtype) {
  const DType real = component_of(dtype);
  if (!is_float(real)) {
    return fmt::format("{} to {}", integer_range(real).min, integer_range(real).max);
  }
  if (real == DType::kFloat8E8m0fnu) return "2^-127 to 2^127";
  const double largest = largest_float(real);
  return fmt::format("{:.8g} to {:.8g}", -largest, largest);
}

std::optional<DType> widen_within(DType dtype, DTypeSet available) {
  if (available.contains(dtype)) return dtype;
  for (const DTypeInfo& wide : kDTypes) {
    if (available.contains(wide.dtype) && holds_exactly(wide.dtype, dtype)) return wide.dtype;
  }
  return std::nullopt;
}

}  // namespace tenvert
