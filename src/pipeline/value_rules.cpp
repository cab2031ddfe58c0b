#include "pipeline/value_rules.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "base/usage_error.h"
#include "encoding/json/element_search.h"
#include "pipeline/field_values.h"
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

struct ElementIndex {
  Shape index;
  size_t within_row = 0;
};

ElementIndex index_in(const Tensor& tensor, size_t position) {
  if (tensor.ndim() == 0) return {};
  return {unravel(position, tensor.shape()),
          position % (tensor.count() / static_cast<size_t>(tensor.shape()[0]))};
}

ElementIndex index_in(const Ragged::Nesting& nesting, size_t position) {
  Shape index;
  size_t item = position;
  for (size_t depth = nesting.ends.size(); depth-- > 0;) {
    const std::vector<size_t>& ends = nesting.ends[depth];
    const auto list = static_cast<size_t>(std::ranges::upper_bound(ends, item) - ends.begin());
    index.insert(index.begin(), static_cast<int64_t>(item - nesting.extent(depth, list).first));
    item = list;
  }
  index.insert(index.begin(),
               static_cast<int64_t>(nesting.present ? (*nesting.present)[item] : item));
  for (size_t depth = 0; depth < nesting.ends.size(); ++depth)
    item = nesting.extent(depth, item).first;
  return {index, position - item};
}

}  // namespace

class ValueRules::Walk {
 public:
  Walk(const ValueRules& rules, const Entry& entry, Bytes json, Findings& findings)
      : rules_(rules), entry_(entry), json_(json), findings_(findings) {}

  void visit(const Node& node, const Path& path) {
    ancestors_.push_back(node.values_offset ? node.values_offset : node.offset);
    if (const auto* const items = node.items()) {
      const bool was_among_numbers = is_among_numbers_;
      is_among_numbers_ = is_among_numbers_ || std::ranges::any_of(*items, holds_numbers);
      for (size_t i = 0; i < items->size(); ++i) visit_child((*items)[i], i, item_path(path, i));
      is_among_numbers_ = was_among_numbers;
    } else if (const auto* const members = node.get<Struct>()) {
      for (const Member& member : *members)
        visit_child(member.node, member.name, member_path(path, member.name));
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
    ancestors_.pop_back();
  }

 private:
  void visit_child(const Node& child, ElementSearch::Step step, const Path& path) {
    steps_.push_back(step);
    visit(child, path);
    steps_.pop_back();
  }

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
      ElementIndex at = node.is<Ragged>() ? index_in(*node.get<Ragged>()->nesting, position)
                                          : index_in(values, position);
      if (!at.index.empty()) at.index[0] += static_cast<int64_t>(entry_.first_row);
      const bool is_last = part == violations.first_few.back();
      findings_.add({rule,
                     severity,
                     {element_path(path, at.index), find_offset(value, position, at)},
                     fmt::format("the value must be {}, found {}", wanted, format_scalar(value)),
                     "",
                     is_last ? violations.count - violations.first_few.size() + 1 : 1});
    }
  }

  // Finds a value in the JSON. A tensor is either one array there, or is spread over the rows that
  // start at its node or at an ancestor.
  std::optional<size_t> find_offset(const Scalar& value, size_t position, const ElementIndex& at) {
    // A search passes over the text, and no more than these are listed.
    constexpr size_t kMostSearches = 100;
    if (json_.empty() || !ancestors_.back() || ++searches_ > kMostSearches) return std::nullopt;
    const ElementSearch search(json_, to_double(value));
    std::optional<size_t> found = search.in_value(ancestors_.back().value_or(0), position);
    for (size_t depth = 0; !found && !at.index.empty() && depth < ancestors_.size(); ++depth) {
      const std::optional<size_t> first_row = ancestors_[depth];
      if (first_row)
        found = search.in_rows(*first_row, static_cast<size_t>(at.index[0]),
                               std::span(steps_).subspan(depth), at.within_row);
    }
    return found;
  }

  const ValueRules& rules_;
  const Entry& entry_;
  const Bytes json_;
  Findings& findings_;
  // The offsets of the nodes from the root to the one at hand, and the steps between them.
  std::vector<std::optional<size_t>> ancestors_;
  std::vector<ElementSearch::Step> steps_;
  size_t searches_ = 0;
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
