#include <algorithm>
#include <array>
#include <filesystem>

#include "containers/compression.h"
#include "formats/table.h"
#include "fuzz/harnesses.h"
#include "pipeline/list_writer.h"

namespace tenvert::fuzz {
namespace {

constexpr size_t kLargestSample = size_t{32} << 10;

Format detected_format(const std::string& path) {
  Input input = open_input(path);
  Findings findings;
  const Source source = identify(input, {}, findings);
  std::optional<Model> model;
  if (source.read_model) findings.attempt([&] { model = source.read_model(findings); });
  if (!model) return source.format;
  return {*std::ranges::find(all_rows(), model->format, &Schema::name), Encoding::kOwn};
}

void add_written(const Entry& entry, Format format, std::vector<Sample>& samples) {
  Findings findings;
  Emitter emit;
  const bool is_odd = samples.size() % 2 == 1;
  const WriteOptions options = {.values = is_odd ? Values::kRaw : Values::kTyped,
                                .compress = is_odd};
  findings.attempt([&] { emit = encode(entry, {format, options}, findings); });
  if (findings.has_errors()) return;
  samples.push_back({name_of(format), emit_to_string(emit), format});
  if (format.encoding == Encoding::kOwn || format.schema->name == "tf-example")
    samples.push_back({name_of(format) + ".gz", emit_to_string(gzipped(emit))});
}

}  // namespace

std::span<const std::string_view> small_documents() {
  static constexpr auto kDocuments = std::to_array<std::string_view>({
      R"({"dtype": "FLOAT", "shape": [2, 1, 3], "floatVal": [0.5, -1.25, 3, 4e20, 0.1, 6]})",
      R"({"instances": [{"x": [0.5, 1, 2], "ids": 7, "note": "cat", "on": true},
                        {"x": [3, -4, 1e-9], "ids": -300, "note": "é\n", "on": false}]})",
      R"({"model_name": "m", "id": "1", "parameters": {"priority": 2}, "inputs": [
          {"name": "x", "datatype": "FP16", "shape": [2, 3], "data": [1, 2, 3, 4, 5, 0.5]},
          {"name": "ids", "datatype": "UINT8", "shape": [2, 3], "data": [0, 1, 2, 3, 4, 255]}]})",
      R"({"outputs": {"classes": [["a", "b"]], "scores": [[0.25, 0.75]]}})",
  });
  return kDocuments;
}

std::vector<Sample> all_samples(const std::string& testdata) {
  std::vector<Sample> samples;
  for (const auto& file : std::filesystem::recursive_directory_iterator(testdata)) {
    if (!file.is_regular_file() || file.file_size() > kLargestSample) continue;
    // These are small, but unpack to as much as a limit allows.
    if (file.path().parent_path().filename() == "limits") continue;
    samples.push_back({file.path().lexically_relative(testdata),
                       std::string(open_input(file.path()).bytes()), detected_format(file.path())});
  }
  std::ranges::sort(samples, {}, &Sample::name);
  for (const std::string_view text : small_documents()) {
    const WholeFile file(text, {});
    for (const Format format : round_trip_formats())
      add_written({file.entries.at(0).document}, format, samples);
  }
  for (Sample& sample : users_message_samples()) samples.push_back(std::move(sample));
  return samples;
}

std::vector<std::string> seeds_of(const Target& target, std::span<const Sample> samples) {
  std::vector<std::string> seeds;
  for (const Sample& sample : samples) {
    for (const size_t variant : target.variants_for(sample))
      seeds.push_back(little_endian(static_cast<uint32_t>(variant)) + sample.bytes);
  }
  return seeds;
}

}  // namespace tenvert::fuzz
