#pragma once

#include <span>
#include <string>
#include <vector>

#include "formats/schema.h"

namespace tenvert {

// The FIELD=TEXT of each --set.
class Assignments {
 public:
  // Throws UsageError if the schema has no such field.
  Assignments(std::span<const std::string> texts, Format format);

  // Whether all assignments are to plain fields, which can be set without rebuilding the message.
  bool fit_slots() const { return parameters_.empty(); }
  void apply(Document& document, Findings& findings) const;

 private:
  struct Assignment {
    const FieldSlot* slot;
    std::string value;
  };

  void set_parameters(Document& document, Findings& findings) const;

  const Schema& schema_;
  std::vector<Assignment> fields_;
  Struct parameters_;
  std::vector<Field> metadata_;
  std::vector<Field> assigned_;  // which the codec of a user's message checks
};

}  // namespace tenvert
