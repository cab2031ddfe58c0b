#include "pipeline/folder_search.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/folders.h"
#include "base/glob.h"
#include "formats/table.h"

namespace tenvert {
namespace {

namespace fs = std::filesystem;

bool is_worth_checking(const std::string& name, const ReadOptions& options) {
  const Format format = format_of_path(name);
  if (!format.encoding || is_named_gzip(name)) return false;
  if (format.schema == nullptr && !info(*format.encoding).is_searched_for) return false;
  if (const Schema* const schema = format.schema) {
    const bool lacks_dtype = schema->file && schema->file->needs_dtype && !options.dtype;
    if (!schema->is_searched_for || lacks_dtype) return false;
  }
  return std::ranges::none_of(
      all_rows(), [&](const Schema* row) { return row->model && name == row->model->file_name; });
}

void expand(const fs::path& start, std::span<const fs::path> parts, std::set<std::string>& paths) {
  std::error_code ignored;
  if (parts.empty()) {
    if (fs::exists(fs::symlink_status(start, ignored))) paths.insert(start);
    return;
  }
  const fs::path folder = start.empty() ? "." : start;
  if (!is_folder(folder)) return;
  const std::span<const fs::path> rest = parts.subspan(1);
  if (parts[0] == "**") {
    // On its own it is the folder, which is searched.
    if (rest.empty()) return void(paths.insert(folder));
    expand(start, rest, paths);
    return walk_folder(start, [&](const fs::directory_entry& entry) {
      if (entry.is_directory(ignored)) expand(entry.path(), rest, paths);
    });
  }
  if (path_exists(start / parts[0])) return expand(start / parts[0], rest, paths);
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const fs::path name = entry.path().filename();
    if (matches_glob(parts[0], name, HiddenNames::kSkip)) expand(start / name, rest, paths);
  }
}

}  // namespace

FoundFiles search_folder(const std::string& folder, const ReadOptions& options,
                         std::span<const std::string> included) {
  FoundFiles found;
  walk_folder(folder, [&](const fs::directory_entry& entry) {
    std::error_code ignored;
    if (entry.is_directory(ignored) || entry.is_other(ignored)) return;
    const std::string name = entry.path().filename();
    const auto includes = [&](const std::string& glob) {
      return matches_glob(glob, name) ||
             matches_glob(glob, entry.path().lexically_relative(folder)) ||
             matches_glob(glob, entry.path());
    };
    if (is_worth_checking(name, options) || std::ranges::any_of(included, includes)) {
      found.paths.push_back(entry.path());
    } else {
      ++found.passed_over;
    }
  });
  std::ranges::sort(found.paths);
  return found;
}

std::vector<std::string> expand_glob(const std::string& folder, const std::string& pattern) {
  const fs::path relative = fs::path(pattern).relative_path();
  const std::vector<fs::path> parts(relative.begin(), relative.end());
  std::set<std::string> paths;
  if (!pattern.empty()) expand(pattern.starts_with('/') ? "/" : folder, parts, paths);
  return {paths.begin(), paths.end()};
}

}  // namespace tenvert
