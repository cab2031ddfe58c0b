#include "formats/csv/plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "base/text.h"
#include "formats/common/body.h"

namespace tenvert::csv {
namespace {

class Planner {
 public:
  Planner(const Body& body, std::span<const ColumnProfile> profiles, const ReadContext& context)
      : body_(body),
        layout_(body.layout()),
        profiles_(profiles),
        options_(context.options),
        hints_(dtype_hints({}, context)),
        only_input_(only_input_dtype(body.names(), context.options)),
        findings_(context.findings),
        evidence_{layout_.separator} {
    for (size_t i = 0; i < profiles.size(); ++i) {
      if (profiles[i].kind() != ColumnKind::kNumbers) continue;
      const auto stated =
          hints_.by_path ? hints_.by_path(column_path(body, i).text()) : std::nullopt;
      if (!stated || !is_text(*stated))
        evidence_.numbers = evidence_.numbers | profiles[i].spellings;
    }
  }

  Plan plan() const { return layout_.has_header ? named_columns() : unnamed_columns(); }

 private:
  Plan named_columns() const {
    if (!options_.header) refuse_lone_title();
    Plan plan;
    std::unordered_set<std::string> names;
    for (size_t i = 0; i < profiles_.size(); ++i) {
      if (layout_.first_row[i].empty() && profiles_[i].is_blank()) {
        plan.columns.emplace_back();
        continue;
      }
      const Path path = column_path(body_, i);
      if (!names.insert(path.text()).second) {
        refuse(Rule::kDuplicateField, {path, layout_.begin},
               fmt::format("column {} has the name {}, as an earlier one does", i + 1, quote(path)),
               Hint("rename one of them, or give {} if this row holds values",
                    Option{Flag::kHeader, "no"}));
      }
      plan.columns.push_back(column_plan(path, profiles_[i]));
    }
    return plan;
  }

  Plan unnamed_columns() const {
    size_t width = profiles_.size();
    while (body_.rows() > 1 && width > 1 && profiles_[width - 1].is_blank()) --width;
    if (width < profiles_.size()) {
      findings_.warn(Rule::kReinterpreted, {"", layout_.begin},
                     "every row ends in an empty cell, which is not read as a column",
                     "write NaN in those cells to keep them");
    }
    ColumnProfile all;
    for (const ColumnProfile& column : profiles_.first(width)) all.merge(column);
    Plan plan;
    if (is_matrix(all, width)) {
      plan = {std::vector(width, column_plan("", all)), width};
    } else {
      if (!options_.header) refuse_word_below_numbers(width);
      for (size_t i = 0; i < width; ++i)
        plan.columns.push_back(column_plan(column_path(body_, i), profiles_[i]));
    }
    plan.columns.resize(profiles_.size());
    return plan;
  }

  bool is_matrix(const ColumnProfile& all, size_t width) const {
    for (size_t i = 0; i < width; ++i) {
      if (stated_dtype(column_path(body_, i)) != stated_dtype("")) return false;
    }
    const auto named = stated_dtype("");
    const auto stated = named ? named : hints_.numbers;
    if (stated && is_text(*stated)) return true;
    if (all.kind() != ColumnKind::kCodes)
      return all.kind() == ColumnKind::kNumbers || all.kind() == ColumnKind::kBools;
    return stated || only_input_ || width == 1 || layout_.separator == kBlanks;
  }

  // Numbers above a column of text may be its name.
  void refuse_word_below_numbers(size_t width) const {
    if (std::ranges::any_of(layout_.first_row, is_words, spelling_of)) return;
    for (size_t i = 0; i < width; ++i) {
      const Path path = column_path(body_, i);
      if (!profiles_[i].spellings.intersects(kWords) || stated_dtype(path)) continue;
      const ColumnProfile::Example& word = profiles_[i].first_of(kWords);
      refuse(Rule::kValueType, {"", word.offset}, "expected a number, found " + quote(word.cell),
             Hint("correct it; or give {} if the first row names the columns, or {} if this column "
                  "is text",
                  Option{Flag::kHeader, "yes"}, dtype_option(path, DType::kString)));
    }
  }

  // One cell of text makes the first row a header, so a title may pass for one.
  void refuse_lone_title() const {
    if (!std::ranges::all_of(std::span(layout_.first_row).subspan(1), &std::string::empty) ||
        std::ranges::all_of(profiles_.subspan(1), &ColumnProfile::is_blank))
      return;
    refuse(Rule::kMissingField, {"", layout_.begin},
           "this row has only its first cell, so it looks like a title, but no header with numbers "
           "below it follows",
           Hint("remove it, or give {} to read it as the header", Option{Flag::kHeader, "yes"}));
  }

  std::optional<DType> stated_dtype(const Path& path) const {
    return dtype_at(options_.named_dtypes, path.text());
  }

  ColumnPlan column_plan(const Path& path, const ColumnProfile& column) const {
    const auto own = hints_.by_path ? hints_.by_path(path.text()) : std::nullopt;
    return plan_column(path, column, {own, hints_.numbers, only_input_}, evidence_, findings_);
  }

  const Body& body_;
  const TableLayout& layout_;
  const std::span<const ColumnProfile> profiles_;
  const ReadOptions& options_;
  const DTypeHints hints_;
  const std::optional<DType> only_input_;
  Findings& findings_;
  Evidence evidence_;
};

}  // namespace

Path column_path(const Body& body, size_t column) {
  if (!body.layout().has_header) return item_path("", column);
  const bool is_named = !body.layout().first_row[column].empty();
  return is_named ? body.names()[column] : fmt::format("Unnamed: {}", column);
}

Plan plan_of(const Body& body, std::span<const ColumnProfile> profiles,
             const ReadContext& context) {
  return Planner(body, profiles, context).plan();
}

}  // namespace tenvert::csv
