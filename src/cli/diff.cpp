#include <array>

#include "cli/console.h"
#include "cli/input_file.h"
#include "cli/shared_options.h"
#include "report/differences.h"

namespace tenvert {
namespace {

struct DiffOptions {
  Texts files;
  Tolerance tolerance;
  SelectingOptions selecting;
  ListingOptions listing;
  bool json = false;
  ReadingOptions reading;

  void define(const Parser& parser) {
    parser.operands(files, "FILE", "A, and then the reference B", Parser::Count::kTwo);
    parser.number("--atol", tolerance.atol, "The absolute tolerance");
    parser.number("--rtol", tolerance.rtol, "The tolerance relative to B");
    parser.flag("--ignore-dtype", tolerance.ignore_dtype, "Compare the values of different dtypes");
    selecting.define(parser);
    listing.define(parser, "Worst first by mismatched, max_abs or max_rel; or by name or status");
    parser.json(json);
    reading.define(parser);
  }

  std::vector<Difference> compare_files(std::span<InputFile, 2> inputs,
                                        std::span<Node, 2> trees) const {
    Selection selection = selecting.parse();
    for (const Node& tree : trees) selection.observe(tree);
    selection.require_matches();
    // A lone tensor pairs with any one other, whatever their paths.
    bool has_lone = false;
    std::array<std::vector<Leaf>, 2> sides;
    for (size_t i = 0; i < sides.size(); ++i) {
      has_lone = has_lone || compared_leaves(trees[i]).size() == 1;
      if (!trees[i].is<Tensor>()) blank_unselected(trees[i], selection);
      report_unreadable(trees[i], inputs[i].findings);
      sides[i] = compared_leaves(trees[i]);
    }
    auto& [left, right] = sides;
    if (has_lone && left.size() == 1 && right.size() == 1) {
      if (left[0].place.path.empty()) left[0].place = right[0].place;
      right[0].place = left[0].place;
    }
    if (!std::ranges::all_of(inputs, &InputFile::usable)) return {};
    return compare(left, right, tolerance);
  }

  Exit run() const {
    const ReadOptions options = reading.parse(files);
    const RowOrder order = listing.parse(difference_sort_keys());
    std::array inputs = {InputFile(files.at(0), options), InputFile(files.at(1), options)};
    std::array<Node, 2> trees;
    for (size_t i = 0; i < trees.size(); ++i) {
      inputs[i].attempt(
          [&] { trees[i] = read_all(inputs[i].source, options, inputs[i].findings).tree; });
    }
    InputFile& a = inputs[0];
    const InputFile& b = inputs[1];
    std::vector<Difference> differences;
    if (b.usable()) a.attempt_if_usable([&] { differences = compare_files(inputs, trees); });
    std::ranges::for_each(inputs, &InputFile::print_all);
    const std::array verdicts = {a.verdict(), b.verdict()};
    if (order.sort) sort_differences(differences, *order.sort);
    if (json) {
      print(render_differences_json(verdicts, differences, order.limit));
    } else if (a.usable() && b.usable()) {
      print(render_differences(verdicts, differences, order.limit, output_style()));
    }
    return std::max(
        {a.status(), b.status(), all_equal(differences) ? Exit::kDone : Exit::kInvalid});
  }
};

}  // namespace

constexpr Command kDiffCommand = {
    "diff", "Compare two files of any formats",
    "  tenvert diff actual.json expected.npy --ignore-dtype --atol 1e-6\n",
    define_with<DiffOptions>};

}  // namespace tenvert
