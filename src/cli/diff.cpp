#include <array>

#include "cli/console.h"
#include "cli/loading.h"
#include "ops/select.h"
#include "report/differences.h"

namespace tenvert {
namespace {

// Opaque bytes are compared as they are.
std::vector<Leaf> compared_leaves(const Node& tree, const std::optional<PathSet>& selected) {
  std::vector<Leaf> tensors;
  for_each_terminal(tree, "", [&](const Node& node, const std::string& path) {
    const Tensor* const tensor =
        node.is<Opaque>() ? &node.get<Opaque>()->bytes : node.get<Tensor>();
    if (tensor != nullptr && (!selected || selected->contains(path)))
      tensors.push_back({{path, node.offset}, *tensor});
  });
  return tensors;
}

std::vector<Difference> compare_files(const Loaded& a, const Loaded& b,
                                      const Arguments& arguments) {
  const std::array trees = {a.reading.contents.tree(), b.reading.contents.tree()};
  const auto selected = arguments.select.empty()
                            ? std::nullopt
                            : std::optional(select_paths(trees, arguments.select));
  // A lone tensor pairs with any one other, whatever their paths.
  const auto is_lone = [](const Node& tree) {
    return compared_leaves(tree, std::nullopt).size() == 1;
  };
  const auto side = [&](const Node& tree) {
    return compared_leaves(tree, tree.is<Tensor>() ? std::nullopt : selected);
  };
  std::vector<Leaf> left = side(trees[0]);
  std::vector<Leaf> right = side(trees[1]);
  if (left.size() == 1 && right.size() == 1 && std::ranges::any_of(trees, is_lone)) {
    if (left[0].place.path.empty()) left[0].place = right[0].place;
    right[0].place = left[0].place;
  }
  return compare(left, right, arguments.tolerance);
}

}  // namespace

Exit diff_command(const Arguments& arguments) {
  const ReadOptions options = read_options(arguments);
  Loaded a(arguments.operands.at(0), options);
  const Loaded b(arguments.operands.at(1), options);
  std::vector<Difference> differences;
  if (b.usable()) a.attempt([&] { differences = compare_files(a, b, arguments); });
  a.print_all();
  b.print_all();
  const std::array verdicts = {a.verdict(), b.verdict()};
  if (arguments.json) {
    print(render_differences_json(verdicts, differences));
  } else if (a.usable() && b.usable()) {
    print(render_differences(verdicts, differences, output_style()));
  }
  return std::max({a.status(), b.status(), all_equal(differences) ? Exit::kDone : Exit::kInvalid});
}

}  // namespace tenvert
