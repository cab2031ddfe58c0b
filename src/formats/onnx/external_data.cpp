#include <fmt/format.h>

#include <filesystem>

#include "base/folders.h"
#include "base/mount.h"
#include "base/text.h"
#include "formats/onnx/tensor.h"

namespace tenvert::onnx {
namespace {

namespace fs = std::filesystem;

std::optional<std::string> entry(const ::onnx::TensorProto& message, std::string_view key) {
  for (const ::onnx::StringStringEntryProto& property : message.external_data()) {
    if (property.key() == key) return property.value();
  }
  return std::nullopt;
}

std::optional<size_t> byte_count(const ::onnx::TensorProto& message, std::string_view key,
                                 const Place& place) {
  const auto text = entry(message, key);
  if (!text) return std::nullopt;
  if (const auto number = to_integer<uint64_t>(*text)) return number;
  refuse(Rule::kCorrupt, place,
         fmt::format("the {} {} is not a number of bytes", key, quote(*text)));
}

fs::path resolve(const std::string& location, const std::string& input, const Place& place) {
  if (input == "-") {
    refuse(Rule::kMissingField, place,
           fmt::format("the values are in {}, and standard input has no folder", quote(location)),
           "name the file instead of piping it");
  }
  // An archive's links have been checked already.
  const bool is_mounted = Mount::find(input).has_value();
  const fs::path folder = is_mounted ? fs::path(input).parent_path().lexically_normal()
                                     : fs::canonical(fs::absolute(input).parent_path());
  const auto require_inside = [&](const fs::path& file) {
    const fs::path inside = file.lexically_relative(folder);
    if (location.find('\0') == std::string::npos && !fs::path(location).is_absolute() &&
        !inside.empty() && *inside.begin() != "..") {
      return;
    }
    refuse(Rule::kCorrupt, place,
           fmt::format("the external data {} is outside the file's own folder", quote(location)),
           "move it beside the tensor's file, and give its relative path");
  };
  const fs::path written = (folder / location).lexically_normal();
  require_inside(written);
  // Follows every link, so that no link leads out of the folder.
  std::error_code missing;
  fs::path file = is_mounted ? written : fs::canonical(written, missing);
  // In a download cache, the input is itself a link into the folder that holds the data.
  std::error_code unlinked;
  if (!missing && file.parent_path() != fs::canonical(input, unlinked).parent_path())
    require_inside(file);
  if (missing || !is_file(file)) {
    refuse(Rule::kMissingField, place,
           fmt::format("the external data {} is missing", quote(location)),
           "copy it into the folder of the tensor's file");
  }
  return file;
}

// A model's tensors share a file, which is mapped once for as long as any of them lives.
SharedBytes open_shared(const fs::path& file) {
  thread_local struct {
    fs::path file;
    Bytes view;
    std::weak_ptr<const void> owner;
  } last;
  if (auto owner = last.owner.lock(); owner && last.file == file)
    return {last.view, std::move(owner)};
  SharedBytes content = open_input(file).content;
  last = {file, content.view, content.owner};
  return content;
}

}  // namespace

SharedBytes read_external_data(const ::onnx::TensorProto& message, const MessageView& view) {
  const Place place = view.place(::onnx::TensorProto::kExternalDataFieldNumber);
  const std::string location = entry(message, "location").value_or("");
  if (location.empty()) refuse(Rule::kMissingField, place, "the external data has no location");
  const SharedBytes file = open_shared(resolve(location, view.context().input.path, place));
  const size_t offset = byte_count(message, "offset", place).value_or(0);
  const auto length = byte_count(message, "length", place);
  if (offset > file.view.size() || length.value_or(0) > file.view.size() - offset) {
    refuse(Rule::kTruncated, place,
           fmt::format("{} has {}, too few for {} at offset {}", quote(location),
                       counted(file.view.size(), "byte"), with_commas(length.value_or(0)),
                       with_commas(offset)),
           "copy or save that file again");
  }
  return file.slice(offset, length.value_or(Bytes::npos));
}

}  // namespace tenvert::onnx
