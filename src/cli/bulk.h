// The options of `convert` that make many outputs in one run.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/usage_error.h"
#include "cli/command.h"
#include "pipeline/conversion_plan.h"
#include "pipeline/document_folder.h"

namespace tenvert {

struct BulkOptions {
  bool each = false;
  Text batch_size;

  void define(const Parser& parser);
  // Throws UsageError.
  std::optional<Batching> parse(bool writes_folder) const;
};

// What --each calls the output of each operand. Throws UsageError if two would share a file.
Texts output_stems(const Texts& operands);

// Prints the HTTP header that each binary body needs.
void print_header_lengths(const DocumentFolder& folder);

// A wrong option fails for every operand of --each, so like failures are printed as one.
class OperandFailures {
 public:
  void add(const std::string& operand, const UsageError& failure);
  void print() const;

 private:
  struct Group {
    UsageError failure;
    Texts operands;
  };

  std::vector<Group> groups_;
  std::map<std::string, size_t> by_message_;
};

}  // namespace tenvert
