#pragma once

#include <map>

#include "document/document.h"
#include "encoding/proto/fwd.h"

namespace tenvert::oip {

// Between a document's parameters and gRPC's, which are a map in the field of that number.
Struct read_parameters(const Message& owner, int field);
// Warns of what is not a string, a number or a bool, and leaves it out.
void write_parameters(const Struct& members, Message& owner, int field, Findings& findings);

// The parameters of a document, of its tensors and of its requested outputs.
class ParameterIndex {
 public:
  // Warns of parameters that have no names and leaves them out.
  ParameterIndex(const Document& document, Findings& findings);
  const Node* find(FieldKind kind, std::string_view name) const;

 private:
  std::map<std::pair<FieldKind, std::string>, Node> parameters_;
};

}  // namespace tenvert::oip
