#include "ops/compare/recipe.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/text.h"
#include "ops/compare/rename_rules.h"
#include "ops/select.h"

namespace tenvert {
namespace {

// The broadest globs first: each ending of the name, with any numbers and then with its own.
std::vector<std::string> globs_for_name(std::string_view name) {
  std::vector<std::string> globs;
  for (size_t start = name.size(); start-- > 0;) {
    if (start > 0 && name[start] != '.' && name[start] != '/') continue;
    std::string numbered = start > 0 ? "*" : "";
    for (std::string_view rest = name.substr(start); !rest.empty();) {
      const size_t length = std::min(rest.find_first_of("0123456789"), rest.size());
      numbered += escaped_glob(rest.substr(0, length));
      rest.remove_prefix(length);
      if (!take_digits(rest).empty()) numbered += '*';
    }
    globs.push_back(std::move(numbered));
    globs.push_back((start > 0 ? "*" : "") + escaped_glob(name.substr(start)));
  }
  return globs;
}

// A glob for the first of the wanted names, and if possible for more of them, but for no others.
std::string scope_for(std::span<const Path> wanted, std::span<const Path> others) {
  const std::string name = wanted[0].text();
  for (const std::string& glob : globs_for_name(name)) {
    const PathPattern pattern(glob);
    const auto matches = [&](const Path& path) { return pattern.matches(path); };
    if (matches(wanted[0]) && std::ranges::none_of(others, matches) &&
        std::ranges::any_of(wanted.subspan(1), matches))
      return glob;
  }
  // A plain name also stands for the tensors below it, and with any escape it does not.
  const std::string escaped = escaped_glob(name);
  const PathPattern plain(escaped);
  const auto is_below = [&](const Path& path) { return plain.matches(path); };
  // An edit takes these two words for groups of dtypes.
  const bool is_group = name == "floats" || name == "integers";
  return is_group || std::ranges::any_of(others, is_below) ? '\\' + escaped : escaped;
}

// Globs that together match the wanted names and no others. No two match one name, so that no
// tensor is edited twice.
std::vector<std::string> scopes_for(std::vector<Path> wanted, std::vector<Path> others) {
  std::vector<std::string> scopes;
  while (!wanted.empty()) {
    const PathPattern pattern(scopes.emplace_back(scope_for(wanted, others)));
    const auto rest = std::stable_partition(
        wanted.begin() + 1, wanted.end(), [&](const Path& path) { return pattern.matches(path); });
    others.insert(others.end(), wanted.begin(), rest);
    wanted.erase(wanted.begin(), rest);
  }
  return scopes;
}

const Path& new_name(const Difference& difference) {
  const auto& match = difference.match;
  return match && match->b_path && !match->b_path->empty() && !difference.path.empty()
             ? *match->b_path
             : difference.path;
}

}  // namespace

std::vector<Option> undoing_edits(const Difference& difference) {
  const auto& [match, cause] = std::tie(difference.match, difference.cause);
  std::vector<Option> edits = match ? match->edits : std::vector<Option>();
  const bool is_new = edits.empty() || match->b_path;
  if (cause && cause->undo && is_new) edits.push_back(*cause->undo);
  return edits;
}

Recipe recipe_for(std::span<const Difference> differences, std::span<const Path> left_out) {
  std::vector<NameChange> changes;
  std::vector<std::pair<Path, std::vector<Option>>> needs;
  std::vector<std::vector<Option>> kinds;
  std::vector<Path> extra, kept(left_out.begin(), left_out.end());
  for (const Path& path : left_out) {
    changes.push_back({path.text(), path.text()});
    needs.emplace_back(path, std::vector<Option>());
  }
  for (const Difference& difference : differences) {
    if (!difference.a) continue;
    const bool is_extra = difference.is_excused && difference.standing == Standing::kConstant;
    (is_extra ? extra : kept).push_back(difference.path);
    if (is_extra) continue;
    changes.push_back({difference.path.text(), new_name(difference).text()});
    const std::vector<Option>& edits =
        needs.emplace_back(new_name(difference), undoing_edits(difference)).second;
    if (!edits.empty() && std::ranges::count(kinds, edits) == 0) kinds.push_back(edits);
  }
  Recipe recipe;
  for (const std::string& scope : scopes_for(std::move(extra), std::move(kept)))
    recipe.preparation.emplace_back(Flag::kExclude, scope);
  for (const std::string& rule : rename_rules(changes))
    recipe.renames.emplace_back(Flag::kRename, rule);
  for (const std::vector<Option>& kind : kinds) {
    std::vector<Path> wanted, others;
    for (const auto& [name, edits] : needs) (edits == kind ? wanted : others).push_back(name);
    if (others.empty()) {
      recipe.edits = kind;
      continue;
    }
    for (const std::string& scope : scopes_for(std::move(wanted), std::move(others))) {
      for (const Option& edit : kind)
        recipe.edits.emplace_back(edit.flag, scope + '=' + edit.value.value_or(""));
    }
  }
  return recipe;
}

}  // namespace tenvert
