#include "formats/csv/column.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "formats/csv/records.h"
#include "ops/select.h"

namespace tenvert::csv {
namespace {

using enum Spelling;

constexpr Spellings kWithPoint = {kPoint, kPointGroups, kGroupsOrList};
constexpr Spellings kWithComma = {kComma, kCommaGroups, kCommaOrList};
constexpr Spellings kWithEither = {kPointOrGroup, kCommaOrGroup};

bool is_numeric(std::optional<DType> dtype) {
  return dtype && (is_integer(*dtype) || is_float(*dtype));
}

class ColumnPlanner {
 public:
  ColumnPlanner(const Path& path, const ColumnProfile& column, const StatedDTypes& stated,
                const Evidence& table, Findings& findings)
      : path_(path), column_(column), stated_(stated), table_(table), findings_(findings) {}

  ColumnPlan plan() const {
    for (const auto& hint :
         {stated_.own, is_numeric(stated_.own) ? std::nullopt : stated_.numbers}) {
      if (hint && is_text(*hint)) return {path_, hint, false};
    }
    const ColumnKind kind = column_.kind();
    if (kind == ColumnKind::kBools) return {path_, DType::kBool};
    if (is_numeric(stated_.own) && (column_.numbers > 0 || column_.others == 0))
      return numbers(stated_.own);
    if (kind == ColumnKind::kStrayWord) refuse_stray_word();
    if (kind == ColumnKind::kText) return text();
    if (is_numeric(stated_.numbers)) return numbers(stated_.numbers);
    // numpy.savetxt writes only numbers, with whatever padding.
    if (kind == ColumnKind::kCodes && table_.separator != kBlanks && !stated_.only_input)
      return {path_, DType::kString};
    return numbers(std::nullopt);
  }

 private:
  Hint how_to_mend(const std::string& word) const {
    const Hint for_numbers =
        word.find("\u00a0") != std::string::npos
            ? "it has a no-break space (U+00A0); for numbers, remove that and any unit"
            : "for numbers, save them without units or notes, and leave missing ones empty";
    return for_numbers.then(Hint("for text, give {}", as_text()));
  }

  [[noreturn]] void refuse_stray_word() const {
    const ColumnProfile::Example& word = column_.first_of(kWords | Spellings{kBool});
    refuse(Rule::kValueType, {path_, word.offset},
           quote(word.cell) + " stands in a column of numbers", how_to_mend(word.cell));
  }

  ColumnPlan text() const {
    const size_t like_values = column_.numbers + column_.others - column_.texts;
    if (like_values >= column_.texts && !column_.spellings.intersects({kList, kZeroPadded})) {
      const ColumnProfile::Example& example = column_.first_of(
          column_.spellings.intersects(kWords) ? kWords : kGaps | Spellings{kBool});

      findings_.warn(Rule::kReinterpreted, {path_, example.offset},
                     fmt::format("the column {} is read as text, since {} is no number",
                                 quote(path_), quote(example.cell)),
                     how_to_mend(example.cell));
    }
    return {path_, DType::kString};
  }

  ColumnPlan numbers(std::optional<DType> stated) const {
    check_doubtful(stated);
    const char mark = decimal_mark(stated);
    const Spellings integers = Spellings{kInteger, kZeroPadded, kSpaceGroups, kSpacesOrList} |
                               (mark == '.' ? Spellings{kPointGroups, kGroupsOrList, kCommaOrGroup}
                                            : Spellings{kCommaGroups, kPointOrGroup});
    const bool is_whole = (column_.spellings - integers).empty();
    if (!stated && stated_.only_input && (is_whole || is_float(*stated_.only_input)))
      stated = stated_.only_input;
    return {path_, stated.value_or(is_whole ? DType::kInt64 : DType::kFloat64), !stated, mark,
            column_.spellings};
  }

  // The spellings that may as well be text, since nothing in the table shows them to be numbers.
  Spellings doubtful() const {
    const auto shows = [&](Spellings wanted) { return table_.numbers.intersects(wanted); };
    Spellings found;
    if (table_.separator != kBlanks) found.insert(kZeroPadded);
    if (table_.separator == ';') return found;
    if (table_.separator == ',' && !shows({kComma})) found.insert(kCommaOrList);
    if (!shows({kComma, kCommaOrList})) found.insert(kCommaGroups);
    if (!shows({kPointGroups}) && !column_.spellings.intersects({kPoint, kCommaOrGroup}))
      found.insert(kGroupsOrList);
    if (!shows({kSpaceGroups})) found.insert(kSpacesOrList);
    return found;
  }

