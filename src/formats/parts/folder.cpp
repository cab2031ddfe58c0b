#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/failure.h"
#include "base/folders.h"
#include "base/text.h"
#include "formats/parts/part.h"
#include "formats/parts/parts.h"
#include "formats/table.h"

namespace tenvert {
namespace parts {
namespace {

namespace fs = std::filesystem;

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
    if (!name.starts_with('.') && (name.ends_with(".index.json") || split_count(name)))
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
  const Input input = open_input(path);
  return best_row([&](const Schema& row) {
           return row.probe_file != nullptr ? row.probe_file(input, options) : Match::kNone;
         }).match >= Match::kLikely;
}

// Empty for a file that is beside the point, such as a picture or a log.
std::optional<Reading> reading_for(const fs::path& file, const ReadOptions& options) {
  // Much else than PyTorch's weights is named so.
  if (file.extension() == ".bin")
    return has_magic_bytes(file, options) ? std::optional(Reading::kAlone) : std::nullopt;
  const auto [schema, encoding] = format_of_path(file.filename().string());
  if (!encoding) return std::nullopt;
  if (schema == nullptr) {
    const bool is_usual = all_encodings()[static_cast<size_t>(*encoding)].is_searched_for;
    return is_usual ? std::optional(Reading::kIfTensors) : std::nullopt;
  }
  if (!schema->file || !schema->is_readable()) return std::nullopt;
  const bool is_checkpoint =
      schema->file->write == nullptr && schema->capacity.layout != Layout::kTensor;
  const bool lacks_dtype = schema->file->needs_dtype && !options.dtype;
  const bool is_wanted = is_checkpoint || (schema->is_searched_for && !lacks_dtype);
  return is_wanted ? std::optional(Reading::kAlone) : std::nullopt;
}

Document read_files(const fs::path& folder, const ReadContext& context) {
  std::map<std::string, Reading> files;
  walk_folder(folder, [&](const fs::directory_entry& entry) {
    std::error_code ignored;
    if (entry.is_directory(ignored) || entry.is_other(ignored)) return;
    if (const auto reading = reading_for(entry.path(), context.options))
      files.emplace(entry.path().lexically_relative(folder), *reading);
  });
  Struct members;
  std::map<std::string, std::string> file_of;
  for (const auto& [file, reading] : files) {
    std::optional<Document> document = read_file(folder, file, reading, context);
    if (!document) continue;
    const std::string name = fs::path(without_gz(file)).replace_extension();
    if (const auto [other, is_new] = file_of.emplace(name, file); !is_new) {
      refuse(
          Rule::kDuplicateField, {name},
          fmt::format("both {} and {} would be {}", quote(other->second), quote(file), quote(name)),
          "rename or move one of them");
    }
    if (document->root.is<Tensor>()) document->name.clear();
    Node tree = std::move(*document).tree();
    update_terminals(tree, name, [](Node& node, const std::string& path) {
      auto* const unreadable = node.get<Unreadable>();
      if (unreadable == nullptr) return;
      Finding why = *unreadable->why;
      why.place = {path};
      unreadable->why = std::make_shared<const Finding>(std::move(why));
    });
    members.push_back({name, std::move(tree)});
  }
  if (members.empty() && !context.findings.has_errors()) {
    throw Failure(quote(folder.string()) + " is a folder with no model and no tensor file in it",
                  "files are found by their extensions; name any other file itself");
  }
  return {{std::move(members)}};
}

Document read_folder(const ReadContext& context) {
  const fs::path folder = context.input.path;
  if (std::error_code ignored; !fs::is_directory(folder, ignored))
    throw Failure(quote(context.input.path) + " is not a folder", "leave --from out");
  try {
    const auto checkpoint = find_checkpoint(folder);
    if (!checkpoint) return read_files(folder, context);
    return read_file(folder, *checkpoint, Reading::kWithItsParts, context)
        .value_or(Document{{Invalid{}}});
  } catch (const fs::filesystem_error& error) {
    throw Failure::from_errno("cannot read " + quote(error.path1().string()), error.code().value());
  }
}

}  // namespace
}  // namespace parts

constexpr Schema kFolder = {
    .name = "folder",
    .description = "The checkpoint in a folder, or else its tensor files by their paths; read only",
    .capacity = {Layout::kTree, kAllDTypes, {Meaning::kMetadata}},
    .file = FileCodec{parts::read_folder},
};

}  // namespace tenvert
