#include "pipeline/folder_policy.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/folders.h"
#include "base/glob.h"
#include "base/natural_order.h"
#include "base/text.h"
#include "encoding/pickle/pickle.h"
#include "formats/common/bundle_files.h"
#include "models/triton/layout.h"
#include "pipeline/dcp_files.h"
#include "pipeline/detect.h"
#include "pipeline/shards.h"
#include "pipeline/unwrap.h"
#include "pipeline/wrong_file.h"

namespace tenvert {
namespace {

namespace fs = std::filesystem;
using FileKind = FolderFile::Kind;

constexpr std::array kWeightNames = {"model", "pytorch_model", "adapter_model", "tf_model",
                                     "diffusion_pytorch_model"};
// These files go by their names, since a vocabulary has every schema's keys among its words.
constexpr std::array kModelFiles = {
    "config.json",    "*_config.json",    "config_*.json",     "tokenizer.*",
    "vocab.*",        "*-vocab.*",        "added_tokens.json", "special_tokens_map.json",
    "modules.json",   "spiece.model",     "*.bpe.model",       "*.spm",
    "fingerprint.pb", "keras_metadata.pb"};
constexpr std::string_view kPipelineIndex = "model_index.json";
// These files say what the chunks of a Zarr store mean.
constexpr std::array kZarrFiles = {".zarray", ".zattrs", ".zgroup", "zarr.json"};

// The folder ends in a slash, and is empty for the top.
std::string folder_of(std::string_view name) {
  return std::string(name.substr(0, name.rfind('/') + 1));
}

bool is_model_file(const std::string& name) {
  return std::ranges::any_of(kModelFiles,
                             [&](const char* glob) { return matches_glob(glob, name); });
}

// Many files other than PyTorch's weights have these endings.
bool has_vague_ending(std::string_view name) {
  return name.ends_with(".bin") || name.ends_with(".ckpt") || name.ends_with(".pth.tar");
}

// Other programs write MessagePack too, and Flax's own checkpoints have no extension.
bool may_be_flax(std::string_view name) {
  return name.ends_with(".msgpack") || name.ends_with(".flax") ||
         (name.starts_with("checkpoint_") && to_real<double>(name.substr(name.find('_') + 1)));
}

// Of several checkpoints, the one of the first rank stands for their folder. A variant has a name
// such as model.fp16.safetensors, and the later ranks are mostly copies of the earlier ones.
enum class CheckpointRank : uint8_t {
  kShards,
  kSafetensors,
  kWeights,
  kModel,
  kSafetensorsVariant,
  kWeightsVariant,
  kModelVariant,
  kDcp,
  kKeras,
  kKerasVariant,
  kSavedModel,
  kSavedModelText,
  kFlaxShards,
  kFlax,
  kTflite,
};

// Empty for a file that cannot stand for its folder.
std::optional<CheckpointRank> checkpoint_rank(const std::string& name) {
  using Rank = CheckpointRank;
  constexpr auto kByName = std::to_array<std::pair<std::string_view, Rank>>({
      {"pytorch_model.bin.index.json", Rank::kWeights},
      {kDcpMetadata, Rank::kDcp},
      {"flax_model.msgpack.index.json", Rank::kFlaxShards},
      {"flax_model.msgpack", Rank::kFlax},
      {"model.tflite", Rank::kTflite},
  });
  for (const auto& [known, rank] : kByName) {
    if (name == known) return rank;
  }
  if (is_named_like_shards(name)) return Rank::kShards;
  if (is_named_like_saved_model(name))
    return name.ends_with(".pb") ? Rank::kSavedModel : Rank::kSavedModelText;
  // A name does not show which of TensorFlow's checkpoints counts.
  if (name.ends_with(tf::kIndexEnding)) return std::nullopt;
  const size_t dot = name.find('.');
  if (dot == std::string::npos || std::ranges::count(kWeightNames, name.substr(0, dot)) == 0)
    return std::nullopt;
  const Schema* const schema = format_of_path(name).schema;
  if (schema != nullptr ? !schema->is_checkpoint : !has_vague_ending(name)) return std::nullopt;
  const bool is_plain = dot == name.rfind('.');
  if (name.ends_with(".safetensors"))
    return is_plain ? Rank::kSafetensors : Rank::kSafetensorsVariant;
  if (schema != nullptr && (schema->name == "keras" || schema->name == "hdf5"))
    return is_plain ? Rank::kKeras : Rank::kKerasVariant;
  if (schema != nullptr && schema->model) return is_plain ? Rank::kModel : Rank::kModelVariant;
  return is_plain ? Rank::kWeights : Rank::kWeightsVariant;
}

class Survey {
 public:
  Survey(const fs::path& folder, const ReadOptions& options) : folder_(folder), options_(options) {
    options_.from = {};
  }

