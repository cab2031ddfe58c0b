#include "containers/crc32c.h"

#include <cryptopp/crc.h>

#include "base/isa.h"
#include "base/parallel.h"

namespace tenvert {
namespace {

// The product of two polynomials, modulo Castagnoli's. The highest bit is the constant term.
uint32_t crc_product(uint32_t a, uint32_t b) {
  uint32_t product = 0;
  for (; a != 0; a <<= 1) {
    product ^= (a >> 31) * b;
    b = (b >> 1) ^ ((b & 1) * 0x82f63b78);
  }
  return product;
}

uint32_t library_crc32c(Bytes bytes) {
  uint32_t crc = 0;
  CryptoPP::CRC32C().CalculateDigest(reinterpret_cast<CryptoPP::byte*>(&crc),
                                     reinterpret_cast<const CryptoPP::byte*>(bytes.data()),
                                     bytes.size());
  return crc;
}

#if defined(__x86_64__)

// The CRC instruction takes three cycles, but one can start in each. The library runs one at a
// time.
__attribute__((target("sse4.2"))) uint32_t interleaved_crc32c(Bytes bytes) {
  constexpr size_t kWord = sizeof(uint64_t);
  const size_t third = bytes.size() / (3 * kWord) * kWord;
  uint64_t a = UINT32_MAX;
  uint64_t b = UINT32_MAX;
  uint64_t c = UINT32_MAX;
  for (const char* at = bytes.data(); at < bytes.data() + third; at += kWord) {
    a = __builtin_ia32_crc32di(a, load<uint64_t>(at));
    b = __builtin_ia32_crc32di(b, load<uint64_t>(at + third));
    c = __builtin_ia32_crc32di(c, load<uint64_t>(at + 2 * third));
  }
  uint32_t crc = 0;
  for (const uint64_t part : {a, b, c})
    crc = joined_crc32c(crc, ~static_cast<uint32_t>(part), third);
  const Bytes rest = bytes.substr(3 * third);
  return joined_crc32c(crc, library_crc32c(rest), rest.size());
}

#endif

}  // namespace

uint32_t crc32c(Bytes bytes) {
#if defined(__x86_64__)
  constexpr size_t kSmallestInterleaved = size_t{32} << 10;
  if (bytes.size() >= kSmallestInterleaved && may_use_avx2()) return interleaved_crc32c(bytes);
#endif
  return library_crc32c(bytes);
}

uint32_t joined_crc32c(uint32_t first, uint32_t second, size_t second_size) {
  constexpr uint32_t kOneByteLater = uint32_t{1} << 23;
  for (uint32_t later = kOneByteLater; second_size > 0 && first != 0; second_size >>= 1) {
    if ((second_size & 1) != 0) first = crc_product(first, later);
    later = crc_product(later, later);
  }
  return first ^ second;
}

std::vector<uint32_t> crc32c_of_each(std::span<const Bytes> runs) {
  constexpr size_t kCheckedAtOnce = size_t{2} << 20;
  struct Piece {
    size_t run;
    Bytes bytes;
    uint32_t crc = 0;
  };
  std::vector<Piece> pieces;
  size_t total = 0;
  for (size_t run = 0; run < runs.size(); ++run) {
    for (size_t at = 0; at < runs[run].size(); at += kCheckedAtOnce)
      pieces.push_back({run, runs[run].substr(at, kCheckedAtOnce)});
    total += runs[run].size();
  }
  // Little data is not worth a thread.
  const Chunks tasks = {pieces.size(), total < kCheckedAtOnce ? pieces.size() + 1 : 1};
  parallel_for(tasks.count(), [&](size_t task, Scratch&) {
    for (Piece& piece : std::span(pieces).subspan(tasks.first(task), tasks.length(task)))
      piece.crc = crc32c(piece.bytes);
  });
  std::vector<uint32_t> crcs(runs.size());
  for (const Piece& piece : pieces)
    crcs[piece.run] = joined_crc32c(crcs[piece.run], piece.crc, piece.bytes.size());
  return crcs;
}

}  // namespace tenvert
