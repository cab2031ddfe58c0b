#include "base/spool.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "base/input.h"
#include "base/output.h"
#include "base/parallel.h"
#include "base/signals.h"
#include "base/usage_error.h"

namespace tenvert {
namespace {

constexpr size_t kMostHeld = size_t{8} << 20;
// Below this, a file and a mapping would cost more than they save.
constexpr size_t kSmallestSpilled = size_t{16} << 10;
constexpr size_t kWriteSize = size_t{256} << 10;

std::atomic<size_t> held_by_all_spools = 0;

std::string temporary_folder() {
  const char* const folder = std::getenv("TMPDIR");
  return folder != nullptr && *folder != '\0' ? folder : "/tmp";
}

FileDescriptor open_unnamed_file() {
  std::string path = temporary_folder() + "/.tenvert-XXXXXX";
  const SignalsBlocked blocked;
  FileDescriptor file(::mkostemp(path.data(), O_CLOEXEC));
  if (file.is_open()) ::unlink(path.c_str());
  return file;
}

}  // namespace

struct Spool::Held {
  std::string bytes;

  ~Held() { held_by_all_spools -= bytes.size(); }
};

Spool::Spool() : held_(std::make_shared<Held>()) {}

Spool::Spool(size_t expected_size) : Spool() {
  has_tried_file_ = expected_size > kMostHeld / 4;
  if (has_tried_file_) file_ = open_unnamed_file();
}

void Spool::append(Bytes piece) {
  size_ += piece.size();
  if (!has_tried_file_ && size_ > kSmallestSpilled &&
      held_by_all_spools + piece.size() > kMostHeld) {
    // A read-only container has no temporary folder, and then the bytes stay in memory.
    has_tried_file_ = true;
    file_ = open_unnamed_file();
  }
  const Chunks parts = {piece.size(), kWriteSize};
  for (size_t part = 0; part < parts.count(); ++part) {
    held_->bytes += piece.substr(parts.first(part), kWriteSize);
    held_by_all_spools += parts.length(part);
    if (file_.is_open() && held_->bytes.size() >= kWriteSize) flush();
  }
}

void Spool::flush() {
  try {
    write_all(file_.get(), held_->bytes, temporary_folder());
  } catch (const UsageError& failure) {
    throw UsageError(failure.what(),
                     "large data passes through there; set TMPDIR to a roomier folder");
  }
  held_by_all_spools -= held_->bytes.size();
  held_->bytes.clear();
  if (held_->bytes.capacity() > 4 * kWriteSize) held_->bytes.shrink_to_fit();
}

std::optional<Room> open_scratch_file(size_t size) {
  const FileDescriptor file = open_unnamed_file();
  std::error_code error;
  const uintmax_t available = std::filesystem::space(temporary_folder(), error).available;
  // The output may need the same disk. Blocks are reserved first, since a write to a mapping has no
  // way to fail but a signal.
  if (!file.is_open() || error || size > available / 4 ||
      ::posix_fallocate(file.get(), 0, static_cast<off_t>(size)) != 0) {
    return std::nullopt;
  }
  void* const address = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (address == MAP_FAILED) return std::nullopt;
  return Room{{static_cast<char*>(address), size},
              std::shared_ptr<void>(address, [size](void* start) { ::munmap(start, size); })};
}

SharedBytes Spool::finish() && {
  if (!file_.is_open()) return {held_->bytes, held_};
  flush();
  auto mapped = map_file(file_.get(), size_);
  if (!mapped) throw UsageError::from_errno("cannot map a temporary file", errno);
  return std::move(*mapped);
}

}  // namespace tenvert