  void add(std::string name) {
    if (name.ends_with(kDcpData)) return add_dcp_data(std::move(name));
    if (name == kDcpMetadata) {
      if (has_dcp_metadata(folder_)) add_dcp_metadata("");
      return;
    }
    const FileKind kind = kind_by_name(name);
    files_.push_back({std::move(name), kind});
  }

  std::vector<FolderFile> finish() && {
    std::ranges::sort(files_, NaturalOrder(), &FolderFile::name);
    for (FolderFile& file : files_) {
      if (file.kind == FileKind::kTensors) consider_as_checkpoint(file);
    }
    mark_data_files();
    choose_tensorflow_checkpoints();
    for (const auto& [folder, file] : model_folders_) {
      if (file->kind == FileKind::kTensors) file->kind = FileKind::kCheckpoint;
    }
    for (const FolderFile& file : files_) mark_shards(file);
    for (FolderFile& file : files_) {
      if (file.kind == FileKind::kTensors && !file.fault) require_other_shards(file);
      place_in_model(file);
    }
    return std::move(files_);
  }

 private:
  static std::string base_name(std::string_view name) {
    return std::string(name.substr(name.rfind('/') + 1));
  }

  const DcpFiles& add_dcp_metadata(const std::string& folder) {
    const auto [found, is_new] = dcp_folders_.try_emplace(folder, folder_ / folder);
    if (is_new) files_.push_back({folder + std::string(kDcpMetadata), FileKind::kTensors});
    return found->second;
  }

  // The .metadata that describes a data file is hidden, and so is not listed, and often not copied.
  void add_dcp_data(std::string name) {
    const std::string folder = folder_of(name);
    if (is_file(folder_ / folder / kDcpMetadata)) {
      // A rank that has nothing to save writes an empty file.
      const bool is_read = add_dcp_metadata(folder).lists(name) || !is_file(folder_ / name) ||
                           open_input(folder_ / name).bytes().empty();
      return files_.push_back({std::move(name), is_read ? FileKind::kShard : FileKind::kOther});
    }
    Finding fault = {Rule::kMissingField,
                     Severity::kError,
                     {},
                     "the file " + quote(folder + std::string(kDcpMetadata)) + " is missing",
                     "rank 0 writes it last; it is hidden, so `cp FOLDER/*` leaves it behind"};
    files_.push_back({std::move(name), FileKind::kTensors, false, std::move(fault)});
  }

  FolderFile* find(const std::string& name) {
    const auto found = std::ranges::lower_bound(files_, name, NaturalOrder(), &FolderFile::name);
    return found != files_.end() && found->name == name ? &*found : nullptr;
  }

