#include <algorithm>
#include <array>

#include "base/text.h"
#include "cli/editing_options.h"
#include "cli/shared_options.h"
#include "formats/table.h"
#include "fuzz/harnesses.h"
#include "ops/compare/compare.h"
#include "pipeline/convert.h"
#include "report/differences.h"

namespace tenvert::fuzz {
namespace {

// The options of `convert` that name no file. CLI11 would take most of each run.
struct CommandLine {
  WritingOptions writing = {};
  ReadingOptions reading;
  SelectingOptions selecting;
  EditingOptions editing;
  CheckingOptions checking;
  Text examples;

  // Each line is a name, and perhaps a space and a value.
  explicit CommandLine(Bytes lines) {
    writing.output = "output.json";
    // No argument of a program has a zero byte.
    for (const Bytes line : split(lines.substr(0, lines.find('\0')), '\n')) {
      const Bytes name = line.substr(0, line.find(' '));
      set(name, std::string(trim(line.substr(name.size()))));
    }
  }

  void set(Bytes name, const std::string& value) {
    for (const Bytes edit : {"--slice", "--subtract", "--divide", "--transpose", "--squeeze",
                             "--stack", "--concat", "--reshape", "--cast"}) {
      if (edit.substr(2) == name) editing.typed.push_back({edit, value});
    }
    // clang-format off
    const std::initializer_list<std::pair<Bytes, Text*>> singles = {
        {"to", &writing.to}, {"values", &writing.values}, {"from", &reading.from},
        {"shape", &reading.shape}, {"max-size", &checking.max_size},
        {"server", &checking.server}, {"examples", &examples}};
    const std::initializer_list<std::pair<Bytes, Texts*>> lists = {
        {"dtype", &reading.dtype},
        {"set", &writing.set}, {"select", &selecting.select}, {"exclude", &selecting.exclude},
        {"rename", &editing.rename},  {"expect", &checking.expect},
        {"range", &checking.range}};
    const std::initializer_list<std::pair<Bytes, bool*>> flags = {
        {"pretty", &writing.pretty}, {"compress", &writing.compress},
         {"lossy", &editing.lossy}, {"finite", &checking.finite}};
    // clang-format on
    for (const auto& [known, single] : singles) {
      if (known == name) *single = value;
    }
    for (const auto& [known, list] : lists) {
      if (known == name) list->push_back(value);
    }
    for (const auto& [known, flag] : flags) *flag = *flag || known == name;
  }

