#pragma once

#include "formats/schema.h"

namespace tenvert {

// Refuses a model where tensors were expected, and says what to do with it.
void require_model_wanted(const Schema& schema, const ReadOptions& options);
// Refuses a model without signatures.
Model make_model(const Schema& schema, std::vector<Signature> signatures);

// The file that describes the model in a folder, or in its latest version; empty if there is none.
std::optional<std::string> find_model_file(const std::string& folder);

}  // namespace tenvert
