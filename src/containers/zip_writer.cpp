#include <minizip/zip.h>

#include <algorithm>
#include <exception>
#include <map>

#include "base/failure.h"
#include "containers/zip.h"

namespace tenvert {
namespace {

// A sink, as minizip wants to see a file. minizip goes back to fill in each member's header.
class SinkFile {
 public:
  explicit SinkFile(const Sink& sink) : sink_(sink) {}

  zlib_filefunc64_def functions() {
    zlib_filefunc64_def table{};
    table.opaque = this;
    table.zopen64_file = [](void* self, const void*, int) { return self; };
    table.zwrite_file = [](void* self, void*, const void* data, uLong size) -> uLong {
      return static_cast<SinkFile*>(self)->write({static_cast<const char*>(data), size}) ? size : 0;
    };
    table.ztell64_file = [](void* self, void*) -> ZPOS64_T {
      return static_cast<SinkFile*>(self)->position_;
    };
    table.zseek64_file = [](void* self, void*, ZPOS64_T offset, int) -> long {
      static_cast<SinkFile*>(self)->position_ = offset;
      return 0;
    };
    table.zclose_file = table.zerror_file = [](void*, void*) { return 0; };
    return table;
  }

  // Exceptions cannot pass through C, so the sink's waits for this.
  void check(int status) const {
    if (failure_) std::rethrow_exception(failure_);
    if (status != ZIP_OK) throw Failure("cannot write the zip archive");
  }

  // Runs `step`, and returns what it appends instead of passing that on.
  std::string held_back(const std::function<void()>& step) {
    held_.emplace();
    step();
    return std::move(*held_);
  }
  size_t size() const { return size_; }

 private:
  bool write(Bytes piece) {
    if (failure_) return false;
    if (held_) {
      *held_ += piece;
      position_ += piece.size();
      return true;
    }
    try {
      position_ < size_ ? sink_.overwrite(position_, piece) : sink_(piece);
      position_ += piece.size();
      size_ = std::max(size_, position_);
    } catch (...) {
      failure_ = std::current_exception();
    }
    return !failure_;
  }

  const Sink& sink_;
  size_t size_ = 0;
  size_t position_ = 0;
  std::optional<std::string> held_;
  std::exception_ptr failure_;
};

// minizip writes the zip64 end record for a large offset, but not for a large count. `directory`
// starts at byte `start`, and ends with the ordinary end record.
void add_zip64_end(std::string& directory, uint64_t start, uint64_t members) {
  constexpr size_t kEndSize = 22;
  if (members < UINT16_MAX + 1 || start >= UINT32_MAX) return;
  constexpr uint64_t kRestOfRecord = 44;
  constexpr uint16_t kVersion = 45;
  const uint64_t size = directory.size() - kEndSize;
  const std::string disk = little_endian(uint32_t{0});
  const std::string record = "PK\6\6" + little_endian(kRestOfRecord) + little_endian(kVersion) +
                             little_endian(kVersion) + disk + disk + little_endian(members) +
                             little_endian(members) + little_endian(size) + little_endian(start);
  const std::string locator =
      "PK\6\7" + disk + little_endian(start + size) + little_endian(uint32_t{1});
  directory.insert(size, record + locator);
}

void write_with_seeks(const std::vector<ZipSource>& members, bool compress, const Sink& sink) {
  SinkFile file(sink);
  auto functions = file.functions();
  const auto close = [](zipFile zip) { return zipClose(zip, nullptr); };
  std::unique_ptr<void, decltype(close)> zip(
      zipOpen2_64("", APPEND_STATUS_CREATE, nullptr, &functions));
  // As in NumPy, every member has one date, so that the bytes depend on the tensors alone.
  zip_fileinfo entry{};
  entry.tmz_date.tm_mday = 1;
  entry.tmz_date.tm_year = 1980;
  constexpr uLong kUtf8Names = 1 << 11;
  for (const ZipSource& member : members) {
    file.check(zipOpenNewFileInZip4_64(zip.get(), member.name.c_str(), &entry, nullptr, 0, nullptr,
                                       0, nullptr, compress ? Z_DEFLATED : 0,
                                       compress ? Z_DEFAULT_COMPRESSION : 0, 0, -MAX_WBITS,
                                       DEF_MEM_LEVEL, Z_DEFAULT_STRATEGY, nullptr, 0, 0, kUtf8Names,
                                       member.size > INT32_MAX ? 1 : 0));
    member.emit([&](Bytes piece) {
      const Chunks parts = {piece.size(), size_t{1} << 30};
      for (size_t part = 0; part < parts.count(); ++part) {
        file.check(zipWriteInFileInZip(zip.get(), piece.data() + parts.first(part),
                                       static_cast<unsigned>(parts.length(part))));
      }
    });
    file.check(zipCloseFileInZip(zip.get()));
  }
  std::string directory = file.held_back([&] { file.check(close(zip.release())); });
  add_zip64_end(directory, file.size(), members.size());
  sink(directory);
}

}  // namespace

void write_zip(const std::vector<ZipSource>& members, bool compress, const Sink& sink) {
  if (sink.overwrite) return write_with_seeks(members, compress, sink);
  // A pipe cannot go back, and a member may not fit in memory. So a rehearsal learns what will be
  // filled in later.
  std::map<size_t, char> corrections;
  Sink rehearsal([](Bytes) {});
  rehearsal.overwrite = [&](size_t offset, Bytes piece) {
    for (const char byte : piece) corrections[offset++] = byte;
  };
  write_with_seeks(members, compress, rehearsal);

  auto next = corrections.begin();
  size_t position = 0;
  Sink corrected([&](Bytes piece) {
    const size_t end = position + piece.size();
    for (; next != corrections.end() && next->first < end; position = next++->first + 1) {
      sink(piece.substr(0, next->first - position));
      sink({&next->second, 1});
      piece.remove_prefix(next->first - position + 1);
    }
    sink(piece);
    position = end;
  });
  corrected.overwrite = [](size_t, Bytes) {};
  write_with_seeks(members, compress, corrected);
}

}  // namespace tenvert