  FileKind kind_by_name(const std::string& path) const {
    const std::string name = lowercase(without_compression(base_name(path)));
    if (is_named_like_saved_model(name)) return FileKind::kTensors;
    if (name.ends_with(tf::kIndexEnding))
      return has_magic(path) ? FileKind::kTensors : FileKind::kOther;
    if (name == kPipelineIndex || name == kConfigFile ||
        (name.ends_with(".pbtxt") && is_config_path(folder_ / path)))
      return FileKind::kMetadata;
    if (has_vague_ending(name) || may_be_flax(name)) {
      const bool is_weights = name.starts_with("pytorch_model") || name.starts_with("flax_model") ||
                              name.starts_with("diffusion_pytorch_model") ||
                              name == "adapter_model.bin" || has_magic(path);
      return is_weights ? FileKind::kTensors : FileKind::kOther;
    }
    const auto [schema, encoding] = format_of_path(name);
    // A foreign folder, such as a Zarr store, keeps its bookkeeping in JSON.
    if (name == "zarr.json") return FileKind::kOther;
    if (!encoding) return FileKind::kOther;
    if (schema == nullptr)
      return info(*encoding).is_searched_for ? FileKind::kTensors : FileKind::kOther;
    if (schema->is_table) return FileKind::kTable;
    if (schema->name == "pickle" && !may_hold_arrays(path)) return FileKind::kOther;
    const bool lacks_dtype = schema->file && schema->file->needs_dtype && !options_.dtype;
    return schema->is_searched_for && !lacks_dtype ? FileKind::kTensors : FileKind::kOther;
  }

  bool has_magic(const std::string& name) const {
    Input input = open_input(folder_ / name);
    // If the file is damaged, reading it will report the damage.
    return !Findings().attempt([&] { unwrap(input, options_); }) ||
           input.bytes().starts_with(kLfsPointer) || has_known_magic(input, options_);
  }

  // A pickle names the modules that make its arrays. Most others are settings or vocabularies.
  bool may_hold_arrays(const std::string& name) const {
    if (!is_file(folder_ / name)) return false;
    Input input = open_input(folder_ / name);
    if (!Findings().attempt([&] { unwrap(input, options_); })) return true;
    const Bytes bytes = input.bytes();
    // The nearest bytes are searched first, so that a large file is seldom read for nothing.
    constexpr size_t kNear = 4096;
    const auto names_arrays = [](Bytes part) {
      return part.find("numpy") != Bytes::npos || part.find("torch.") != Bytes::npos;
    };
    return bytes.starts_with(kLfsPointer) || has_known_magic(input, options_) ||
           names_arrays(bytes.substr(0, kNear)) || names_arrays(bytes);
  }

  // A damaged index is known by its name.
  bool is_index(const std::string& name) const {
    return !name.ends_with(".json") || name.ends_with(".safetensors.index.json") ||
           name.ends_with(".bin.index.json") || is_sharded(open_input(folder_ / name));
  }

  void consider_as_checkpoint(FolderFile& file) {
    const auto rank = checkpoint_rank(base_name(file.name));
    if (!rank || !is_index(file.name)) return;
    FolderFile*& best = model_folders_[folder_of(file.name)];
    const auto best_rank = best != nullptr ? checkpoint_rank(base_name(best->name)) : std::nullopt;
    if (!best_rank || rank < best_rank) {
      best = &file;
    } else if (rank == best_rank && rank == CheckpointRank::kShards) {
      best->fault = {
          Rule::kAmbiguousFormat,
          Severity::kError,
          {},
          fmt::format("the folder holds several checkpoints: {}, {}", best->name, file.name),
          "name one of them"};
    }
  }

