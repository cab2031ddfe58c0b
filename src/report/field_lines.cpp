#include "report/field_lines.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <vector>

#include "base/text.h"
#include "report/short_names.h"

namespace tenvert {
namespace {

struct FieldLine {
  std::string_view name;  // of several fields, the start that they share
  std::string_view value;
  size_t fields = 1;
};

// The first part of a name that has four or more parts. Empty for a shorter name.
std::string_view deep_family(std::string_view name) {
  const std::vector<std::string_view> parts = name_parts(name);
  return parts.size() >= 4 ? parts.front() : "";
}

std::vector<FieldLine> field_lines(std::span<const std::pair<std::string, std::string>> fields,
                                   bool folds) {
  constexpr size_t kLeastFolded = 4;
  std::map<std::string_view, size_t> sizes;
  for (const auto& field : fields) ++sizes[deep_family(field.first)];
  std::map<std::string_view, size_t> line_of;
  std::vector<FieldLine> lines;
  for (const auto& [name, value] : fields) {
    const std::string_view family = deep_family(name);
    if (!folds || family.empty() || sizes[family] < kLeastFolded ||
        line_of.try_emplace(family, lines.size()).second) {
      lines.push_back({name, value});
      continue;
    }
    FieldLine& line = lines[line_of[family]];
    line.name = {line.name.begin(), std::ranges::mismatch(line.name, name).in1};
    ++line.fields;
  }
  return lines;
}

}  // namespace

std::string render_fields(std::span<const std::pair<std::string, std::string>> fields, size_t most,
                          const Style& style) {
  constexpr size_t kLongestName = 40;
  constexpr size_t kLongestValue = 200;
  std::vector<FieldLine> lines = field_lines(fields, fields.size() > most);
  lines.resize(std::min(most, lines.size()));
  ShortNames names;
  for (const FieldLine& line : lines) names.add(printable(line.name));
  std::string text;
  size_t left = fields.size();
  for (const auto& [name, value, count] : lines) {
    left -= count;
    const std::string label =
        names.shorten(printable(name), kLongestName, style) + (count > 1       ? "*: "
                                                               : value.empty() ? ""
                                                                               : ": ");
    const size_t room = std::clamp<size_t>(
        style.width - std::min(style.width, display_width(label)), 20, kLongestValue);
    // A value may be a whole vocabulary.
    const std::string start = count > 1 ? counted(count, "field") + ", which --json lists"
                                        : printable(value.substr(0, 16 * kLongestValue));
    text += style.paint(Color::kDim, label) + shortened(start, room, style) + '\n';
  }
  if (left > 0) text += fmt::format("and {} more, which --json lists\n", counted(left, "field"));
  return text;
}

}  // namespace tenvert
