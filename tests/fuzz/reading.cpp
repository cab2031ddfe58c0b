#include <array>

#include "base/text.h"
#include "cli/project_file.h"
#include "encoding/json/tree.h"
#include "encoding/yaml/to_json.h"
#include "fuzz/harnesses.h"
#include "models/expect.h"
#include "models/signature_check.h"
#include "report/summary.h"
#include "servers/rules.h"

namespace tenvert::fuzz {
namespace {

// They have the names that the samples use. The first is none.
const Expectation* choose_expectation(Case& input) {
  static const auto expectations = [] {
    const auto expect = [](std::string_view specs) {
      Expectation expected = {{.name = std::string(kDefaultSignature)}, {}, "m"};
      for (const std::string_view spec : split(specs, ' '))
        expected.usual.inputs.push_back(parse_expectation(spec));
      expected.usual.outputs = expected.usual.inputs;
      return expected;
    };
    std::array all = {expect("x:float32[n,3] ids:int64[n]"),
                      expect("x:float16[-1,3] ids:uint8[-1,-1]"),
                      expect("x:float64[-1,3] ids:int32[-1] note:string[-1] on:bool[-1]"),
                      expect("x:float32[-1,-1,3]"), expect("examples:string[-1]")};
    all[1].usual.max_batch = 2;
    all[1].usual.sequences = Signature::Sequences::kNamed;
    all[2].usual.inputs[3].optional = true;
    all[4].usual.inputs[0].features = expect("x:float32[3] ids:int64[] note:string[]").usual.inputs;
    return all;
  }();
  const size_t choice = input.choose(expectations.size() + 1);
  return choice == 0 ? nullptr : &expectations[choice - 1];
}

ReadOptions choose_reading(Case& input, Format from) {
  ReadOptions options = {.from = from};
  options.verify = !input.flip();

  if (const size_t header = input.choose(3); header > 0) options.header = header == 1;
  const size_t dtype = input.choose(4 * all_dtypes().size());
  if (dtype > 0 && dtype <= all_dtypes().size()) options.dtype = all_dtypes()[dtype - 1].dtype;
  options.side = input.flip() ? Role::kResponse : Role::kRequest;
  options.expected = choose_expectation(input);
  return options;
}

// Most tensors are decoded only now, and ASan sees only what is read.
std::string copy_values(const Tensor& tensor) {
  return emit_to_string([&](const Sink& sink) {
    is_text(tensor.dtype()) ? tensor.for_each_text(sink) : tensor.write_to(sink);
  });
}

void summarize_tree(Case& input, const Node& tree) {
  SummaryOptions views;
  const size_t view = input.choose(6);
  views.all_values = view == 1;
  views.histogram = view == 2;
  views.checksum = view == 3;
  views.top = view == 3 ? 2 : 0;
  if (view == 4) views.tree = SIZE_MAX;
  if (view == 5) views.listing = {"max", 3};
  const FileResult file = {"file", "format"};
  const Summary summary = {tree};
  if (!views.all_values && input.flip()) {
    return require_json(emit_to_string([&](const Sink& sink) {
      write_summary_json(file, summary, render_tensors_json(tree, views), sink);
    }));
  }
  require_harmless(emit_to_string([&](const Sink& sink) {
    write_summary(file, summary, views, {false, true, 60}, sink);
  }));
}

}  // namespace

bool read_values(Case input, Format from) {
  const WholeFile file(input.body, choose_reading(input, from));
  locate(file.findings, file.input);
  if (file.findings.has_errors()) return false;
  for (const Leaf& leaf : file.tensors()) {
    if (is_small(leaf.tensor.shape())) copy_values(leaf.tensor);
  }
  return true;
}

bool inspect(Case input) {
  const ReadOptions options = choose_reading(input, {});
  const WholeFile file(input.body, options);
  Findings findings = file.findings;
  for (const Entry& entry : file.entries) {
    if (options.expected != nullptr) check_signature(entry.document, *options.expected, findings);
  }
  report_findings(input, findings, file.input);
  if (file.findings.has_errors()) return false;
  if (is_small(file.tensors())) summarize_tree(input, file.tree);
  return true;
}

bool check_as_server(Case input) {
  Checks checks = {.server = &all_servers()[input.variant % kServerCount]};
  if (const Expectation* const expected = choose_expectation(input)) checks.expected = *expected;
  checks.names_signature = input.flip();
  ReadOptions options;
  checks.apply_to(options);
  Input file = exact_input(input.body);
  Findings findings;
  findings.attempt(
      [&] { validate(identify(file, options, findings), input.body.size(), checks, findings); });
  report_findings(input, findings, file);
  return !findings.has_errors();
}

bool read_project_file(Case input) {
  // Its patterns stay within a folder of one file.
  const SharedBytes json = yaml_to_json(input.body).json;
  for (const Bytes way_out : {"\"/", "\"..", "/..", "\\/"}) {
    if (json.view.find(way_out) != Bytes::npos) return false;
  }
  return !read_project({TESTDATA "/invalid/tenvert.yaml", exact_input(input.body).content}).empty();
}

}  // namespace tenvert::fuzz
