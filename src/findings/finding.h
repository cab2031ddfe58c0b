#pragma once

#include <exception>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "base/enum_set.h"
#include "base/hint.h"
#include "findings/place.h"
#include "findings/rule.h"

namespace tenvert {

enum class Severity { kError, kWarning };

struct Finding {
  Rule rule;
  Severity severity;
  Place place;
  std::string message;
  Hint help;
  size_t count = 1;  // of this fault and the like ones that are not listed
  // The message says which part of a sharded checkpoint or a folder it is about.
  bool names_part = false;
};

// A fault after which the tensor or file at hand cannot be read or written any further.
// Findings::attempt turns it back into data.
struct DataError : std::exception {
  explicit DataError(Finding cause) : finding(std::move(cause)) {}
  const char* what() const noexcept override { return finding.message.c_str(); }
  Finding finding;
};

[[noreturn]] void refuse(Rule rule, Place place, std::string message, Hint help = {});

// One file's findings. Repeats are folded into a count, so memory stays bounded.
class Findings {
 public:
  explicit Findings(EnumSet<Rule> ignored = {}) : ignored_(ignored) {}

  void add(Finding finding);
  void error(Rule rule, Place place, std::string message, Hint help = {});
  void warn(Rule rule, Place place, std::string message, Hint help = {});
  // Takes a help that is costly to make, and makes it only if the finding will be listed.
  void error(Rule rule, Place place, std::string message, const std::function<Hint()>& help);
  // Adds `cause`, in place of its first symptom that stands for no other findings.
  void supersede(const std::function<bool(const Finding&)>& is_symptom, Finding cause);
  // Adds the findings of a part, whose paths start at `prefix`.
  void merge(const Findings& part, const Path& prefix = {});

  // Reports why nothing of a file was read, even under --ignore, so that the file cannot pass
  // unread.
  void report_ignored_cause();

  // Runs `step`, and records its DataError if there is one.
  template <class Step>
  bool attempt(Step&& step) {
    try {
      std::forward<Step>(step)();
      return true;
    } catch (DataError& data_error) {
      add(std::move(data_error.finding));
      return false;
    }
  }

  const std::vector<Finding>& all() const { return findings_; }
  bool has(Rule rule) const;
  bool has_ignored_error() const { return ignored_error_.has_value(); }
  bool has_errors() const { return has_errors_; }
  bool passes(bool strict) const { return strict ? findings_.empty() : !has_errors_; }

 private:
  struct Tally {
    size_t shown = 0;
    size_t last = 0;  // index into findings_
  };

  EnumSet<Rule> ignored_;
  std::optional<Rule> ignored_error_;
  std::vector<Finding> findings_;
  std::map<std::tuple<Rule, Severity, std::string>, Tally> by_pattern_;
  std::map<std::pair<Rule, Severity>, Tally> by_rule_;
  bool has_errors_ = false;
};

}  // namespace tenvert
