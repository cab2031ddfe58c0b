#pragma once

#include <functional>
#include <optional>
#include <string>

#include "base/bytes.h"

namespace tenvert {

struct Input {
  std::string path;  // "-" is standard input
  SharedBytes content;
  // Where the content was made from other text, such as YAML, findings point into that.
  struct Original {
    SharedBytes text;
    std::function<size_t(size_t)> offset_of;
  };
  std::optional<Original> original;

  Bytes bytes() const { return content.view; }
};

// How a file starts that Git LFS has left in place of the real one.
inline constexpr std::string_view kLfsPointer = "version https://git-lfs";

// Maps a large file, reads a small one, and spools a pipe. Throws UsageError.
Input open_input(const std::string& path);

bool is_named_gzip(std::string_view path);
std::string_view without_gz(std::string_view path);

// Empty, with errno set, if the system refuses.
std::optional<SharedBytes> map_file(int fd, size_t size);

// The neighbour that a missing path is probably a misspelling of. It lists the whole folder.
std::optional<std::string> similar_file(const std::string& path);

}  // namespace tenvert
