#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/folders.h"
#include "base/text.h"
#include "base/usage_error.h"
#include "containers/gzip.h"
#include "formats/parts/part.h"
#include "formats/parts/parts.h"
#include "formats/table.h"

namespace tenvert {
namespace parts {
namespace {

namespace fs = std::filesystem;

bool is_shard_index(const fs::path& file) {
  const std::string name = file.filename();
  if (!name.ends_with(".index.json")) return false;
  // A damaged one is known by its name.
  return name.ends_with(".safetensors.index.json") || name.ends_with(".bin.index.json") ||
         open_input(file).bytes().find("\"weight_map\"") != Bytes::npos;
}

// The file that stands for the whole folder, if there is one.
std::optional<std::string> find_checkpoint(const fs::path& folder) {
  std::error_code ignored;
  for (const char* const usual :
       {"model.safetensors.index.json", "model.safetensors", "pytorch_model.bin.index.json"}) {
    if (fs::exists(fs::symlink_status(folder / usual, ignored))) return usual;
  }
  std::vector<std::string> found;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    if (!name.starts_with('.') && (is_shard_index(entry.path()) || split_count(name)))
      found.push_back(name);
  }
  std::ranges::sort(found);
  if (found.size() > 1) {
    refuse(Rule::kAmbiguousFormat, {}, "the folder holds several checkpoints: " + first_few(found),
           "name one of them");
  }
  return found.empty() ? std::nullopt : std::optional(found[0]);
}

bool has_magic_bytes(const std::string& path, const ReadOptions& options) {
  Input input = open_input(path);
  // If it is damaged, reading it will say so.
  if (is_gzip(input.bytes()) &&
      !Findings().attempt([&] { input.content = decompress(input.bytes()); }))
    return true;
  return best_row([&](const Schema& row) {
           return row.probe_file != nullptr ? row.probe_file(input, options) : Match::kNone;
         }).match >= Match::kLikely;
}

// Empty for a file that is beside the point, such as a picture or a log.
std::optional<Reading> reading_for(const fs::path& file, const ReadOptions& options) {
  // Many files other than PyTorch's weights have these endings.
  const std::string name = lowercase(without_gz(file.filename().native()));
  if (name.ends_with(".bin") || name.ends_with(".ckpt") || name.ends_with(".pth.tar")) {
    const bool is_weights = name.starts_with("pytorch_model") || name == "adapter_model.bin" ||
                            has_magic_bytes(file, options);
    return is_weights ? std::optional(Reading::kAlone) : std::nullopt;
  }
  const auto [schema, encoding] = format_of_path(file.filename().string());
  if (!encoding) return std::nullopt;
  if (schema == nullptr) {
    return info(*encoding).is_searched_for ? std::optional(Reading::kIfTensors) : std::nullopt;
  }
  if (!schema->file) return std::nullopt;
  const bool is_checkpoint =
      schema->file->write == nullptr && schema->capabilities.layout != Layout::kTensor;
  const bool lacks_dtype = schema->file->needs_dtype && !options.dtype;
  const bool is_wanted = is_checkpoint || (schema->is_searched_for && !lacks_dtype);
  return is_wanted ? std::optional(Reading::kAlone) : std::nullopt;
}

// Without an index, only names such as model-00002-of-00003.bin tell that a shard is missing.
void require_all_parts(const std::map<std::string, Reading>& files) {
  constexpr size_t kDigits = 5;
  constexpr std::string_view kOf = "-of-";
  for (const auto& [file, reading] : files) {
    const size_t of = file.rfind(kOf);
    if (of == std::string::npos || of < kDigits) continue;
    const auto part = to_integer<uint64_t>(file.substr(of - kDigits, kDigits));
    const auto count = to_integer<uint64_t>(file.substr(of + kOf.size(), kDigits));
    // Some programs count from 0, and end one short.
    const auto named = [&, &file = file](size_t number) {
      return std::string(file).replace(of - kDigits, kDigits, fmt::format("{:05}", number));
    };
    if (!part || !count) continue;
    const size_t first = files.contains(named(0)) ? 0 : 1;
    for (const size_t other : {first, *part + 1}) {
      if (other >= first + *count || files.contains(named(other))) continue;
      refuse(Rule::kMissingField, {}, "the shard " + quote(named(other)) + " is missing",
             "download it again");
    }
  }
}

Document read_files(const fs::path& folder, const ReadContext& context) {
  std::map<std::string, Reading> files;
  walk_folder(folder, [&](const fs::directory_entry& entry) {
    std::error_code ignored;
    if (entry.is_directory(ignored) || entry.is_other(ignored)) return;
    if (const auto reading = reading_for(entry.path(), context.options))
      files.emplace(entry.path().lexically_relative(folder), *reading);
  });
  require_all_parts(files);
  Struct members;
  Document whole;
  std::map<std::string, std::string> file_of;
  for (const auto& entry : files) {
    const std::string& file = entry.first;
    Findings own;
    std::optional<Document> document;
    own.attempt(
        [&] { document = read_file(folder, file, entry.second, context.reporting_to(own)); });
    // A file that is not wanted need not be readable.
    const auto fault = std::ranges::find(own.all(), Severity::kError, &Finding::severity);
    if (fault != own.all().end()) {
      document = Document{{Unreadable(*fault)}};
    } else {
      context.findings.merge(own);
    }
    if (!document) continue;
    const std::string name = fs::path(without_gz(file)).replace_extension();
    if (const auto [other, is_new] = file_of.emplace(name, file); !is_new) {
      refuse(
          Rule::kDuplicateField, {name},
          fmt::format("both {} and {} would be {}", quote(other->second), quote(file), quote(name)),
          "rename or move one of them");
    }
    if (document->root.is<Tensor>()) document->name.clear();
    for (const Field& field : document->fields) {
      const auto* const text = std::get_if<std::string>(&field.value);
      if (text != nullptr || document->tensor_parameters() == nullptr)
        whole.add_dropped_field(member_path(name, field.label()), text != nullptr ? *text : "");
    }
    Node tree = std::move(*document).tree();
    update_terminals(tree, name, [](Node& node, const Path& path) {
      auto* const unreadable = node.get<Unreadable>();
      if (unreadable == nullptr) return;
      Finding why = *unreadable->why;
      why.place = {path};
      unreadable->why = std::make_shared<const Finding>(std::move(why));
    });
    members.push_back({name, std::move(tree)});
  }
  if (members.empty() && !context.findings.has_errors()) {
    throw UsageError(quote(folder.string()) + " is a folder with no model and no tensor file in it",
                     "files are found by their extensions; name any other file itself");
  }
  whole.root = {std::move(members)};
  return whole;
}

Document read_folder(const ReadContext& context) {
  const fs::path folder = context.input.path;
  if (!is_folder(folder))
    throw UsageError(quote(context.input.path) + " is not a folder",
                     Hint("leave {} out", Flag::kFrom));
  try {
    const auto checkpoint = find_checkpoint(folder);
    if (!checkpoint) return read_files(folder, context);
    return read_file(folder, *checkpoint, Reading::kWithItsParts, context)
        .value_or(Document{{Invalid{}}});
  } catch (const fs::filesystem_error& error) {
    throw UsageError::from_errno("cannot read " + quote(error.path1().string()),
                                 error.code().value());
  }
}

}  // namespace
}  // namespace parts

constexpr Schema kFolder = {
    .name = "folder",
    .description = "The checkpoint in a folder, or else its tensor files by their paths; read only",
    .capabilities = {Layout::kTree, kAllDTypes, {FieldKind::kMetadata}},
    .file = FileCodec{parts::read_folder},
};

}  // namespace tenvert
