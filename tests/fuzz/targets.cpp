#include "fuzz/targets.h"

#include <algorithm>
#include <array>
#include <stdexcept>

#include "base/failure.h"
#include "checks/expect.h"
#include "checks/signature_check.h"
#include "formats/schema.h"
#include "formats/table.h"
#include "fuzz/whole_file.h"
#include "ops/compare.h"
#include "ops/slice.h"
#include "pipeline/writer.h"
#include "report/differences.h"
#include "report/summary.h"

namespace tenvert::fuzz {
namespace {

// A few bytes may rightly describe gigabytes.
bool is_small(const std::vector<Leaf>& tensors) {
  return std::ranges::all_of(tensors, [](const Leaf& leaf) {
    double extent = 1;
    for (const int64_t size : leaf.tensor.shape())
      extent *= static_cast<double>(std::max<int64_t>(size, 1));
    return extent < 10000;
  });
}

void require_harmless(Bytes report) {
  if (report.find('\x1b') != Bytes::npos || report.find("\n::") != Bytes::npos ||
      report.find("##[") != Bytes::npos) {
    throw std::logic_error("a report passes on a command from a file");
  }
}

void inspect(Bytes bytes, const ReadOptions& options) {
  const WholeFile file(bytes, options);
  const FileResult verdict = {"file", name_of(file.format), locate(file.findings, file.input)};
  require_harmless(render_findings(verdict, {}));
  const Signature signature = {
      "", {parse_expectation("x:float32[n,3]"), parse_expectation("ids:int64[n]")}};
  Findings mismatches;
  for (const Entry& entry : file.entries) check_signature(entry.document, {signature}, mismatches);
  if (file.findings.has_errors() || !is_small(file.tensors())) return;
  const Summary summary = {file.tree};
  const SummaryOptions views = {.all_values = bytes.size() % 2 == 0,
                                .histogram = bytes.size() % 3 == 0,
                                .top = bytes.size() % 3};
  require_harmless(emit_to_string([&](const Sink& sink) {
    write_summary(verdict, summary, views, {false, true, 60}, sink);
  }));
  require_harmless(render_tensors_json(file.tree, views).tensors.view);
}

void inspect_as(Bytes bytes, std::string_view format) {
  inspect(bytes, {.from = parse_format(format)});
}

// The length picks the schema, which leaves the seeds' bytes as they are.
void inspect_in(Bytes bytes, Encoding encoding) {
  std::vector<const Schema*> schemas;
  std::ranges::copy_if(all_schemas(), std::back_inserter(schemas),
                       [&](const Schema* schema) { return schema->has(encoding); });
  inspect(bytes, {.from = {schemas[bytes.size() % schemas.size()], encoding},
                  .irregulars = {static_cast<Irregulars::Raggedness>(bytes.size() % 3),
                                 bytes.size() % 2 == 0}});
}

void inspect_raw(Bytes bytes) {
  if (bytes.empty()) return;
  const DType dtype = all_dtypes()[static_cast<uint8_t>(bytes[0]) % all_dtypes().size()].dtype;
  inspect(bytes.substr(1), {.from = parse_format("raw"), .dtype = dtype});
}

// As the object of a legacy PyTorch file, so that every byte goes to the pickle and its storages.
void inspect_pickle(Bytes bytes) {
  inspect_as("L119547037146038801333356L\n.N.N." + std::string(bytes) + "].", "torch");
}

// Bare JSON numbers are int64 unless a dtype is given.
bool has_large_integers(const std::vector<Leaf>& tensors) {
  return std::ranges::any_of(
      tensors, [](const Leaf& leaf) { return leaf.tensor.dtype() == DType::kUint64; });
}

// Whatever is written is valid, and what is written without a finding holds the same values. JSON
// without dtypes is left to the contract tests, which can tell it the dtype.
void write_and_read_back(const Entry& entry, Format format) {
  Findings findings;
  Emitter emit;
  findings.attempt([&] { emit = encode(entry, {format}, findings); });
  if (findings.has_errors()) return;
  std::vector<Leaf> before = compared_leaves(entry.document.tree());
  ReadOptions options = {.from = format};
  if (format.schema->name == "raw") {
    options = {format, before.at(0).tensor.dtype(), before[0].tensor.shape()};
  }
  if (format.schema->name.ends_with("sv")) {
    options.header = false;
    options.dtype = DType::kString;
  }
  const WholeFile after(emit_to_string(emit), options);
  const bool warns_of_lists =
      std::ranges::count(findings.all(), Rule::kRagged, &Finding::rule) > 0 ||
      ((format.schema->rows() != nullptr || !keeps_shapes(*format.schema)) &&
       !findings.all().empty());
  const bool is_exact = findings.all().empty() && states_dtypes(format);
  if (after.findings.has_errors() &&
      (is_exact || !(has_large_integers(before) || warns_of_lists))) {
    throw std::logic_error(name_of(format) +
                           " is unreadable: " + after.findings.all().back().message);
  }
  if (!is_exact || before.size() != 1 || entry.document.parameters() != nullptr) return;
  if (!after.tensors().empty()) before[0].place = after.tensors()[0].place;
  const Tolerance exact = {.ignore_dtype = is_text(before[0].tensor.dtype())};
  if (!all_equal(compare(before, after.tensors(), exact))) {
    throw std::logic_error(name_of(format) + " changed a tensor");
  }
}

void round_trip(Bytes bytes) {
  const WholeFile file(bytes, {});
  if (file.findings.has_errors() || file.entries.empty() || !is_small(file.tensors())) return;
  for (const Schema* schema : all_schemas()) {
    if (!holds_values(*schema)) continue;
    for (const Format format : written_formats(*schema))
      write_and_read_back(file.entries[0], format);
  }
}

void parse_options(Bytes text) {
  const Tensor tensor(TensorType(DType::kUint8, {2, 3, 4}), SharedBytes::own(std::string(24, 'x')));
  const auto attempt = [](const std::function<void()>& step) {
    try {
      Findings().attempt(step);
    } catch (const Failure&) {
      return;
    }
  };
  attempt([&] { Slice(text).apply(tensor, {}).storage(); });
  attempt([&] { reshaped(tensor, parse_sizes(text, "--reshape"), {}); });
  attempt([&] { parse_expectation(text); });
  attempt([&] { parse_format(text); });
}

constexpr std::array kTargets = std::to_array<Target>({
    {"detect", [](Bytes bytes) { inspect(bytes, {.models = true}); }},
    {"json", [](Bytes bytes) { inspect_in(bytes, Encoding::kJson); }},
    {"pb", [](Bytes bytes) { inspect_in(bytes, Encoding::kPb); }},
    {"txtpb", [](Bytes bytes) { inspect_in(bytes, Encoding::kTxtpb); }},
    {"npy", [](Bytes bytes) { inspect_as(bytes, "npy"); }},
    {"npz", [](Bytes bytes) { inspect_as(bytes, "npz"); }},
    {"safetensors", [](Bytes bytes) { inspect_as(bytes, "safetensors"); }},
    {"gguf", [](Bytes bytes) { inspect_as(bytes, "gguf"); }},
    {"onnx-model", [](Bytes bytes) { inspect_as(bytes, "onnx-model"); }},
    // Without checksums, which a fuzzer cannot satisfy.
    {"tf-warmup",
     [](Bytes bytes) { inspect(bytes, {.from = parse_format("tf-warmup"), .verify = false}); }},
    {"torch",
     [](Bytes bytes) { inspect(bytes, {.from = parse_format("torch"), .verify = false}); }},
    {"pickle", inspect_pickle},
    {"raw", inspect_raw},
    {"csv", [](Bytes bytes) { inspect_as(bytes, "csv"); }},
    {"png", [](Bytes bytes) { inspect_as(bytes, "png"); }},
    {"jpeg", [](Bytes bytes) { inspect_as(bytes, "jpeg"); }},
    {"mlflow", [](Bytes bytes) { inspect_as(bytes, "mlflow"); }},
    {"perf-analyzer", [](Bytes bytes) { inspect_as(bytes, "perf-analyzer"); }},
    {"options", parse_options},
    {"nlohmann", [](Bytes bytes) { compare_with_nlohmann(bytes, 1 + bytes.size() % 100); }},
    {"round-trip", round_trip},
});

}  // namespace

std::span<const Target> all_targets() { return kTargets; }

}  // namespace tenvert::fuzz
