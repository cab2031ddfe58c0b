#pragma once

#include "formats/options.h"
#include "tensor/document.h"

namespace tenvert {

struct Reading {
  Format format;  // as far as it could be told
  Contents contents;
  // In place of contents, where the options allow it.
  std::optional<Model> model;
};

// Detects the format and reads the file. Bad data becomes findings; with an error among them, the
// contents may be partial and hold Invalid nodes.
Reading read_file(const Input& input, const ReadOptions& options, Findings& findings);

}  // namespace tenvert
