#pragma once

#include <mutex>
#include <set>
#include <string>

#include "ops/select.h"
#include "pipeline/source.h"

namespace tenvert {

// --select and --exclude over the many documents of `validate`. Threads may share a filter.
class TensorFilter {
 public:
  TensorFilter(std::vector<std::string> selected, const std::vector<std::string>& excluded);

  // Empties what is left out, so that the rest keeps its paths. Returns whether a tensor is left.
  bool apply(Entry& entry) const;
  // Throws UsageError for a --select that has matched no tensor so far.
  void require_matches() const;

 private:
  const std::vector<std::string> selected_;
  const Selection selection_;
  // Paths start at the list of documents only if a pattern does.
  const bool names_items_;
  mutable std::mutex mutex_;
  mutable std::set<std::string> matched_;
};

}  // namespace tenvert
