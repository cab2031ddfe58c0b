#include "pipeline/shard_output.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/folders.h"
#include "base/glob.h"
#include "base/spool.h"
#include "base/text.h"
#include "encoding/json/writer.h"
#include "formats/table.h"

namespace tenvert {
namespace {

constexpr const char* kOnlyShard = "model.safetensors";
constexpr const char* kShardIndex = "model.safetensors.index.json";

size_t bytes_of_member(const Member& member) { return member.node.get<Tensor>()->nbytes(); }

// As huggingface_hub does: in order, but a tensor over the limit gets a shard of its own, before
// the one that is being filled.
std::vector<Struct> split_into_shards(Struct tensors, size_t limit) {
  std::vector<Struct> shards;
  Struct open;
  size_t filled = 0;
  for (Member& tensor : tensors) {
    const size_t size = bytes_of_member(tensor);
    if (size > limit) {
      shards.emplace_back().push_back(std::move(tensor));
      continue;
    }
    if (filled + size > limit) {
      shards.push_back(std::exchange(open, {}));
      filled = 0;
    }
    open.push_back(std::move(tensor));
    filled += size;
  }
  if (!open.empty()) shards.push_back(std::move(open));
  return shards;
}

std::string shard_name(size_t index, size_t count) {
  return count == 1 ? kOnlyShard
                    : fmt::format("model-{:05}-of-{:05}.safetensors", index + 1, count);
}

std::string shard_index_text(std::span<const Struct> shards) {
  std::map<std::string_view, size_t> shard_of;
  size_t total = 0;
  for (size_t i = 0; i < shards.size(); ++i) {
    for (const Member& tensor : shards[i]) {
      shard_of[tensor.name] = i;
      total += bytes_of_member(tensor);
    }
  }
  const auto describe = [&](JsonWriter& json) {
    json.object([&] {
      json.key("metadata").object([&] { json.key("total_size").number(total); });
      json.key("weight_map").object([&] {
        for (const auto& [name, i] : shard_of) json.key(name).string(shard_name(i, shards.size()));
      });
    });
  };
  return json_text(describe, JsonLayout::kPretty) + '\n';
}

// Some loaders prefer model.safetensors, some the index, and some take every shard that they find.
void refuse_old_shards(const std::string& folder, const std::set<std::string>& written) {
  std::vector<std::string> old;
  for (const std::string& name : list_folder(folder)) {
    const bool is_of_model =
        name == kOnlyShard || name == kShardIndex || matches_glob("model-*-of-*.safetensors", name);
    if (is_of_model && !written.contains(name)) old.push_back(quote(name));
  }
  if (old.empty()) return;
  refuse(Rule::kStaleFiles, {},
         fmt::format("{} would keep {}, which a loader may take for the new model", quote(folder),
                     first_few(old)),
         "remove the old model's files, or name a new folder");
}

}  // namespace

void add_shards(Document document, const Target& target, size_t limit, FolderOutput& folder,
                Findings& findings) {
  Adaptation how = target.adaptation;
  how.target = name_of(target.format);
  document = adapt(std::move(document), target.format.schema->capabilities, how, findings);
  // Many releases of transformers refuse a file that does not say this.
  if (std::ranges::count(document.fields, "format", &Field::name) == 0)
    document.fields.push_back({FieldKind::kMetadata, "format", "pt"});
  std::vector<Struct> shards =
      split_into_shards(std::move(std::get<Struct>(document.root.value)), limit);
  if (shards.empty()) refuse(Rule::kEmptyInput, {}, "there is no tensor to write");

  std::set<std::string> written;
  const auto add = [&](const std::string& name, Emitter emit) {
    folder.add_file(name, std::move(emit));
    written.insert(name);
  };
  if (shards.size() > 1) add(kShardIndex, emitter_of(SharedBytes::own(shard_index_text(shards))));
  for (size_t i = 0; i < shards.size(); ++i) {
    Entry shard = {.document = {.root = {std::move(shards[i])}, .fields = document.fields}};
    add(shard_name(i, shards.size()), encode(std::move(shard), target, findings));
  }
  refuse_old_shards(folder.path(), written);
}

}  // namespace tenvert
