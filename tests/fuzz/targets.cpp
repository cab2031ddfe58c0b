#include "fuzz/targets.h"

#include <algorithm>
#include <array>
#include <stdexcept>

#include "base/failure.h"
#include "checks/expect.h"
#include "checks/signature_check.h"
#include "formats/read.h"
#include "formats/schema.h"
#include "formats/table.h"
#include "formats/write.h"
#include "ops/compare.h"
#include "ops/slice.h"
#include "report/differences.h"
#include "report/summary.h"

namespace tenvert::fuzz {
namespace {

// Exactly as large as the bytes, so that a read past them is caught.
Input as_input(Bytes bytes) {
  Buffer buffer;
  bytes.copy(buffer.reserve(bytes.size()), bytes.size());
  return {"-", std::move(buffer).share(bytes.size())};
}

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
  Findings findings;
  const Reading reading = read_file(as_input(bytes), options, findings);
  const Verdict verdict = {"file", name_of(reading.format), locate(findings, bytes)};
  require_harmless(render_findings(verdict, {}));
  const Signature signature = {
      "", {parse_expectation("x:float32[n,3]"), parse_expectation("ids:int64[n]")}};
  Findings mismatches;
  check_signature(reading.contents, {signature}, mismatches);
  Summary summary = {reading.contents.tree()};
  if (findings.has_errors() || !is_small(leaves(summary.tree))) return;
  for (const Leaf& leaf : leaves(summary.tree)) summary.tensors.push_back(summarize(leaf, {}));
  const SummaryOptions views = {.all_values = bytes.size() % 2 == 0,
                                .histogram = bytes.size() % 3 == 0,
                                .top = bytes.size() % 3};
  require_harmless(emit_to_string([&](const Sink& sink) {
    write_summary(verdict, summary, views, {false, true, 60}, sink);
  }));
  require_harmless(render_summary_json(verdict, summary, views));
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
                  .keep_lists = bytes.size() % 2 == 0});
}

void inspect_raw(Bytes bytes) {
  if (bytes.empty()) return;
  const DType dtype = all_dtypes()[static_cast<uint8_t>(bytes[0]) % all_dtypes().size()].dtype;
  inspect(bytes.substr(1), {.from = parse_format("raw"), .dtype = dtype});
}

// What is written without a finding holds the same values. JSON without dtypes is left to the
// contract tests, which can tell it the dtype.
void write_and_read_back(const Contents& contents, Format format) {
  Findings findings;
  Emitter emit;
  findings.attempt([&] { emit = prepare_output(contents, format, {}, findings); });
  if (findings.has_errors()) return;
  const std::string written = emit_to_string(emit);
  const bool states_dtypes =
      format.schema->name.starts_with("oip") || !(format.schema->json && is_json(*format.encoding));
  std::vector<Leaf> before = leaves(contents.tree());
  if (!findings.all().empty() || !states_dtypes || before.size() != 1 ||
      contents.documents[0].parameters)
    return;
  ReadOptions options = {.from = format};
  if (format.schema->name == "raw")
    options = {format, before[0].tensor.dtype(), before[0].tensor.shape()};
  const Reading reading = read_file(as_input(written), options, findings);
  if (findings.has_errors())
    throw std::logic_error(name_of(format) + " is unreadable: " + findings.all().back().message);
  const std::vector<Leaf> after = leaves(reading.contents.tree());
  if (!after.empty()) before[0].place = after[0].place;
  const bool is_same =
      all_equal(compare(before, after, {.ignore_dtype = is_text(before[0].tensor.dtype())}));
  if (!is_same) throw std::logic_error(name_of(format) + " changed a tensor");
}

void round_trip(Bytes bytes) {
  Findings findings;
  const Contents contents = read_file(as_input(bytes), {}, findings).contents;
  if (findings.has_errors() || !is_small(leaves(contents.tree()))) return;
  for (const Schema* schema : all_schemas()) {
    for (const Encoding encoding :
         {Encoding::kJson, Encoding::kJsonl, Encoding::kPb, Encoding::kTxtpb, Encoding::kOwn}) {
      if (schema->has(encoding) && schema->name != "png")
        write_and_read_back(contents, {schema, encoding});
    }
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
  attempt([&] { Slice(text).apply(tensor, {}).materialized(); });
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
    // Without checksums, which a fuzzer cannot satisfy.
    {"tf-warmup",
     [](Bytes bytes) { inspect(bytes, {.from = parse_format("tf-warmup"), .verify = false}); }},
    {"raw", inspect_raw},
    {"options", parse_options},
    {"nlohmann", [](Bytes bytes) { compare_with_nlohmann(bytes, 1 + bytes.size() % 100); }},
    {"round-trip", round_trip},
});

}  // namespace

std::span<const Target> all_targets() { return kTargets; }

}  // namespace tenvert::fuzz
