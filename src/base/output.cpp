#include "base/output.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <optional>

#include "base/descriptor.h"
#include "base/signals.h"
#include "base/usage_error.h"

namespace tenvert {
namespace {

[[noreturn]] void fail_to_write(std::string_view name, int code) {
  // Only a mapped input can vanish under write().
  if (code == EFAULT) throw UsageError(std::string(kInputShrank));
  throw UsageError::from_errno("cannot write '" + std::string(name) + "'", code);
}

enum class Seekable { kNo, kYes };

void emit_buffered(int fd, std::string_view name, Seekable seekable, const Emitter& emit) {
  constexpr size_t kBufferSize = size_t{64} << 10;
  std::string pending;
  const auto flush = [&] {
    write_all(fd, pending, name);
    pending.clear();
  };
  Sink sink([&](Bytes piece) {
    if (pending.size() + piece.size() > kBufferSize) flush();
    if (piece.size() > kBufferSize) {
      write_all(fd, piece, name);
    } else {
      pending += piece;
    }
  });
  if (seekable == Seekable::kYes) {
    sink.overwrite = [&](size_t offset, Bytes piece) {
      flush();
      if (::pwrite(fd, piece.data(), piece.size(), static_cast<off_t>(offset)) !=
          std::ssize(piece)) {
        fail_to_write(name, errno);
      }
    };
  }
  emit(sink);
  flush();
}

// Unlike canonical(), this also follows a link to a file that does not exist yet.
std::filesystem::path follow_links(std::filesystem::path path) {
  while (std::filesystem::is_symlink(path)) {
    path = path.parent_path() / std::filesystem::read_symlink(path);
  }
  return path;
}

mode_t new_file_mode() {
  const mode_t mask = ::umask(0);
  ::umask(mask);
  return 0666 & ~mask;
}

class TemporaryFile {
 public:
  TemporaryFile(const std::filesystem::path& target, std::string_view name)
      : path_((target.parent_path() / ".tenvert-XXXXXX").string()) {
    const SignalsBlocked blocked;
    file_ = FileDescriptor(::mkstemp(path_.data()));
    if (!file_.is_open()) fail_to_write(name, errno);
    remove_on_signal(path_.c_str());
  }
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile() {
    if (!renamed_) ::unlink(path_.c_str());
    remove_on_signal(nullptr);
  }

  int fd() const { return file_.get(); }
  bool rename_to(const std::filesystem::path& target) {
    renamed_ = file_.close() && ::rename(path_.c_str(), target.c_str()) == 0;
    return renamed_;
  }

 private:
  std::string path_;
  FileDescriptor file_;
  bool renamed_ = false;
};

void replace_file(const std::string& path, const std::optional<struct stat>& old,
                  const Emitter& emit) {
  if (old && ::access(path.c_str(), W_OK) != 0) fail_to_write(path, errno);
  const std::filesystem::path target = follow_links(path);
  TemporaryFile temporary(target, path);
  emit_buffered(temporary.fd(), path, Seekable::kYes, emit);
  // Only root may give a file away, and some file systems have no owners or modes.
  if (old) std::ignore = ::fchown(temporary.fd(), old->st_uid, old->st_gid);
  std::ignore = ::fchmod(temporary.fd(), old ? old->st_mode & 07777 : new_file_mode());
  if (!temporary.rename_to(target)) fail_to_write(path, errno);
}

}  // namespace

void write_all(int fd, Bytes bytes, std::string_view name) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(fd, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(static_cast<size_t>(written));
    } else if (errno == EPIPE) {
      throw ClosedPipe();
    } else if (errno != EINTR) {
      fail_to_write(name, errno);
    }
  }
}

void write_output(const std::string& path, const Emitter& emit) {
  if (path == "-" || path == "/dev/stdout") {
    return emit_buffered(STDOUT_FILENO, "standard output", Seekable::kNo, emit);
  }
  struct stat old {};
  if (::stat(path.c_str(), &old) != 0) {
    if (errno != ENOENT) fail_to_write(path, errno);
    return replace_file(path, std::nullopt, emit);
  }
  if (S_ISREG(old.st_mode)) return replace_file(path, old, emit);

  const FileDescriptor device(::open(path.c_str(), O_WRONLY | O_CLOEXEC));
  if (!device.is_open()) fail_to_write(path, errno);
  emit_buffered(device.get(), path, Seekable::kNo, emit);
}

}  // namespace tenvert
