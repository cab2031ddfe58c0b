#include "encoding/json/long_array.h"

#include <algorithm>
#include <array>

#include "encoding/json/value.h"

namespace tenvert {
namespace {

constexpr size_t kSampleSize = 8 * kPieceSize;

// A comma counts only between the array's own items.
constexpr auto kIsStructure = [] {
  std::array<std::array<bool, 256>, 2> marks{};
  for (const char c : Bytes("\"[]{}")) {
    marks[0][static_cast<size_t>(c)] = marks[1][static_cast<size_t>(c)] = true;
  }
  marks[1][','] = true;
  return marks;
}();

size_t closing_quote(Bytes text, size_t at) {
  for (++at; at < text.size() && text[at] != '"';) at += text[at] == '\\' ? size_t{2} : 1;
  return at;
}

}  // namespace

std::optional<LongArray> scan_long_array(Bytes text, size_t begin) {
  if (text.size() - begin < kSampleSize) return std::nullopt;
  LongArray array = {{begin + 1}};
  size_t depth = 1;
  size_t items = 0;
  size_t strings = 0;
  size_t at = begin + 1;
  const auto scan_to = [&](size_t end) {
    for (; depth > 0; ++at) {
      const auto& is_structure = kIsStructure[depth == 1 ? 1 : 0];
      while (at < end && !is_structure[static_cast<unsigned char>(text[at])]) ++at;
      if (at >= end) return;
      if (text[at] == '"') {
        at = closing_quote(text.substr(0, end), at);
        ++strings;
      } else if (text[at] == ',') {
        ++items;
        if (at - array.cuts.back() >= kPieceSize) array.cuts.push_back(at + 1);
      } else {
        text[at] == '[' || text[at] == '{' ? ++depth : --depth;
      }
    }
  };
  scan_to(begin + kSampleSize);
  if (depth == 0 || (items < 64 && strings < 512)) return std::nullopt;
  // The sample may have ended inside a string.
  at = array.cuts.back();
  depth = 1;
  scan_to(text.size());
  array.is_closed = depth == 0;
  array.cuts.push_back(std::min(at, text.size()));
  return array;
}

}  // namespace tenvert
