#pragma once

#include "formats/options.h"
#include "tensor/document.h"

namespace tenvert {

// One input of `convert`.
struct Source {
  std::optional<std::string> name;  // from NAME=FILE
  std::string stem;
  Contents contents;
};

// Makes one document of them, or a stream if they are requests and `target` holds a list of those.
// Throws Failure if two tensors would get one name.
Contents merge(std::vector<Source> sources, Format target, Findings& findings);

}  // namespace tenvert
