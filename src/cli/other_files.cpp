#include "cli/other_files.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "cli/file_filter.h"

namespace tenvert {

void OtherFiles::add(FileResult result, std::string name, bool is_other) {
  is_other = is_other && may_fold_;
  (is_other ? other_names_ : wanted_names_).push_back(std::move(name));
  if (is_other) others_.push_back(held_.size());
  others_.empty() ? report_.add(std::move(result)) : held_.push_back(std::move(result));
}

void OtherFiles::finish() {
  constexpr size_t kMany = 3;
  if (others_.size() >= kMany) {
    const Option as_lines = {Flag::kFrom, "jsonl"};
    const bool may_be_instances = std::ranges::all_of(others_, [&](size_t position) {
      return held_[position].findings.at(0).finding.help.suggests(as_lines);
    });
    const Hint help =
        (may_be_instances ? Hint("if each is one instance, add {}", as_lines) : Hint())
            .then({"if they are no requests, add {}", excludes_for(other_names_, wanted_names_)});
    for (const size_t position : others_) {
      std::vector<LocatedFinding>& findings = held_[position].findings;
      findings.at(0).finding.help = help;
      if (report_.is_for_people()) findings.clear();
    }
    if (report_.is_for_people()) {
      held_[others_[0]].findings = {
          {{Rule::kUnknownFormat,
            Severity::kError,
            {},
            fmt::format("{} fit no schema of a tensor or a request: {}",
                        counted(others_.size(), "file"), first_few(other_names_)),
            help}}};
    }
  }
  for (FileResult& result : held_) report_.add(std::move(result));
}

}  // namespace tenvert
