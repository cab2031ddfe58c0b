#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "encoding/json/value.h"

namespace tenvert {

// Rows mostly repeat each other but for their values. The text between the values of an object that
// the parser has accepted needs no parsing again: it is only compared.
class RowPattern {
 public:
  // Learns from a value that ends at `end`, if it is an object of scalars and runs.
  void learn(Bytes text, const JsonValue& row, size_t end);

  size_t size() const { return slots_.size(); }

  // Fills in the members of the object at `at`, and returns its end; empty if it is not alike.
  // Each run that it holds is appended to `runs`.
  std::optional<size_t> match(Bytes text, size_t at, JsonMember* members,
                              std::deque<NumberRun>& runs) const;

 private:
  struct Slot {
    Bytes lead;  // from the value before, or the start, to this value
    Bytes name;
    size_t key_at;  // within the lead
  };

  std::vector<Slot> slots_;
  Bytes closer_;
};

// As ==, without a call for the lengths that keys mostly have.
inline bool is_same_key(Bytes a, Bytes b) {
  if (a.size() != b.size() || a.size() < 4 || a.size() > 16) return a == b;
  const auto ends_agree = [&]<class Word>(Word /*zero*/) {
    const size_t last = a.size() - sizeof(Word);
    return load<Word>(a.data()) == load<Word>(b.data()) &&
           load<Word>(&a[last]) == load<Word>(&b[last]);
  };
  return a.size() >= 8 ? ends_agree(uint64_t{}) : ends_agree(uint32_t{});
}

// Where a string's first character stands that is not printable ASCII, or is a quote or a
// backslash.
size_t end_of_plain_text(Bytes text, size_t at);

}  // namespace tenvert
