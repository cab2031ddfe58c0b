#pragma once

#include <cstddef>

namespace tenvert {

inline constexpr size_t kMaxMessageDepth = 100;
inline constexpr size_t kMaxJsonDepth = 256;
inline constexpr size_t kMaxRank = 64;
// The most pixels in one picture.
inline constexpr size_t kMaxPixels = size_t{1} << 28;
// A compressed stream may grow to the larger of the next two limits.
inline constexpr size_t kMaxDecompressedBytes = size_t{1} << 30;
inline constexpr size_t kMaxDecompressedRatio = 200;
// Protobuf's own limit.
inline constexpr size_t kMaxProtoBytes = (size_t{1} << 31) - 1;
// For values or output that a file implies but does not hold.
inline constexpr size_t kMaxImpliedBytes = size_t{1} << 31;

}  // namespace tenvert