  void check_doubtful(std::optional<DType> stated) const {
    if (is_stated_for_it(stated) || !column_.spellings.intersects(doubtful())) return;
    const auto& [spelling, cell, offset] = column_.first_of(doubtful());
    const DType number =
        column_.spellings.intersects(kGaps | Spellings{kPoint, kComma, kCommaOrList, kReal})
            ? DType::kFloat64
            : DType::kInt64;
    const Hint help("give {} for text, or {} for numbers", as_text(),
                    dtype_option(path_, stated.value_or(number)));
    if (!stated && spelling != kZeroPadded)
      refuse(Rule::kValueType, {path_, offset},
             quote(cell) + " may be one number, or text such as a list", help);
    if (!path_.empty())
      findings_.warn(Rule::kReinterpreted, {path_, offset},
                     quote(cell) + " may be text, but is read as a number", help);
  }

  // The column's own cells decide the mark, or else the other columns, or else the column's dtype.
  char decimal_mark(std::optional<DType> stated) const {
    const Hint help(
        "save the table with decimal points and without thousands separators; for text, give {}",
        as_text());
    const Spellings own = column_.spellings;
    if (own.intersects(kWithPoint) && own.intersects(kWithComma)) {
      const ColumnProfile::Example& point = column_.first_of(kWithPoint);
      const ColumnProfile::Example& comma = column_.first_of(kWithComma);
      refuse(Rule::kValueType, {path_, std::max(point.offset, comma.offset)},
             fmt::format("{} goes with a decimal point, but {} with a decimal comma",
                         quote(point.cell), quote(comma.cell)),
             help);
    }
    if (own.intersects(kWithComma)) return ',';
    if (own.intersects(kWithPoint) || !own.intersects(kWithEither)) return '.';
    const bool has_points = table_.numbers.intersects(kWithPoint);
    const bool has_commas = table_.numbers.intersects(kWithComma);
    if (has_points && !has_commas) return '.';
    if (has_commas && !has_points && table_.separator != ',') return ',';
    const bool is_comma = own.contains(kCommaOrGroup);
    if (!is_comma && table_.separator != ';' && has_commas == has_points) return '.';
    if (stated && is_stated_for_it(stated) && is_integer(*stated) &&
        is_comma != own.contains(kPointOrGroup))
      return is_comma ? '.' : ',';
    if (!is_comma && stated && is_float(*stated)) return '.';
    const ColumnProfile::Example& unclear =
        column_.first_of(is_comma ? Spellings{kCommaOrGroup} : kWithEither);
    const Hint as_fraction("{} for a fraction", dtype_option(path_, DType::kFloat64));
    refuse(Rule::kValueType, {path_, unclear.offset},
           quote(unclear.cell) + " may have a decimal mark or a thousands separator",
           help.then(Hint("{} for thousands", dtype_option(path_, DType::kInt64)), ", or ")
               .then(is_comma ? Hint() : as_fraction, ", or "));
  }

  // A --dtype for all numbers may be meant for the other columns.
  bool is_stated_for_it(std::optional<DType> stated) const {
    return stated && (stated == stated_.own || path_.empty());
  }
  Option as_text() const { return dtype_option(path_, DType::kString); }

  const Path& path_;
  const ColumnProfile& column_;
  const StatedDTypes& stated_;
  const Evidence& table_;
  Findings& findings_;
};

}  // namespace

ColumnPlan plan_column(const Path& path, const ColumnProfile& column, const StatedDTypes& stated,
                       const Evidence& table, Findings& findings) try {
  return ColumnPlanner(path, column, stated, table, findings).plan();
} catch (const DataError& data_error) {
  return {.path = path, .fault = data_error.finding};
}

Option dtype_option(const Path& path, DType dtype) {
  std::string name = path.text();
  if (name.find_first_of("*?\\") != std::string::npos) name = escaped_glob(name);
  return {Flag::kDtype, (name.empty() ? "" : name + "=") + std::string(name_of(dtype))};
}

}  // namespace tenvert::csv
