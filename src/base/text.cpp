#include "base/text.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <utf8.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <numeric>
#include <vector>

namespace tenvert {
namespace {

// Insertions, deletions, substitutions and swaps of neighbours.
size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> before(b.size() + 1);
  std::vector<size_t> last(b.size() + 1);
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    before.swap(last);
    last.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({last[j] + 1, row[j - 1] + 1, last[j - 1] + (a[i - 1] != b[j - 1])});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], before[j - 2] + 1);
      }
    }
  }
  return row.back();
}

std::string comparable(std::string_view word) {
  constexpr size_t kLongestCompared = 100;
  std::string folded = lowercase(word.substr(0, kLongestCompared));
  std::erase_if(folded, [](char c) { return c == '_' || c == '-'; });
  return folded;
}

// A suggested name gets pasted into a shell, where a bare ' would end its quotes.
std::string quote_for_shell(std::string_view name) {
  const std::string quoted = quote(name);
  return '\'' + absl::StrReplaceAll(quoted.substr(1, quoted.size() - 2), {{"'", R"('\'')"}}) + '\'';
}

}  // namespace

bool is_utf8(std::string_view text) { return utf8::is_valid(text.begin(), text.end()); }

bool looks_like_text(std::string_view bytes) {
  // Whole blocks without a branch become vector code.
  constexpr size_t kBlock = 32;
  const auto is_binary = [](char c) -> uint8_t {
    return (uint8_t{static_cast<unsigned char>(c) < 0x20} | uint8_t{c == 0x7f}) &
           uint8_t{c != '\n'} & uint8_t{c != '\r'} & uint8_t{c != '\t'};
  };
  for (bytes = bytes.substr(0, 4096); bytes.size() >= kBlock; bytes.remove_prefix(kBlock)) {
    uint8_t found = 0;
    for (size_t i = 0; i < kBlock; ++i) found |= is_binary(bytes[i]);
    if (found != 0) return false;
  }
  return std::ranges::none_of(bytes, is_binary);
}

size_t count_characters(std::string_view text) {
  return text.size() - static_cast<size_t>(std::ranges::count_if(text, is_utf8_continuation));
}

std::string lowercase(std::string_view text) {
  return absl::AsciiStrToLower({text.data(), text.size()});
}

std::string_view trim(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

size_t bom_length(std::string_view text) { return text.starts_with("\xef\xbb\xbf") ? 3 : 0; }

template <class Integer>
std::optional<Integer> to_integer(std::string_view text) {
  Integer value{};
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc() || stop != end) return std::nullopt;
  return value;
}
template std::optional<int64_t> to_integer(std::string_view);
template std::optional<uint64_t> to_integer(std::string_view);

template <class Real>
std::optional<Real> to_real(std::string_view text) {
  const std::string terminated(text);
  char* end = nullptr;
  Real value = 0;
  if constexpr (std::is_same_v<Real, double>) {
    value = std::strtod(terminated.c_str(), &end);
  } else {
    value = std::strtold(terminated.c_str(), &end);
  }
  if (text.empty() || *end != '\0' || std::isnan(value)) return std::nullopt;
  return value;
}
template std::optional<double> to_real(std::string_view);
template std::optional<long double> to_real(std::string_view);

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (const auto part : absl::StrSplit(absl::string_view(text.data(), text.size()), separator)) {
    parts.push_back(trim({part.data(), part.size()}));
  }
  return parts;
}

std::vector<std::string_view> split_list(std::string_view text) {
  text = trim(text);
  if ((text.starts_with('[') && text.ends_with(']')) ||
      (text.starts_with('(') && text.ends_with(')'))) {
    text = text.substr(1, text.size() - 2);
  }
  std::vector<std::string_view> parts = split(text, ',');
  if (!parts.empty() && parts.back().empty()) parts.pop_back();
  return parts;
}

std::string quote(std::string_view text, size_t longest) {
  size_t kept = longest;
  if (text.size() <= kept) return fmt::format("'{}'", text);
  while (kept > 0 && is_utf8_continuation(text[kept])) --kept;
  return fmt::format("'{}...'", text.substr(0, kept));
}

std::string with_commas(size_t number) { return fmt::format("{}", fmt::group_digits(number)); }

std::string counted(size_t number, std::string_view noun) {
  return fmt::format("{} {}{}", with_commas(number), noun, number == 1 ? "" : "s");
}

std::string human_size(size_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  constexpr std::array kUnits = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  double size = static_cast<double>(bytes) / 1024;
  size_t unit = 0;
  for (; size >= 999.5; ++unit) size /= 1024;
  return fmt::format("{:.3g} {}", size, kUnits.at(unit));
}

std::string first_few(std::span<const std::string> names) {
  const auto listed = names.first(std::min<size_t>(names.size(), 5));
  const size_t more = names.size() - listed.size();
  return fmt::format("{}{}", fmt::join(listed, ", "),
                     more > 0 ? fmt::format(" and {} more", with_commas(more)) : "");
}

std::optional<std::string_view> nearest(std::string_view word,
                                        std::span<const std::string_view> candidates) {
  const std::string wanted = comparable(word);
  std::optional<std::string_view> best;
  size_t best_distance = (wanted.size() + 1) / 3 + 1;
  for (const std::string_view candidate : candidates) {
    const size_t distance = edit_distance(wanted, comparable(candidate));
    if (distance < best_distance) {
      best = candidate;
      best_distance = distance;
    }
  }
  return best;
}

std::string suggest(std::string_view word, std::span<const std::string_view> candidates,
                    std::string_view lead) {
  if (const auto match = nearest(word, candidates)) {
    return fmt::format("did you mean {}?", quote_for_shell(*match));
  }
  if (candidates.empty()) return {};
  std::vector<std::string> shown;
  for (const std::string_view name : candidates.first(std::min<size_t>(candidates.size(), 30))) {
    const bool is_plain = name.find_first_of(" '\"`$;&|<>(){}*?!#~\\") == std::string_view::npos;
    shown.push_back(is_plain ? std::string(name) : quote_for_shell(name));
  }
  return fmt::format("{} {}{}", lead, fmt::join(shown, ", "),
                     shown.size() < candidates.size() ? ", ..." : "");
}

std::string base64_encode(std::string_view bytes) {
  return absl::Base64Escape({bytes.data(), bytes.size()});
}

std::optional<std::string> base64_decode(std::string_view text) {
  // Abseil skips these characters, which no protobuf parser does.
  if (std::ranges::any_of(text, [](char c) { return c <= ' ' || c == '.'; })) return std::nullopt;
  std::string bytes;
  if (absl::Base64Unescape({text.data(), text.size()}, &bytes) ||
      absl::WebSafeBase64Unescape({text.data(), text.size()}, &bytes)) {
    return bytes;
  }
  return std::nullopt;
}

}  // namespace tenvert
