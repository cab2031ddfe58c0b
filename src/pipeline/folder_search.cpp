#include "pipeline/folder_search.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "formats/table.h"

namespace tenvert {
namespace {

namespace fs = std::filesystem;

bool is_worth_checking(const std::string& name, const ReadOptions& options) {
  const Format format = format_of_path(name);
  if (!format.encoding || is_named_gzip(name)) return false;
  if (format.schema == nullptr && !all_encodings()[static_cast<size_t>(*format.encoding)].is_searched_for) return false;
  if (const Schema* const schema = format.schema) {
    const bool lacks_dtype = schema->file && schema->file->needs_dtype && !options.dtype;
    if (!schema->is_searched_for || lacks_dtype) return false;
  }
  return std::ranges::none_of(
      all_rows(), [&](const Schema* row) { return row->model && name == row->model->file_name; });
}

void walk(const fs::path& folder, const ReadOptions& options, std::set<fs::path>& seen,
          std::vector<std::string>& paths) {
  // Links may lead in a circle.
  if (!seen.insert(fs::canonical(folder)).second) return;
  std::set<std::pair<bool, fs::path>> subfolders;  // links last
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    std::error_code ignored;
    const std::string name = entry.path().filename();
    if (name.starts_with('.')) continue;
    if (entry.is_directory(ignored)) {
      subfolders.emplace(entry.is_symlink(ignored), entry.path());
    } else if (!entry.is_other(ignored) && is_worth_checking(name, options)) {
      paths.push_back(entry.path());
    }
  }
  for (const auto& subfolder : subfolders) walk(subfolder.second, options, seen, paths);
}

}  // namespace

std::vector<std::string> search_folder(const std::string& folder, const ReadOptions& options) {
  std::set<fs::path> seen;
  std::vector<std::string> paths;
  walk(folder, options, seen, paths);
  std::ranges::sort(paths);
  return paths;
}

}  // namespace tenvert
