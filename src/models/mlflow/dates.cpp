#include "models/mlflow/dates.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <string>
#include <vector>

#include "base/text.h"

namespace tenvert::mlflow {
namespace {

enum class DateForm { kPlain, kZoned, kImpossible, kOther };

class IsoReader {
 public:
  explicit IsoReader(std::string_view text) : rest_(text) {}

  DateForm read() {
    const int year = field("", 4, 0);
    const int month = field("-", 2, 1);
    const int day = field("-", 2, 1);
    const int hour = field("T ", 2, 0);
    const int minute = field(":", 2, 0);
    const int second = field(":", 2, 0);
    if (fields_ == 6 && skip(".")) take_digits(rest_);
    const bool has_offset = fields_ > 3 && skip("+-");
    if (has_offset && take_digits(rest_).size() == 2 && skip(":")) take_digits(rest_);
    const bool is_zoned = has_offset || (fields_ > 3 && skip("Z"));
    if (!is_iso_ || !rest_.empty()) return DateForm::kOther;
    // These years are all that 64 bits of nanoseconds reach.
    const bool exists = year >= 1678 && year <= 2261 &&
                        (std::chrono::year(year) / month / day).ok() && hour < 24 && minute < 60 &&
                        second < 60;
    return !exists ? DateForm::kImpossible : is_zoned ? DateForm::kZoned : DateForm::kPlain;
  }

 private:
  bool skip(std::string_view marks) {
    const bool is_there = !rest_.empty() && marks.find(rest_[0]) != std::string_view::npos;
    if (is_there) rest_.remove_prefix(1);
    return is_there;
  }

  int field(std::string_view marks, size_t width, int absent) {
    if (has_ended_ || (!marks.empty() && !skip(marks))) {
      has_ended_ = true;
      return absent;
    }
    const std::string_view digits = take_digits(rest_);
    is_iso_ = is_iso_ && digits.size() == width;
    ++fields_;
    return is_iso_ ? static_cast<int>(to_integer<int64_t>(digits).value_or(0)) : 0;
  }

  std::string_view rest_;
  int fields_ = 0;
  bool has_ended_ = false;
  bool is_iso_ = true;
};

// 01/02/2024, 20240102 or Jan 5, 2024.
bool looks_like_date(std::string_view text) {
  constexpr auto kMonths = std::to_array<std::string_view>(
      {"jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"});
  const std::string lower = lowercase(text);
  const bool names_month = std::ranges::any_of(
      kMonths, [&](std::string_view month) { return lower.find(month) != std::string::npos; });
  if (names_month) return std::ranges::any_of(text, is_digit);
  text = trim(text);
  std::vector<uint64_t> numbers;
  while (numbers.size() < 3 && !text.empty() && is_digit(text[0])) {
    const std::string_view digits = take_digits(text);
    if (digits.size() == 8 && numbers.empty())
      return is_plain_date(std::string(digits).insert(6, "-").insert(4, "-"));
    numbers.push_back(to_integer<uint64_t>(digits).value_or(UINT64_MAX));
    if (text.find_first_of("/-.") == 0) text.remove_prefix(1);
  }
  std::ranges::sort(numbers);
  return numbers.size() == 3 && numbers[0] <= 12 && numbers[1] <= 31 && numbers[2] <= 2261;
}

}  // namespace

bool is_plain_date(std::string_view text) {
  return text.empty() || text == "NaT" || text == "now" || text == "today" ||
         IsoReader(text).read() == DateForm::kPlain;
}

bool check_date(std::string_view text, Parser parser, const Place& place, Findings& findings) {
  const DateForm form = IsoReader(text).read();
  if (is_plain_date(text) || (form == DateForm::kZoned && parser == Parser::kNumpy)) return true;
  const char* const help = "write it as in 2024-01-31 or 2024-01-31T12:00:00";
  if (form == DateForm::kOther && parser == Parser::kPandas && looks_like_date(text)) {
    findings.warn(Rule::kReinterpreted, place,
                  quote(text) + " is not in ISO 8601, so pandas guesses at it", help);
    return true;
  }
  if (form == DateForm::kZoned) {
    findings.error(Rule::kValueType, place,
                   quote(text) + " has a time zone, which MLflow refuses in a table",
                   "give the time in UTC, without Z or an offset");
  } else if (form == DateForm::kImpossible) {
    findings.error(Rule::kValueRange, place, quote(text) + " is no time in the years 1678 to 2261");
  } else {
    findings.error(Rule::kValueType, place, "expected a datetime, found " + quote(text), help);
  }
  return false;
}

}  // namespace tenvert::mlflow
