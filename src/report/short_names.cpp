#include "report/short_names.h"

#include <absl/strings/ascii.h>

#include <algorithm>

namespace tenvert {
namespace {

// Bounds the work for one name. The rest of a longer name is one part.
constexpr size_t kMostNameParts = 32;
constexpr size_t kShortestPart = 6;

size_t hash_of_start(std::string_view name, std::string_view next_part) {
  return std::hash<std::string_view>()({name.begin(), next_part.begin()});
}

// Cuts the middle out of the parts that are wider than `widest`. Empty parts become one gap.
std::string joined_parts(const std::vector<std::string_view>& parts, size_t widest,
                         const Style& style) {
  const std::string_view gap = style.pick("…", "...");
  std::string text;
  for (const std::string_view part : parts) {
    if (part.empty() && !text.ends_with(gap)) {
      if (text.ends_with('.')) text.pop_back();
      text += gap;
    }
    text += shortened(part, widest, style, Keep::kBothEnds);
  }
  return text;
}

}  // namespace

std::vector<std::string_view> name_parts(std::string_view name) {
  std::vector<std::string_view> parts;
  while (!name.empty()) {
    const size_t end = parts.size() < kMostNameParts ? name.find_first_of("./[") : name.size();
    parts.push_back(name.substr(0, std::min(end, name.size()) + 1));
    name.remove_prefix(parts.back().size());
  }
  return parts;
}

void ShortNames::add(std::string_view name) {
  for (const std::string_view part : name_parts(name)) {
    const size_t hash = std::hash<std::string_view>()(part);
    Sequel& sequel = sequels_.try_emplace(hash_of_start(name, part), Sequel{hash}).first->second;
    sequel.varies = sequel.varies || sequel.first != hash;
  }
}

std::string ShortNames::shorten(std::string_view name, size_t width, const Style& style) const {
  if (display_width(name) <= width) return std::string(name);
  std::vector<std::string_view> parts = name_parts(name);
  std::string text(name);
  bool keeps_any = false;
  // The words that tell no names apart go first, and then the middles of the longest.
  for (size_t i = 0; i < parts.size() && display_width(text) > width; ++i) {
    const auto sequel = sequels_.find(hash_of_start(name, parts[i]));
    const bool is_number = std::ranges::none_of(parts[i], absl::ascii_isalpha);
    const bool stays = is_number || (sequel != sequels_.end() && sequel->second.varies) ||
                       (!keeps_any && i + 1 == parts.size());
    keeps_any = keeps_any || stays;
    if (!stays) parts[i] = {};
    text = joined_parts(parts, SIZE_MAX, style);
  }
  for (size_t widest = width; widest >= kShortestPart && display_width(text) > width; --widest)
    text = joined_parts(parts, widest, style);
  return shortened(text, width, style, Keep::kBothEnds);
}

}  // namespace tenvert
