#include "report/short_names.h"

#include <absl/strings/ascii.h>

#include <algorithm>

namespace tenvert {
namespace {

// Bounds the work for one name. The rest of a longer name is one part.
constexpr size_t kMostNameParts = 32;
constexpr size_t kShortestPart = 6;

size_t hash_of(std::string_view text) { return std::hash<std::string_view>()(text); }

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
  ++counts_[hash_of("")];
  for (const std::string_view part : name_parts(name))
    ++counts_[hash_of({name.begin(), part.end()})];
}

size_t ShortNames::count_with(std::string_view start) const {
  const auto found = counts_.find(hash_of(start));
  return found == counts_.end() ? 0 : found->second;
}

// A word that most names have after the same start says little. It still counts if other names
// skip it, and go on with one of the later parts.
bool ShortNames::is_usual(std::string_view start, std::span<const std::string_view> rest) const {
  const auto count_after = [&](std::string_view part) {
    return count_with(std::string(start).append(part));
  };
  const size_t count = count_after(rest.front());
  const size_t all = count_with(start);
  return count == all || (2 * count > all && std::ranges::none_of(rest.subspan(1), count_after));
}

std::string ShortNames::shorten(std::string_view name, size_t width, const Style& style) const {
  if (display_width(name) <= width) return std::string(name);
  std::vector<std::string_view> parts = name_parts(name);
  std::string text(name);
  bool keeps_any = false;
  // The usual words go first, and then the middles of the longest.
  for (size_t i = 0; i < parts.size() && display_width(text) > width; ++i) {
    const std::string_view part = parts[i];

    const bool is_word = std::ranges::any_of(part, absl::ascii_isalpha);
    if (!is_word || !is_usual({name.begin(), part.begin()}, std::span(parts).subspan(i)) ||
        (!keeps_any && i + 1 == parts.size())) {
      keeps_any = true;
      continue;
    }
    parts[i] = {};
    text = joined_parts(parts, SIZE_MAX, style);
    // The end of a long word fills the room that the whole word would leave empty.
    const size_t room = width - std::min(width, display_width(text));
    if (room >= 2 * kShortestPart && std::ranges::all_of(part, absl::ascii_isascii)) {
      parts.insert(parts.begin() + static_cast<ptrdiff_t>(i) + 1,
                   part.substr(part.size() - std::min(room, part.size())));
      return joined_parts(parts, SIZE_MAX, style);
    }
  }
  for (size_t widest = width; widest >= kShortestPart && display_width(text) > width; --widest)
    text = joined_parts(parts, widest, style);
  return shortened(text, width, style, Keep::kBothEnds);
}

}  // namespace tenvert
