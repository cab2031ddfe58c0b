#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "base/bytes.h"
#include "base/descriptor.h"

namespace tenvert {

class Mount;

struct Input {
  std::string path;  // "-" is standard input
  SharedBytes content;
  // The text that the content was made from, such as YAML. Findings point into that text.
  struct Original {
    SharedBytes text;
    std::function<size_t(size_t)> offset_of;
  };
  std::optional<Original> original;
  // Set for an archive. While the mount lives, the members appear as files in a folder at `path`.
  std::shared_ptr<const Mount> mount;

  Bytes bytes() const { return content.view; }
};

// How a file starts that Git LFS has left in place of the real one.
inline constexpr std::string_view kLfsPointer = "version https://git-lfs";

// Maps a large file, reads a small one, and spools a pipe. Throws UsageError.
Input open_input(const std::string& path);

bool is_named_gzip(std::string_view path);
// The path less an ending such as .gz or .zst.
std::string_view without_compression(std::string_view path);

// Returns nothing, with errno set, if the system refuses to map the file.
std::optional<SharedBytes> map_file(int fd, size_t size, std::string path = {});

// Reads a few bytes at each of many places that lie far apart. In a mapped file, each place would
// cost a page fault, which also reads and maps the pages around it.
class ScatteredReader {
 public:
  explicit ScatteredReader(const SharedBytes& content);

  // The bytes are valid until the next call, and stop at the end of the content.
  Bytes read(size_t offset, size_t size);

 private:
  Bytes content_;
  FileDescriptor file_;  // open only if the content is mapped from a named file
  size_t start_ = 0;     // of the content in that file
  Buffer buffer_;
};

// The file in the same folder that a missing path probably misspells. Lists the whole folder.
std::optional<std::string> similar_file(const std::string& path);

}  // namespace tenvert
