#include <array>
#include <cmath>

#include "base/usage_error.h"
#include "cli/console.h"
#include "cli/input_file.h"
#include "cli/shared_options.h"
#include "ops/edit/rename.h"
#include "report/difference_table.h"
#include "report/differences.h"

namespace tenvert {
namespace {

struct DiffOptions {
  Texts files;
  Tolerance tolerance;
  double min_cosine = NAN;  // until it is given
  double max_rel_l2 = NAN;
  Texts rename;
  SelectingOptions selecting;
  ListingOptions listing;
  bool table = false;
  bool json = false;
  ReadingOptions reading;

  void define(const Parser& parser) {
    parser.operands(files, "FILE", "A, and then the reference B", Parser::Count::kTwo);
    parser.heading("Comparing");
    parser.number("--atol", tolerance.atol, "The absolute tolerance");
    parser.number("--rtol", tolerance.rtol, "The tolerance relative to B");
    parser.number("--min-cosine", min_cosine, "Compare each tensor by its cosine with B instead");
    parser.number("--max-rel-l2", max_rel_l2, "Compare it by the norm of A - B over that of B");
    parser.flag("--ignore-dtype", tolerance.ignore_dtype, "Compare the values of different dtypes");
    define_rename(parser, rename);
    selecting.define(parser);
    listing.define(parser, "Worst first by a column, such as rel_l2, cosine or max_abs; or name");
    parser.flag("--table", table, "A row for each tensor; the default when many differ");
    parser.json(json);
    reading.define(parser);
  }

  Tolerance parse_criteria() const {
    if (min_cosine > 1)
      throw UsageError("--min-cosine cannot be over 1",
                       "equal tensors have a cosine of 1; try 0.999");
    Tolerance all = tolerance;
    if (!std::isnan(min_cosine)) all.min_cosine = min_cosine;
    if (!std::isnan(max_rel_l2)) all.max_rel_l2 = max_rel_l2;
    return all;
  }

  std::vector<Difference> compare_files(std::span<InputFile, 2> inputs, std::span<Node, 2> trees,
                                        const Tolerance& criteria) const {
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
    return compare(left, right, criteria);
  }

  Exit run() const {
    const ReadOptions options = reading.parse(files);
    const RowOrder order = listing.parse(difference_sort_keys());
    const Tolerance criteria = parse_criteria();
    Renames renames(rename);
    std::array inputs = {InputFile(files.at(0), options), InputFile(files.at(1), options)};
    std::array<Node, 2> trees;
    for (size_t i = 0; i < trees.size(); ++i) {
      inputs[i].attempt(
          [&] { trees[i] = read_all(inputs[i].source, options, inputs[i].findings).tree; });
    }
    InputFile& a = inputs[0];
    const InputFile& b = inputs[1];
    // Before the selection, so that a glob means the same tensors on both sides.
    a.attempt_if_usable([&] {
      Document document = {std::move(trees[0])};
      renames.apply(document);
      renames.warn_of_unmatched(a.findings);
      trees[0] = std::move(document.root);
    });
    std::vector<Difference> differences;
    if (b.usable())
      a.attempt_if_usable([&] { differences = compare_files(inputs, trees, criteria); });
    std::ranges::for_each(inputs, &InputFile::print_all);
    const std::array results = {a.result(), b.result()};
    if (order.sort) sort_differences(differences, *order.sort);
    if (json) {
      print(render_differences_json(results, differences, order.limit));
    } else if (a.usable() && b.usable()) {
      print(render_differences(results, differences, order.limit, table, output_style()));
    }
    return std::max(
        {a.status(), b.status(), all_equal(differences) ? Exit::kDone : Exit::kInvalid});
  }
};

}  // namespace

constexpr Command kDiffCommand = {
    "diff", "Compare two files of any formats",
    "tenvert diff model.pt model.safetensors\n"
    "tenvert diff actual.json expected.npy --ignore-dtype --atol 1e-6\n"
    "tenvert diff ported.npz original.npz --min-cosine 0.999 --sort rel_l2\n",
    define_with<DiffOptions>};

}  // namespace tenvert
