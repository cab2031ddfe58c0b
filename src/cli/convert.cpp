#include "pipeline/convert.h"

#include <deque>
#include <filesystem>

#include "cli/console.h"
#include "cli/input_file.h"
#include "cli/shared_options.h"

namespace tenvert {
namespace {

// A file that exists wins over reading its name as NAME=FILE.
std::pair<Text, std::string> split_operand(const std::string& operand) {
  const size_t equals = operand.find('=');
  std::error_code ignored;
  if (equals == 0 || equals == std::string::npos || std::filesystem::exists(operand, ignored)) {
    return {std::nullopt, operand};
  }
  return {operand.substr(0, equals), operand.substr(equals + 1)};
}

struct ConvertOptions {
  Texts inputs;
  WritingOptions writing;
  ReadingOptions reading;
  SelectingOptions selecting;
  Text slice, reshape, cast;
  bool lossy = false;
  CheckingOptions checking;

  void define(const Parser& parser) {
    parser.operands(inputs, "FILE", "Inputs, each as FILE or NAME=FILE; - is standard input");
    writing.define(parser);
    reading.define(parser);
    selecting.define(parser);
    define_slice(parser, slice);
    parser.value("--reshape", reshape, "SIZES", "A new shape, such as 2,-1");
    parser.value("--cast", cast, "DTYPE", "A new dtype, which must hold every value exactly");
    parser.flag("--lossy", lossy, "Let --cast round");
    checking.define(parser);
  }

  Edits edits() const {
    Edits edits = {.rounding = lossy ? Rounding::kAllowed : Rounding::kRefused};
    if (slice) edits.slice.emplace(*slice);
    if (reshape) edits.shape = parse_sizes(*reshape, "--reshape");
    if (cast) edits.dtype = parse_dtype(*cast);
    return edits;
  }

  Exit run() const {
    Conversion plan = {
        .selection = selecting.parse(), .assignments = writing.set, .strict = checking.strict};
    plan.target = writing.parse();
    plan.edits = edits();
    plan.checks = checking.parse();
    plan.reading = reading.parse(inputs);

    std::deque<InputFile> files;
    std::vector<Operand> operands;
    for (const std::string& input : inputs) {
      const auto [name, path] = split_operand(input);
      InputFile& file = files.emplace_back(path, plan.reading);
      operands.push_back({name,
                          path == "-" ? "tensor" : std::filesystem::path(path).stem().string(),
                          &file.source, &file.findings});
    }
    // With several inputs, later findings are about what is made of them all.
    Findings combined;
    Findings& findings = files.size() == 1 ? files[0].findings : combined;
    const auto is_identified = [](const InputFile& file) { return file.source.read != nullptr; };
    if (std::ranges::all_of(files, is_identified)) {
      files[0].attempt([&] {
        const Emitter emit = convert(operands, std::move(plan), findings);
        if (emit) findings.attempt([&] { writing.deliver(emit); });
      });
    }
    Exit status = combined.passes(checking.strict) ? Exit::kDone : Exit::kInvalid;
    for (const InputFile& file : files) {
      file.print_all();
      status = std::max(status, file.status(checking.strict));
    }
    print_findings({writing.output.value_or("<stdout>"), "", locate(combined, {})});
    return status;
  }
};

}  // namespace

constexpr Command kConvertCommand = {"convert", "Write tensors in another format",
                                     "  tenvert convert request.json -o request.pb\n"
                                     "  tenvert convert image=cat.npy --to instances -o body.json\n"
                                     "  tenvert convert reply.json --select logits -o logits.npy\n",
                                     define_with<ConvertOptions>};

}  // namespace tenvert
