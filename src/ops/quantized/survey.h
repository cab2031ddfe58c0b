#pragma once

#include <string_view>
#include <vector>

#include "document/document.h"

namespace tenvert {

// A tensor whose stored values may not be the numbers that it stands for.
struct QuantizedWeight {
  enum class Form {
    kStated,    // the node has a Quantization
    kScaled,    // float8, with scales beside it
    kUnscaled,  // float8, with none
    kPacked,    // in a scheme that is not decoded
  };
  struct Companion {
    std::string name;
    const Node* node;
  };

  const Node* node;
  Path path;
  Form form;
  std::vector<Companion> scales;  // a valid file has exactly one
  const Node* zero_point = nullptr;
  std::string_view scheme;  // of a packed weight

  bool has_scales() const { return form == Form::kStated || form == Form::kScaled; }
};

// Finds quantized weights by names and dtypes, in the tree's order. The nodes are the document's.
std::vector<QuantizedWeight> find_quantized(const Document& document);

}  // namespace tenvert
