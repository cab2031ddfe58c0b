#include "formats/parts/part.h"

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace tenvert::parts {

std::optional<Document> read_file(const std::filesystem::path& folder, const std::string& name,
                                  Reading reading, const ReadContext& context) {
  ReadOptions options = context.options;
  options.from = {};
  options.is_part = reading != Reading::kWithItsParts;
  options.models = options.plain_objects = options.in_batches = false;
  options.keep_json = KeepJson::kNever;
  Findings own;
  Document document = (*context.read_part)(folder / name, options, own);
  if (reading == Reading::kIfTensors &&
      std::ranges::count(own.all(), Rule::kUnknownFormat, &Finding::rule) > 0) {
    return std::nullopt;
  }
  for (Finding finding : own.all()) {
    finding.place.offset.reset();
    // A checkpoint's own findings name its parts already.
    if (!std::exchange(finding.names_part, true))
      finding.message = "in " + quote(name) + ", " + finding.message;
    context.findings.add(std::move(finding));
  }
  if (own.has_errors()) return std::nullopt;
  forget_offsets(document.root);
  return document;
}

std::optional<size_t> split_count(std::string_view first_name) {
  constexpr std::string_view kFirst = "-00001-of-";
  constexpr size_t kDigits = 5;
  const size_t at = first_name.rfind(kFirst);
  if (at == std::string_view::npos) return std::nullopt;
  const std::string_view rest = first_name.substr(at + kFirst.size());
  if (rest.size() < kDigits || lowercase(rest.substr(kDigits)) != ".gguf") return std::nullopt;
  const auto count = to_integer<uint64_t>(rest.substr(0, kDigits));
  return count > 1U ? count : std::nullopt;
}

}  // namespace tenvert::parts
