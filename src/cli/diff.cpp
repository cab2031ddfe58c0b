#include <array>
#include <cmath>

#include "base/folders.h"
#include "base/usage_error.h"
#include "cli/console.h"
#include "cli/input_file.h"
#include "cli/shared_options.h"
#include "ops/edit/rename.h"
#include "pipeline/diff.h"
#include "report/difference_table.h"
#include "report/differences.h"

namespace tenvert {
namespace {

struct DiffOptions {
  Texts files;
  Tolerance tolerance;
  double atol = NAN;  // until it is given
  double rtol = NAN;
  double min_cosine = NAN;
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
    parser.number("--atol", atol, "The absolute tolerance");
    parser.number("--rtol", rtol, "The tolerance relative to B");
    parser.number("--min-cosine", min_cosine, "Compare each tensor by its cosine with B");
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
    if (!std::isnan(atol)) all.atol = atol;
    if (!std::isnan(rtol)) all.rtol = rtol;
    all.is_stated = !std::isnan(atol) || !std::isnan(rtol);
    if (!std::isnan(min_cosine)) all.min_cosine = min_cosine;
    if (!std::isnan(max_rel_l2)) all.max_rel_l2 = max_rel_l2;
    return all;
  }

  Exit run() const {
    const ReadOptions options = reading.parse(files);
    const RowOrder order = listing.parse(difference_sort_keys());
    const Tolerance criteria = parse_criteria();
    Renames renames(rename);
    std::array inputs = {InputFile(files.at(0), options), InputFile(files.at(1), options)};
    const Access access = {.keeps_ragged = true,
                           .whole_folder = std::ranges::all_of(
                               files, [](const std::string& file) { return is_folder(file); })};
    std::array<DiffSide, 2> sides;
    for (size_t i = 0; i < sides.size(); ++i) {
      InputFile& file = inputs[i];
      sides[i] = {{}, file.source.format.schema, &file.findings};
      file.attempt([&] { sides[i].document = read_all(file.source, access, file.findings); });
    }
    InputFile& a = inputs[0];
    const InputFile& b = inputs[1];
    // Before the selection, so that a glob means the same tensors on both sides.
    a.attempt_if_usable([&] {
      Document& document = sides[0].document;
      renames.apply(document);
      renames.warn_of_unmatched(a.findings);
    });
    std::optional<Comparison> comparison;
    if (b.usable())
      a.attempt_if_usable(
          [&] { comparison = diff(std::move(sides), selecting.parse(), criteria); });
    std::ranges::for_each(inputs, &InputFile::print_all);

    const std::array results = {a.result(), b.result()};
    if (comparison && order.sort) sort_differences(comparison->tensors, *order.sort);
    if (json) {
      print(render_differences_json(results, comparison ? *comparison : Comparison(), order.limit));
    } else if (comparison) {
      print(render_differences(results, *comparison, order.limit, table, output_style()));
    }
    return std::max({a.status(), b.status(),
                     comparison && comparison->is_equal() ? Exit::kDone : Exit::kInvalid});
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