  ConversionPlan parse() const {
    return {.reading = reading.parse({}),
            .selection = selecting.parse(),
            .edits = editing.parse(),
            .examples = examples,
            .assignments = writing.set,
            .checks = checking.parse(),
            .target = writing.parse(nullptr, false)};
  }
};

// Bare JSON numbers are int64 unless a dtype is given.
bool has_large_integers(const std::vector<Leaf>& tensors) {
  return std::ranges::any_of(
      tensors, [](const Leaf& leaf) { return leaf.tensor.dtype() == DType::kUint64; });
}

bool are_equal(const Leaf& a, const Leaf& b) {
  const Tolerance exact = {.ignore_dtype = is_text(a.tensor.dtype())};
  return compare(comparands({a.tensor}), comparands({b.tensor}), exact).at(0).status ==
         Status::kEqual;
}

// Whatever is written is valid, and what is written without a finding holds the same values. JSON
// without dtypes is left to the contract tests, which can tell it the dtype.
void read_back(Bytes output, Format format, const Findings& findings,
               const std::optional<std::vector<Leaf>>& expected) {
  if (!holds_values(*format.schema) || format.schema->name == "raw") return;
  ReadOptions options = {.from = format};
  if (format.schema->name.ends_with("sv")) {
    options.header = false;
    options.dtype = DType::kString;
  }
  const WholeFile after(output, options);
  const bool is_exact = findings.all().empty() && states_dtypes(format);
  const bool may_need_options =
      !is_exact && (!expected || has_large_integers(*expected) || !findings.all().empty());
  if (after.findings.has_errors() && may_need_options) return;
  require(!after.findings.has_errors(), name_of(format) + " is read back",
          after.findings.all().empty() ? "" : after.findings.all().back().message);
  if (!is_exact || !expected) return;
  require(std::ranges::is_permutation(*expected, after.tensors(), are_equal),
          name_of(format) + " keeps every tensor", output);
}

// What the output must hold, where that follows from the edits alone.
std::optional<std::vector<Leaf>> edited_tensors(const WholeFile& file, ConversionPlan plan) {
  if (file.entries.size() != 1 || !plan.selection.is_everything() || plan.examples ||
      plan.checks.expected || !plan.assignments.empty())
    return std::nullopt;
  Document document = file.entries[0].document;
  if (document.parameters() != nullptr) return std::nullopt;
  std::vector<Leaf> tensors;
  Findings findings;
  findings.attempt([&] {
    plan.edits.join_order.add_operand(document, 0, true);
    plan.edits.apply(document, findings);
    tensors = leaves(document.root);
  });
  return findings.has_errors() ? std::nullopt : std::optional(tensors);
}

bool convert_and_read_back(Case& input, Bytes bytes, const ConversionPlan& plan) {
  WholeFile file(bytes, plan.reading);
  if (file.findings.has_errors() || file.entries.empty() || !is_small(file.tensors())) return false;
  Findings findings;
  const Operand operand = {std::nullopt, "tensor", &file.source, &findings};
  ConversionPlan completed = plan;
  const Emitter emit = convert({&operand, 1}, completed, findings);
  std::string output;
  if (emit) findings.attempt([&] { output = emit_to_string(emit); });
  report_findings(input, findings, file.input);
  if (!emit || findings.has_errors()) return false;
  if (plan.target.format.schema != nullptr)
    read_back(output, plan.target.format, findings, edited_tensors(file, plan));
  return true;
}

}  // namespace

std::span<const Format> round_trip_formats() {
  static const std::vector<Format> formats = [] {
    std::vector<Format> all;
    for (const Schema* schema : all_schemas()) {
      if (holds_values(*schema))
        std::ranges::copy(written_formats(*schema), std::back_inserter(all));
    }
    return all;
  }();
  return formats;
}

bool convert_file(Case input) {
  // clang-format off
  static constexpr auto kOptions = std::to_array<Bytes>({
      "", "values raw", "values typed", "pretty", "select *x*", "exclude [0]", "rename ^.=a.",
      "rename s$=", "slice 0", "slice ::-1", "slice ..., 1:", "slice None, -1:", "subtract 1",
      "divide 1,2,4", "transpose 1,0", "transpose 2,0,1", "squeeze", "stack 0", "stack -1",
      "concat 0", "concat -1", "reshape -1", "reshape 1,-1,2", "cast float16", "cast float64",
      "cast floats=bfloat16", "cast integers=int4", "cast uint8", "cast int64", "cast bool",
      "cast float8_e4m3fn", "cast complex64", "cast bytes", "lossy", "lossy\ncast int32",
      "lossy\ncast float32", "finite", "range -1..1e6", "examples e", "max-size 300",
      "set parameters.p=1", "server triton", "server tf-serving", "server vertex"});
  // clang-format on
  std::string lines =
      "to " + name_of(round_trip_formats()[input.variant % round_trip_formats().size()]);
  for (int i = 0; i < 3; ++i) lines.append("\n").append(kOptions[input.choose(kOptions.size())]);
  return convert_and_read_back(input, input.body, CommandLine(lines).parse());
}

bool convert_with_options(Case input) {
  const Bytes document = small_documents()[input.variant % small_documents().size()];
  return convert_and_read_back(input, document, CommandLine(input.body).parse());
}

}  // namespace tenvert::fuzz
