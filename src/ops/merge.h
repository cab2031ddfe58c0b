#pragma once

#include "document/capabilities.h"

namespace tenvert {

// One input of `convert`.
struct Part {
  std::optional<std::string> name;  // from NAME=FILE
  std::string stem;
  Document document;
};

// Makes one document of the parts, for a target of that layout and role. Throws UsageError if two
// tensors would get one name.
Document merge(std::vector<Part> parts, Layout layout, Role role, Findings& findings);

// Like merge(), for tensors that are about to be joined: the order stays, and names may repeat.
Document side_by_side(std::vector<Part> parts, Findings& findings);

// A file's documents as the items of one list.
Document as_one_list(std::vector<Document> documents, Findings& findings);

}  // namespace tenvert
