#include "pipeline/value_rules.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "base/usage_error.h"
#include "pipeline/field_values.h"
#include "pipeline/value_places.h"
#include "tensor/scalar.h"

namespace tenvert {
namespace {

constexpr size_t kMostPathsSuggested = 1000;

bool holds_numbers(const Node& node) {
  return node.values() != nullptr && !is_text(node.values()->dtype());
}

bool is_number_in_words(std::string_view text) {
  const std::string word = lowercase(trim(text));
  return word == "nan" || word == "-nan" || to_real<long double>(word).has_value();
}

}  // namespace

class ValueRules::Walk {
 public:
  Walk(const ValueRules& rules, const Entry& entry, Bytes json, Findings& findings)
      : rules_(rules), entry_(entry), trail_(json, entry.first_row), findings_(findings) {}

  void visit(const Node& node, const Path& path,
             std::optional<ElementSearch::Step> step = std::nullopt) {
    trail_.enter(node, step);
    if (const auto* const items = node.items()) {
      const bool was_among_numbers = is_among_numbers_;
      is_among_numbers_ = is_among_numbers_ || std::ranges::any_of(*items, holds_numbers);
      for (size_t i = 0; i < items->size(); ++i) visit((*items)[i], item_path(path, i), i);
      is_among_numbers_ = was_among_numbers;
    } else if (const auto* const members = node.get<Struct>()) {
      for (const Member& member : *members)
        visit(member.node, member_path(path, member.name), member.name);
    } else if (const Tensor* const values = node.values()) {
      check(node, *values, path);
    } else if (const auto* const rows = node.get<JsonText>();
               rows != nullptr && rows->why_no_tensor) {
      Finding unchecked = *rows->why_no_tensor;
      unchecked.help = {"{} and {} check tensors alone", Flag::kFinite, Flag::kRange};
      findings_.add(std::move(unchecked));
    } else if (node.is<Invalid>() && !findings_.has_errors()) {
      findings_.error(rules_.finite_ ? Rule::kNotFinite : Rule::kOutOfBounds, {path, node.offset},
                      "these values are no tensor, so they cannot be checked",
                      Hint("validate without {} and {} says why", Flag::kServer, Flag::kIgnore));
    }
    trail_.leave();
  }

 private:
  void check(const Node& node, const Tensor& values, const Path& path) {
    if (is_text(values.dtype())) return check_text(node, values, path);
    const bool is_number = node.standing == Standing::kNumber;
    if (rules_.finite_) {
      // An infinity is a common sentinel, as in a best loss so far.
      const bool is_sentinel =
          is_number && values.dtype() == DType::kFloat64 &&
          !find_element<double>(values, [](double value) { return std::isnan(value); });
      report(Rule::kNotFinite, find_non_finite(values), "finite", node, values, path,
             is_sentinel ? Severity::kWarning : Severity::kError);
    }
    for (const Range& range : rules_.ranges_) {
      if (is_number && !range.path) continue;
      if (covers(range, path)) {
        range.is_matched->store(true, std::memory_order_relaxed);
        report(Rule::kOutOfBounds, find_outside(values, range.bounds), range.bounds.describe(),
               node, values, path);
      } else if (!*range.is_matched && !path.empty()) {
        const std::scoped_lock lock(rules_.seen_->mutex);
        if (rules_.seen_->paths.size() < kMostPathsSuggested)
          rules_.seen_->paths.insert(path.text());
      }
    }
  }

  bool covers(const Range& range, const Path& path) const {
    return !range.path || range.path->matches(path) ||
           (entry_.index && range.path->matches(joined_path(entry_.prefix(), path)));
  }

  // A number in quotes among bare ones is text to the reader, and would pass unchecked.
  void check_text(const Node& node, const Tensor& values, const Path& path) {
    if (!is_among_numbers_) return;
    const bool is_bounded = std::ranges::any_of(
        rules_.ranges_, [&](const Range& range) { return covers(range, path); });
    if (!rules_.finite_ && !is_bounded) return;
    const auto at = find_element<std::string_view>(values, is_number_in_words);
    if (!at) return;
    findings_.error(
        rules_.finite_ ? Rule::kNotFinite : Rule::kOutOfBounds, {path, node.offset},
        format_scalar(element_at(values, *at)) + " is text among numbers, so it cannot be checked",
        "write a number without quotes");
  }

  void report(Rule rule, const Violations& violations, const std::string& wanted, const Node& node,
              const Tensor& values, const Path& path, Severity severity = Severity::kError) {
    for (const size_t part : violations.first_few) {
      const size_t position = is_complex(values.dtype()) ? part / 2 : part;
      const Scalar value = element_at(values, position);

      const bool is_last = part == violations.first_few.back();
      findings_.add({rule, severity, trail_.place_of(node, path, position),
                     fmt::format("the value must be {}, found {}", wanted, format_scalar(value)),
                     "", is_last ? violations.count - violations.first_few.size() + 1 : 1});
    }
  }

  const ValueRules& rules_;
  const Entry& entry_;
  Trail trail_;
  Findings& findings_;

  bool is_among_numbers_ = false;
};

ValueRules::ValueRules(bool finite, std::span<const std::string> ranges)
    : finite_(finite), seen_(std::make_shared<SeenPaths>()) {
  for (const std::string& text : ranges) ranges_.push_back({PathBounds::parse(text)});
}

void ValueRules::check(const Entry& entry, Bytes json, Findings& findings) const {
  if (empty()) return;
  Walk walk(*this, entry, json, findings);
  const Document& document = entry.document;
  walk.visit(document.root, document.root_path());
  for (const Member& sibling : document.siblings) walk.visit(sibling.node, sibling.name);
  for (const Member& value : FieldValues(document).data) walk.visit(value.node, value.name);
  if (const Node* const parameters = entry.document.tensor_parameters())
    walk.visit(*parameters, "parameters");
}

void ValueRules::require_matches() const {
  for (const Range& range : ranges_) {
    if (!range.path || *range.is_matched) continue;
    const std::vector<std::string_view> paths(seen_->paths.begin(), seen_->paths.end());
    throw UsageError("--range " + quote(range.path->text()) + " matches no tensor of numbers",
                     paths.empty() ? "no tensor of numbers has a name, so leave out the path"
                                   : suggest(range.path->text(), paths, "the paths are"));
  }
}

}  // namespace tenvert
