#include "fuzz/targets.h"

#include <algorithm>
#include <map>

#include "base/mount.h"
#include "base/usage_error.h"
#include "containers/compression.h"
#include "encoding/pickle/pickle.h"
#include "formats/table.h"
#include "fuzz/harnesses.h"
#include "servers/rules.h"

namespace tenvert::fuzz {
namespace {

using Variants = std::vector<size_t>;

// Formats that share a reader share a target.
std::string target_name(std::string_view format) {
  static const std::map<std::string_view, std::string_view> shared = {
      {"protojson", "json"}, {"binary", "json"},  {"tf-warmup", "tfrecord"},
      {"tsv", "csv"},        {"png", "pictures"}, {"jpeg", "pictures"}};
  const auto found = shared.find(format);
  return std::string(found != shared.end() ? found->second : format.substr(0, format.find(':')));
}

// By the name of their target. The first of an encoding leaves the schema to detection. None leaves
// the encoding to it, or the corpus would fill with files for other readers.
std::map<std::string, std::vector<Format>> formats_by_target() {
  std::map<std::string, std::vector<Format>> formats;
  const auto add = [&](std::string_view name, Format format) {
    auto& group = formats[target_name(name)];
    if (group.empty())
      group.push_back(format.encoding == Encoding::kOwn ? format
                                                        : Format{nullptr, format.encoding});
    group.push_back(format);
  };
  for (const Schema* row : all_rows()) {
    // The row `message` has no codec without a .proto file, and has a target of its own.
    if (row->name == "message") continue;
    // The others are made of further files, or are bytes with nothing to parse.
    const bool has_parser = row->file && !row->file->needs_dtype && !row->extensions[0].empty();
    if (has_parser || row->log || row->model) add(row->name, {row, Encoding::kOwn});
    for (const EncodingInfo& entry : all_encodings()) {
      if (row->has(entry.encoding)) add(entry.name, {row, entry.encoding});
    }
  }
  return formats;
}

Target reader_target(const std::string& name, const std::vector<Format>& formats) {
  const auto run = [=](Case input) {
    const Format format = formats[input.variant % formats.size()];
    const Schema* const row = format.schema;
    return row != nullptr && row->model && (!row->file || input.flip())
               ? read_model(input, *row)
               : read_values(input, format);
  };
  const auto variants_for = [=](const Sample& sample) {
    for (size_t i = 1; i < formats.size(); ++i) {
      const bool is_yaml_too =
          formats[i].encoding == Encoding::kYaml && sample.format.encoding == Encoding::kJson;
      if (formats[i].schema == sample.format.schema &&
          (formats[i].encoding == sample.format.encoding || is_yaml_too))
        return Variants{0, i};
    }
    return Variants();
  };
  return {name, run, variants_for};
}

// As the object of a legacy PyTorch file, or of a NumPy file.
bool read_pickle(Case input) {
  const bool is_torch = input.variant % 2 == 0;
  const std::string header = "{'descr': '|O', 'fortran_order': False, 'shape': ()}\n";
  const std::string file =
      is_torch ? "L119547037146038801333356L\n.N.N." + std::string(input.body) + "]."
               : "\x93NUMPY\1" + std::string(1, '\0') +
                     little_endian(static_cast<uint16_t>(header.size())) + header +
                     std::string(input.body);
  input.body = file;
  return read_values(input, parse_format(is_torch ? "torch" : "npy"));
}

// A folder of torch.distributed.checkpoint in one string: its metadata, and then its data file.
// The seed's checksums are zeros, which are not tested.
bool read_dcp(Case input) {
  const SharedBytes both = exact_input(input.body).content;
  const size_t size = pickle::parse(both).size;
  const Mount folder("fuzzed-dcp", {{"__0_0.distcp", both.slice(size)}});
  const Input metadata = {"fuzzed-dcp/.metadata", both.slice(0, size)};
  Findings findings;
  const Document document = find_schema("dcp")->file.value().read({metadata, {}, findings});
  for (const Leaf& leaf : leaves(document.root)) {
    if (is_small(leaf.tensor.shape())) leaf.tensor.write_to([](Bytes) {});
  }
  return !findings.has_errors();
}

auto named(std::string_view part, Variants variants) {
  return [part, variants = std::move(variants)](const Sample& sample) {
    return sample.name.find(part) != std::string::npos ? variants : Variants();
  };
}

Variants servers_for(const Sample& sample) {
  Variants servers;
  const Schema* const schema = sample.format.schema;
  if (schema == nullptr || (schema->role == Role::kData && schema->name != "plain")) return {};
  // They disagree on little but JSON.
  if (sample.format.encoding != Encoding::kJson) return {sample.bytes.size() % kServerCount};
  while (servers.size() < kServerCount) servers.push_back(servers.size());
  return servers;
}

// The length spreads the samples over the formats.
Variants some_output_for(const Sample& sample) {
  const bool has_tensors = sample.format.schema != nullptr && !sample.format.schema->model;
  return has_tensors ? Variants{sample.bytes.size() % 256} : Variants();
}

Variants variant_in_name(const Sample& sample) {
  constexpr std::string_view kStem = "every.";
  if (!sample.name.starts_with(kStem)) return {};
  return {std::stoul(sample.name.substr(kStem.size()))};
}

std::vector<Target> make_targets() {
  std::vector<Target> targets = {
      {"numbers", [](Case input) { return compare_with_nlohmann(input.body, 1 + input.variant); },
       named("plain", {0, 63})},
      {"dcp", read_dcp, named("seeds/folder.dcp", {0})},
      {"pickled-object", read_pickle, named(".pickle", {0, 1})},
      {"gzip", [](Case input) { return is_gzip(input.body) && read_values(input, {}); },
       named(".gz", {0})},
      {"detect", [](Case input) { return read_values(input, {}); }, named("", {0})},
      // An archive gives the index its data files. Half of the runs verify no checksums.
      {"tf-bundle", [](Case input) { return read_values(input, {}); }, named("bundle.tar", {0})},
      {"inspect", inspect, named("", {0})},
      {"servers", check_as_server, servers_for},
      {"project", read_project_file, named("project.yaml", {0})},
      {"options", convert_with_options, named(".options", {0, 1, 2, 3})},
      {"convert", convert_file, some_output_for},
      {"message", read_users_message, variant_in_name},
  };
  for (const auto& [name, formats] : formats_by_target())
    targets.push_back(reader_target(name, formats));
  return targets;
}

}  // namespace

Case Case::parse(Bytes input) {
  uint32_t header = 0;
  input.remove_prefix(input.copy(reinterpret_cast<char*>(&header), kHeaderSize));
  return {header % 256, header / 256, input};
}

bool Target::takes(Bytes input) const {
  try {
    return run(Case::parse(input));
  } catch (const DataError&) {
    return false;
  } catch (const UsageError&) {
    return false;
  }
}

std::span<const Target> all_targets() {
  static const std::vector<Target> targets = make_targets();
  return targets;
}

}  // namespace tenvert::fuzz
