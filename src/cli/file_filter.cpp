#include "cli/file_filter.h"

#include <algorithm>
#include <filesystem>
#include <tuple>
#include <vector>

#include "base/glob.h"
#include "ops/select.h"

namespace tenvert {
namespace {

// Each ** may also stand for no folder. As a glob's * matches slashes too, it otherwise is one.
bool matches_folders(const std::string& glob, const std::string& path, size_t from = 0) {
  const size_t at = glob.find("/**/", from);
  if (at == std::string::npos) return matches_glob(glob, path);
  return matches_folders(glob, path, at + 3) ||
         matches_folders(std::string(glob).erase(at, 3), path, at);
}

// The broad ones first.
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
  std::string bare = std::filesystem::path(glob).lexically_normal();
  if (bare.ends_with('/')) bare.pop_back();
  if (bare.empty()) return false;
  const std::string anywhere = (bare.starts_with('/') ? "/" : "/**/") + bare;
  const std::string whole = "/" + std::filesystem::path(path).lexically_normal().string();
  return matches_folders(anywhere, whole) || matches_folders(anywhere + "/*", whole);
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
