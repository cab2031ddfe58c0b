#pragma once

#include <string>

#include "base/bytes.h"

namespace tenvert {

struct Input {
  std::string path;  // "-" is standard input
  SharedBytes content;

  Bytes bytes() const { return content.view; }
};

// Maps a large file, and reads a small one or a pipe. Throws Failure.
Input open_input(const std::string& path);

}  // namespace tenvert
