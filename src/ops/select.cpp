#include "ops/select.h"

#include <algorithm>
#include <unordered_set>

#include "base/glob.h"
#include "base/text.h"
#include "base/usage_error.h"

namespace tenvert {
namespace {

constexpr size_t kMostSuggested = 10'000;

bool is_selectable(const Node& node) { return holds_values(node) || is_json_column(node); }

// Returns whether anything is left.
bool prune(Node& node, const Path& path, Gaps gaps, const std::function<bool(const Path&)>& keeps) {
  if (auto* const items = node.items()) {
    std::vector<Node> kept;
    for (size_t i = 0; i < items->size(); ++i) {
      if (!prune((*items)[i], item_path(path, i), gaps, keeps)) continue;
      if (gaps == Gaps::kKept && node.is<List>()) kept.resize(i);
      kept.push_back(std::move((*items)[i]));
    }
    *items = std::move(kept);
    return !items->empty();
  }
  if (auto* const members = node.get<Struct>()) {
    Struct kept;
    for (Member& member : *members) {
      if (prune(member.node, member_path(path, member.name), gaps, keeps))
        kept.push_back(std::move(member));
    }
    *members = std::move(kept);
    return !members->empty();
  }
  if (is_selectable(node) && keeps(path)) return true;
  node.value = Empty{};
  return false;
}

// What is left of a path without the positions that lead it.
std::string own_name(std::string_view path) {
  while (path.starts_with('[')) path.remove_prefix(std::min(path.find(']'), path.size() - 1) + 1);
  return std::string(path.substr(path.starts_with('.') ? 1 : 0));
}

void remove_parameters(Document& document) {
  std::erase_if(document.fields,
                [](const Field& field) { return field.kind == FieldKind::kParameters; });
}

}  // namespace

PathPattern::PathPattern(std::string text) : text_(std::move(text)) {
  bool is_escaped = false;
  for (const char c : text_) {
    with_literal_brackets_.append(c == '[' && !is_escaped ? "\\" : "") += c;
    is_escaped = c == '\\' && !is_escaped;
  }
}

bool PathPattern::matches(const std::string& path, Reading as) const {
  switch (as) {
    case Reading::kExact:
      return path == text_;
    case Reading::kAround:
      return path.starts_with(text_) &&
             (path == text_ || path[text_.size()] == '.' || path[text_.size()] == '[');
    case Reading::kGlobWithIndices:
      return matches_glob(with_literal_brackets_, path);
    case Reading::kGlob:
      return matches_glob(text_, path);
    case Reading::kNone:
      break;
  }
  return false;
}

PathPattern::Reading PathPattern::best_reading(const std::string& path) const {
  for (const Reading as :
       {Reading::kExact, Reading::kAround, Reading::kGlobWithIndices, Reading::kGlob}) {
    if (matches(path, as)) return as;
  }
  return Reading::kNone;
}

std::string escaped_glob(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (std::string_view("*?[\\").find(c) != std::string_view::npos) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

std::string pattern_for(const Path& path, const Node& tree, const Path& root) {
  std::string text = path.text();
  const PathPattern plain(text);
  // --cast takes these two words for groups of dtypes.
  bool matches_others = text == "floats" || text == "integers";
  for_each_terminal(tree, root, [&](const Node&, const Path& other) {
    matches_others = matches_others || (other.text() != text && plain.matches(other));
  });
  if (!matches_others) return text;
  const std::string escaped = escaped_glob(text);
  // A pattern with any escape is only a glob, and no longer the path of a subtree.
  return escaped == text ? '\\' + text : escaped;
}

Selection::Selection(const std::vector<std::string>& selected,
                     const std::vector<std::string>& excluded) {
  for (const std::string& text : selected) patterns_.push_back({PathPattern(text), false});
  for (const std::string& text : excluded) patterns_.push_back({PathPattern(text), true});
}

bool Selection::picks() const { return !std::ranges::all_of(patterns_, &Pattern::excludes); }

void Selection::observe(const Node& tree, const Path& prefix) {
  if (is_everything()) return;
  for_each_terminal(tree, prefix, [&](const Node& node, const Path& path) {
    if (is_selectable(node)) observe_path(path);
  });
}

void Selection::observe_path(const Path& at) {
  const std::string path = at.text();
  ++observed_;
  if (!path.empty() && some_paths_.size() < kMostSuggested) some_paths_.push_back(path);
  for (Pattern& pattern : patterns_)
    pattern.reading = std::min(pattern.reading, pattern.path.best_reading(path));
}

std::vector<std::string> Selection::matched_picks() const {
  std::vector<std::string> texts;
  for (const Pattern& pattern : patterns_) {
    if (!pattern.excludes && pattern.reading != PathPattern::Reading::kNone)
      texts.push_back(pattern.path.text());
  }
  return texts;
}

void Selection::require_matches() const {
  if (may_not_match_) return;
  const auto unmatched =
      std::ranges::find(patterns_, PathPattern::Reading::kNone, &Pattern::reading);
  if (unmatched == patterns_.end()) {
    if (is_everything() || observed_ > some_paths_.size() ||
        std::ranges::any_of(some_paths_, [&](const Path& path) { return keeps(path); }))
      return;
    throw UsageError("--exclude leaves no tensor", "a * matches dots too, so narrow the glob");
  }
  // The two sides of a diff have the same paths.
  std::vector<std::string_view> paths;
  std::unordered_set<std::string_view> seen;
  std::ranges::copy_if(some_paths_, std::back_inserter(paths),
                       [&](std::string_view path) { return seen.insert(path).second; });
  throw UsageError((unmatched->excludes ? "--exclude " : "--select ") +
                       quote(unmatched->path.text()) + " matches no tensor",
                   paths.empty() ? "the file has no named tensors"
                                 : suggest(unmatched->path.text(), paths, "the paths are"));
}

bool Selection::keeps(const Path& at) const {
  const std::string path = at.text();
  bool selected = std::ranges::all_of(patterns_, &Pattern::excludes);
  for (const Pattern& pattern : patterns_) {
    if (!pattern.path.matches(path, pattern.reading)) continue;
    if (pattern.excludes) return false;
    selected = true;
  }
  return selected;
}

bool Selection::keeps_any(const Node& tree, const Path& path) const {
  return any_terminal(tree, path, [&](const Node& node, const Path& at) {
    return is_selectable(node) && keeps(at);
  });
}

bool Selection::excludes(const Path& at) const {
  const std::string path = at.text();
  return std::ranges::any_of(patterns_, [&](const Pattern& pattern) {
    return pattern.excludes && pattern.path.matches(path, pattern.reading);
  });
}

size_t Selection::first_pick(const Path& at) const {
  const std::string path = at.text();
  const auto first = std::ranges::find_if(patterns_, [&](const Pattern& pattern) {
    return !pattern.excludes && pattern.path.matches(path, pattern.reading);
  });
  return static_cast<size_t>(first - patterns_.begin());
}

bool Selection::names(const Path& at) const {
  return std::ranges::any_of(patterns_, [&](const Pattern& pattern) {
    return !pattern.excludes && pattern.path.text() == at.text();
  });
}

void drop_unsaved(Document& document, const Selection& selection, Findings& findings) {
  if (!document.standings.contains(Standing::kUnsaved)) return;
  std::vector<std::string> dropped;
  bool has_others = false;
  Node rest = document.root;
  update_terminals(rest, document.name, [&](Node& node, const Path& path) {
    if (node.standing != Standing::kUnsaved || selection.names(path)) {
      has_others = has_others || holds_values(node);
    } else if (holds_values(node)) {
      dropped.push_back(path.text());
      node.value = Empty{};
    }
  });
  if (dropped.empty() || (selection.picks() && !has_others)) return;
  prune(rest, document.name, Gaps::kKept, [](const Path&) { return true; });
  document.root = std::move(rest);
  findings.warn(
      Rule::kLossy, {},
      "a module is written as its state_dict(), which lacks " + first_few(dropped),
      Hint("to write such a tensor, name it, as in {}", Option{Flag::kSelect, dropped[0]}));
}

bool keep_selected(Document& document, const Selection& selection, const Path& prefix, Gaps gaps,
                   std::vector<std::string>& dropped_parameters) {
  const auto keeps = [&](const Path& path) { return selection.keeps(joined_path(prefix, path)); };
  std::erase_if(document.fields, [&](const Field& field) {
    return field.kind == FieldKind::kTensorParameters && !keeps(field.name);
  });
  const bool in_root = prune(document.root, document.root_path(), gaps, keeps);

  Node* const parameters = document.tensor_parameters();
  if (parameters == nullptr) return in_root;
  const bool in_parameters = prune(*parameters, "parameters", gaps, [&](const Path& path) {
    if (!keeps(path)) dropped_parameters.push_back(path.text());
    return keeps(path);
  });
  if (!in_parameters) remove_parameters(document);
  return in_root || in_parameters;
}

void unwrap_lone_tensor(Document& document) {
  std::vector<Member> found;
  const auto collect = [&](const Node& node, const Path& path) {
    if (is_selectable(node) && found.size() < 2) found.push_back({path.text(), node});
  };
  for_each_terminal(document.root, "", collect);
  const Node* const parameters = document.tensor_parameters();
  if (parameters != nullptr) for_each_terminal(*parameters, "", collect);
  if (found.size() != 1 || !found[0].node.is<Tensor>()) return;
  if (parameters != nullptr) remove_parameters(document);
  if (!document.root.is<Tensor>()) document.name = own_name(found[0].name);
  document.root = std::move(found[0].node);
}

void blank_unselected(Node& tree, const Selection& selection) {
  if (selection.is_everything()) return;
  update_terminals(tree, "", [&](Node& node, const Path& path) {
    if (!selection.keeps(path)) node.value = Empty{};
  });
}

Finding finding_of(const Unreadable& tensor, const Path& path, SkipWith option) {
  Finding finding = *tensor.why;
  if (finding.rule != Rule::kUnsupportedDtype || option == SkipWith::kNothing) return finding;
  const Option exclude = {Flag::kExclude, path.text()};
  const Hint skip =
      option == SkipWith::kIgnore
          ? Hint("pass over it with {}", Option{Flag::kIgnore, "unsupported-dtype"})
      : path.empty() ? Hint()
      : option == SkipWith::kExclude
          ? Hint("leave it out with {}", exclude)
          : Hint("to check the others, write them with `tenvert convert {}`", exclude);
  finding.help = skip.then(finding.help, ", or ");
  return finding;
}

void report_unreadable(Node& tree, Findings& findings, SkipWith option) {
  update_terminals(tree, "", [&](Node& node, const Path& path) {
    if (!node.is<Unreadable>()) return;
    findings.add(finding_of(*node.get<Unreadable>(), path, option));
    node.value = Invalid{};
  });
}

}  // namespace tenvert
