#pragma once

#include <filesystem>

#include "formats/schema.h"
#include "pipeline/source.h"

namespace tenvert {

// Makes a source of a model, which `read` reads. Asked for tensors, it says what the file is. Its
// model is complete, even if a config leaves the inputs or outputs to the model beside it.
void open_model(const Schema& schema, const Input& input, Source& source,
                std::function<Model(Findings&)> read);

// The weights' own file, such as model.onnx. Refuses any other, without a place.
Model read_model_file(const std::filesystem::path& file);

// The folders in a model's own that Triton takes for versions, in rising order.
std::vector<int64_t> versions_in(const std::filesystem::path& folder);

// The last part of its absolute path, so that "." has a name too.
std::string folder_name(const std::filesystem::path& folder);

// The file that describes the model in a folder, or in its latest version; empty if there is none.
std::optional<std::string> find_model_file(const std::string& folder);

}  // namespace tenvert
