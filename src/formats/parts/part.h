#pragma once

#include <filesystem>

#include "formats/schema.h"

namespace tenvert::parts {

enum class Reading {
  kAlone,
  kWithItsParts,
  kIfTensors,  // alone; a file that fits no schema is passed over
};

// Reads `name` in `folder`, and says in each finding which file it is about. Empty after an error.
std::optional<Document> read_file(const std::filesystem::path& folder, const std::string& name,
                                  Reading reading, const ReadContext& context);

// The number of parts, if the name is like NAME-00001-of-00003.gguf.
std::optional<size_t> split_count(std::string_view first_name);

}  // namespace tenvert::parts
