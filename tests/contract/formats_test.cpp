// What every row of the format table promises.

#include "formats/schema.h"
#include "fuzz/targets.h"
#include "support/helpers.h"

namespace tenvert::test {
namespace {

std::vector<Format> readable_formats() {
  std::vector<Format> formats;
  for (const Schema* schema : all_schemas()) {
    for (const Format format : fuzz::written_formats(*schema)) {
      if (fuzz::holds_values(*schema)) formats.push_back(format);
    }
  }
  return formats;
}

using fuzz::states_dtypes;

// Most formats have one dtype for text.
bool same_values(const Tensor& a, const Tensor& b) {
  if (!is_text(a.dtype()) || !is_text(b.dtype())) return identical(a, b);
  return identical(a, b.viewed_as({a.dtype(), b.shape()}));
}

bool holds_just(const Outcome& outcome, const Tensor& tensor) {
  const std::vector<Leaf> found = outcome.tensors();
  return !outcome.findings.has_errors() && found.size() == 1 &&
         same_values(tensor, found[0].tensor);
}

// Runs `check` on each tensor, in each format that can hold it, with both forms of values.
void for_each_written(const std::function<void(Format, const Tensor&, const std::string&)>& check) {
  std::mt19937_64 random(4);
  size_t round = 0;
  for (const Format format : readable_formats()) {
    if (!fuzz::keeps_shapes(*format.schema)) continue;
    size_t written = 0;
    for (const DTypeInfo& entry : all_dtypes()) {
      if (!format.schema->capabilities_in(format.encoding.value()).dtypes.contains(entry.dtype))
        continue;
      for (const Shape& shape :
           {Shape{}, Shape{1}, Shape{0}, Shape{2}, Shape{2, 3}, Shape{18, 2}, Shape{2, 0}}) {
        const Tensor tensor = random_tensor(entry.dtype, shape, random);
        INFO(name_of(format), " ", tensor.type().describe(), " round ", round);
        Findings findings;
        const std::string bytes = write(Document{{tensor}}, format, findings,
                                        {++round % 2 == 0 ? Values::kRaw : Values::kTyped});
        if (findings.has_errors()) continue;
        ++written;
        check(format, tensor, bytes);
      }
    }
    CHECK_MESSAGE(written >= 40, name_of(format));
  }
}

Node random_tree(std::mt19937_64& random, int depth) {
  const std::vector<DType> dtypes = {DType::kBool,    DType::kInt8,    DType::kUint64,
                                     DType::kFloat32, DType::kFloat64, DType::kString,
                                     DType::kBytes};
  if (depth == 0 || random() % 3 == 0)
    return {random_tensor(dtypes[random() % dtypes.size()], Shape(random() % 3, 2), random)};
  List list;
  Struct members;
  for (size_t i = random() % 3; i < 3; ++i) {
    list.items.push_back(random_tree(random, depth - 1));
    members.push_back({"key " + std::to_string(i), list.items.back()});
  }
  return random() % 2 == 0 ? Node{list} : Node{members};
}

}  // namespace

TEST_CASE("every format reads back what it wrote, and is detected without flags") {
  for_each_written([](Format format, const Tensor& tensor, const std::string& bytes) {
    ReadOptions options = {format};
    if (!states_dtypes(format)) options.dtype = tensor.dtype();
    if (format.schema->name == "raw") options.shape = tensor.shape();
    const Outcome told = read(bytes, options);
    CHECK_MESSAGE(holds_just(told, tensor), told.held());
    if (!states_dtypes(format)) return;
    const Outcome detected = read(bytes);
    const bool may_be_ambiguous =
        tensor.count() <= 1 && detected.said() == "error[ambiguous-format]";
    CHECK_MESSAGE((may_be_ambiguous || holds_just(detected, tensor)), name_of(detected.format), " ",
                  detected.held());
  });
}

TEST_CASE("random trees keep their tensors in every format that takes them") {
  std::mt19937_64 random(5);
  for (int round = 0; round < 20; ++round) {
    const Node tree = random_tree(random, 3);
    for (const Format format : readable_formats()) {
      Findings findings;
      const std::string bytes = write(Document{tree}, format, findings);
      INFO(name_of(format), " round ", round);
      if (format.schema->name.starts_with("vertex") && states_dtypes(format))
        CHECK(said(findings).empty());
      if (findings.has_errors() || !states_dtypes(format)) continue;
      const Outcome outcome = read(bytes);
      CHECK_MESSAGE(std::ranges::is_permutation(leaves(tree), outcome.tensors(), same_values,
                                                &Leaf::tensor, &Leaf::tensor),
                    outcome.said());
    }
  }
}

TEST_CASE("whatever is written is valid, and a refusal writes nothing") {
  const std::vector<std::string> awkward = {
      R"({"instances": [1], "parameters": 5})",
      R"({"instances": [1], "parameters": {"a": [1, "x", null], "a": {"b": null}, "": 1e999}})",
      R"({"instances": [{"": 1, "b64": "x", "dtype": "FLOAT", "error": "no", "inputs": [1]}]})",
      R"({"instances": [{"b64": 5}], "outputs": 1, "signature_name": "s"})",
      R"({"instances": [[1, "a", [true]]]})",
      R"({"instances": [[], []]})",
      R"({"inputs": []})",
      R"({"inputs": {}, "output_filter": ["", "y"], "model_spec": {"version": "new"}})",
      R"({"inputs": [{}, {"listVal": [{}]}], "parameters": {"floatVal": ["NaN"]}})",
      R"({"structVal": {"b64": {"stringVal": ["a"]}}})",
      R"({"structVal": {"x": {"structVal": {"dtype": {"stringVal": ["a"], "shape": [1]}}}}})",
      R"({"structVal": {"__metadata__": {"intVal": [1]}, "../x": {"intVal": [1]}}})",
      R"({"inputs": [{"name": "x", "shape": [1], "datatype": "BYTES", "data": ["=1"]}],
          "parameters": {"binary_data_size": 1}, "outputs": [{"name": "y"}, {"name": "y"}]})",
      "[]",
  };
  size_t written = 0;
  for (const std::string& text : awkward) {
    const Outcome input = read(text);
    REQUIRE_MESSAGE(!input.findings.has_errors(), text, input.said());
    for (const Format format : readable_formats()) {
      INFO(text, " as ", name_of(format));
      Findings findings;
      const std::string bytes = write(input.entries.at(0).document, format, findings);
      if (findings.has_errors() || format.schema->name == "raw") continue;
      ++written;
      const Outcome output = read(bytes, {format});
      CHECK_MESSAGE(!output.findings.has_errors(), output.said(), " ", bytes);
    }
  }
  CHECK(written > 300);
}

