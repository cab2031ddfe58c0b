#include "pipeline/folder_output.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "base/folders.h"
#include "base/output.h"
#include "base/text.h"
#include "base/usage_error.h"
#include "formats/table.h"
#include "pipeline/folder_policy.h"

namespace tenvert {
namespace {

// A name may come from anyone's file. What could leave the folder, hide a file or trouble another
// system is written as in a URL.
std::string escaped_name(std::string_view path) {
  const bool keeps_folders = !path.starts_with('/') && !path.ends_with('/') &&
                             path.find("//") == std::string_view::npos &&
                             path.find("/.") == std::string_view::npos && !path.starts_with('.');
  const bool is_unicode = is_utf8(path);
  std::string name;
  for (const char c : path) {
    const auto byte = static_cast<unsigned char>(c);
    const bool is_escaped = is_control(c) || c == '%' || c == '\\' ||
                            (c == '/' && !keeps_folders) || (c == '.' && name.empty()) ||
                            (byte >= 0x80 && !is_unicode);
    name += is_escaped ? fmt::format("%{:02X}", byte) : std::string(1, c);
  }
  return name;
}

}  // namespace

std::string extension_for(Format format) {
  const std::string_view own = format.schema->extensions[0];
  if (format.encoding == Encoding::kOwn) return own.starts_with('.') ? std::string(own) : "";
  const auto& usual = info(format.encoding.value()).extensions;
  return usual.empty() ? "" : std::string(usual[0]);
}

void FolderOutput::add(Entry entry, const Target& target, Findings& findings) {
  // The file's name holds the tensor's, so its loss within the file needs no warning.
  const auto for_one = std::make_shared<Target>(target);
  for_one->adaptation.selected = true;
  Adaptation how = target.adaptation;
  how.target = "a folder of tensors";
  Document& document = entry.document;
  drop_fields(
      document, [](const Field&) { return false; }, how, findings);
  for (const auto& [place, tensor] : leaves(document.root, document.name)) {
    const Path path = joined_path(entry.prefix(), place.path);
    const std::string name =
        escaped_name(path.empty() ? how.default_name : path.text()) + extension_for(target.format);
    // The temporary file beside it has a longer name.
    constexpr size_t kLongestName = 230;
    if (std::ranges::max(split(name, '/'), {}, &Bytes::size).size() > kLongestName)
      refuse(Rule::kLimit, place, "this name is too long for a file",
             Hint("shorten it with {}", Flag::kRename));
    Emitter emit = encode({.document = {{tensor, place.offset}, place.path.text(), document.role}},
                          *for_one, findings);
    const auto [other, is_new] = files_.try_emplace(
        lowercase(name), File{path.text(), name,
                              [for_one, emit = std::move(emit)](const Sink& sink) { emit(sink); }});
    if (is_new) continue;
    refuse(Rule::kDuplicateField, place,
           fmt::format("{} and {} would share a file on a disk that ignores case",
                       quote(other->second.tensor), quote(path)),
           Hint("tell them apart with {}", Flag::kRename));
  }
  if (files_.empty()) refuse(Rule::kEmptyInput, {}, "there is no tensor to write");
}

void FolderOutput::add_file(const std::string& name, Emitter emit) {
  files_[lowercase(name)] = {name, name, std::move(emit)};
}

void FolderOutput::write() const {
  namespace fs = std::filesystem;
  for (const auto& [key, file] : files_) {
    const auto inner = files_.lower_bound(key + '/');
    if (inner != files_.end() && inner->first.starts_with(key + '/')) {
      refuse(Rule::kDuplicateField, {file.tensor},
             fmt::format("{} would be a file, and the folder of {}", quote(file.name),
                         quote(inner->second.tensor)),
             Hint("tell them apart with {}", Flag::kRename));
    }
    fs::path path = folder_;
    for (const fs::path& part : fs::path(file.name)) {
      std::error_code absent;
      if (!fs::is_symlink(path /= part, absent)) continue;
      throw UsageError(quote(path.string()) + " is a link, which could lead out of the folder",
                       "remove it, or name a new folder");
    }
  }
  StagedFiles staged;
  for (const auto& [key, file] : files_) {
    const fs::path path = fs::path(folder_) / file.name;
    staged.create_folders(path.parent_path());
    staged.add(path, file.emit);
  }
  staged.commit();
}

void FolderOutput::warn_of_stale_files(Format format, Findings& findings) const {
  if (!is_folder(folder_)) return;
  const std::filesystem::path folder = folder_;
  const auto is_replaced = [&](const std::string& name) {
    const auto written = files_.find(lowercase(name));
    return written != files_.end() &&
           inode_of(folder / written->second.name) == inode_of(folder / name);
  };
  warn_of_other_files(folder_, extension_for(format), is_replaced, findings);
}

void warn_of_other_files(const std::string& folder, std::string_view extension,
                         const std::function<bool(const std::string& name)>& is_current,
                         Findings& findings) try {
  std::vector<std::string> stale;
  for (const FolderFile& old : survey_folder(folder, {})) {
    const bool is_alike = !extension.empty() && old.name.ends_with(extension);
    if (old.kind == FolderFile::Kind::kMetadata ||
        (old.kind == FolderFile::Kind::kOther && !is_alike))
      continue;
    if (!is_current(old.name)) stale.push_back(quote(old.name));
  }
  if (stale.empty()) return;
  findings.warn(
      Rule::kStaleFiles, {},
      fmt::format("{} keeps {} from before: {}", quote(folder),
                  counted(stale.size(), "tensor file"), first_few(stale)),
      "whoever reads the folder gets old and new files; remove the old, or name a new folder");
} catch (const UsageError& failure) {
  findings.warn(Rule::kStaleFiles, {},
                quote(folder) + " may keep tensor files from before; " + failure.what());
}

}  // namespace tenvert
