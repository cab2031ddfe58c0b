#pragma once

#include <map>

#include "document/document.h"

namespace tenvert {

// What the fields of a document hold, sorted into data and metadata, each by its whole path.
struct FieldValues {
  explicit FieldValues(const Document& document);

  // A checkpoint's and the parameters' numbers, and the context of Examples.
  Struct data;
  std::map<std::string, std::string> texts;
};

}  // namespace tenvert
