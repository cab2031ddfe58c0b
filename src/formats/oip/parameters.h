#pragma once

#include "findings/finding.h"
#include "open_inference.pb.h"

namespace tenvert::oip {

// Between gRPC's typed parameters and the JSON object that a document keeps.
using Parameters = google::protobuf::RepeatedPtrField<pb::oip::ParameterPair>;

std::string parameters_to_json(const Parameters& parameters);
// Warns of what is not a string, a number or a bool, and leaves it out.
void parameters_from_json(std::string_view text, Parameters& parameters, Findings& findings);

}  // namespace tenvert::oip
