#include "base/output.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <optional>
#include <tuple>
#include <utility>

#include "base/descriptor.h"
#include "base/folders.h"
#include "base/signals.h"
#include "base/text.h"
#include "base/usage_error.h"

namespace tenvert {
namespace {

namespace fs = std::filesystem;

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

// Whether the path is an entry of /dev/fd or /proc/PID/fd, which stands for an open file.
bool is_descriptor(const fs::path& path) {
  if (!to_integer<int64_t>(path.filename().native())) return false;
  std::error_code ignored;
  const std::string folder = fs::canonical(fs::absolute(path).parent_path(), ignored);
  return folder == "/dev/fd" || (folder.starts_with("/proc/") && folder.ends_with("/fd"));
}

// Unlike canonical(), this follows a link to a file that does not exist yet, and stops at a
// descriptor.
fs::path follow_links(fs::path path) {
  constexpr int kMostLinks = 40;
  std::error_code ignored;
  for (int i = 0; i < kMostLinks && fs::is_symlink(path, ignored) && !is_descriptor(path); ++i)
    path = path.parent_path() / fs::read_symlink(path);
  return path;
}

// The descriptor of this process that a path names, once its links have been followed.
std::optional<int> own_descriptor(const fs::path& target) {
  if (!is_descriptor(target)) return std::nullopt;
  std::error_code ignored;
  const fs::path folder = fs::absolute(target).parent_path();
  if (!fs::equivalent(folder, "/dev/fd", ignored) &&
      !fs::equivalent(folder, "/proc/thread-self/fd", ignored))
    return std::nullopt;
  return static_cast<int>(std::clamp<int64_t>(
      to_integer<int64_t>(target.filename().native()).value_or(-1), -1, INT_MAX));
}

std::optional<int> named_descriptor(const std::string& path) {
  if (path == "-" || path == "/dev/stdout") return STDOUT_FILENO;
  return own_descriptor(follow_links(path));
}

mode_t new_file_mode() {
  const mode_t mask = ::umask(0);
  ::umask(mask);
  return 0666 & ~mask;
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

bool is_standard_output(const std::string& path) { return named_descriptor(path) == STDOUT_FILENO; }

bool is_staged(const std::string& path) {
  if (named_descriptor(path)) return false;
  struct stat old {};
  return ::stat(path.c_str(), &old) != 0 ||
         (S_ISREG(old.st_mode) && !is_descriptor(follow_links(path)));
}

void write_output(const std::string& path, const Emitter& emit) {
  if (const auto fd = named_descriptor(path)) {
    // A descriptor that closes on exec was opened by this program, and not inherited.
    if (::fcntl(*fd, F_GETFD) != 0) fail_to_write(path, EBADF);
    return emit_buffered(*fd, fd == STDOUT_FILENO ? "standard output" : path, Seekable::kNo, emit);
  }
  if (is_staged(path)) {
    StagedFiles file;
    file.add(path, emit);
    return file.commit();
  }
  const int append = is_file(path) ? O_APPEND : 0;
  const FileDescriptor device(::open(path.c_str(), O_WRONLY | O_CLOEXEC | append));
  if (!device.is_open()) fail_to_write(path, errno);
  emit_buffered(device.get(), path, Seekable::kNo, emit);
}

void StagedFiles::create_folders(const fs::path& folder) {
  const SignalsBlocked blocked;
  fs::path path;
  for (const fs::path& part : folder) {
    if (is_folder(path /= part)) continue;
    if (::mkdir(path.c_str(), 0777) != 0)
      fail_to_write(folder.native(), errno == EEXIST ? ENOTDIR : errno);
    leftovers_.add(path);
  }
}

FileDescriptor StagedFiles::create_temporary(File& file) {
  const SignalsBlocked blocked;
  file.temporary = fs::path(file.target).replace_filename(".tenvert-XXXXXX");
  FileDescriptor opened(::mkostemp(file.temporary.data(), O_CLOEXEC));
  if (!opened.is_open()) fail_to_write(file.name, errno);
  leftovers_.add(file.temporary);
  return opened;
}

void StagedFiles::add(const std::string& path, const Emitter& emit) {
  struct stat old {};
  const bool exists = ::stat(path.c_str(), &old) == 0;
  if (exists ? ::access(path.c_str(), W_OK) != 0 : errno != ENOENT) fail_to_write(path, errno);
  if (exists && !S_ISREG(old.st_mode)) fail_to_write(path, S_ISDIR(old.st_mode) ? EISDIR : EEXIST);
  File file = {path, follow_links(path)};
  FileDescriptor opened = create_temporary(file);
  emit_buffered(opened.get(), path, Seekable::kYes, emit);
  // Only root may give a file away, and some file systems have no owners or modes.
  if (exists) std::ignore = ::fchown(opened.get(), old.st_uid, old.st_gid);
  std::ignore = ::fchmod(opened.get(), exists ? old.st_mode & 07777 : new_file_mode());
  if (!opened.close()) fail_to_write(path, errno);
  files_.push_back(std::move(file));
}

void StagedFiles::commit() {
  const SignalsBlocked blocked;
  // Pairs of old and new paths, to undo in reverse.
  std::vector<std::pair<std::string, std::string>> moves;
  std::vector<std::string> replaced;
  std::map<uint64_t, const File*> placed;
  try {
    for (const File& file : files_) {
      const auto move = [&](const std::string& from, const std::string& to) {
        if (::rename(from.c_str(), to.c_str()) != 0) fail_to_write(file.name, errno);
        moves.emplace_back(from, to);
      };
      const auto old = inode_of(file.target);
      // A file system may fold case or accents, which only the inodes show.
      if (old && placed.contains(*old) && fs::equivalent(placed[*old]->target, file.target)) {
        throw UsageError("this disk takes " + quote(placed[*old]->name) + " and " +
                             quote(file.name) + " for one file",
                         Hint("tell them apart with {}", Flag::kRename));
      }
      // Nothing can fail after the last rename, so that one needs no way back.
      if (old && &file != &files_.back())
        move(file.target, replaced.emplace_back(file.temporary + ".old"));
      move(file.temporary, file.target);
      if (const auto inode = inode_of(file.target)) placed[*inode] = &file;
    }
  } catch (...) {
    for (; !moves.empty(); moves.pop_back())
      std::ignore = ::rename(moves.back().second.c_str(), moves.back().first.c_str());
    throw;
  }
  leftovers_.keep_all();
  for (const std::string& path : replaced) ::unlink(path.c_str());
}

}  // namespace tenvert
