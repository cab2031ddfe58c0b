#include "encoding/json/row_pattern.h"

#include <array>

#include "encoding/json/digits.h"
#include "encoding/json/number_token.h"

namespace tenvert {
namespace {

// These return where the value at `at` ends, or `at` for one that only the parser can judge.
size_t end_of_plain_string(Bytes text, size_t at) {
  const size_t end = end_of_plain_text(text, at + 1);
  return end < text.size() && text[end] == '"' ? end + 1 : at;
}

size_t end_of_number(Bytes text, size_t at) {
  if (std::ssize(text.substr(at)) >= kShortDecimalReach) {
    const size_t first = at + (text[at] == '-' ? 1 : 0);
    size_t end = first + Digits(&text[first]).count();
    const bool has_whole = end == first + 1 || (end > first && text[first] != '0');
    if (text[end] == '.' && is_digit(text[end + 1])) {
      end += 1 + Digits(&text[end + 1]).count();
      if (is_digit(text[end])) end += Digits(&text[end]).count();
    }
    if (has_whole && !is_word_character(text[end])) return end;
  }
  const std::string_view word = word_at(text, at);
  return is_number_token(word) ? at + word.size() : at;
}

// Returns its end, as those do.
size_t take_value(Bytes text, size_t at, JsonValue& value, std::deque<NumberRun>& runs) {
  const char* const start = &text[at];
  if (*start == '"') {
    const size_t end = end_of_plain_string(text, at);
    value = {JsonKind::kString, at, start + 1, end - at - 2};
    return end;
  }
  if (*start == '[') {
    auto run = scan_run(text.substr(at));
    if (!run) return at;
    value = {JsonKind::kRun, at, &runs.emplace_back(std::move(*run)), 0};
    return at + value.run().text.size();
  }
  if (*start >= 'a') {
    const std::string_view word = word_at(text, at);
    value = {word == "null" ? JsonKind::kNull : JsonKind::kBool, at, start, word.size()};
    return word == "true" || word == "false" || word == "null" ? at + word.size() : at;
  }
  const size_t end = end_of_number(text, at);
  value = {JsonKind::kNumber, at, start, end - at};
  return end;
}

}  // namespace

size_t end_of_plain_text(Bytes text, size_t at) {
  static constexpr auto kIsPlain = [] {
    std::array<bool, 256> plain{};
    for (size_t c = ' '; c < 0x80; ++c) plain[c] = c != '"' && c != '\\';
    return plain;
  }();
  while (at < text.size() && kIsPlain[static_cast<unsigned char>(text[at])]) ++at;
  return at;
}

void RowPattern::learn(Bytes text, const JsonValue& row, size_t end) {
  slots_.clear();
  size_t at = row.offset();
  for (const auto& [key, value] : row.members()) {
    slots_.push_back({text.substr(at, value.offset() - at), key.text(), key.offset() - at});
    at = value.offset();
    const size_t value_end = value.is_run()      ? at + value.run().text.size()
                             : value.is_string() ? end_of_plain_string(text, at)
                                                 : at + value.text().size();
    if (value_end == at) return slots_.clear();
    at = value_end;
  }
  closer_ = text.substr(at, end - at);
}

std::optional<size_t> RowPattern::match(Bytes text, size_t at, JsonMember* members,
                                        std::deque<NumberRun>& runs) const {
  for (const auto& [lead, name, key_at] : slots_) {
    if (text.size() - at <= lead.size() || !is_same_key({&text[at], lead.size()}, lead))
      return std::nullopt;
    JsonMember& member =
        *new (members++) JsonMember{{JsonKind::kString, at + key_at, name.data(), name.size()}};
    const size_t start = at + lead.size();
    at = take_value(text, start, member.value, runs);
    if (at == start) return std::nullopt;
  }
  if (!text.substr(at).starts_with(closer_)) return std::nullopt;
  return at + closer_.size();
}

}  // namespace tenvert
