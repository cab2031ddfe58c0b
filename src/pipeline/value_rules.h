#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <set>

#include "ops/select.h"
#include "ops/stats/bounds.h"
#include "pipeline/source.h"

namespace tenvert {
// --finite and --range. Threads may share the rules, and copies share what has been matched.
class ValueRules {
 public:
  ValueRules() = default;
  // Each range is "[PATH:]LO..HI". Throws UsageError.
  ValueRules(bool finite, std::span<const std::string> ranges);

  bool empty() const { return !finite_ && ranges_.empty(); }
  // `json` is the text that the entry was read from, if that is JSON.
  void check(const Entry& entry, Bytes json, Findings& findings) const;
  // Throws UsageError for a path that no tensor of numbers has matched so far.
  void require_matches() const;

 private:
  class Walk;

  struct Range : PathBounds {
    std::shared_ptr<std::atomic<bool>> is_matched = std::make_shared<std::atomic<bool>>();
  };
  // Paths to suggest, gathered for as long as some range has matched none.
  struct SeenPaths {
    std::mutex mutex;
    std::set<std::string> paths;
  };

  bool finite_ = false;
  std::vector<Range> ranges_;
  std::shared_ptr<SeenPaths> seen_;
};

}  // namespace tenvert
