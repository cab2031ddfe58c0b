#pragma once

#include <filesystem>

#include "formats/schema.h"

namespace tenvert {

// Refuses a model where tensors were expected, and says what to do with it.
void require_model_wanted(const Schema& schema, const ReadOptions& options);
// Completes a config that leaves its inputs or outputs to the model beside it. Refuses a model
// without signatures.
Model make_model(const Schema& schema, Model model, const Input& input);

// The weights' own file, such as model.onnx. Refuses any other, without a place.
Model read_model_file(const std::filesystem::path& file);

// The folders in a model's own that Triton takes for versions, in rising order.
std::vector<int64_t> versions_in(const std::filesystem::path& folder);

// The last part of its absolute path, so that "." has a name too.
std::string folder_name(const std::filesystem::path& folder);

// The file that describes the model in a folder, or in its latest version; empty if there is none.
std::optional<std::string> find_model_file(const std::string& folder);

}  // namespace tenvert