  // TensorFlow's data files are read by their index, and a SavedModel's index by the model.
  void mark_data_files() {
    std::map<std::string, std::optional<std::string>> endings;
    for (FolderFile& file : files_) {
      const auto name = tf::index_of_data_file(file.name);
      if (!name) continue;
      FolderFile* const index = find(*name);
      if (index == nullptr) {
        file.kind = FileKind::kTensors;
        file.fault = {Rule::kMissingField,
                      Severity::kError,
                      {},
                      "the index " + quote(*name) + " is missing",
                      "copy it beside its data files"};
        continue;
      }
      index->kind = FileKind::kTensors;
      const auto [ending, is_new] = endings.try_emplace(*name);
      if (is_new) ending->second = tf::data_file_ending(open_input(folder_ / *name));
      if (file.name.ends_with(ending->second.value_or(""))) file.kind = FileKind::kShard;
    }
    for (const FolderFile& file : files_) {
      if (!is_named_like_saved_model(file.name)) continue;
      if (FolderFile* const index = find(folder_of(file.name).append(tf::kVariablesIndex)))
        index->kind = FileKind::kShard;
    }
  }

  // Chooses the checkpoint that a folder's `checkpoint` file names, or else the folder's only one.
  void choose_tensorflow_checkpoints() {
    std::map<std::string, FolderFile*> only;
    for (FolderFile& file : files_) {
      if (file.kind == FileKind::kTensors && file.name.ends_with(tf::kIndexEnding)) {
        const auto [known, is_new] = only.try_emplace(folder_of(file.name), &file);
        if (!is_new) known->second = nullptr;
      }
      if (base_name(file.name) != "checkpoint" || !is_file(folder_ / file.name)) continue;
      const auto name = tf::latest_checkpoint(open_input(folder_ / file.name).bytes());
      if (!name) continue;
      const std::string prefix = folder_of(file.name) + *name;
      FolderFile* latest = find(prefix + std::string(tf::kIndexEnding));
      if (latest == nullptr) latest = find(prefix);
      if (latest == nullptr || latest->kind == FileKind::kShard || !has_magic(latest->name))
        continue;
      latest->kind = FileKind::kTensors;
      model_folders_.try_emplace(folder_of(file.name), latest);
    }
    for (const auto& [folder, index] : only) {
      if (index != nullptr) model_folders_.try_emplace(folder, index);
    }
  }

  void mark_shards(const FolderFile& file) {
    if (file.kind != FileKind::kCheckpoint && file.kind != FileKind::kTensors) return;
    std::vector<std::string> shards;
    if (is_named_like_shards(file.name) && path_exists(folder_ / file.name))
      shards = shard_files(open_input(folder_ / file.name));
    // ONNX's exporters give external data these names.
    if (file.name.ends_with(".onnx"))
      shards = {base_name(file.name) + ".data", base_name(file.name) + "_data"};
    for (const std::string& shard : shards) {
      FolderFile* const found = find(fs::path(folder_of(file.name) + shard).lexically_normal());
      if (found != nullptr && found->kind != FileKind::kCheckpoint) found->kind = FileKind::kShard;
    }
  }

  // Without an index, only names such as model-00002-of-00003.bin tell that a shard is missing.
  void require_other_shards(FolderFile& file) {
    constexpr size_t kDigits = 5;
    constexpr std::string_view kOf = "-of-";
    const size_t of = file.name.rfind(kOf);
    if (of == std::string::npos || of < kDigits) return;
    const auto part = to_integer<uint64_t>(file.name.substr(of - kDigits, kDigits));
    const auto count = to_integer<uint64_t>(file.name.substr(of + kOf.size(), kDigits));
    if (!part || !count) return;
    const auto named = [&](size_t number) {
      return std::string(file.name).replace(of - kDigits, kDigits, fmt::format("{:05}", number));
    };
    // Some programs count from 0, and end one short.
    const size_t first = find(named(0)) != nullptr ? 0 : 1;
    for (const size_t other : {*part + 1, first}) {
      if (other >= first + *count || find(named(other)) != nullptr) continue;
      file.fault = {Rule::kMissingField,
                    Severity::kError,
                    {},
                    "the shard " + quote(named(other)) + " is missing",
                    "download it again"};
    }
  }

