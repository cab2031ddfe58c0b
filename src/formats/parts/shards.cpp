#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "formats/common/body.h"
#include "formats/parts/part.h"
#include "formats/parts/parts.h"
#include "formats/table.h"

namespace tenvert {
namespace parts {
namespace {

namespace fs = std::filesystem;

// The tensors of several files, as one set.
class ShardSet {
 public:
  explicit ShardSet(const ReadContext& context)
      : context_(context), folder_(fs::path(context.input.path).parent_path()) {}

  // Links are followed wherever they lead, since a download cache is made of them.
  std::optional<Document> read(const std::string& file, const Place& place = {}) const {
    const fs::path path = file;
    std::error_code ignored;
    if (path.is_absolute() || std::ranges::count(path, "..") > 0 ||
        file.find('\0') != std::string::npos) {
      context_.findings.error(Rule::kCorrupt, place,
                              "the shard " + quote(file) + " is outside the index's own folder",
                              "move it beside the index, and give its relative path");
    } else if (!fs::is_regular_file(folder_ / path, ignored)) {
      context_.findings.error(Rule::kMissingField, place,
                              "the shard " + quote(file) + " is missing",
                              "copy or download it into the same folder");
    } else {
      return read_file(folder_, file, Reading::kAlone, context_);
    }
    return std::nullopt;
  }

  void add(const std::string& name, const Node& node, const std::string& file) {
    const auto [holder, is_new] = holders_.emplace(name, file);
    if (is_new) return members_.push_back({name, node});
    context_.findings.error(
        Rule::kDuplicateField, {name},
        fmt::format("both {} and {} hold {}", quote(holder->second), quote(file), quote(name)),
        "the shards may be of different models; download or save them again");
  }

  bool holds(const std::string& name) const { return holders_.contains(name); }
  size_t size() const { return members_.size(); }
  Node tree() && { return {std::move(members_)}; }

 private:
  const ReadContext& context_;
  fs::path folder_;
  std::map<std::string, std::string> holders_;
  Struct members_;
};

std::optional<uint64_t> number_field(const Document& document, std::string_view name) {
  const auto found = std::ranges::find(document.fields, name, &Field::name);
  return found == document.fields.end() ? std::nullopt : to_integer<uint64_t>(found->text());
}

Document read_split(size_t count, const ReadContext& context) {
  ShardSet set(context);
  Document whole;
  std::string file = fs::path(context.input.path).filename();
  const size_t number_at = file.rfind("00001-of-");
  for (size_t i = 0; i < count && (i == 0 || !whole.fields.empty()); ++i) {
    file.replace(number_at, 5, fmt::format("{:05}", i + 1));
    std::optional<Document> part = set.read(file);
    if (!part) continue;
    // Only its name made it look like a part.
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
  if (declared != set.size() && !context.findings.has_errors()) {
    refuse(Rule::kMissingField, {},
           fmt::format("the model has {}, and its parts hold {}", counted(declared, "tensor"),
                       with_commas(set.size())),
           "the parts may be of different models; download them again");
  }
  std::erase_if(whole.fields, [](const Field& field) { return field.name.starts_with("split."); });
  whole.root = std::move(set).tree();
  return whole;
}

// The metadata of the first shard stands for all, and what others add is left behind.
Document read_indexed(const JsonValue& weight_map, const ReadContext& context) {
  std::map<std::string, std::string> file_of;
  std::map<std::string, Place> files;  // each where the index first names it
  check_unique_keys(weight_map, "weight_map", context.findings);
  for (const JsonMember& entry : weight_map.members()) {
    const std::string file = read_string(entry.value, member_path("weight_map", entry.name()));
    file_of.emplace(entry.name(), file);
    files.emplace(file, Place{"", entry.value.offset()});
  }
  ShardSet set(context);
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
        context.findings.warn(Rule::kUnknownField, {name},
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
    const std::string name(entry.name());
    if (set.holds(name) || !files_read.contains(entry.value.text())) continue;
    context.findings.error(Rule::kMissingField, {name, entry.key.offset()},
                           fmt::format("the index puts {} in {}, which does not hold it",
                                       quote(name), quote(entry.value.text())),
                           "the index may be of another model; download or save both again");
  }
  whole.root = std::move(set).tree();
  return whole;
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

Document read_shards(const ReadContext& context) {
  if (context.input.path == "-" || context.read_part == nullptr) {
    refuse(Rule::kMissingField, {}, "the weights are in shards, and standard input has no folder",
           "name the index instead of piping it");
  }
  if (const auto count = parts_of_split(context.input)) return read_split(*count, context);
  JsonTree tree(context.input.bytes());
  const auto index = parse_index(tree);
  if (!index) {
    refuse(Rule::kMissingField, {}, "this is not one JSON object with a weight_map",
           "name a *.index.json, or the first part of a split GGUF");
  }
  tree.check_unread(context.findings);
  return read_indexed(*index->find("weight_map"), context);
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
  return index && best_row([&](const Schema& row) {
                    return row.probe_json != nullptr ? row.probe_json(*index) : Match::kNone;
                  }).match <= Match::kFallback;
}

Match probe_shards(const Input& input, const ReadOptions& options) {
  const bool fits = !options.is_part && (parts_of_split(input) || is_index(input));
  return fits ? Match::kCertain : Match::kNone;
}

}  // namespace
}  // namespace parts

constexpr Schema kShards = {
    .name = "shards",
    .description = "A *.index.json or the first part of a split GGUF, with its parts; read only",
    .capabilities = {Layout::kNamed, kAllDTypes, {FieldKind::kMetadata}},
    .probe_file = parts::probe_shards,
    .file = FileCodec{parts::read_shards},
};

}  // namespace tenvert
