// The kinds of file and folder that tenvert knows but does not read. Each function refuses one with
// `unknown-format`, names it, and gives a way on.
#pragma once

#include <filesystem>

#include "base/input.h"

namespace tenvert {

// By its magic bytes.
void refuse_foreign_file(const Input& input);
// By its name, for binary formats that have no magic.
void refuse_foreign_name(const Input& input);
// By a file that only such a folder has.
void refuse_foreign_folder(const std::filesystem::path& folder);
// For a folder that has nothing to read: by the first foreign file or folder below it.
void name_foreign_content(const std::filesystem::path& folder);

}  // namespace tenvert
