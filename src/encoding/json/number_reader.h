#pragma once

#include <array>
#include <span>

#include "encoding/json/number_token.h"
#include "encoding/json/value.h"
#include "tensor/convert.h"

namespace tenvert {

// The remarks on many tokens: for each kind, how many, and the first.
struct Remarks {
  struct Entry {
    Occurrences seen;
    JsonValue token;
  };
  std::array<Entry, kRemarkCount> entries;

  const Entry& operator[](Remark remark) const { return entries.at(static_cast<size_t>(remark)); }
  void note(Remark remark, size_t index, const JsonValue& token);
  void append(const Remarks& later);
};

// The number of elements in `cells`, which are scalars and runs.
size_t count_elements(std::span<const JsonValue> cells);

// Parses `cells` on all cores, straight into `out`, as elements of a real or bool dtype. Refuses
// with `syntax` at the first place where a run is not JSON; `file` is the text they come from.
// With no `out`, the values are only checked.
Remarks read_numbers(std::span<const JsonValue> cells, DType dtype, bool allow_quotes, Bytes file,
                     char* out);

// The elements of a run that read_numbers has passed, parsed again whenever they are read. `file`
// is kept alive.
Tensor run_view(const NumberRun& run, const TensorType& type, bool allow_quotes,
                const SharedBytes& file);

// Only the refusal, for a run without quotes.
void check_run_syntax(const JsonValue& run, Bytes file);

}  // namespace tenvert
