#include "report/file_result.h"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "encoding/json/writer.h"
#include "report/hints.h"

namespace tenvert {
namespace {

void cut_excerpt(Bytes text, size_t line_start, size_t offset, LocatedFinding& located) {
  constexpr size_t kBefore = 36;
  constexpr size_t kWhole = 66;
  size_t begin = offset - line_start > kBefore + 8 ? offset - kBefore : line_start;
  while (begin < offset && is_utf8_continuation(text[begin])) ++begin;
  size_t end = std::min(text.size(), begin + kWhole);
  while (end > offset && end < text.size() && is_utf8_continuation(text[end])) --end;
  const size_t line_end = text.substr(0, end + 1).find_first_of("\r\n", offset);
  const auto show = [&](size_t stop) {
    std::string piece(text.substr(begin, stop - begin));
    std::ranges::replace(piece, '\t', ' ');
    return (begin > line_start ? "..." : "") + printable(piece);
  };
  located.caret = display_width(show(offset));
  located.excerpt =
      show(std::min(end, line_end)) + (line_end == Bytes::npos && end < text.size() ? "..." : "");
}

std::string render_finding(const std::string& file, const LocatedFinding& located,
                           std::string_view others, const Style& style) {
  const Finding& finding = located.finding;
  const Color ink = finding.severity == Severity::kError ? Color::kRed : Color::kYellow;
  const std::string path = printable(finding.place.path.text());
  const std::string place =
      located.line == 0 ? file : fmt::format("{}:{}:{}", file, located.line, located.column);
  std::string text = fmt::format(
      "{}: {}: {}{}\n", style.paint(Color::kBold, place),
      style.paint(ink, fmt::format("{}[{}]", located.severity(), located.rule())),
      located.line == 0 && !path.empty() ? path + ": " : "", printable(located.message()));
  if (located.line != 0) {
    const std::string margin = fmt::format("{:>4} |", located.line);
    text += fmt::format("{} {}\n{} {:{}}{}\n", style.paint(Color::kDim, margin), located.excerpt,
                        style.paint(Color::kDim, fmt::format("{:>{}}", '|', margin.size())), "",
                        located.caret, style.paint(ink, path.empty() ? "^" : "^ " + path));
  }
  text += others;
  if (!finding.help.empty())
    text += fmt::format("  {} {}\n", style.paint(Color::kCyan, "help:"),
                        printable(worded_as_help(finding.help)));
  return text;
}

// What a finding says, less the name of its tensor.
std::string finding_gist(const LocatedFinding& located) {
  const Finding& finding = located.finding;
  const std::string tensor = finding.place.path.without_index().text();
  std::string gist = absl::StrReplaceAll(finding.message, {{quote(tensor), ""}});
  // These rules quote one of the tensor's values as an example.
  if (finding.rule == Rule::kLossy || finding.rule == Rule::kValueRange)
    std::erase_if(gist, [](char c) {
      return is_digit(c) || std::string_view("+-.e, ").find(c) != Bytes::npos;
    });
  gist.append(located.severity()).append(located.rule());
  for (const Hint::Piece& piece : finding.help.pieces()) {
    const auto* const option = std::get_if<Option>(&piece);
    if (const auto* const prose = std::get_if<std::string>(&piece)) gist += *prose;
    if (option == nullptr || !option->value || *option->value == tensor) continue;
    gist += option->value->substr(option->value->starts_with(tensor + "=") ? tensor.size() : 0);
  }
  return absl::StrReplaceAll(gist, {{quote(tensor), ""}});
}

// The findings of a file that differ only in their tensor.
struct AlikeFindings {
  std::vector<std::string> tensors;
  size_t listed = 0;
  size_t count = 0;
  bool is_shown = false;

