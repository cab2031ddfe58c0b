#include "base/input.h"

#include <absl/strings/ascii.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <vector>

#include "base/descriptor.h"
#include "base/folders.h"
#include "base/mount.h"
#include "base/spool.h"
#include "base/text.h"
#include "base/usage_error.h"

namespace tenvert {
namespace {

// Below this, one read costs less than setting up a mapping.
constexpr size_t kSmallestMapped = size_t{256} << 10;

using FileIdentity = std::pair<dev_t, ino_t>;

FileIdentity identity_of(int fd) {
  struct stat status {};
  return ::fstat(fd, &status) == 0 ? FileIdentity(status.st_dev, status.st_ino) : FileIdentity();
}

// Ends a mapping. No descriptor is kept, since thousands of files may be mapped at once.
struct Unmapper {
  void operator()(void* address) const { ::munmap(address, size); }

  size_t size;
  std::string path;
  FileIdentity identity;
};

[[noreturn]] void fail_to_read(const std::string& path, int code) {
  UsageError failure = UsageError::from_errno("cannot read '" + path + "'", code);
  if (code == ENOENT) failure.missing_file = path;
  throw UsageError(failure);
}

// Fills `out` as far as the file goes, and returns the number of bytes read.
size_t read_some(int fd, std::span<char> out, const std::string& path) {
  size_t size = 0;
  while (size < out.size()) {
    const ssize_t received = ::read(fd, out.data() + size, out.size() - size);
    if (received == 0) break;
    if (received < 0 && errno != EINTR) fail_to_read(path, errno);
    size += static_cast<size_t>(std::max<ssize_t>(received, 0));
  }
  return size;
}

SharedBytes read_to_end(int fd, size_t expected, const std::string& path) {
  std::string piece(std::min(expected + 1, kSmallestMapped), '\0');
  size_t size = read_some(fd, piece, path);
  if (size < piece.size()) {
    piece.resize(size);
    return SharedBytes::own(std::move(piece));
  }
  Spool spool;
  for (; size > 0; size = read_some(fd, piece, path)) {
    spool.append({piece.data(), size});
    piece.resize(kSmallestMapped);
  }
  return std::move(spool).finish();
}

SharedBytes map_or_read(int fd, const std::string& path) {
  struct stat status {};
  if (::fstat(fd, &status) != 0) fail_to_read(path, errno);
  const size_t size = S_ISREG(status.st_mode) ? static_cast<size_t>(status.st_size) : 0;
  if (size < kSmallestMapped || ::lseek(fd, 0, SEEK_CUR) != 0) return read_to_end(fd, size, path);

  auto mapped = map_file(fd, size, fd == STDIN_FILENO ? "" : path);
  if (!mapped) fail_to_read(path, errno);
  return std::move(*mapped);
}

}  // namespace

bool is_named_gzip(std::string_view path) { return lowercase(path).ends_with(".gz"); }

std::string_view without_compression(std::string_view path) {
  constexpr std::array<std::string_view, 6> kEndings = {".gz", ".zst", ".zstd",
                                                        ".xz", ".bz2", ".lz4"};
  const size_t dot = std::min(path.rfind('.'), path.size());
  const auto is_ending = [rest = path.substr(dot)](std::string_view ending) {
    return rest.size() == ending.size() &&
           std::ranges::equal(rest, ending, {}, absl::ascii_tolower);
  };
  return std::ranges::any_of(kEndings, is_ending) ? path.substr(0, dot) : path;
}

std::optional<SharedBytes> map_file(int fd, size_t size, std::string path) {
  void* const address = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, fd, 0);
  if (address == MAP_FAILED) return std::nullopt;
  return SharedBytes{
      Bytes(static_cast<const char*>(address), size),
      std::shared_ptr<void>(address, Unmapper{size, std::move(path), identity_of(fd)})};
}

ScatteredReader::ScatteredReader(const SharedBytes& content) : content_(content.view) {
  const auto* const mapping = std::get_deleter<Unmapper>(content.owner);
  if (mapping == nullptr || mapping->path.empty()) return;
  // Another file may have taken the name since, and opening a pipe would wait.
  file_ = FileDescriptor(::open(mapping->path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (identity_of(file_.get()) != mapping->identity) file_.close();
  start_ = static_cast<size_t>(content_.data() - static_cast<const char*>(content.owner.get()));
}

Bytes ScatteredReader::read(size_t offset, size_t size) {
  const Bytes wanted = content_.substr(std::min(offset, content_.size()), size);
  if (!file_.is_open() || wanted.empty()) return wanted;
  char* const copy = buffer_.reserve(wanted.size());
  const ssize_t copied =
      ::pread(file_.get(), copy, wanted.size(), static_cast<off_t>(start_ + offset));
  return std::cmp_equal(copied, wanted.size()) ? Bytes(copy, wanted.size()) : wanted;
}

std::optional<std::string> similar_file(const std::string& path) {
  const std::filesystem::path missing = path;
  const std::filesystem::path folder = missing.parent_path();
  const std::vector<std::string> names = list_folder(folder);
  const std::vector<std::string_view> candidates(names.begin(), names.end());
  const auto match = nearest(missing.filename().string(), candidates);
  if (!match || folder / *match == missing) return std::nullopt;
  return folder / *match;
}

Input open_input(const std::string& path) {
  if (path == "-") return {path, map_or_read(STDIN_FILENO, path)};
  // An archive itself stays a file for whoever opens it again, unless a slash follows its name.
  if (const auto mounted = Mount::find(path); mounted && mounted->file)
    return {path, *mounted->file};
  const FileDescriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.is_open()) {
    const int code = errno;
    fail_to_read(path, !Mount::find(path) ? code : is_folder(path) ? EISDIR : ENOENT);
  }
  return {path, map_or_read(file.get(), path)};
}

}  // namespace tenvert
