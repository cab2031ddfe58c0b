#include "findings/pasted.h"

#include <array>
#include <string>

namespace tenvert {
namespace {

struct Pasted {
  std::string_view text;
  std::string_view name;
  std::string_view help;
};

constexpr std::string_view kCurlyQuotes = "curly quotes";
constexpr std::string_view kUseStraightQuotes = "use straight double quotes: \"";
constexpr std::array kPasted = std::to_array<Pasted>({
    {"\u201c", kCurlyQuotes, kUseStraightQuotes},
    {"\u201d", kCurlyQuotes, kUseStraightQuotes},
    {"\u201e", kCurlyQuotes, kUseStraightQuotes},
    {"\u2018", kCurlyQuotes, kUseStraightQuotes},
    {"\u2019", kCurlyQuotes, kUseStraightQuotes},
    {"\u00a0", "a no-break space (U+00A0)", "replace it with a plain space"},
    {"\u200b", "a zero-width space (U+200B)", "remove it"},
    {"\ufeff", "a byte order mark inside the text", "remove it"},
    {"\u2212", "the minus sign U+2212", "use a hyphen: -"},
    {"```", "a Markdown code fence", "remove the lines of backticks"},
});

}  // namespace

std::optional<Finding> explain_pasted(std::string_view text, size_t offset,
                                      std::string_view language) {
  if (offset >= text.size()) return std::nullopt;
  for (const auto& [start, name, help] : kPasted) {
    if (!text.substr(offset).starts_with(start)) continue;
    return Finding{Rule::kSyntax,
                   Severity::kError,
                   {"", offset},
                   std::string(language).append(" does not take ").append(name),
                   std::string(help)};
  }
  return std::nullopt;
}

}  // namespace tenvert
