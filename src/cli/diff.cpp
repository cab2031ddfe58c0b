#include <algorithm>
#include <array>

#include "base/usage_error.h"
#include "cli/comparing.h"
#include "cli/console.h"
#include "cli/shared_options.h"
#include "cli/validation.h"
#include "report/difference_table.h"
#include "report/differences.h"

namespace tenvert {
namespace {

struct DiffOptions {
  Texts files;
  CriteriaOptions criteria;
  Texts rename;
  Text pair_by;
  SelectingOptions selecting;
  ListingOptions listing;
  bool table = false;
  bool json = false;
  Text report;
  ReadingOptions reading;

  void define(const Parser& parser) {
    parser.operands(files, "FILE", "A, and then the reference B", Parser::Count::kTwo);
    criteria.define(parser);
    define_rename(parser, rename);
    parser.choice("--pair-by", pair_by, "PAIRING",
                  "names; or values, for the tensors that no name pairs");
    selecting.define(parser);
    listing.define(parser, "Worst first by a column, such as rel_l2, cosine or max_abs; or name");
    parser.flag("--table", table, "A row for each tensor; the default when many differ");
    parser.choice("--report", report, "REPORT",
                  "Each difference as a finding: text, json, github, sarif or junit");
    parser.json(json);
    reading.define(parser);
  }

  FileComparison compare() const {
    return {files.at(0),
            files.at(1),
            {reading.parse(files),
             criteria.parse(),
             selecting.parse(),
             Renames(rename),
             {},
             {pair_by == "values" ? PairBy::kValues : PairBy::kNames},
             selecting.dequantize}};
  }

  // The options that `convert` needs too, to see A as it was compared.
  std::vector<Option> preparation() const {
    std::vector<Option> options;
    const auto add = [&](Flag flag, const Text& value) {
      if (value) options.emplace_back(flag, *value);
    };
    add(Flag::kFrom, reading.from);
    add(Flag::kShape, reading.shape);
    add(Flag::kHeader, reading.header);
    add(Flag::kEmptyRows, reading.empty_rows);
    add(Flag::kSide, reading.side);
    for (const std::string& dtype : reading.dtype) add(Flag::kDtype, dtype);
    if (selecting.dequantize) options.emplace_back(Flag::kDequantize);
    for (const std::string& rule : rename) add(Flag::kRename, rule);
    return options;
  }

  Exit run_with_report() const {
    if (json || table || listing.sort || listing.limit)
      throw UsageError("--report lists the differences as findings",
                       "leave out --json, --table, --sort and --limit");
    return Report::make({report}, files.at(0), [&](Report& all) {
      FileComparison pair = compare();
      std::ranges::for_each(pair.inputs, &InputFile::print_trouble);
      for (FileResult& result : pair.results(false)) all.add(std::move(result));
    });
  }

  Exit run() const {
    if (report) return run_with_report();
    const RowOrder order = listing.parse(difference_sort_keys());
    FileComparison pair = compare();
    const auto& [a, b] = pair.inputs;
    std::optional<Comparison>& comparison = pair.comparison;
    std::ranges::for_each(pair.inputs, &InputFile::print_all);

    const std::array results = {a.result(), b.result()};
    if (comparison && comparison->recipe) {
      const std::vector<Option> own = preparation();
      std::vector<Option>& all = comparison->recipe->preparation;
      all.insert(all.begin(), own.begin(), own.end());
    }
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
    "tenvert diff actual.json expected.npy --atol 1e-6 --report junit\n"
    "tenvert diff port.onnx original.pt --pair-by values --max-rel-l2 1e-4\n",
    define_with<DiffOptions>,
    "--atol --rtol --min-cosine --ignore-dtype --select --rename --pair-by --table --json"};

}  // namespace tenvert
