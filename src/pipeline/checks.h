#pragma once

#include "pipeline/source.h"
#include "pipeline/tensor_filter.h"
#include "pipeline/value_rules.h"
#include "servers/rules.h"

namespace tenvert {

// What is asked of a request beyond being well formed.
struct Checks {
  std::optional<Expectation> expected;
  std::optional<size_t> max_size;
  ValueRules values;
  const Server* server = nullptr;
  // A request for this model says which of its signatures it is for.
  bool names_signature = false;

  bool calls_by_name(const Model& model) const;
  const Expectation* expectation() const { return expected ? &*expected : nullptr; }

  // For `validate`, which reads its input as the server and the model would.
  // Throws UsageError.
  void apply_to(ReadOptions& options) const;

  // Like apply_to(), for the input of `convert`. What only counts in a request as it is sent is
  // left to the check of the output.
  void apply_to_source(ReadOptions& options) const {
    apply_to(options);
    if (server != nullptr) options.verdicts = server->verdicts_on_source();
    options.verdicts.forbids_changed_values = true;
  }

  // `format` is the one in which the model would get the entry.
  void check_tensors(const Entry& entry, Format format, Findings& findings) const;
  // A whole file, which takes `size` bytes in `format`.
  void check_size(const Entry& entry, Format format, size_t size, Findings& findings) const;
  // A document of a list is measured alone, as it would be sent.
  void check_item_size(const Entry& entry, Format format, Findings& findings) const;
};

// "2 KiB (2,048 bytes)".
std::string exact_size(size_t bytes);
// How to make a request smaller: by batches, if it has several rows.
Hint split_help(const Document& document);

// Returns nothing if the entry cannot be written in that format.
std::optional<size_t> encoded_size(Entry entry, Format format);

// Reads a file through, and reports every fault. Returns whether any of it was read.
bool validate(const Source& source, size_t file_size, const Checks& checks, Findings& findings,
              const TensorFilter* filter = nullptr);

// Each step of a file is sent by itself, so the file may have more steps than fit in a batch.
Expectation as_sent_in(const Schema& schema, Expectation expected);

}  // namespace tenvert
