#include "base/input.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <vector>

#include "base/descriptor.h"
#include "base/failure.h"
#include "base/text.h"

namespace tenvert {
namespace {

// Below this, one read costs less than setting up a mapping.
constexpr size_t kSmallestMapped = size_t{256} << 10;

std::string similar_file(const std::filesystem::path& missing) {
  const std::filesystem::path folder = missing.parent_path();
  std::vector<std::string> names;
  std::error_code ignored;
  for (const auto& entry :
       std::filesystem::directory_iterator(folder.empty() ? "." : folder, ignored)) {
    names.push_back(entry.path().filename().string());
  }
  std::ranges::sort(names);
  const std::vector<std::string_view> candidates(names.begin(), names.end());
  const auto match = nearest(missing.filename().string(), candidates);
  return match && folder / *match != missing ? "did you mean '" + (folder / *match).string() + "'?"
                                             : "";
}

[[noreturn]] void fail_to_read(const std::string& path, int code) {
  throw Failure::from_errno("cannot read '" + path + "'", code,
                            code == ENOENT ? similar_file(path) : "");
}

SharedBytes read_to_end(int fd, size_t expected, const std::string& path) {
  std::string content(expected + 1, '\0');
  size_t size = 0;
  while (true) {
    if (size == content.size()) content.resize(std::max(size + size / 2, kSmallestMapped));
    const ssize_t received = ::read(fd, content.data() + size, content.size() - size);
    if (received == 0) break;
    if (received < 0 && errno != EINTR) fail_to_read(path, errno);
    size += static_cast<size_t>(std::max<ssize_t>(received, 0));
  }
  content.resize(size);
  return SharedBytes::own(std::move(content));
}

SharedBytes map_or_read(int fd, const std::string& path) {
  struct stat status {};
  if (::fstat(fd, &status) != 0) fail_to_read(path, errno);
  const size_t size = S_ISREG(status.st_mode) ? static_cast<size_t>(status.st_size) : 0;
  if (size < kSmallestMapped || ::lseek(fd, 0, SEEK_CUR) != 0) return read_to_end(fd, size, path);

  void* const address = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, fd, 0);
  if (address == MAP_FAILED) fail_to_read(path, errno);
  return {Bytes(static_cast<const char*>(address), size),
          std::shared_ptr<void>(address, [size](void* mapped) { ::munmap(mapped, size); })};
}

}  // namespace

Input open_input(const std::string& path) {
  if (path == "-") return {path, map_or_read(STDIN_FILENO, path)};
  const FileDescriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.is_open()) fail_to_read(path, errno);
  return {path, map_or_read(file.get(), path)};
}

}  // namespace tenvert
