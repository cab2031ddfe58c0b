// The kinds of file and folder that tenvert recognizes but does not read. Each function refuses
// such an input with `unknown-format`, names its kind, and suggests what to do.
#pragma once

#include <filesystem>

#include "base/input.h"

namespace tenvert {

// Recognizes a file by its magic bytes.
void refuse_foreign_file(const Input& input);
// Recognizes a file by its name, for binary formats that have no magic bytes.
void refuse_foreign_name(const Input& input);
// Recognizes a folder by a file that only such folders have.
void refuse_foreign_folder(const std::filesystem::path& folder);
// Explains a folder that has nothing to read by the first unsupported file or folder below it.
void name_foreign_content(const std::filesystem::path& folder);

}  // namespace tenvert
