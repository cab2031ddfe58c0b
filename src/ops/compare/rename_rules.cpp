#include "ops/compare/rename_rules.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <compare>
#include <map>
#include <optional>
#include <queue>
#include <set>
#include <tuple>

#include "base/text.h"

namespace tenvert {
namespace {

using Words = std::span<const std::string_view>;

bool is_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c & 0x80) != 0;
}

// Runs of letters, runs of digits, and each other character.
std::vector<std::string_view> words_of(std::string_view name) {
  std::vector<std::string_view> words;
  while (!name.empty()) {
    const auto kind = is_digit(name[0]) ? is_digit : is_letter;
    const auto length = static_cast<size_t>(std::ranges::find_if_not(name, kind) - name.begin());
    words.push_back(name.substr(0, std::max<size_t>(length, 1)));
    name.remove_prefix(words.back().size());
  }
  return words;
}

std::string backslashed(std::string_view text, std::string_view special) {
  std::string escaped;
  for (const char c : text) {
    if (special.find(c) != std::string_view::npos) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

// A rule whose groups are still open. A slot is a word that the new name takes from the old one.
struct RuleForm {
  std::vector<std::string> pattern = {""};  // the text around the slots
  std::vector<std::string> text = {""};     // the same for the new name,
  std::vector<size_t> text_slots;           // and the slots between that

  auto operator<=>(const RuleForm&) const = default;
};

// The names that one form fits, and the words that they have in its slots.
struct FormUse {
  std::vector<size_t> names;
  std::vector<std::set<std::string_view>> slots;
};

enum class Slots { kNone, kNumbers, kWords };

// For the middles of two names. The anchors say whether those reach the start and the end.
std::pair<RuleForm, std::vector<std::string_view>> form_of(Words from, Words to,
                                                           std::pair<bool, bool> anchors,
                                                           Slots kind) {
  constexpr size_t kMostGroups = 9;
  std::vector<std::optional<size_t>> source(to.size());
  std::vector<std::string_view> values;
  RuleForm form;
  if (anchors.first) form.pattern.back() += '^';
  for (const std::string_view word : from) {
    const bool may_vary = (kind != Slots::kNone && is_digit(word[0])) ||
                          (kind == Slots::kWords && is_letter(word[0]));
    size_t at = may_vary && values.size() < kMostGroups ? 0 : to.size();
    while (at < to.size() && (source[at] || to[at] != word)) ++at;
    if (at == to.size()) {
      form.pattern.back() += as_rename_pattern(word);
      continue;
    }
    source[at] = values.size();
    values.push_back(word);
    form.pattern.emplace_back();
  }
  if (anchors.second) form.pattern.back() += '$';
  for (size_t at = 0; at < to.size(); ++at) {
    if (const auto slot = source[at]) {
      form.text_slots.push_back(*slot);
      form.text.emplace_back();
    } else {
      form.text.back() += as_rename_text(to[at]);
    }
  }
  return {std::move(form), std::move(values)};
}

// The REGEX and the TEXT. A slot that always has one word needs no group.
std::pair<std::string, std::string> spelled(const RuleForm& form, const FormUse& use) {
  std::string pattern = form.pattern[0];
  std::vector<std::string> stands_for;
  size_t groups = 0;
  for (const std::set<std::string_view>& words : use.slots) {
    const bool are_numbers =
        std::ranges::all_of(words, [](std::string_view word) { return is_digit(word[0]); });
    pattern += words.size() == 1 ? std::string(*words.begin())
               : are_numbers     ? R"((\d+))"
                                 : fmt::format("({})", fmt::join(words, "|"));
    stands_for.push_back(words.size() == 1 ? std::string(*words.begin())
                                           : fmt::format("\\{}", ++groups));
    pattern += form.pattern[stands_for.size()];
  }
  std::string text = form.text[0];
  for (size_t i = 0; i < form.text_slots.size(); ++i)
    text += stands_for[form.text_slots[i]] + form.text[i + 1];
  return {std::move(pattern), std::move(text)};
}

// Each change gives several forms: for the whole name or without the words that both names start
// or end with, and with more or fewer slots.
void add_forms(size_t name, const NameChange& change, std::map<RuleForm, FormUse>& forms) {
  const std::vector<std::string_view> from = words_of(change.from), to = words_of(change.to);
  const auto shared = [](const auto& a, const auto& a_end, const auto& b, const auto& b_end) {
    return static_cast<size_t>(std::mismatch(a, a_end, b, b_end).first - a);
  };
  const size_t shorter = std::min(from.size(), to.size());
  const size_t ending = shared(from.rbegin(), from.rend(), to.rbegin(), to.rend());
  const size_t start =
      std::min(shared(from.begin(), from.end(), to.begin(), to.end()), shorter - ending);
  // A separator that is kept ends the word before it.
  const std::set<size_t> ends = {0, ending, ending - std::min<size_t>(ending, 1),
                                 std::min<size_t>(ending, 1)};
  for (const size_t last : ends) {
    for (const size_t first : std::set<size_t>{0, start, start - std::min<size_t>(start, 1)}) {
      const auto middle = [&](Words words) {
        return words.subspan(first, words.size() - first - last);
      };
      if (middle(from).empty() && first > 0 && last > 0) continue;
      for (const Slots kind : {Slots::kNone, Slots::kNumbers, Slots::kWords}) {
        auto [form, values] = form_of(middle(from), middle(to), {first == 0, last == 0}, kind);
        FormUse& use = forms[std::move(form)];
        if (use.names.empty() || use.names.back() != name) use.names.push_back(name);
        use.slots.resize(values.size());
        for (size_t slot = 0; slot < values.size(); ++slot) use.slots[slot].insert(values[slot]);
      }
    }
  }
}

// Applies the rule, unless it would give some name a wrong form.
bool try_rule(const std::pair<std::string, std::string>& rule, std::span<const NameChange> changes,
              std::vector<bool>& is_done) {
  const RE2 pattern(rule.first, RE2::Quiet);
  std::vector<size_t> mended;
  for (size_t i = 0; pattern.ok() && i < changes.size(); ++i) {
    std::string name = is_done[i] ? changes[i].to : changes[i].from;
    if (RE2::GlobalReplace(&name, pattern, rule.second) == 0) continue;
    if (name != changes[i].to) return false;
    if (!is_done[i]) mended.push_back(i);
  }
  for (const size_t i : mended) is_done[i] = true;
  return !mended.empty();
}

}  // namespace

std::string as_rename_pattern(std::string_view text) {
  return backslashed(text, R"(\.^$|?*+()[]{}=)");
}
std::string as_rename_text(std::string_view text) { return backslashed(text, "\\"); }

std::vector<std::string> rename_rules(std::span<const NameChange> changes) {
  std::map<RuleForm, FormUse> forms;
  std::vector<bool> is_done(changes.size());
  for (size_t i = 0; i < changes.size(); ++i) {
    is_done[i] = changes[i].from == changes[i].to;
    if (!is_done[i]) add_forms(i, changes[i], forms);
  }
  // The rule for the most names goes first, and among those the shortest.
  using Ranked = std::tuple<size_t, ptrdiff_t, std::pair<std::string, std::string>, const FormUse*>;
  std::priority_queue<Ranked> queue;
  for (const auto& [form, use] : forms) {
    if (use.names.size() < 2) continue;
    auto rule = spelled(form, use);
    queue.emplace(use.names.size(), -std::ssize(rule.first) - std::ssize(rule.second),
                  std::move(rule), &use);
  }
  std::vector<std::string> rules;
  while (!queue.empty()) {
    auto [count, brevity, rule, use] = queue.top();
    queue.pop();
    const auto left = static_cast<size_t>(
        std::ranges::count_if(use->names, [&](size_t i) { return !is_done[i]; }));
    if (left < count) {
      if (left > 1) queue.emplace(left, brevity, rule, use);
    } else if (try_rule(rule, changes, is_done)) {
      rules.push_back(rule.first + '=' + rule.second);
    }
  }
  for (size_t i = 0; i < changes.size(); ++i) {
    if (!is_done[i])
      rules.push_back('^' + as_rename_pattern(changes[i].from) +
                      "$=" + as_rename_text(changes[i].to));
  }
  return rules;
}

}  // namespace tenvert
