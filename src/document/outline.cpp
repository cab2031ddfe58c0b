#include "document/outline.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace tenvert {
namespace {

constexpr auto kOutlineNames =
    std::to_array<std::string_view>({"(keys)", "(items)", "(shape)", "(class)"});

}  // namespace

Field outline_field(const Path& owner, Outline kind, std::vector<std::string> texts) {
  const DType dtype = std::ranges::all_of(texts, is_utf8) ? DType::kString : DType::kBytes;
  const TensorType type = TensorType::vector(dtype, texts.size());
  return {FieldKind::kSetting,
          member_path(owner, std::string(kOutlineNames.at(static_cast<size_t>(kind)))).text(),
          std::string(), Tensor::of_text(type, std::move(texts))};
}

std::optional<std::string_view> outline_owner(std::string_view name) {
  for (const std::string_view ending : kOutlineNames) {
    if (!name.ends_with(ending)) continue;
    name.remove_suffix(ending.size());
    if (name.empty()) return name;
    if (name.ends_with('.')) return name.substr(0, name.size() - 1);
    break;
  }
  return std::nullopt;
}

}  // namespace tenvert