TEST_CASE("a file cut at any length is refused, or holds no other values") {
  const Tensor tensor = vector_of<int32_t>(DType::kInt32, {10, 20, 30, 40, 50, 60})
                            .viewed_as({DType::kInt32, {2, 3}});
  for (const Format format : readable_formats()) {
    if (!fuzz::keeps_shapes(*format.schema)) continue;
    Findings findings;
    const std::string bytes = write(Document{{tensor}}, format, findings);
    const ReadOptions told = {.from = format, .dtype = tensor.dtype(), .shape = tensor.shape()};
    REQUIRE(holds_just(read(bytes, told), tensor));
    for (size_t length = 0; length < bytes.size(); ++length) {
      INFO(name_of(format), " cut at ", length);
      CHECK_NOTHROW(read(bytes.substr(0, length)));
      const Outcome cut = read(bytes.substr(0, length), told);
      // Cut just before its values, a TensorFlow tensor is all zeros by the fill rule.
      const bool is_filled = format.schema->name == "tf" && cut.held().ends_with(" 0");
      // Nothing says how many rows a Predict message has.
      const bool is_first_row =
          !format.schema->same_json_as.empty() && cut.held() == "int32[1, 3] 10 20 30";
      CHECK((cut.findings.has_errors() || cut.tensors().empty() || is_filled || is_first_row ||
             holds_just(cut, tensor)));
    }
  }
}

TEST_CASE("every fuzz target takes its seeds, and has sound ones") {
  const std::vector<fuzz::Sample> samples = fuzz::all_samples(TESTDATA);
  std::minstd_rand random(6);
  // It changes nothing, so the mutator's framing alone is on trial.
  const fuzz::Mutator repacker = {[](std::string part) { return part; },
                                  [](size_t count) { return count - 1; }};
  for (const fuzz::Target& target : fuzz::all_targets()) {
    size_t sound = 0;
    for (std::string seed : fuzz::seeds_of(target, samples)) {
      INFO(target.name, " ", seed);
      if (target.takes(seed)) {
        ++sound;
        CHECK(target.takes(seed.substr(0, fuzz::Case::kHeaderSize) +
                           repacker.mutate(fuzz::Case::parse(seed).body)));
      }
      for (size_t i = 1; i < fuzz::Case::kHeaderSize; ++i) seed[i] = static_cast<char>(random());
      CHECK_NOTHROW(target.takes(seed));
    }
    CHECK_MESSAGE(sound > 0, target.name);
  }
}

}  // namespace tenvert::test
