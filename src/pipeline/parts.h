#pragma once

#include <deque>
#include <filesystem>

#include "pipeline/source.h"

namespace tenvert {

// Reads the files that a folder or a sharded checkpoint is made of, and keeps them open.
class Parts {
 public:
  struct Part {
    Input input;
    Source source;
    Findings findings;
  };

  explicit Parts(ReadOptions options) : options_(std::move(options)) {}

  const ReadOptions& options() const { return options_; }
  // Identifies a file, unless its format is given.
  Part& open(const std::filesystem::path& path, Format from = {});
  // Reads a part, and puts `name` into each finding. Returns nothing after an error.
  static std::optional<Document> read(Part& part, const std::string& name, Findings& findings);

 private:
  const ReadOptions options_;
  std::deque<Part> parts_;
};

}  // namespace tenvert
