// Each member is a local header and its data, and a directory of them follows. A number that does
// not fit its field is all ones there, and stands in a zip64 record. minizip is not used for this,
// since it copies byte by byte, and cannot write to a pipe or count past 65,535 members.

#include <libdeflate.h>
#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <array>
#include <limits>
#include <memory>
#include <new>

#include "containers/zip.h"

namespace tenvert {
namespace {

constexpr uint16_t kPlainVersion = 20;
constexpr uint16_t kZip64Version = 45;

template <class... Fields>
std::string record(Fields... fields) {
  return (little_endian(fields) + ...);
}

template <class Field>
Field capped(uint64_t number) {
  return static_cast<Field>(std::min<uint64_t>(number, std::numeric_limits<Field>::max()));
}

void write_deflated(const Emitter& emit, const Sink& sink) {
  constexpr int kMemoryLevel = 8;
  z_stream stream{};
  if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, -MAX_WBITS, kMemoryLevel,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
  const std::unique_ptr<z_stream, int (*)(z_stream*)> ender(&stream, deflateEnd);
  std::array<char, size_t{64} << 10> room;
  const auto feed = [&](Bytes piece, int flush) {
    stream.next_in = reinterpret_cast<const Bytef*>(piece.data());
    stream.avail_in = static_cast<uInt>(piece.size());
    do {
      stream.next_out = reinterpret_cast<Bytef*>(room.data());
      stream.avail_out = room.size();
      deflate(&stream, flush);
      sink({room.data(), room.size() - stream.avail_out});
    } while (stream.avail_out == 0);
  };
  emit([&](Bytes piece) { feed(piece, Z_NO_FLUSH); });
  feed({}, Z_FINISH);
}

class WrittenMember {
 public:
  WrittenMember(const ZipSource& source, bool compress, uint64_t offset)
      : source_(source), compress_(compress), offset_(offset) {}

  // The headers are complete once this has run.
  void write_data(const Sink& sink) {
    checksum_ = 0;
    stored_size_ = 0;
    const Emitter summed = [&](const Sink& next) {
      source_.emit([&](Bytes whole) {
        // What the checksum has just read is still in the cache.
        const Chunks pieces = {whole.size(), size_t{256} << 10};
        for (size_t i = 0; i < pieces.count(); ++i) {
          const Bytes piece = whole.substr(pieces.first(i), pieces.size);
          checksum_ = libdeflate_crc32(checksum_, piece.data(), piece.size());
          next(piece);
        }
      });
    };
    const Sink counted([&](Bytes piece) {
      stored_size_ += piece.size();
      sink(piece);
    });
    compress_ ? write_deflated(summed, counted) : summed(counted);
  }

  uint64_t stored_size() const { return stored_size_; }

  std::string local_header() const {
    const std::string extra = zip64_record(false);
    return "PK\3\4" + shared_fields(extra) + source_.name + extra;
  }

  std::string directory_entry() const {
    const std::string extra = zip64_record(offset_ >= UINT32_MAX);
    const std::string no_comment_disk_or_attributes(10, '\0');
    return "PK\1\2" + record(uint16_t{0}) + shared_fields(extra) + no_comment_disk_or_attributes +
           record(capped<uint32_t>(offset_)) + source_.name + extra;
  }

 private:
  // Decided before the stored size is known, which deflating may make a little larger.
  bool is_large() const { return source_.size > INT32_MAX; }

  std::string zip64_record(bool with_offset) const {
    const std::string numbers = (is_large() ? record(uint64_t{source_.size}, stored_size_) : "") +
                                (with_offset ? record(offset_) : "");
    return numbers.empty() ? "" : record(uint16_t{1}, capped<uint16_t>(numbers.size())) + numbers;
  }

  std::string shared_fields(Bytes extra) const {
    constexpr uint16_t kUtf8Names = 1 << 11;
    // As in NumPy, every member has one date, so that the bytes depend on the tensors alone.
    constexpr uint32_t kStartOf1980 = 0x00210000;
    const auto size = [&](uint64_t bytes) {
      return is_large() ? UINT32_MAX : capped<uint32_t>(bytes);
    };
    return record(is_large() || offset_ >= UINT32_MAX ? kZip64Version : kPlainVersion, kUtf8Names,
                  static_cast<uint16_t>(compress_ ? Z_DEFLATED : 0), kStartOf1980, checksum_,
                  size(stored_size_), size(source_.size), capped<uint16_t>(source_.name.size()),
                  capped<uint16_t>(extra.size()));
  }

  const ZipSource& source_;
  bool compress_;
  uint64_t offset_;
  uint32_t checksum_ = 0;
  uint64_t stored_size_ = 0;
};

std::string end_records(uint64_t members, uint64_t start, uint64_t size) {
  constexpr uint32_t kDisk = 0;
  constexpr uint64_t kRestOfRecord = 44;
  std::string records;
  if (members > UINT16_MAX || std::max(start, size) >= UINT32_MAX) {
    records = "PK\6\6" +
              record(kRestOfRecord, kZip64Version, kZip64Version, kDisk, kDisk, members, members,
                     size, start) +
              "PK\6\7" + record(kDisk, start + size, uint32_t{1});
  }
  const auto count = capped<uint16_t>(members);
  return records + "PK\5\6" +
         record(kDisk, count, count, capped<uint32_t>(size), capped<uint32_t>(start), uint16_t{0});
}

}  // namespace

void write_zip(const std::vector<ZipSource>& members, bool compress, const Sink& sink) {
  std::string directory;
  uint64_t offset = 0;
  for (const ZipSource& source : members) {
    WrittenMember member(source, compress, offset);
    // A pipe cannot go back to the header, and the member may not fit in memory.
    if (!sink.overwrite) member.write_data([](Bytes) {});
    const std::string header = member.local_header();
    sink(header);
    member.write_data(sink);
    if (sink.overwrite) sink.overwrite(offset, member.local_header());
    directory += member.directory_entry();
    offset += header.size() + member.stored_size();
  }
  sink(directory);
  sink(end_records(members.size(), offset, directory.size()));
}

}  // namespace tenvert
