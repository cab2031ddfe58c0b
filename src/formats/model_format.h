#pragma once

#include <string_view>

#include "base/bytes.h"
#include "findings/finding.h"
#include "tensor/signature.h"

namespace tenvert {

class JsonTree;
class JsonValue;

// A kind of file that holds a model's signatures: one row of the table in models.cpp.
struct ModelFormat {
  std::string_view name;
  std::string_view description;
  // A binary or text file, told by its content, or by how its name ends if it is damaged.
  bool (*sniff)(Bytes) = nullptr;
  std::vector<Signature> (*read)(Bytes, Findings&) = nullptr;
  std::string_view name_ending;
  bool (*sniff_json)(const JsonValue&) = nullptr;
  std::vector<Signature> (*read_json)(JsonTree&, const JsonValue&, Findings&) = nullptr;
};

}  // namespace tenvert