  void add(const Finding& finding) {
    std::string tensor = finding.place.path.without_index().text();
    if (std::ranges::find(tensors, tensor) == tensors.end()) tensors.push_back(std::move(tensor));
    ++listed;
    count += finding.count;
  }
  bool folds() const { return tensors.size() > 3; }
  // A finding's count may stand for further tensors.
  std::string others(const Style& style) const {
    return wrapped(fmt::format("also in {}{}: {}", count > listed ? "at least " : "",
                               counted(tensors.size() - 1, "tensor"),
                               printable(first_few(std::span(tensors).subspan(1)))),
                   style.width, "  ");
  }
};

}  // namespace

std::string LocatedFinding::message() const {
  if (finding.count == 1) return finding.message;
  return fmt::format("{} (and {} more)", finding.message, with_commas(finding.count - 1));
}

std::string LocatedFinding::full_message() const {
  return (finding.place.path.empty() ? "" : finding.place.path.text() + ": ") + message() +
         (finding.help.empty() ? "" : "; help: " + worded_as_help(finding.help));
}

std::vector<LocatedFinding> locate(const Findings& findings, const Input& input) {
  const Bytes text = input.original ? input.original->text.view : input.bytes();
  std::vector<LocatedFinding> all;
  for (Finding finding : findings.all()) {
    std::optional<size_t>& offset = finding.place.offset;
    if (offset && input.original) offset = input.original->offset_of(*offset);
    all.push_back({std::move(finding)});
  }
  std::ranges::stable_sort(all, {}, [](const LocatedFinding& located) {
    return located.finding.place.offset.value_or(SIZE_MAX);
  });
  size_t scanned = bom_length(text);
  size_t line_start = scanned;
  size_t line = 1;
  size_t column = 1;
  for (LocatedFinding& located : all) {
    if (!located.finding.place.offset || text.empty()) break;
    const size_t offset = std::clamp(*located.finding.place.offset, scanned, text.size());
    const Bytes passed = text.substr(scanned, offset - scanned);
    if (const size_t last_break = passed.rfind('\n'); last_break != Bytes::npos) {
      line += static_cast<size_t>(std::ranges::count(passed, '\n'));
      scanned = line_start = scanned + last_break + 1;
      column = 1;
    }
    column += count_characters(text.substr(scanned, offset - scanned));
    scanned = offset;
    located.line = line;
    located.column = column;
    cut_excerpt(text, line_start, offset, located);
  }
  return all;
}

std::string render_findings(const FileResult& result, const Style& style) {
  if (result.findings.empty()) return {};
  std::map<std::string, AlikeFindings> by_gist;
  std::vector<AlikeFindings*> groups;
  for (const LocatedFinding& located : result.findings) {
    // A finding with a line number is shown at that line, and is not folded.
    const bool may_fold = located.line == 0 && !located.finding.place.path.without_index().empty();
    groups.push_back(may_fold ? &by_gist[finding_gist(located)] : nullptr);
    if (may_fold) groups.back()->add(located.finding);
  }
  const std::string file = display_name(result.file);
  std::string text;
  for (size_t i = 0; i < groups.size(); ++i) {
    AlikeFindings* const alike = groups[i];
    if (alike == nullptr || !alike->folds()) {
      text += render_finding(file, result.findings[i], "", style);
    } else if (!std::exchange(alike->is_shown, true)) {
      LocatedFinding first = result.findings[i];
      first.finding.count = alike->count;
      text += render_finding(file, first, alike->others(style), style);
    }
  }
  return text;
}

void write_skipped(JsonWriter& json, std::span<const std::string> files) {
  json.key("skipped").array([&] {
    for (const std::string& file : files) json.string(file);
  });
}

void write_result_members(JsonWriter& json, const FileResult& result) {
  json.key("file").string(result.file);
  result.format.empty() ? json.key("format").null() : json.key("format").string(result.format);
  if (!result.failure.empty()) json.key("error").string(result.failure);
  if (!result.skipped.empty()) write_skipped(json, result.skipped);
  json.key("findings").array([&] {
    for (const LocatedFinding& located : result.findings) {
      json.object([&] {
        json.key("severity").string(located.severity());
        json.key("rule").string(located.rule());
        json.key("path").string(located.finding.place.path.text());
        located.line == 0 ? json.key("line").null() : json.key("line").number(located.line);
        located.line == 0 ? json.key("column").null() : json.key("column").number(located.column);
        json.key("message").string(located.finding.message);
        json.key("help").string(worded_as_help(located.finding.help));
        json.key("count").number(located.finding.count);
      });
    }
  });
}

}  // namespace tenvert
