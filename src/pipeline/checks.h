#pragma once

#include "pipeline/source.h"

namespace tenvert {

// What is asked of a request beyond being well formed.
struct Checks {
  std::optional<Expectation> expected;
  std::optional<size_t> max_size;

  const Expectation* expectation() const { return expected ? &*expected : nullptr; }

  void check_tensors(const Document& document, Findings& findings) const;
  // A whole file, which takes `size` bytes in `format`.
  void check_size(const Entry& entry, Format format, size_t size, Findings& findings) const;
  // A document of a list is measured alone, as it would be sent.
  void check_item_size(const Entry& entry, Format format, Findings& findings) const;
};

// Reads a file through, and reports every fault.
void validate(const Source& source, size_t file_size, const ReadOptions& options,
              const Checks& checks, Findings& findings);

}  // namespace tenvert
