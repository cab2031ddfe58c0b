#pragma once

#include <deque>

#include "cli/input_file.h"
#include "pipeline/convert.h"

namespace tenvert {

// The inputs of `convert`, opened: FILE, NAME=FILE and NAME=@FILE.
class Operands {
 public:
  Operands(const Texts& words, const ReadOptions& options);

  std::deque<InputFile>& files() { return files_; }
  std::span<const Operand> operands() const { return operands_; }
  // Whether each has something to read.
  bool are_identified() const;

 private:
  std::deque<InputFile> files_;
  std::vector<Operand> operands_;
};

}  // namespace tenvert
