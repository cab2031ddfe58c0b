#include "formats/models.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/text.h"
#include "formats/oip/oip.h"
#include "formats/onnx/onnx.h"
#include "formats/signature_report.h"
#include "formats/tensorflow/tensorflow.h"

namespace tenvert {
namespace {

namespace fs = std::filesystem;

constexpr std::array kModelFormats = {&kSavedModel,     &kSavedModelText, &kOnnxModel,
                                      &kTfMetadata,     &kTritonConfig,   &kOipMetadata,
                                      &kSignatureReport};

template <class Predicate>
const ModelFormat* find_model_format(Predicate matches) {
  const auto* const found = std::ranges::find_if(kModelFormats, matches);
  return found == kModelFormats.end() ? nullptr : *found;
}

std::optional<std::string> model_file_in(const fs::path& folder) {
  std::error_code ignored;
  for (const char* name : {"config.pbtxt", "saved_model.pb", "saved_model.pbtxt", "model.onnx",
                           "model.savedmodel/saved_model.pb"}) {
    if (fs::is_regular_file(folder / name, ignored)) return folder / name;
  }
  return std::nullopt;
}

}  // namespace

std::span<const ModelFormat* const> all_model_formats() { return kModelFormats; }

const ModelFormat* sniff_model(const Input& input) {
  const ModelFormat* const by_content = find_model_format([&](const ModelFormat* format) {
    return format->sniff != nullptr && format->sniff(input.bytes());
  });
  if (by_content != nullptr) return by_content;
  // A damaged model, unless it is a tensor with a misleading name.
  const ModelFormat* const by_name =
      find_model_format([name = lowercase(input.path)](const ModelFormat* format) {
        return !format->name_ending.empty() && name.ends_with(format->name_ending);
      });
  Findings findings;
  const bool is_damaged =
      by_name != nullptr && !findings.attempt([&] { by_name->read(input.bytes(), findings); });
  return is_damaged ? by_name : nullptr;
}

const ModelFormat* sniff_model(const JsonValue& value) {
  return find_model_format([&](const ModelFormat* format) {
    return format->sniff_json != nullptr && format->sniff_json(value);
  });
}

void require_model_wanted(const ModelFormat& format, const ReadOptions& options) {
  if (options.models) return;
  refuse(Rule::kUnknownFormat, {},
         fmt::format("this is {}, not a file of tensors", format.description),
         "show the model's inputs with `tenvert signature`, or check requests against it with "
         "--signature");
}

Model make_model(const ModelFormat& format, std::vector<Signature> signatures) {
  if (signatures.empty()) {
    refuse(Rule::kMissingField, {}, "the model has no signature",
           "export it again with a serving signature");
  }
  return {format.name, std::move(signatures)};
}

std::optional<std::string> find_model_file(const std::string& folder) {
  if (auto file = model_file_in(folder)) return file;
  std::optional<std::pair<uint64_t, std::string>> latest;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    const auto version = to_integer<uint64_t>(entry.path().filename().string());
    const auto file = version ? model_file_in(entry.path()) : std::nullopt;
    if (version && file) latest = std::max(latest, std::optional(std::pair(*version, *file)));
  }
  return latest ? std::optional(latest->second) : std::nullopt;
}

}  // namespace tenvert
