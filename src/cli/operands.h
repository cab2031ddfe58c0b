#pragma once

#include <deque>
#include <string>

#include "cli/input_file.h"
#include "pipeline/convert.h"

namespace tenvert {

// The FILE of an operand: FILE, NAME=FILE or NAME=@FILE.
std::string operand_path(const std::string& word);
// A file's name without its extension, and without .gz.
std::string stem_of(const std::string& path);

// The inputs of `convert`, opened: FILE, NAME=FILE and NAME=@FILE.
class Operands {
 public:
  Operands(const Texts& words, const ReadOptions& options);

  std::deque<InputFile>& files() { return files_; }
  std::span<const Operand> operands() const { return operands_; }
  // Whether every operand has something to read.
  bool are_identified() const;

 private:
  std::deque<InputFile> files_;
  std::vector<Operand> operands_;
};

}  // namespace tenvert
