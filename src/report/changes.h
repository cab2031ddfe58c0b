#pragma once

#include "models/changes.h"
#include "report/file_result.h"

namespace tenvert {

// The result's findings, which are the breaking changes, and then the other changes.
std::string render_changes(const FileResult& result, std::span<const Change> changes,
                           const std::string& old, const Style& style);
std::string render_changes_json(const FileResult& result, std::span<const Change> changes);

}  // namespace tenvert
