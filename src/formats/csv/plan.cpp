#include "formats/csv/plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "base/text.h"
#include "formats/common/body.h"

namespace tenvert::csv {
namespace {

constexpr Spellings kGaps = {Spelling::kBlank, Spelling::kMissing};
constexpr Spellings kWords = {Spelling::kAmount, Spelling::kText};
constexpr Spellings kWithPoint = {Spelling::kPoint, Spelling::kPointGroups};
constexpr Spellings kWithComma = {Spelling::kComma, Spelling::kCommaGroups};
constexpr Spellings kAmbiguous = {Spelling::kPointOrGroup, Spelling::kCommaOrGroup};
constexpr Spellings kNumbers =
    kWithPoint | kWithComma | kAmbiguous | Spellings{Spelling::kInteger, Spelling::kReal};

bool holds_numbers(const ColumnProfile& column) {
  return (column.spellings - kNumbers - kGaps).empty();
}
bool holds_bools(const ColumnProfile& column) {
  return (column.spellings - Spellings{Spelling::kBool}).empty();
}
bool is_blank(const ColumnProfile& column) {
  return (column.spellings - Spellings{Spelling::kBlank}).empty();
}

class Planner {
 public:
  Planner(const Body& body, std::span<const ColumnProfile> profiles, const ReadContext& context)
      : layout_(body.layout()),
        rows_(body.rows()),
        profiles_(profiles),
        header_(context.options.header),
        hints_(dtype_hints({}, context)),
        findings_(context.findings) {
    for (const ColumnProfile& column : profiles) {
      if (holds_numbers(column)) in_table_ = in_table_ | column.spellings;
    }
  }

  Plan plan() const { return layout_.has_header ? named_columns() : unnamed_columns(); }

 private:
  Plan named_columns() const {
    Plan plan;
    std::unordered_set<std::string> names;
    for (size_t i = 0; i < profiles_.size(); ++i) {
      const std::string& given = layout_.first_row[i];
      if (given.empty() && is_blank(profiles_[i])) {
        plan.columns.emplace_back();
        continue;
      }
      const std::string name = given.empty() ? fmt::format("Unnamed: {}", i) : given;
      if (!names.insert(name).second) {
        refuse(Rule::kDuplicateField, {name, layout_.begin},
               fmt::format("column {} has the name {}, as an earlier one does", i + 1, quote(name)),
               Hint("rename one of them, or give {} if this row holds values",
                    Option{Flag::kHeader, "no"}));
      }
      plan.columns.push_back(column_plan(name, profiles_[i]));
    }
    if (!header_) check_guessed_header();
    return plan;
  }

  Plan unnamed_columns() const {
    size_t width = profiles_.size();
    while (rows_ > 1 && width > 1 && is_blank(profiles_[width - 1])) --width;
    if (width < profiles_.size()) {
      findings_.warn(Rule::kReinterpreted, {"", layout_.begin},
                     "every row ends in an empty cell, which is not read as a column",
                     "write NaN in those cells to keep them");
    }
    ColumnProfile all;
    for (const ColumnProfile& column : profiles_.first(width)) {
      all.spellings = all.spellings | column.spellings;
      all.examples.insert(all.examples.end(), column.examples.begin(), column.examples.end());
    }
    std::ranges::stable_sort(all.examples, {}, &ColumnProfile::Example::offset);
    const bool is_all_text = hints_.numbers && is_text(*hints_.numbers);
    Plan plan;
    if (holds_numbers(all) || holds_bools(all) || is_all_text) {
      plan = {std::vector(width, column_plan("", all)), width};
    } else if (header_ || !all.spellings.intersects(kWords)) {
      for (size_t i = 0; i < width; ++i)
        plan.columns.push_back(column_plan(item_path("", i), profiles_[i]));
    } else {
      const ColumnProfile::Example& text = all.first_of(kWords);
      refuse(Rule::kValueType, {"", text.offset}, "expected a number, found " + quote(text.cell),
             Hint("correct it; or give {} if the first row names the columns, and {} to read each "
                  "column by itself",
                  Option{Flag::kHeader, "yes"}, Option{Flag::kHeader, "no"}));
    }
    plan.columns.resize(profiles_.size());
    return plan;
  }

  // One cell of text makes the first row a header, so a title or a row of values may pass for one.
  void check_guessed_header() const {
    const std::vector<std::string>& names = layout_.first_row;
    if (names[0].empty()) return;
    const bool is_lone =
        std::all_of(names.begin() + 1, names.end(), std::mem_fn(&std::string::empty));
    if (is_lone && !std::ranges::all_of(profiles_.subspan(1), is_blank)) {
      refuse(Rule::kMissingField, {"", layout_.begin},
             "this row has only its first cell, so it looks like a title with no header below it",
             Hint("remove it, or give {} to read it as the header", Option{Flag::kHeader, "yes"}));
    }
    for (size_t i = 0; i < names.size(); ++i) {
      if (!is_number(spelling_of(names[i])) || !holds_numbers(profiles_[i])) continue;
      const auto word = std::ranges::find_if(names, is_words, spelling_of);
      return findings_.warn(
          Rule::kReinterpreted, {"", layout_.begin},
          fmt::format("the first row has numbers, but is read as the header since {} is none",
                      quote(word != names.end() ? *word : names[0])),
          Hint("say which it is with {} or {}", Option{Flag::kHeader, "no"},
               Option{Flag::kHeader, "yes"}));
    }
  }

