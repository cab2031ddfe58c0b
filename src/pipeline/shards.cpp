#include "pipeline/shards.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/folders.h"
#include "base/text.h"
#include "encoding/json/node_reader.h"
#include "formats/common/body.h"
#include "pipeline/detect.h"

namespace tenvert {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kFirstPart = "-00001-of-";
constexpr size_t kDigits = 5;

// The number of parts, if the name is like NAME-00001-of-00003.gguf.
std::optional<size_t> split_count(std::string_view first_name) {
  const size_t at = first_name.rfind(kFirstPart);
  if (at == std::string_view::npos) return std::nullopt;
  const std::string_view rest = first_name.substr(at + kFirstPart.size());
  if (rest.size() < kDigits || lowercase(rest.substr(kDigits)) != ".gguf") return std::nullopt;
  const auto count = to_integer<uint64_t>(rest.substr(0, kDigits));
  return count > 1U ? count : std::nullopt;
}

std::string split_part_name(const Input& first, size_t index) {
  std::string name = fs::path(first.path).filename();
  return name.replace(name.rfind(kFirstPart) + 1, kDigits, fmt::format("{:05}", index + 1));
}

// The tensors of several files, as one set.
class ShardSet {
 public:
  ShardSet(const Input& index, Parts& parts, Findings& findings)
      : parts_(parts), findings_(findings), folder_(fs::path(index.path).parent_path()) {}

  // Links are followed wherever they lead, since a download cache is made of them.
  std::optional<Document> read(const std::string& file, const Place& place, Format from = {}) {
    const fs::path path = file;
    if (path.is_absolute() || std::ranges::count(path, "..") > 0 ||
        file.find('\0') != std::string::npos) {
      findings_.error(Rule::kCorrupt, place,
                      "the shard " + quote(file) + " is outside the index's own folder",
                      "move it beside the index, and give its relative path");
    } else if (!is_file(folder_ / path)) {
      findings_.error(Rule::kMissingField, place, "the shard " + quote(file) + " is missing",
                      "copy or download it into the same folder");
    } else if (Parts::Part& part = parts_.open(folder_ / path, from);
               part.source.format.schema == &shards_schema()) {
      findings_.error(Rule::kCorrupt, place, "the shard " + quote(file) + " is an index itself",
                      "save the checkpoint again");
    } else if (auto document = Parts::read(part, file, findings_)) {
      for (Unread& piece : document->unread) {
        piece.path = joined_path(file, piece.path);
        unread_.push_back(std::move(piece));
      }
      return document;
    }
    return std::nullopt;
  }

  void add(const std::string& name, const Node& node, const std::string& file) {
    const auto [holder, is_new] = holders_.emplace(name, file);
    if (is_new) return members_.push_back({name, node});
    findings_.error(
        Rule::kDuplicateField, {name},
        fmt::format("both {} and {} hold {}", quote(holder->second), quote(file), quote(name)),
        "the shards may be of different models; download or save them again");
  }

  bool holds(const std::string& name) const { return holders_.contains(name); }
  size_t size() const { return members_.size(); }
  Document finish(std::vector<Field> fields) && {
    return {
        .root = {std::move(members_)}, .fields = std::move(fields), .unread = std::move(unread_)};
  }

