#pragma once

#include "formats/model_format.h"
#include "formats/options.h"

namespace tenvert {

std::span<const ModelFormat* const> all_model_formats();
// Null if it is no model.
const ModelFormat* sniff_model(const Input& input);
const ModelFormat* sniff_model(const JsonValue& value);

// Refuses a model where tensors were expected, and says what to do with it.
void require_model_wanted(const ModelFormat& format, const ReadOptions& options);
// Refuses a model without signatures.
Model make_model(const ModelFormat& format, std::vector<Signature> signatures);

// The file that describes the model in a folder, or in its latest version; empty if there is none.
std::optional<std::string> find_model_file(const std::string& folder);

}  // namespace tenvert
