#pragma once

#include <functional>
#include <optional>

#include "ops/edit/edits.h"
#include "ops/select.h"
#include "pipeline/checks.h"
#include "pipeline/folder_output.h"

namespace tenvert {

// One input of `convert`.
struct Operand {
  std::optional<std::string> name;  // from NAME=FILE
  std::string stem;
  const Source* source;  // which has documents to read
  Findings* findings;    // for what is wrong with this input alone
};

// --batch-size.
struct Batching {
  std::optional<size_t> rows;  // empty for as many as the limits allow
  // If set, called with each part as a file, in place of the emitter that is returned.
  std::function<void(size_t index, const Emitter&)> take;
};

// All that the options of `convert` ask for.
struct ConversionPlan {
  ReadOptions reading;  // the options that the inputs were identified with
  Access access;
  bool dequantizes = false;
  Selection selection;
  Edits edits;
  // The name of a tensor of serialized Examples, which the rows become.
  std::optional<std::string> examples;
  std::vector<std::string> assignments;
  Checks checks;
  Target target;
  // Takes the tensors, in place of the emitter that is returned.
  FolderOutput* folder = nullptr;
  // If set, that folder takes shards, and not a file for each tensor.
  std::optional<size_t> max_shard_size;
  std::optional<Batching> batching;
  bool strict = false;

  // The schema that the input's values are first made for.
  const Schema& row_schema() const;
  // Those that the selection, the edits, the checks and the target need.
  DefaultFields default_fields() const;
};

// Settles what depends on both ends: the output's schema, and which route the rows take.
// Throws UsageError.
void complete_plan(ConversionPlan& plan, std::span<const Operand> operands);

}  // namespace tenvert
