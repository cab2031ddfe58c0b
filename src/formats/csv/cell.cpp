#include "formats/csv/cell.h"

#include <algorithm>

#include "base/text.h"
#include "encoding/json/number_token.h"
#include "findings/finding.h"

namespace tenvert::csv {
namespace {

bool take(Bytes& text, Bytes prefix) {
  const bool found = text.starts_with(prefix);
  if (found) text.remove_prefix(prefix.size());
  return found;
}

bool is_one_of(Bytes cell, std::initializer_list<Bytes> lowercase_words) {
  constexpr size_t kLongestWord = 8;
  return cell.size() <= kLongestWord && std::ranges::count(lowercase_words, lowercase(cell)) > 0;
}

// Appends the groups of three digits that follow the first, and returns how many there are.
size_t take_groups(Bytes& text, char mark, std::string& digits) {
  for (const Bytes separator : {mark == '.' ? "," : ".", " ", "'", "\u00a0", "\u202f", "\u2019"}) {
    size_t groups = 0;
    for (Bytes rest = text; take(rest, separator); text = rest, ++groups) {
      const Bytes group = take_digits(rest);
      if (group.size() != 3) break;
      digits += group;
    }
    if (groups > 0) return groups;
  }
  return 0;
}

bool is_amount(Bytes cell) {
  constexpr size_t kLongestAmount = 40;
  if (cell.size() > kLongestAmount || std::ranges::none_of(cell, is_digit)) return false;
  std::string rest(cell);
  for (const Bytes sign : {"%", "$", "€", "£", "¥", "(", ")", "\u00a0"}) {
    if (const size_t at = rest.find(sign); at != std::string::npos) rest.erase(at, sign.size());
  }
  return rest.size() < cell.size() && (number_in(trim(rest), '.') || number_in(trim(rest), ','));
}

bool is_list(Bytes cell) {
  return cell.find_first_not_of("0123456789.-, ") == Bytes::npos &&
         cell.find_first_of(", ") != Bytes::npos && std::ranges::any_of(cell, is_digit);
}

// No item of a list starts with a zero, unless the item is 0 itself.
bool has_padded_part(Bytes cell, char separator) {
  return std::ranges::any_of(split(cell, separator),
                             [](Bytes part) { return part.size() > 1 && part[0] == '0'; });
}

// For a cell that is the same number with either decimal mark.
Spelling without_mark(Bytes cell, const Number& number) {
  if (!is_integer_token(number.token)) return Spelling::kReal;
  if (!is_list(cell)) return Spelling::kInteger;
  return has_padded_part(cell, ' ') ? Spelling::kSpaceGroups : Spelling::kSpacesOrList;
}

}  // namespace

std::optional<Number> number_in(Bytes cell, char mark) {
  Number number;
  std::string& token = number.token;
  if (!take(cell, "+") && (take(cell, "-") || take(cell, "\u2212"))) token = "-";
  Bytes whole = take_digits(cell);
  if (whole.empty() && is_one_of(cell, {"inf", "infinity"})) return Number{token + "Infinity"};
  const bool may_be_grouped = !whole.empty() && whole.size() <= 3 && whole[0] != '0';
  const bool has_whole = !whole.empty();
  for (; whole.size() > 1 && whole[0] == '0'; whole.remove_prefix(1)) number.is_zero_padded = true;
  token += has_whole ? whole : "0";
  const size_t groups = may_be_grouped && !cell.empty() ? take_groups(cell, mark, token) : 0;
  number.is_grouped = groups > 0;
  const bool is_ip_address = mark == ',' && groups == 3 && cell.empty();
  if (take(cell, {&mark, 1})) {
    const Bytes fraction = take_digits(cell);
    if (fraction.empty() ? !has_whole || mark == ',' : !has_whole && mark == ',') return {};
    token.append(".").append(fraction.empty() ? "0" : fraction);
  } else if (!has_whole || is_ip_address) {
    return {};
  }
  if (cell.empty()) return number;
  token += cell;
  return (cell[0] | 0x20) == 'e' && is_number_token(token) ? std::optional(number) : std::nullopt;
}

Spelling spelling_of(Bytes cell) {
  using enum Spelling;
  if (cell.empty()) return kBlank;
  if (std::ranges::all_of(cell, is_digit))
    return cell.size() > 1 && cell[0] == '0' ? kZeroPadded : kInteger;
  const auto with_point = number_in(cell, '.');
  const auto with_comma = number_in(cell, ',');
  if ((with_point && with_point->is_zero_padded) || (with_comma && with_comma->is_zero_padded))
    return kZeroPadded;
  if (with_point && with_comma) {
    if (with_point->token == with_comma->token) return without_mark(cell, *with_point);
    return with_point->is_grouped ? kCommaOrGroup : kPointOrGroup;
  }
  if (with_point) {
    if (!is_integer_token(with_point->token)) return kPoint;
    return cell.find(',') == 3 && is_digit(cell[0]) && !has_padded_part(cell, ',') ? kGroupsOrList
                                                                                   : kPointGroups;
  }
  if (with_comma) {
    if (is_integer_token(with_comma->token)) return kCommaGroups;
    const bool may_be_list =
        !with_comma->is_grouped && is_list(cell) && !has_padded_part(cell, ',');
    return may_be_list ? kCommaOrList : kComma;
  }
  if (is_one_of(cell, {"true", "false"})) return kBool;
  if (is_one_of(cell, {"na", "n/a", "nan", "-nan", "null", "none", "#n/a", "#na", "<na>"}))
    return kMissing;
  return is_amount(cell) ? kAmount : is_list(cell) ? kList : kText;
}

void require_utf8(Bytes cell, size_t offset) {
  if (is_utf8(cell)) return;
  refuse(Rule::kSyntax, {"", offset}, "this text is not UTF-8",
         "save the table as CSV UTF-8, or convert it, as with iconv -f WINDOWS-1252 -t UTF-8");
}

}  // namespace tenvert::csv
