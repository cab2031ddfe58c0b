#include "ops/compare/prefix_rename.h"

#include <deque>
#include <set>
#include <unordered_set>

#include "ops/compare/rename_rules.h"

namespace tenvert {
namespace {

using PathSet = std::unordered_set<std::string_view>;
using Prefixes = std::pair<std::string_view, std::string_view>;  // in A and in B

// The length of the whole words that both paths end with.
size_t shared_ending(std::string_view a, std::string_view b) {
  const auto starts_word = [](std::string_view path, size_t length) {
    const size_t at = path.size() - length;
    return at == 0 || path[at] == '[' ||
           std::string_view("._/:-").find(path[at - 1]) != std::string_view::npos;
  };
  auto length = static_cast<size_t>(
      std::mismatch(a.rbegin(), a.rend(), b.rbegin(), b.rend()).first - a.rbegin());
  while (length > 0 && !(starts_word(a, length) && starts_word(b, length))) --length;
  return length;
}

// Candidates: for a few paths of A, the prefixes in which they differ from the paths of B that end
// most like them.
std::set<Prefixes> likely_prefixes(std::span<const std::string_view> only_a,
                                   std::span<const std::string_view> only_b) {
  constexpr size_t kSamples = 12;
  constexpr size_t kEach = 4;
  std::set<Prefixes> likely;
  for (size_t i = 0; i < only_a.size(); i += only_a.size() / kSamples + 1) {
    const std::string_view a = only_a[i];
    std::vector<Prefixes> best;
    size_t longest = 1;
    for (const std::string_view b : only_b) {
      const size_t length = shared_ending(a, b);
      if (length > longest) best.clear();
      longest = std::max(longest, length);
      if (length == longest && best.size() < kEach)
        best.emplace_back(a.substr(0, a.size() - length), b.substr(0, b.size() - length));
    }
    likely.insert(best.begin(), best.end());
  }
  return likely;
}

// How many paths pair up after the change; 0 if two tensors would get one name.
size_t pairs_after(const Prefixes& prefixes, const PathSet& in_a, const PathSet& in_b) {
  const auto& [from, to] = prefixes;
  size_t pairs = 0;
  std::string renamed;
  for (std::string_view path : in_a) {
    if (path.starts_with(from)) {
      path = renamed.assign(to).append(path.substr(from.size()));
      if (!path.starts_with(from) && in_a.contains(path)) return 0;
    }
    pairs += in_b.count(path);
  }
  return pairs;
}

}  // namespace

std::optional<PrefixRename> suggest_rename(std::span<const Difference> differences) {
  const auto is_paired = [](const Difference& difference) { return difference.a && difference.b; };
  if (std::ranges::all_of(differences, is_paired)) return std::nullopt;
  std::deque<std::string> paths;
  std::vector<std::string_view> only_a, only_b;
  PathSet in_a, in_b;
  for (const Difference& difference : differences) {
    const std::string& path = paths.emplace_back(difference.path.text());
    if (!difference.b) only_a.push_back(path);
    if (!difference.a) only_b.push_back(path);
    if (difference.a) in_a.insert(path);
    if (difference.b) in_b.insert(path);
  }
  if (only_a.empty() || only_b.empty()) return std::nullopt;
  const size_t now = differences.size() - only_a.size() - only_b.size();
  size_t most = now + std::min(only_a.size(), only_b.size()) / 2;
  std::optional<PrefixRename> best;
  for (const Prefixes& prefixes : likely_prefixes(only_a, only_b)) {
    const size_t pairs = pairs_after(prefixes, in_a, in_b);
    if (pairs <= most) continue;
    most = pairs;
    best = {'^' + as_rename_pattern(prefixes.first) + '=' + as_rename_text(prefixes.second),
            pairs - now};
  }
  return best;
}

}  // namespace tenvert
