#pragma once

#include <optional>
#include <string>

#include "base/bytes.h"

namespace tenvert {

struct Input {
  std::string path;  // "-" is standard input
  SharedBytes content;

  Bytes bytes() const { return content.view; }
};

// Maps a large file, reads a small one, and spools a pipe. Throws Failure.
Input open_input(const std::string& path);

// Empty, with errno set, if the system refuses.
std::optional<SharedBytes> map_file(int fd, size_t size);

// The neighbour that a missing path is probably a misspelling of. It lists the whole folder.
std::optional<std::string> similar_file(const std::string& path);

}  // namespace tenvert
