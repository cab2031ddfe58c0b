#pragma once

#include <filesystem>

#include "formats/schema.h"
#include "models/triton/layout.h"
#include "pipeline/source.h"

namespace tenvert {

// Makes a source of a model. Asked for tensors, the source reports what the file is instead. The
// source's model is complete, even if a config leaves the inputs or outputs to the model beside it.
void open_model(const Schema& schema, const Input& input, Source& source,
                std::function<Model(Findings&)> read);

ModelReaders model_readers();

// The file that describes the model in a folder, or in its latest version; empty if there is none.
std::optional<std::string> find_model_file(const std::string& folder);

// Like find_model_file(), but prefers an MLmodel that has a signature to the model that it wraps.
std::optional<std::string> find_signature_file(const std::string& folder);

}  // namespace tenvert
