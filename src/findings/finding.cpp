#include "findings/finding.h"

#include <algorithm>

#include "base/text.h"

namespace tenvert {
namespace {

// How many findings of one rule are listed: at paths that differ only in numbers, and in all.
constexpr size_t kErrorsListedAlike = 10;
constexpr size_t kWarningsListedAlike = 3;
constexpr size_t kListedByRule = 100;

}  // namespace

void refuse(Rule rule, Place place, std::string message, Hint help) {
  throw DataError({rule, Severity::kError, std::move(place), std::move(message), std::move(help)});
}

void Findings::add(Finding finding) {
  const bool is_error = finding.severity == Severity::kError;
  if (ignored_.contains(finding.rule)) {
    if (is_error) ignored_error_ = finding.rule;
    return;
  }
  has_errors_ = has_errors_ || is_error;

  Tally& of_rule = by_rule_[{finding.rule, finding.severity}];
  if (of_rule.shown == kListedByRule) {
    findings_[of_rule.last].count += finding.count;
    return;
  }
  std::string pattern = finding.place.path.text();
  std::erase_if(pattern, is_digit);
  Tally& alike = by_pattern_[{finding.rule, finding.severity, std::move(pattern)}];
  if (alike.shown == (is_error ? kErrorsListedAlike : kWarningsListedAlike)) {
    findings_[alike.last].count += finding.count;
    return;
  }
  of_rule = {of_rule.shown + 1, findings_.size()};
  alike = {alike.shown + 1, findings_.size()};
  findings_.push_back(std::move(finding));
}

void Findings::error(Rule rule, Place place, std::string message, Hint help) {
  add({rule, Severity::kError, std::move(place), std::move(message), std::move(help)});
}

void Findings::error(Rule rule, Place place, std::string message,
                     const std::function<Hint()>& help) {
  const size_t listed = findings_.size();
  error(rule, std::move(place), std::move(message));
  if (findings_.size() > listed) findings_.back().help = help();
}

void Findings::warn(Rule rule, Place place, std::string message, Hint help) {
  add({rule, Severity::kWarning, std::move(place), std::move(message), std::move(help)});
}

void Findings::supersede(const std::function<bool(const Finding&)>& is_symptom, Finding cause) {
  const auto found = std::ranges::find_if(
      findings_, [&](const Finding& finding) { return finding.count == 1 && is_symptom(finding); });
  if (found == findings_.end() || ignored_.contains(cause.rule)) return add(std::move(cause));
  *found = std::move(cause);
}

void Findings::report_ignored_cause() {
  // A user who ignores unknown-format means to skip other kinds of file.
  if (has_errors_ || !ignored_error_ || ignored_error_ == Rule::kUnknownFormat) return;
  error(Rule::kEmptyInput, {}, "nothing of the file can be read, so nothing is checked",
        Hint("without {}, the report says why", Option{Flag::kIgnore, info(*ignored_error_).id}));
}

bool Findings::has(Rule rule) const {
  return std::ranges::find(findings_, rule, &Finding::rule) != findings_.end();
}

void Findings::merge(const Findings& part, const Path& prefix) {
  for (Finding finding : part.all()) {
    finding.place.path = joined_path(prefix, finding.place.path);
    add(std::move(finding));
  }
}

}  // namespace tenvert
