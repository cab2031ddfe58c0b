#include <libdeflate.h>
#include <zlib.h>

#include <algorithm>
#include <memory>
#include <new>

#include "base/spool.h"
#include "containers/zip.h"

namespace tenvert {
namespace {

constexpr size_t kLeastInflatedAhead = size_t{1} << 20;
// What shrinks more than this inflates about as fast as it is copied, and might fill the disk.
constexpr size_t kMostAheadRatio = 32;

// libdeflate is three times as fast as zlib, but cannot stop halfway.
bool inflate_whole(Bytes deflated, std::span<char> out) {
  const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> inflater(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!inflater) throw std::bad_alloc();
  return libdeflate_deflate_decompress(inflater.get(), deflated.data(), deflated.size(), out.data(),
                                       out.size(), nullptr) == LIBDEFLATE_SUCCESS;
}

}  // namespace

void inflate_ahead(std::span<ZipMember> members) {
  std::vector<std::pair<ZipMember*, size_t>> places;
  size_t total = 0;
  for (ZipMember& member : members) {
    if (member.bytes.count() / kMostAheadRatio >= member.deflated.size()) continue;
    places.emplace_back(&member, total);
    total +=
        Chunks{member.bytes.count(), alignof(std::max_align_t)}.count() * alignof(std::max_align_t);
  }
  const auto room = total >= kLeastInflatedAhead ? open_scratch_file(total) : std::nullopt;
  if (!room) return;
  parallel_for(places.size(), [&](size_t i, Scratch&) {
    ZipMember& member = *places[i].first;
    const std::span<char> out = room->bytes.subspan(places[i].second, member.bytes.count());
    if (inflate_whole(member.deflated, out)) {
      member.bytes = Tensor::of_bytes({{out.data(), out.size()}, room->owner});
    }
  });
}

void verify(const ZipMember& member) {
  const Chunks chunks = {member.bytes.count(), member.bytes.chunks().size * 4};
  std::vector<uint32_t> parts(chunks.count());
  parallel_for(chunks.count(), [&](size_t chunk, Scratch& scratch) {
    const Bytes bytes = member.bytes.read(chunks.first(chunk), chunks.length(chunk), scratch.input);
    parts[chunk] = libdeflate_crc32(0, bytes.data(), bytes.size());
  });
  uLong checksum = 0;
  for (size_t chunk = 0; chunk < parts.size(); ++chunk) {
    checksum = crc32_combine(checksum, parts[chunk], static_cast<z_off_t>(chunks.length(chunk)));
  }
  if (checksum != member.checksum) {
    refuse(Rule::kCorrupt, {}, "the member fails its checksum", "copy or save the file again");
  }
}

}  // namespace tenvert
