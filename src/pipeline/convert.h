#pragma once

#include "ops/edits.h"
#include "ops/select.h"
#include "pipeline/checks.h"
#include "pipeline/folder_output.h"

namespace tenvert {

struct Operand {
  std::optional<std::string> name;  // from NAME=FILE
  std::string stem;
  const Source* source;  // which has documents to read
  Findings* findings;    // for what is wrong with this input alone
};

struct Conversion {
  ReadOptions reading;
  Selection selection;
  Edits edits;
  // The name of a tensor of serialized Examples, which the rows become.
  std::optional<std::string> examples;
  std::vector<std::string> assignments;
  Checks checks;
  Target target;
  // Takes the tensors, in place of the emitter that is returned.
  FolderOutput* folder = nullptr;
  bool strict = false;
};

// Reads, selects, edits, checks and encodes. Returns what writes the output, or nothing if a
// finding stands in the way. Throws Failure.
Emitter convert(std::span<const Operand> operands, Conversion plan, Findings& findings);

}  // namespace tenvert
