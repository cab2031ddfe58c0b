#pragma once

#include <map>

#include "document/document.h"
#include "open_inference.pb.h"

namespace tenvert::oip {

using Parameters = google::protobuf::RepeatedPtrField<pb::oip::ParameterPair>;

// Between gRPC's typed parameters and a document's.
Node read_parameters(const Parameters& parameters);
// Warns of what is not a string, a number or a bool, and leaves it out.
void write_parameters(const Struct& members, Parameters& parameters, Findings& findings);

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
