#include "formats/hdf5/filters.h"

#include <fmt/format.h>
#include <libdeflate.h>

#include <algorithm>
#include <new>

#include "base/text.h"

namespace tenvert::hdf5 {
namespace {

constexpr size_t kChecksumSize = 4;
// The best compression ratio that deflate can reach; LZF reaches less.
constexpr size_t kBestRatio = 1032;

std::optional<size_t> inflate_chunk(Bytes in, std::span<char> out) {
  const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> inflater(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!inflater) throw std::bad_alloc();
  size_t size = 0;
  const auto result = libdeflate_zlib_decompress(inflater.get(), in.data(), in.size(), out.data(),
                                                 out.size(), &size);
  return result == LIBDEFLATE_SUCCESS ? std::optional(size) : std::nullopt;
}

// A token's top three bits are 0 for a run of literals, or else the length of a match.
std::optional<size_t> expand_lzf(Bytes in, std::span<char> out) {
  size_t size = 0;
  for (size_t at = 0; at < in.size();) {
    const auto next = [&]() -> size_t { return static_cast<uint8_t>(in[at++]); };
    const size_t token = next();
    size_t length = token >> 5;
    if (length == 0) {
      if (token >= in.size() - at || token >= out.size() - size) return std::nullopt;
      size += in.copy(&out[size], token + 1, at);
      at += token + 1;
      continue;
    }
    if (in.size() - at < (length == 7 ? 2U : 1U)) return std::nullopt;
    length += 2 + (length == 7 ? next() : 0);
    const size_t distance = ((token & 31) << 8) + next() + 1;
    if (distance > size || length > out.size() - size) return std::nullopt;
    for (; length > 0; --length, ++size) out[size] = out[size - distance];
  }
  return size;
}

size_t unshuffle(Bytes in, size_t width, std::span<char> out) {
  const size_t count = width > 1 ? in.size() / width : 0;
  for (size_t byte = 0; count > 0 && byte < width; ++byte) {
    const char* const plane = in.data() + byte * count;
    char* const first = out.data() + byte;
    for (size_t i = 0; i < count; ++i) first[i * width] = plane[i];
  }
  in.copy(out.data() + count * width, in.size(), count * width);
  return in.size();
}

// The checksum is over big-endian words, in one's complement.
uint32_t fletcher32(Bytes bytes) {
  constexpr size_t kBlock = size_t{1} << 16;
  const auto folded = [](uint64_t sum) { return sum == 0 ? 0 : (sum - 1) % 0xffff + 1; };
  uint64_t low = 0;
  uint64_t high = 0;
  for (size_t start = 0; start < bytes.size(); start += kBlock) {
    const Bytes block = bytes.substr(start, kBlock);
    for (size_t i = 0; i < block.size(); i += 2) {
      low += uint64_t{static_cast<uint8_t>(block[i])} << 8;
      if (i + 1 < block.size()) low += static_cast<uint8_t>(block[i + 1]);
      high += low;
    }
    low = folded(low);
    high = folded(high);
  }
  return static_cast<uint32_t>(high << 16 | low);
}

bool passes_checksum(Bytes chunk) {
  if (chunk.size() < kChecksumSize) return false;
  const size_t size = chunk.size() - kChecksumSize;
  const auto stated = load<uint32_t>(chunk.data() + size);
  const uint32_t sum = fletcher32(chunk.substr(0, size));
  // HDF5 before 1.6.3 swapped the bytes of each half.
  return stated == sum || stated == std::rotl(__builtin_bswap32(sum), 16);
}

}  // namespace

Room room_for(size_t size) {
  constexpr size_t kMostInMemory = size_t{8} << 20;
  if (auto file = size > kMostInMemory ? open_scratch_file(size) : std::nullopt) return *file;
  const auto buffer = std::make_shared<Buffer>();
  return {{buffer->reserve(size), size}, buffer};
}

SharedBytes unfiltered(SharedBytes stored, std::span<const FilterStep> filters, uint64_t skipped,
                       size_t size, const Place& place) {
  // An inner filter may have added a checksum, or failed to shrink its input.
  const size_t most = size + size / 16 + 1024;
  for (size_t i = filters.size(); i-- > 0;) {
    if ((skipped >> i & 1) != 0) continue;
    const auto [filter, width] = filters[i];
    const Bytes in = stored.view;
    if (filter == Filter::kFletcher32) {
      if (!passes_checksum(in)) refuse_damaged(place, "a chunk fails its checksum");
      stored.view.remove_suffix(kChecksumSize);
      continue;
    }
    const Room room =
        room_for(filter == Filter::kShuffle ? in.size() : std::min(most, kBestRatio * in.size()));
    const std::optional<size_t> made = filter == Filter::kShuffle ? unshuffle(in, width, room.bytes)
                                       : filter == Filter::kLzf   ? expand_lzf(in, room.bytes)
                                                                  : inflate_chunk(in, room.bytes);
    if (!made) refuse_damaged(place, "a compressed chunk is damaged");
    stored = {{room.bytes.data(), *made}, room.owner};
  }
  if (stored.view.size() != size) {
    refuse_damaged(place, fmt::format("a chunk needs {}, found {}", counted(size, "byte"),
                                      with_commas(stored.view.size())));
  }
  return stored;
}

}  // namespace tenvert::hdf5
