#include "base/folders.h"

#include <sys/stat.h>

#include <set>
#include <string>

namespace tenvert {
namespace {

namespace fs = std::filesystem;

// Links may lead in a circle, so `seen` has the folders that have been entered.
void walk(const fs::path& folder, std::set<fs::path>& seen,
          const std::function<void(const fs::directory_entry&)>& visit) {
  const fs::path opened = folder.empty() ? "." : folder;
  if (!seen.insert(fs::canonical(opened)).second) return;
  std::set<std::pair<bool, fs::path>> subfolders;  // links last
  for (const fs::directory_entry& entry : fs::directory_iterator(opened)) {
    std::error_code ignored;
    const std::string name = entry.path().filename();
    if (name.starts_with('.')) continue;
    if (entry.is_directory(ignored)) subfolders.emplace(entry.is_symlink(ignored), folder / name);
    visit(folder.empty() ? fs::directory_entry(name, ignored) : entry);
  }
  for (const auto& subfolder : subfolders) walk(subfolder.second, seen, visit);
}

}  // namespace

bool is_folder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

bool path_exists(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

void walk_folder(const fs::path& folder,
                 const std::function<void(const fs::directory_entry&)>& visit) {
  std::set<fs::path> seen;
  walk(folder, seen, visit);
}

std::optional<uint64_t> inode_of(const fs::path& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) return std::nullopt;
  return status.st_ino;
}

}  // namespace tenvert
