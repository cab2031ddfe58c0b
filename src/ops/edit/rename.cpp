#include "ops/edit/rename.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "base/text.h"
#include "base/usage_error.h"

namespace tenvert {
struct Renames::Replacement {
  Replacement(const std::string& expression, std::string with)
      : pattern(expression, RE2::Quiet), text(std::move(with)) {}

  RE2 pattern;
  std::string text;
};

namespace {

using NewPaths = std::unordered_map<std::string, std::string>;

[[noreturn]] void refuse_shared_name(const std::string& first, const std::string& second,
                                     const std::string& name) {
  refuse(Rule::kDuplicateField, {second},
         fmt::format("--rename gives {} and {} one name, {}", quote(first), quote(second),
                     quote(name)),
         Hint("keep what tells them apart with a group, as in {}",
              Option{Flag::kRename, R"(layer(\d+)=blk.\1)"}));
}

// Returns false if some tensor would have to move.
bool rename_in_place(Node& node, const Path& path, const NewPaths& new_paths) {
  if (auto* const items = node.items()) {
    for (size_t i = 0; i < items->size(); ++i) {
      if (!rename_in_place((*items)[i], item_path(path, i), new_paths)) return false;
    }
    return true;
  }
  auto* const members = node.get<Struct>();
  if (members == nullptr) return !new_paths.contains(path.text());
  const auto count_names = [&] {
    std::unordered_set<std::string_view> names;
    for (const Member& member : *members) names.insert(member.name);
    return names.size();
  };
  const size_t distinct = count_names();
  for (auto& [name, inner] : *members) {
    const Path at = member_path(path, name);
    if (inner.is<Struct>() || inner.items() != nullptr) {
      if (!rename_in_place(inner, at, new_paths)) return false;
      continue;
    }
    const std::string old_path = at.text();
    const auto found = new_paths.find(old_path);
    if (found == new_paths.end()) continue;
    const size_t prefix = old_path.size() - name.size();
    if (!found->second.starts_with(std::string_view(old_path).substr(0, prefix))) return false;
    name = found->second.substr(prefix);
  }
  // The operands of a join may share names from the start.
  return count_names() == distinct;
}

}  // namespace

Renames::Renames(std::span<const std::string> texts) {
  for (const std::string& text : texts) {
    size_t equals = 0;
    while (equals < text.size() && text[equals] != '=')
      equals += text[equals] == '\\' ? size_t{2} : 1;
    if (equals >= text.size() || equals == 0) {
      throw UsageError("--rename takes REGEX=TEXT, found " + quote(text),
                       Hint("write it as in {} or {}", Option{Flag::kRename, R"(^model\.=)"},
                            Option{Flag::kRename, R"(layer(\d+)=blk.\1)"}));
    }
    const auto rule =
        std::make_shared<const Replacement>(text.substr(0, equals), text.substr(equals + 1));
    std::string fault = rule->pattern.error();
    if (!rule->pattern.ok() || !rule->pattern.CheckRewriteString(rule->text, &fault)) {
      throw UsageError(fmt::format("--rename {}: {}", quote(text), fault),
                       R"(the syntax is RE2's, with \1 for a group)");
    }
    if (rule->pattern.NumberOfCapturingGroups() > 0 && RE2::MaxSubmatch(rule->text) == 0 &&
        RE2::PartialMatch(rule->text, R"(\$\{?\d)")) {
      throw UsageError(fmt::format("--rename {}: a group is not written with $", quote(text)),
                       R"(write \1 for the first group)");
    }
    steps_.push_back({rule});
  }
}

std::string Renames::renamed(const std::string& path) {
  if (first_path_.empty()) first_path_ = path;
  // Each step may multiply the length.
  constexpr size_t kMostGrowth = 4096;
  std::string result = path;
  for (auto& [rule, is_matched] : steps_) {
    if (RE2::GlobalReplace(&result, rule->pattern, rule->text) > 0) is_matched = true;
    if (result.size() <= path.size() + kMostGrowth) continue;
    refuse(Rule::kLimit, {path},
           fmt::format("--rename adds more than {} bytes to this name", with_commas(kMostGrowth)),
           "every match is replaced, empty ones too; anchor the pattern with ^ or $");
  }
  return result;
}

void Renames::apply(Document& document) {
  if (empty()) return;
  NewPaths new_paths;
  NewPaths old_paths;
  Struct by_path;
  for_each_terminal(document.root, document.name, [&](const Node& node, const Path& at) {
    if (node.is<Empty>()) return;
    const std::string path = at.text();
    const std::string new_path = renamed(path);
    if (new_path.empty() && !path.empty())
      refuse(Rule::kMissingField, {path}, "--rename leaves nothing of the name " + quote(path));
    const auto [first, is_new] = old_paths.try_emplace(new_path, path);
    if (!is_new && first->second != path) refuse_shared_name(first->second, path, new_path);
    if (new_path != path) new_paths.emplace(path, new_path);
    by_path.push_back({new_path, node});
  });
  if (new_paths.empty()) return;
  for (Field& field : document.fields) {
    if (field.kind == FieldKind::kTensorParameters) field.name = renamed(field.name);
  }
  if (document.root.is<Tensor>()) {
    document.name = by_path[0].name;
  } else if (!rename_in_place(document.root, document.name, new_paths)) {
    if (old_paths.size() < by_path.size()) {
      refuse(Rule::kDuplicateField, {},
             "two tensors have one path, so --rename cannot tell them apart",
             Hint("leave them out with {}", Flag::kExclude));
    }
    document.root.value = std::move(by_path);
    document.name.clear();
  }
}

void Renames::apply_against(Document& document, const Document& other) {
  apply(document);
  if (empty() || document.fields.empty()) return;
  std::unordered_set<std::string> names;
  for (const Field& field : other.fields) names.insert(field.name);
  for_each_terminal(other.root, other.name,
                    [&](const Node&, const Path& path) { names.insert(path.text()); });
  for (Field& field : document.fields) {
    if (field.kind == FieldKind::kTensorParameters) continue;
    std::string name = renamed(field.name);
    // A tensor's parameters take its new name, even under a rule that ends in $.
    if (const size_t owner = field.name.rfind(".parameters");
        owner != std::string::npos && (name == field.name || !names.contains(name)))
      name = renamed(field.name.substr(0, owner)) + field.name.substr(owner);
    if (names.contains(name)) field.name = std::move(name);
  }
}

void Renames::warn_of_unmatched(Findings& findings) const {
  for (const auto& [rule, is_matched] : steps_) {
    if (is_matched) continue;
    findings.warn(Rule::kUnknownField, {},
                  "--rename " + quote(rule->pattern.pattern()) + " matches no path",
                  first_path_.empty()
                      ? Hint("no tensor has a name; give one as in NAME=FILE")
                      : Hint("the paths are like {}, and each {} sees the result of the one before",
                             quote(first_path_), Flag::kRename));
  }
}

}  // namespace tenvert