  ColumnPlan column_plan(const Path& path, const ColumnProfile& column) const {
    const auto wanted = hints_.by_path ? hints_.by_path(path.text()) : std::nullopt;
    for (const auto& hint : {wanted, hints_.numbers}) {
      if (hint && is_text(*hint)) return {path, hint, false};
    }
    if (holds_bools(column)) return {path, DType::kBool};
    const bool may_be_numbers = column.spellings.intersects(kNumbers) || holds_numbers(column);
    for (const auto& hint : {wanted, holds_numbers(column) ? hints_.numbers : std::nullopt}) {
      if (hint && may_be_numbers && (is_integer(*hint) || is_float(*hint)))
        return number_plan({path, hint, false}, column);
    }
    if (holds_numbers(column)) return number_plan({path}, column);
    if (column.values >= column.texts) {
      const ColumnProfile::Example& example = column.first_of(
          column.spellings.intersects(kWords) ? kWords : kGaps | Spellings{Spelling::kBool});
      findings_.warn(
          Rule::kReinterpreted, {path, example.offset},
          fmt::format("the column {} is read as text, since {} is no number", quote(path),
                      quote(example.cell)),
          example.cell.find("\u00a0") != std::string::npos
              ? "it has a no-break space (U+00A0); for numbers, remove that and any unit"
              : "for numbers, save them without units or notes, and leave missing ones empty");
    }
    return {path, DType::kString};
  }

  ColumnPlan number_plan(ColumnPlan plan, const ColumnProfile& column) const {
    try {
      plan.mark = decimal_mark(plan.path, column);
    } catch (const DataError& data_error) {
      return {.path = plan.path, .fault = data_error.finding};
    }
    const Spellings integers =
        plan.mark == '.'
            ? Spellings{Spelling::kInteger, Spelling::kPointGroups, Spelling::kCommaOrGroup}
            : Spellings{Spelling::kInteger, Spelling::kCommaGroups, Spelling::kPointOrGroup};
    if (!plan.dtype)
      plan.dtype = (column.spellings - integers).empty() ? DType::kInt64 : DType::kFloat64;
    return plan;
  }

  // The column's own cells decide, and failing that the other columns.
  char decimal_mark(const Path& path, const ColumnProfile& column) const {
    constexpr const char* kHelp =
        "save the table with decimal points and without thousands separators";
    const Spellings own = column.spellings;
    if (own.intersects(kWithPoint) && own.intersects(kWithComma)) {
      const ColumnProfile::Example& point = column.first_of(kWithPoint);
      const ColumnProfile::Example& comma = column.first_of(kWithComma);
      refuse(Rule::kValueType, {path, std::max(point.offset, comma.offset)},
             fmt::format("{} goes with a decimal point, but {} with a decimal comma",
                         quote(point.cell), quote(comma.cell)),
             kHelp);
    }
    if (own.intersects(kWithComma)) return ',';
    if (own.intersects(kWithPoint) || !own.intersects(kAmbiguous)) return '.';
    const bool has_points = in_table_.intersects(kWithPoint);
    const bool has_commas = in_table_.intersects(kWithComma);
    if (has_points && !has_commas) return '.';
    if (has_commas && !has_points && layout_.separator != ',') return ',';
    const ColumnProfile::Example& unclear = column.first_of(
        own.contains(Spelling::kCommaOrGroup) ? Spellings{Spelling::kCommaOrGroup} : kAmbiguous);
    const std::string doubt =
        quote(unclear.cell) + " may have a decimal mark or a thousands separator";
    if (own.contains(Spelling::kCommaOrGroup) || (has_commas && !has_points))
      refuse(Rule::kValueType, {path, unclear.offset}, doubt, kHelp);
    if (layout_.separator == ';') {
      findings_.warn(Rule::kReinterpreted, {path, unclear.offset},
                     doubt + ", and is read as a fraction", kHelp);
    }
    return '.';
  }

  const TableLayout& layout_;
  const size_t rows_;
  const std::span<const ColumnProfile> profiles_;
  const std::optional<bool> header_;
  const DTypeHints hints_;
  Findings& findings_;
  Spellings in_table_;
};

}  // namespace

Plan plan_of(const Body& body, std::span<const ColumnProfile> profiles,
             const ReadContext& context) {
  return Planner(body, profiles, context).plan();
}

}  // namespace tenvert::csv
