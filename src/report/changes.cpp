#include "report/changes.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "encoding/json/writer.h"
#include "report/hints.h"

namespace tenvert {

std::string render_changes(const FileResult& result, std::span<const Change> changes,
                           const std::string& old, const Style& style) {
  std::string text = render_findings(result, style);
  for (const Change& change : changes) {
    if (change.is_breaking()) continue;
    text += fmt::format("{}: {}: {}: {}\n", style.paint(Color::kBold, display_name(result.file)),
                        style.paint(Color::kGreen, "compatible"), printable(change.path.text()),
                        printable(change.message));
  }
  if (changes.empty()) return text + fmt::format("no change since {}\n", display_name(old));
  const auto breaking = static_cast<size_t>(std::ranges::count_if(changes, &Change::is_breaking));
  return text +
         fmt::format("{} since {}: {}\n", counted(changes.size(), "change"), display_name(old),
                     breaking == 0 ? style.paint(Color::kGreen, "none breaking")
                                   : style.paint(Color::kRed, with_commas(breaking) + " breaking"));
}

std::string render_changes_json(const FileResult& result, std::span<const Change> changes) {
  return report_line([&](JsonWriter& json) {
    write_result_members(json, result);
    json.key("valid").boolean(result.valid);
    json.key("changes").array([&] {
      for (const Change& change : changes) {
        json.object([&] {
          json.key("path").string(change.path.text());
          json.key("breaking").boolean(change.is_breaking());
          json.key("message").string(change.message);
          json.key("help").string(worded(change.remedy.value_or(Hint())));
        });
      }
    });
  });
}

}  // namespace tenvert
