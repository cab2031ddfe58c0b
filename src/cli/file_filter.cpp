#include "cli/file_filter.h"

#include <algorithm>
#include <filesystem>
#include <tuple>
#include <vector>

#include "base/glob.h"
#include "ops/select.h"

namespace tenvert {
namespace {

// Whether the parts of a glob match the first parts of a path. Only ** crosses folders.
bool matches_start(std::span<const std::string> glob, std::span<const std::string> path) {
  if (glob.empty()) return true;
  if (glob[0] == "**")
    return matches_start(glob.subspan(1), path) ||
           (!path.empty() && matches_start(glob, path.subspan(1)));
  return !path.empty() && matches_glob(glob[0], path[0]) &&
         matches_start(glob.subspan(1), path.subspan(1));
}

std::vector<std::string> parts_of_path(const std::string& text) {
  std::vector<std::string> parts;
  for (const auto& part : std::filesystem::path(text).lexically_normal()) {
    if (!part.empty()) parts.push_back(part);
  }
  return parts;
}

// Returns the broadest globs first.
std::vector<std::string> globs_for(const std::string& path) {
  const std::string name = std::filesystem::path(path).filename();
  std::vector<std::string> globs = {"**/" + escaped_glob(name)};
  const size_t last_word = name.find_last_of("-_");
  globs.push_back("**/*" + escaped_glob(name.substr(last_word + 1)));
  for (size_t end = path.rfind('/'); end != std::string::npos && end > 0;
       end = path.rfind('/', end - 1))
    globs.push_back(escaped_glob(path.substr(0, end + 1)));
  globs.push_back(escaped_glob(path));
  return globs;
}

}  // namespace

bool matches_file(const std::string& glob, const std::string& path) {
  std::vector<std::string> parts = parts_of_path(glob);
  if (parts.empty()) return false;
  if (parts[0] != "/" && parts[0] != "**") parts.insert(parts.begin(), "**");
  return matches_start(parts, parts_of_path(path));
}

bool matches_file(std::span<const std::string> globs, const std::string& path) {
  return std::ranges::any_of(globs,
                             [&](const std::string& glob) { return matches_file(glob, path); });
}

Hint excludes_for(std::span<const std::string> unwanted, std::span<const std::string> wanted) {
  constexpr size_t kMostOptions = 12;
  std::vector<std::string> left(unwanted.begin(), unwanted.end());
  Hint options;
  for (size_t count = 0; count < kMostOptions && !left.empty(); ++count) {
    std::string best = escaped_glob(left[0]);
    ptrdiff_t most = 1;
    for (const std::string& glob : globs_for(left[0])) {
      const auto matches = [&](const std::string& path) { return matches_file(glob, path); };
      const ptrdiff_t covered = std::ranges::count_if(left, matches);
      if (covered > most && std::ranges::none_of(wanted, matches))
        std::tie(best, most) = std::tie(glob, covered);
    }
    options = options.then(Option{Flag::kExclude, best}, " ");
    left.erase(left.begin());
    std::erase_if(left, [&](const std::string& path) { return matches_file(best, path); });
  }
  return options.then(left.empty() ? "" : "and so on", " ");
}

}  // namespace tenvert
