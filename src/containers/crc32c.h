#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/bytes.h"

namespace tenvert {

uint32_t crc32c(Bytes bytes);
// The checksum of two runs of bytes, one after the other, from the checksum of each.
uint32_t joined_crc32c(uint32_t first, uint32_t second, size_t second_size);
// The checksum of each run, computed on all threads.
std::vector<uint32_t> crc32c_of_each(std::span<const Bytes> runs);

// The form in which TensorFlow stores a checksum.
constexpr uint32_t mask_crc32c(uint32_t crc) { return std::rotr(crc, 15) + 0xa282ead8; }

}  // namespace tenvert