 private:
  Parts& parts_;
  Findings& findings_;
  std::vector<Unread> unread_;
  fs::path folder_;
  std::map<std::string, std::string> holders_;
  Struct members_;
};

std::optional<uint64_t> number_field(const Document& document, std::string_view name) {
  const auto found = std::ranges::find(document.fields, name, &Field::name);
  return found == document.fields.end() ? std::nullopt : to_integer<uint64_t>(found->text());
}

Document read_split(const Input& first, size_t count, Parts& parts, Findings& findings) {
  ShardSet set(first, parts, findings);
  Document whole;
  for (size_t i = 0; i < count && (i == 0 || !whole.fields.empty()); ++i) {
    const std::string file = split_part_name(first, i);
    std::optional<Document> part = set.read(file, {}, {find_schema("gguf"), Encoding::kOwn});
    if (!part) continue;
    // Only the file's name made it look like a part.
    if (i == 0 && number_field(*part, "split.count").value_or(0) < 2) return std::move(*part);
    if (number_field(*part, "split.no") != i || number_field(*part, "split.count") != count) {
      refuse(Rule::kCorrupt, {},
             fmt::format("by its metadata, {} is not part {} of {}", quote(file), i + 1, count),
             "give the parts their original names, or download them again");
    }
    for_each_terminal(part->root, "", [&](const Node& node, const Path& path) {
      if (holds_values(node)) set.add(path.text(), node, file);
    });
    if (i == 0) whole.fields = std::move(part->fields);
  }
  const size_t declared = number_field(whole, "split.tensors.count").value_or(set.size());
  if (declared != set.size() && !findings.has_errors()) {
    refuse(Rule::kMissingField, {},
           fmt::format("the model has {}, and its parts hold {}", counted(declared, "tensor"),
                       with_commas(set.size())),
           "the parts may be of different models; download them again");
  }
  std::erase_if(whole.fields, [](const Field& field) { return field.name.starts_with("split."); });
  return std::move(set).finish(std::move(whole.fields));
}

// The index of a Flax model joins with slashes the keys that our paths join with dots.
std::string indexed_path(const JsonMember& entry) {
  std::string name(entry.name());
  if (entry.value.text().ends_with(".msgpack")) std::ranges::replace(name, '/', '.');
  return name;
}

// The metadata of the first shard stands for all, and what others add is a dropped field.
Document read_indexed(const Input& index, const JsonValue& weight_map, Parts& parts,
                      Findings& findings) {
  std::map<std::string, std::string> file_of;
  std::map<std::string, Place> files;  // each where the index first names it
  check_unique_keys(weight_map, "weight_map", findings);
  for (const JsonMember& entry : weight_map.members()) {
    const std::string file = read_string(entry.value, member_path("weight_map", entry.name()));
    file_of.emplace(indexed_path(entry), file);
    files.emplace(file, Place{"", entry.value.offset()});
  }
  ShardSet set(index, parts, findings);
  Document whole;
  std::set<std::string_view> files_read;
  std::set<std::pair<std::string, std::string>> known_fields;
  for (const auto& shard : files) {
    const std::string& file = shard.first;
    std::optional<Document> part = set.read(file, shard.second);
    if (!part) continue;
    for_each_terminal(part->root, part->name, [&](const Node& node, const Path& path) {
      if (!holds_values(node)) return;
      const std::string name = path.text();
      const auto listed = file_of.find(name);
      if (listed == file_of.end() || listed->second != file) {
        findings.warn(Rule::kUnknownField, {name},
                      quote(file) + " holds this tensor, and the index does not say so",
                      "the index may be of another model; download or save it again");
      }
      set.add(name, node, file);
    });
    for (Field& field : part->fields) {
      const auto* const text = std::get_if<std::string>(&field.value);
      if (!known_fields.emplace(field.name, text != nullptr ? *text : "").second) continue;
      if (files_read.empty()) {
        whole.fields.push_back(std::move(field));
      } else {
        whole.add_dropped_field(field.label() + " of " + file, text != nullptr ? *text : "");
      }
    }
    files_read.insert(file);
  }
  for (const JsonMember& entry : weight_map.members()) {
    const std::string name = indexed_path(entry);
    if (set.holds(name) || !files_read.contains(entry.value.text())) continue;
    findings.error(Rule::kMissingField, {name, entry.key.offset()},
                   fmt::format("the index puts {} in {}, which does not hold it", quote(name),
                               quote(entry.value.text())),
                   "the index may be of another model; download or save both again");
  }
  return std::move(set).finish(std::move(whole.fields));
}

// Keras maps each group, such as /layers/dense/vars, to one file or to a list of them.
bool is_keras_map(const JsonValue& weight_map) {
  return !weight_map.members().empty() &&
         std::ranges::all_of(weight_map.members(), [](const JsonMember& entry) {
           return entry.name().starts_with('/') &&
                  (entry.value.is_array() || entry.value.text().ends_with(".h5"));
         });
}

std::vector<std::string> files_of_entry(JsonTree& tree, const JsonMember& entry) {
  const Path path = member_path("weight_map", entry.name());
  if (!entry.value.is_array()) return {read_string(entry.value, path)};
  std::vector<std::string> files;
  for (const JsonValue& file : tree.expand(entry.value).items())
    files.push_back(read_string(file, path));
  return files;
}

Document read_keras_shards(const Input& index, JsonTree& tree, const JsonValue& weight_map,
                           Parts& parts, Findings& findings) {
  std::set<std::string> files;
  for (const JsonMember& entry : weight_map.members()) {
    for (std::string& file : files_of_entry(tree, entry)) files.insert(std::move(file));
  }
  ShardSet set(index, parts, findings);
  std::vector<Field> fields;
  std::set<std::string> field_names;
  std::set<std::string> filled_groups;
  for (const std::string& file : files) {
    std::optional<Document> part = set.read(file, {}, {find_schema("hdf5"), Encoding::kOwn});
    if (!part) continue;
    for (const auto& [name, node] : std::get<Struct>(part->root.value)) {
      set.add(name, node, file);
      filled_groups.insert(name.substr(0, name.rfind('/')));
    }
    for (Field& field : part->fields) {
      if (field_names.insert(field.name).second) fields.push_back(std::move(field));
    }
  }
  for (const JsonMember& entry : weight_map.members()) {
    if (findings.has_errors() || filled_groups.contains(std::string(entry.name().substr(1))))
      continue;
    findings.error(Rule::kMissingField, {"", entry.key.offset()},
                   "no shard holds the weights of " + quote(entry.name()),
                   "the index may be of another model; download or save both again");
  }
  return std::move(set).finish(std::move(fields));
}

std::optional<size_t> parts_of_split(const Input& input) {
  return input.bytes().starts_with("GGUF") ? split_count(input.path) : std::nullopt;
}

// The file's one JSON value, if it has a weight_map.
std::optional<JsonValue> parse_index(JsonTree& tree) {
  const Bytes text = tree.text();
  const auto [value, end] = tree.parse(bom_length(text), text.size());
  const JsonValue* const weight_map = value.find("weight_map");
  const bool fits =
      weight_map != nullptr && weight_map->is_object() && trim(text.substr(end)).empty();
  return fits ? std::optional(value) : std::nullopt;
}

bool is_index(const Input& input) {
  constexpr size_t kSearched = size_t{64} << 10;
  const Bytes start = input.bytes().substr(bom_length(input.bytes()), kSearched);
  if (!trim(start).starts_with('{')) return false;
  if (!input.path.ends_with(".index.json") && start.find("\"weight_map\"") == Bytes::npos)
    return false;
  JsonTree tree(input.bytes());
  std::optional<JsonValue> index;
  Findings().attempt([&] { index = parse_index(tree); });
  // A request may have a member of that name too.
  return index && detect_json(*index) == nullptr;
}

}  // namespace

