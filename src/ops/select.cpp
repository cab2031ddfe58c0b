#include "ops/select.h"

#include <fnmatch.h>

#include "base/failure.h"
#include "base/text.h"

namespace tenvert {
namespace {

bool is_within(std::string_view path, std::string_view outer) {
  return path.size() > outer.size() && path.starts_with(outer) &&
         (path[outer.size()] == '.' || path[outer.size()] == '[');
}

std::string with_literal_brackets(std::string_view pattern) {
  std::string escaped;
  for (const char c : pattern) escaped.append(c == '[' ? "\\" : "").push_back(c);
  return escaped;
}

// Returns whether anything is left.
bool prune(Node& node, const std::string& path, const PathSet& paths) {
  if (auto* const list = node.get<List>()) {
    std::vector<Node> kept;
    for (size_t i = 0; i < list->items.size(); ++i) {
      if (prune(list->items[i], item_path(path, i), paths))
        kept.push_back(std::move(list->items[i]));
    }
    list->items = std::move(kept);
    return !list->items.empty();
  }
  if (auto* const members = node.get<Struct>()) {
    Struct kept;
    for (Member& member : *members) {
      if (prune(member.node, member_path(path, member.name), paths))
        kept.push_back(std::move(member));
    }
    *members = std::move(kept);
    return !members->empty();
  }
  return node.is<Tensor>() && paths.contains(path);
}

// What is left of a path without the positions that lead it.
std::string own_name(std::string_view path) {
  while (path.starts_with('[')) path.remove_prefix(std::min(path.find(']'), path.size() - 1) + 1);
  return std::string(path.substr(path.starts_with('.') ? 1 : 0));
}

void stand_alone(Document& document) {
  const bool is_parameter = leaves(document.root).empty();
  const Leaf only =
      is_parameter ? leaves(document.parameters.value()).at(0) : leaves(document.root).at(0);
  if (!document.root.is<Tensor>()) document.name = own_name(only.place.path);
  document.root = {only.tensor, only.place.offset};
  document.positional = false;
  document.parameters.reset();
}

}  // namespace

PathSet match_paths(const Node& tree, const std::string& pattern) {
  const std::vector<Leaf> tensors = leaves(tree);
  PathSet found;
  const auto collect = [&](const auto& matches) {
    for (const Leaf& leaf : tensors) {
      if (matches(leaf.place.path)) found.insert(leaf.place.path);
    }
    return !found.empty();
  };
  const auto globs = [](std::string glob) {
    return [glob = std::move(glob)](const std::string& path) {
      return ::fnmatch(glob.c_str(), path.c_str(), 0) == 0;
    };
  };
  // Brackets are more often an index than a class of characters.
  const bool any = collect([&](const std::string& path) { return path == pattern; }) ||
                   collect([&](const std::string& path) { return is_within(path, pattern); }) ||
                   collect(globs(with_literal_brackets(pattern)));
  if (!any) collect(globs(pattern));
  return found;
}

PathSet select_paths(std::span<const Node> trees, std::span<const std::string> patterns) {
  PathSet selected;
  for (const std::string& pattern : patterns) {
    PathSet found;
    for (const Node& tree : trees) found.merge(match_paths(tree, pattern));
    if (found.empty()) {
      const std::vector<Leaf> tensors = leaves(trees[0]);
      std::vector<std::string_view> paths;
      for (const Leaf& leaf : tensors) {
        if (!leaf.place.path.empty()) paths.push_back(leaf.place.path);
      }
      throw Failure("--select " + quote(pattern) + " matches no tensor",
                    paths.empty() ? "the file has no named tensors"
                                  : suggest(pattern, paths, "the paths are"));
    }
    selected.merge(found);
  }
  return selected;
}

Contents keep_paths(Contents contents, const PathSet& paths) {
  std::vector<Document> kept;
  for (size_t i = 0; i < contents.documents.size(); ++i) {
    Document& document = contents.documents[i];
    const bool in_root = prune(document.root, contents.root_path(i), paths);
    if (document.parameters &&
        !prune(*document.parameters, member_path(contents.prefix(i), "parameters"), paths)) {
      document.parameters.reset();
    }
    document.edited = true;
    if (in_root || document.parameters) kept.push_back(std::move(document));
  }
  if (paths.size() == 1 && kept.size() == 1 && leaves(kept[0].tree()).size() == 1)
    stand_alone(kept[0]);
  const bool stream = kept.size() > 1;
  return {std::move(kept), stream};
}

}  // namespace tenvert
