#include "base/mount.h"

#include <mutex>
#include <utility>

namespace tenvert {
namespace {

std::mutex mounts_mutex;
std::vector<const Mount*> mounts;

std::string with_last_slash(const std::filesystem::path& path) {
  return (path / "").lexically_normal();
}

}  // namespace

Mount::Mount(const std::filesystem::path& archive, Files files)
    : top_(with_last_slash(archive)), files_(std::move(files)) {
  const std::scoped_lock lock(mounts_mutex);
  mounts.push_back(this);
}

Mount::~Mount() {
  const std::scoped_lock lock(mounts_mutex);
  std::erase(mounts, this);
}

// Gives `look` the files, and the path within them as that of a folder: "a/b/", or "" for the top.
template <class Look>
auto Mount::look_up(const std::filesystem::path& path, const Look& look) {
  std::optional<std::invoke_result_t<Look, const Files&, const std::string&>> found;
  const std::scoped_lock lock(mounts_mutex);
  for (const Mount* const mount : mounts) {
    const std::string whole = with_last_slash(path);
    if (whole.starts_with(mount->top_))
      found = look(mount->files_, whole.substr(mount->top_.size()));
  }
  return found;
}

std::optional<Mount::Entry> Mount::find(const std::filesystem::path& path) {
  return look_up(path, [](const Files& files, const std::string& inner) -> Entry {
    if (inner.empty()) return {.is_folder = true};
    const auto file = files.find(inner.substr(0, inner.size() - 1));
    if (file != files.end()) return {.file = file->second};
    const auto next = files.lower_bound(inner);
    return {.is_folder = next != files.end() && next->first.starts_with(inner)};
  });
}

std::optional<std::vector<std::string>> Mount::files_below(const std::filesystem::path& folder) {
  return look_up(folder, [](const Files& files, const std::string& inner) {
    std::vector<std::string> names;
    for (auto file = files.lower_bound(inner);
         file != files.end() && file->first.starts_with(inner); ++file)
      names.push_back(file->first.substr(inner.size()));
    return names;
  });
}

}  // namespace tenvert
