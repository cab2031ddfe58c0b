#include <fmt/format.h>
#include <minizip/unzip.h>

#include <algorithm>

#include "base/input.h"
#include "base/text.h"
#include "containers/inflater.h"
#include "containers/zip.h"

namespace tenvert {
namespace {

constexpr size_t kEntrySize = 46;
constexpr size_t kEndSize = 22;

// An archive in memory, as minizip wants to see a file.
struct MemoryFile {
  Bytes bytes;
  size_t position = 0;

  zlib_filefunc64_def functions() {
    zlib_filefunc64_def table{};
    table.opaque = this;
    table.zopen64_file = [](void* self, const void*, int) { return self; };
    table.zread_file = [](void* self, void*, void* out, uLong size) -> uLong {
      auto& file = *static_cast<MemoryFile*>(self);
      const size_t copied = file.bytes.copy(static_cast<char*>(out), size, file.position);
      file.position += copied;
      return copied;
    };
    table.ztell64_file = [](void* self, void*) -> ZPOS64_T {
      return static_cast<MemoryFile*>(self)->position;
    };
    table.zseek64_file = [](void* self, void*, ZPOS64_T offset, int origin) -> long {
      auto& file = *static_cast<MemoryFile*>(self);
      if (origin == ZLIB_FILEFUNC_SEEK_CUR) offset += file.position;
      if (origin == ZLIB_FILEFUNC_SEEK_END) offset += file.bytes.size();
      if (offset > file.bytes.size()) return -1;
      file.position = offset;
      return 0;
    };
    table.zclose_file = table.zerror_file = [](void*, void*) { return 0; };
    return table;
  }
};

[[noreturn]] void refuse_damaged(std::string message, const std::string& name = {}) {
  refuse(Rule::kCorrupt, {name}, std::move(message), "copy or save the file again");
}

// Debian's minizip ignores the zip64 record of a directory entry, which holds each size or offset
// that does not fit 32 bits.
void apply_zip64(Bytes extra, std::initializer_list<ZPOS64_T*> fields) {
  constexpr uint16_t kZip64 = 1;
  while (extra.size() >= 4) {
    Bytes record = extra.substr(4, load<uint16_t>(extra.data() + 2));
    const bool is_zip64 = load<uint16_t>(extra.data()) == kZip64;
    extra.remove_prefix(4 + record.size());
    for (ZPOS64_T* field : fields) {
      if (!is_zip64 || *field != UINT32_MAX || record.size() < 8) continue;
      *field = load<uint64_t>(record.data());
      record.remove_prefix(8);
    }
  }
}

struct MemberOffsets {
  size_t header;
  size_t data;
};

// Where the current member lies. Completes the sizes in `entry`.
std::optional<MemberOffsets> locate_data(Bytes listing, ScatteredReader& headers,
                                         unz_file_info64& entry) {
  constexpr size_t kLocalHeaderSize = 30;
  if (listing.size() < kEntrySize + entry.size_filename || !listing.starts_with("PK\1\2"))
    return std::nullopt;
  ZPOS64_T offset = load<uint32_t>(listing.data() + kEntrySize - 4);
  apply_zip64(listing.substr(kEntrySize + entry.size_filename, entry.size_file_extra),
              {&entry.uncompressed_size, &entry.compressed_size, &offset});
  const Bytes header = headers.read(offset, kLocalHeaderSize + entry.size_filename);
  if (header.size() < kLocalHeaderSize || !header.starts_with("PK\3\4")) return std::nullopt;
  const size_t name_size = load<uint16_t>(header.data() + kLocalHeaderSize - 4);
  if (name_size != entry.size_filename ||
      header.substr(kLocalHeaderSize) != listing.substr(kEntrySize, name_size))
    return std::nullopt;
  return MemberOffsets{offset, offset + kLocalHeaderSize + name_size +
                                   load<uint16_t>(header.data() + kLocalHeaderSize - 2)};
}

// `unclaimed` is what earlier members left of the archive. Members that share bytes could
// multiply them without end.
ZipMember current_member(unzFile zip, const SharedBytes& archive, ScatteredReader& headers,
                         const Inflater& inflater, size_t& unclaimed, size_t& first_header) {
  unz_file_info64 entry{};
  const bool listed =
      unzGetCurrentFileInfo64(zip, &entry, nullptr, 0, nullptr, 0, nullptr, 0) == UNZ_OK;
  const Bytes listing =
      archive.view.substr(std::min<size_t>(unzGetOffset64(zip), archive.view.size()));
  std::string name(listing.substr(std::min(kEntrySize, listing.size()), entry.size_filename));
  const bool stored = entry.compression_method == 0;
  const bool encrypted = (entry.flag & 1) != 0;
  if (listed && (encrypted || (!stored && entry.compression_method != Z_DEFLATED))) {
    refuse(Rule::kUnknownFormat, {name},
           encrypted ? "the member is encrypted" : "the member is neither stored nor deflated",
           "save it again with numpy.savez or numpy.savez_compressed");
  }
  const auto located = listed ? locate_data(listing, headers, entry) : std::nullopt;
  if (!located) refuse_damaged("the member's header contradicts the zip directory", name);
  const size_t start = located->data;
  first_header = std::min(first_header, located->header);
  if (start > archive.view.size() || entry.compressed_size > archive.view.size() - start ||
      entry.compressed_size > unclaimed) {
    refuse_damaged("the member overlaps another, or runs past the end of the file", name);
  }
  unclaimed -= entry.compressed_size;

  constexpr size_t kBestDeflateRatio = 1032;
  if (stored ? entry.uncompressed_size != entry.compressed_size
             : entry.uncompressed_size / kBestDeflateRatio > entry.compressed_size) {
    refuse_damaged(
        fmt::format("the member declares {}, which its {} cannot hold",
                    counted(entry.uncompressed_size, "byte"), with_commas(entry.compressed_size)),
        name);
  }
  const SharedBytes data = archive.slice(start, entry.compressed_size);
  return {std::move(name),
          stored ? Tensor::of_bytes(data) : inflater.inflated(data, entry.uncompressed_size),
          static_cast<uint32_t>(entry.crc), stored ? Bytes() : data.view};
}

[[noreturn]] void refuse_more_than_one_archive() {
  refuse(Rule::kUnread, {}, "the file holds more than one zip archive, or other data beside it",
         "save each to a file of its own; for torch.distributed.checkpoint, run dcp_to_torch_save");
}

[[noreturn]] void refuse_cut_archive() {
  refuse(Rule::kTruncated, {}, "the zip archive lacks the directory that ends it",
         "copy or save the file again");
}

// Whether the last end record closes the file, and counts its offsets from the file's first byte.
bool fills_file(Bytes file) {
  constexpr size_t kLocatorSize = 20;
  const size_t end = file.rfind("PK\5\6", file.size() - kEndSize);
  if (end == Bytes::npos) refuse_cut_archive();
  const size_t stated_end = end + kEndSize + load<uint16_t>(&file[end + 20]);
  if (stated_end > file.size()) refuse_cut_archive();
  const Bytes after = file.substr(stated_end);
  if (!std::ranges::all_of(after, [](char c) { return c == 0 || is_space(c); })) return false;
  if (end >= kLocatorSize && file.substr(end - kLocatorSize).starts_with("PK\6\7"))
    return load<uint64_t>(&file[end - 12]) == file.rfind("PK\6\6", end);
  return size_t{load<uint32_t>(&file[end + 12])} + load<uint32_t>(&file[end + 16]) >= end;
}

}  // namespace

std::vector<ZipMember> read_zip(const SharedBytes& archive) {
  // minizip cannot open an empty archive, which is its end record alone.
  if (archive.view.size() == kEndSize && archive.view.starts_with("PK\5\6")) return {};
  MemoryFile file = {archive.view};
  auto functions = file.functions();
  const std::unique_ptr<void, int (*)(unzFile)> zip(unzOpen2_64("", &functions), unzClose);
  if (!zip && !archive.view.starts_with("PK")) {
    refuse(Rule::kUnknownFormat, {}, "this is not a zip archive, as a .npz file is",
           Hint("leave out {} to have the format detected", Flag::kFrom));
  }
  // minizip takes the missing bytes of an end record for zeros.
  if (!zip || archive.view.size() < kEndSize) refuse_cut_archive();
  if (archive.view.starts_with("PK") && !fills_file(archive.view)) refuse_more_than_one_archive();
  const Inflater inflater;
  ScatteredReader headers(archive);
  size_t first_header = SIZE_MAX;
  std::vector<ZipMember> members;
  size_t unclaimed = archive.view.size();
  int status = unzGoToFirstFile(zip.get());
  for (; status == UNZ_OK; status = unzGoToNextFile(zip.get())) {
    members.push_back(
        current_member(zip.get(), archive, headers, inflater, unclaimed, first_header));
  }
  // Where the count reads 65,535, minizip finds the end by running into it. Release 0.1 wrote that
  // count, and no zip64 record, for any larger one.
  unz_global_info64 declared{};
  unzGetGlobalInfo64(zip.get(), &declared);
  const bool is_uncounted = declared.number_entry == UINT16_MAX && members.size() >= UINT16_MAX;
  if (status != UNZ_END_OF_LIST_OF_FILE && !is_uncounted) {
    refuse_damaged("the zip directory is damaged");
  }
  // Python counts the offsets of an appended archive from the start of the file.
  if (first_header != 0 && archive.view.starts_with("PK\3\4")) refuse_more_than_one_archive();
  return members;
}

}  // namespace tenvert
