#pragma once

#include <span>

#include "document/unread.h"

namespace tenvert {

// What the parts that a reader left out mean for each verdict.

// For every command: values that were not read are an error, and tensor files a warning.
void report_unread(std::span<const Unread> unread, Findings& findings);
// For `convert`, whose silence says that the output has all the data.
void report_unwritten(std::span<const Unread> unread, Findings& findings);
// For `diff`, which compares such parts by their bytes. Returns the model files that differ, which
// are metadata. A difference in any other part is an error.
std::vector<std::string> compare_unread(std::span<const Unread> a, std::span<const Unread> b,
                                        Findings& findings);
// The names of the files among the unread parts.
std::vector<std::string> skipped_files(std::span<const Unread> unread);

}  // namespace tenvert
