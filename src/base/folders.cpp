#include "base/folders.h"

#include <sys/stat.h>

#include <algorithm>
#include <functional>
#include <set>
#include <span>
#include <string>

#include "base/glob.h"
#include "base/mount.h"
#include "base/natural_order.h"
#include "base/text.h"
#include "base/usage_error.h"

namespace tenvert {
namespace {

namespace fs = std::filesystem;

// Links may lead in a circle, so each link is followed once, and never to a folder around it.
void walk(const fs::path& folder, std::set<fs::path>& followed,
          const std::function<void(const fs::directory_entry&)>& visit) {
  const fs::path opened = folder.empty() ? "." : folder;
  const fs::path real = fs::canonical(opened);
  std::set<std::pair<bool, fs::path>> subfolders;  // links last
  for (const fs::directory_entry& entry : fs::directory_iterator(opened)) {
    std::error_code ignored;
    const std::string& path = entry.path().native();
    const std::string_view name = std::string_view(path).substr(path.rfind('/') + 1);
    if (name.starts_with('.')) continue;
    if (entry.is_directory(ignored)) subfolders.emplace(entry.is_symlink(ignored), folder / name);
    visit(folder.empty() ? fs::directory_entry(name, ignored) : entry);
  }
  for (const auto& [is_link, subfolder] : subfolders) {
    if (is_link) {
      const bool leads_up =
          !real.lexically_relative(fs::canonical(subfolder)).native().starts_with("..");
      if (leads_up || !followed.insert(real / subfolder.filename()).second) continue;
    }
    walk(subfolder, followed, visit);
  }
}

void walk_folder(const fs::path& folder,
                 const std::function<void(const fs::directory_entry&)>& visit) {
  std::set<fs::path> followed;
  walk(folder, followed, visit);
}

void expand(const fs::path& start, std::span<const fs::path> parts,
            std::set<std::string, NaturalOrder>& paths) {
  std::error_code ignored;
  if (parts.empty()) {
    if (fs::exists(fs::symlink_status(start, ignored))) paths.insert(start);
    return;
  }
  const fs::path folder = start.empty() ? "." : start;
  if (!is_folder(folder)) return;
  const std::span<const fs::path> rest = parts.subspan(1);
  if (parts[0] == "**") {
    // A final ** stands for the folder itself, which is then searched.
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

bool is_folder(const fs::path& path) {
  if (const auto mounted = Mount::find(path)) return mounted->is_folder;
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

bool is_file(const fs::path& path) {
  if (const auto mounted = Mount::find(path)) return mounted->file.has_value();
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

bool path_exists(const fs::path& path) {
  if (const auto mounted = Mount::find(path)) return mounted->file || mounted->is_folder;
  std::error_code ignored;
  return fs::exists(path, ignored);
}

std::vector<std::string> list_folder(const fs::path& folder) {
  std::set<std::string> names;
  std::error_code ignored;
  if (const auto members = Mount::files_below(folder)) {
    for (const std::string& member : *members) names.insert(member.substr(0, member.find('/')));
  } else {
    for (const auto& entry : fs::directory_iterator(folder.empty() ? "." : folder, ignored))
      names.insert(entry.path().filename());
  }
  return {names.begin(), names.end()};
}

std::vector<std::string> files_below(const fs::path& folder) try {
  if (auto members = Mount::files_below(folder)) {
    std::erase_if(*members, [](const std::string& name) {
      return name.starts_with('.') || name.find("/.") != std::string::npos;
    });
    return std::move(*members);
  }
  std::vector<std::string> names;
  const size_t top = (folder / "").native().size();
  walk_folder(folder, [&](const fs::directory_entry& entry) {
    std::error_code ignored;
    if (!entry.is_directory(ignored) && !entry.is_other(ignored))
      names.push_back(entry.path().native().substr(top));
  });
  return names;
} catch (const fs::filesystem_error& error) {
  throw UsageError::from_errno("cannot read " + quote(error.path1().string()),
                               error.code().value());
}

std::optional<uint64_t> inode_of(const fs::path& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) return std::nullopt;
  return status.st_ino;
}

std::vector<std::string> expand_glob(const std::string& folder, const std::string& pattern) {
  const fs::path relative = fs::path(pattern).relative_path();
  const std::vector<fs::path> parts(relative.begin(), relative.end());
  std::set<std::string, NaturalOrder> paths;
  if (!pattern.empty()) expand(pattern.starts_with('/') ? "/" : folder, parts, paths);
  return {paths.begin(), paths.end()};
}

}  // namespace tenvert