bool is_sharded(const Input& input) { return parts_of_split(input) || is_index(input); }

bool is_named_like_shards(std::string_view name) {
  return name.ends_with(".index.json") || name.ends_with(".weights.json") || split_count(name);
}

std::vector<std::string> shard_files(const Input& input) {
  std::vector<std::string> files;
  if (const auto count = parts_of_split(input)) {
    for (size_t i = 1; i < *count; ++i) files.push_back(split_part_name(input, i));
    return files;
  }
  JsonTree tree(input.bytes());
  Findings().attempt([&] {
    const auto index = parse_index(tree);
    if (!index) return;
    for (const JsonMember& entry : index->find("weight_map")->members())
      std::ranges::move(files_of_entry(tree, entry), std::back_inserter(files));
  });
  return files;
}

Document read_shards(const Input& input, Parts& parts, Findings& findings) {
  if (input.path == "-") {
    refuse(Rule::kMissingField, {}, "the weights are in shards, and standard input has no folder",
           "name the index instead of piping it");
  }
  if (const auto count = parts_of_split(input)) return read_split(input, *count, parts, findings);
  JsonTree tree(input.bytes());
  const auto index = parse_index(tree);
  if (!index) {
    refuse(Rule::kMissingField, {}, "this is not one JSON object with a weight_map",
           "name a *.index.json, or the first part of a split GGUF");
  }
  tree.check_unread(findings);
  const JsonValue& weight_map = *index->find("weight_map");
  return is_keras_map(weight_map) ? read_keras_shards(input, tree, weight_map, parts, findings)
                                  : read_indexed(input, weight_map, parts, findings);
}

}  // namespace tenvert
