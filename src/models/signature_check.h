#pragma once

#include "document/signature.h"
#include "findings/finding.h"

namespace tenvert {

// Looks into the serialized Examples of an input that has features.
using ExamplesCheck = std::function<void(const Tensor&, const TensorSpec&, const Place&)>;

// Reports what a model would refuse. A response is checked against the
// outputs, of which it may hold only some.
void check_signature(const Document& document, const Expectation& expected, Findings& findings,
                     const ExamplesCheck& check_examples = nullptr);

// The signature called `name`, or else the default or only one. Throws UsageError.
const Signature& choose_signature(const Model& model, const std::optional<std::string>& name);

}  // namespace tenvert
