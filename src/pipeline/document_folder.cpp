#include "pipeline/document_folder.h"

#include <fmt/format.h>

#include <system_error>

#include "base/folders.h"
#include "base/text.h"
#include "base/usage_error.h"
#include "pipeline/folder_output.h"

namespace tenvert {
namespace {

// A bare stem could be the name of a folder, so every file gets an extension.
std::string document_extension(Format format) {
  if (format.encoding == Encoding::kProtojson) return ".json";
  if (format.schema->log) return ".tfrecord";
  const std::string usual = extension_for(format);
  return usual.empty() ? ".bin" : usual;
}

}  // namespace

DocumentFolder::DocumentFolder(const std::string& folder, const std::vector<std::string>& inputs)
    : folder_(folder), is_new_(!is_folder(folder)) {
  if (is_new_) return;
  for (const std::string& input : inputs) {
    if (const auto inode = inode_of(input)) inputs_.emplace(*inode, input);
    has_input_folder_ = has_input_folder_ || is_folder(input);
  }
}

std::optional<std::string> DocumentFolder::input_at(const std::filesystem::path& file) const {
  std::error_code ignored;
  std::filesystem::path path = has_input_folder_ ? canonical(file, ignored) : file;
  do {
    for (auto [input, end] = inputs_.equal_range(inode_of(path).value_or(0)); input != end;
         ++input) {
      if (equivalent(path, input->second, ignored)) return input->second;
    }
    path = path.parent_path();
  } while (has_input_folder_ && path.has_relative_path());
  return std::nullopt;
}

void DocumentFolder::add(const std::string& stem, Format format, const Emitter& emit) {
  extension_ = document_extension(format);
  const std::filesystem::path path = folder_ / (stem + extension_);
  if (const auto input = is_new_ ? std::nullopt : input_at(path)) {
    throw UsageError(fmt::format("{} would overwrite {} input {}", quote(path.string()),
                                 is_folder(*input) ? "a file of the" : "the", quote(*input)),
                     Hint("name another folder with {}", Flag::kOutput));
  }
  if (path.parent_path() != last_parent_) staged_.create_folders(path.parent_path());
  last_parent_ = path.parent_path();
  staged_.add(path, emit);
  if (!is_new_) names_.insert(stem + extension_);
  if (header_length_) header_lengths_.emplace_back(path, *header_length_);
}

void DocumentFolder::warn_of_stale_files(Findings& findings) const {
  if (is_new_) return;
  const auto is_current = [&](const std::string& name) {
    return names_.contains(name) || input_at(folder_ / name);
  };
  warn_of_other_files(folder_, extension_, is_current, findings);
}

}  // namespace tenvert
