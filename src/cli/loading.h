#pragma once

#include "base/failure.h"
#include "cli/arguments.h"
#include "formats/read.h"

namespace tenvert {

// Throws Failure for an option that makes no sense.
ReadOptions read_options(const Arguments& arguments);

// One input file, and what there is to say about it.
class Loaded {
 public:
  // A file that cannot be read is recorded, not thrown, so that the others are still handled.
  Loaded(const std::string& path, const ReadOptions& options, EnumSet<Rule> ignored = {});

  Reading reading;
  Findings findings;

  bool usable() const { return !failure_ && !findings.has_errors(); }
  // Runs `step` if the file is usable, and records its Refusal or Failure.
  void attempt(const std::function<void()>& step);
  void fail(const Failure& failure) { failure_ = failure; }
  size_t size() const { return input_.bytes().size(); }
  const std::string& path() const { return input_.path; }

  Verdict verdict(bool strict = false) const;
  Exit status(bool strict = false) const;
  // Each prints to standard error.
  void print_trouble() const;
  void print_all() const;

 private:
  Input input_;
  std::optional<Failure> failure_;
};

// Takes a folder too. A file that is no model is a finding.
Loaded load_model(const std::string& path);

}  // namespace tenvert