  void place_in_model(FolderFile& file) {
    bool is_in_pipeline = false;
    for (std::string folder = folder_of(file.name);;
         folder = folder_of(folder.substr(0, folder.size() - 1))) {
      const auto model = model_folders_.find(folder);
      if (model != model_folders_.end() && model->second != &file) file.is_beside_checkpoint = true;
      is_in_pipeline = is_in_pipeline || find(folder + std::string(kPipelineIndex)) != nullptr;
      if (folder.empty()) break;
    }
    const bool is_open = file.kind == FileKind::kTensors || file.kind == FileKind::kOther;
    if (is_open && (file.is_beside_checkpoint || is_in_pipeline) && is_metadata(file))
      file.kind = FileKind::kMetadata;
  }

  bool is_metadata(const FolderFile& file) const {
    const std::string name = base_name(file.name);
    const bool has_own_layout = has_vague_ending(name) || may_be_flax(name) ||
                                is_named_like_saved_model(name) ||
                                format_of_path(name).schema != nullptr;
    if (file.kind == FileKind::kTensors && has_own_layout) return false;
    if (std::ranges::count(kZarrFiles, name) > 0) return false;
    if (is_model_file(name)) return true;
    if (!file.is_beside_checkpoint || !path_exists(folder_ / file.name)) return false;
    Input input = open_input(folder_ / file.name);
    const Bytes text = input.bytes();
    // A Git LFS pointer stands for a binary file.
    if (!looks_like_text(text) || text.starts_with(kLfsPointer)) return false;
    // Protocol 0 is written in text.
    if (pickle::starts_like_pickle(text) || find_schema("pickle")->is_named_like(name))
      return false;
    if (file.kind != FileKind::kTensors) return true;
    Findings faults;
    const Source source = identify(input, options_, faults);
    return source.fits_no_schema || source.read_model || faults.has(Rule::kUnknownFormat) ||
           trim(text) == "{}";
  }

  const fs::path& folder_;
  ReadOptions options_;
  std::vector<FolderFile> files_;
  std::map<std::string, FolderFile*> model_folders_;
  std::map<std::string, DcpFiles> dcp_folders_;
};

}  // namespace

bool is_named_like_saved_model(std::string_view path) {
  const std::string name = lowercase(without_compression(path.substr(path.rfind('/') + 1)));
  return name == "saved_model.pb" || name == "saved_model.pbtxt";
}

std::optional<std::string> index_of_prefix(const std::string& prefix) {
  std::string index = prefix + std::string(tf::kIndexEnding);
  return is_file(index) ? std::optional(std::move(index)) : std::nullopt;
}

std::vector<FolderFile> survey_folder(const fs::path& folder, const ReadOptions& options) {
  Survey survey(folder, options);
  survey.add(std::string(kDcpMetadata));
  std::set<std::string> subfolders;
  for (std::string& name : files_below(folder)) {
    // Zarr may keep chunks in folders of their own.
    for (std::string above = folder_of(name); subfolders.insert(above).second && !above.empty();)
      above = folder_of(above.substr(0, above.size() - 1));
    survey.add(std::move(name));
  }
  for (const std::string& subfolder : subfolders) {
    for (const std::string_view name : kZarrFiles) {
      if (name.starts_with('.') && is_file(folder / subfolder / name))
        survey.add(subfolder + std::string(name));
    }
  }
  return std::move(survey).finish();
}

bool stands_for_dcp(const fs::path& folder, const ReadOptions& options) {
  return has_dcp_metadata(folder) && own_checkpoint(folder, options) == folder / kDcpMetadata;
}

std::optional<std::string> own_checkpoint(const fs::path& folder, const ReadOptions& options) {
  Survey survey(folder, options);
  for (const std::string& name : list_folder(folder)) {
    if (checkpoint_rank(name) && is_file(folder / name)) survey.add(name);
  }
  for (const FolderFile& file : std::move(survey).finish()) {
    if (file.kind == FileKind::kCheckpoint) return folder / file.name;
  }
  return std::nullopt;
}

}  // namespace tenvert
