#include "formats/csv/profile.h"

#include <algorithm>

#include "base/text.h"

namespace tenvert::csv {

void ColumnProfile::add_example(Spelling spelling, Bytes cell, size_t offset) {
  if (spellings.contains(spelling)) return;
  spellings.insert(spelling);
  examples.push_back({spelling, std::string(cell), offset});
}

void ColumnProfile::add(Bytes cell, size_t offset) {
  cell = trim(cell);
  const Spelling spelling = spelling_of(cell);
  add_example(spelling, cell, offset);
  // 1 234.5 shows that spaces stand between thousands.
  if ((spelling == Spelling::kPoint || spelling == Spelling::kComma) &&
      cell.find(' ') != Bytes::npos)
    add_example(Spelling::kSpaceGroups, cell, offset);
  // 01.5 has a fraction too.
  if (spelling == Spelling::kZeroPadded && cell.find_first_of(".,eE") != Bytes::npos)
    add_example(cell.find(',') != Bytes::npos ? Spelling::kComma : Spelling::kReal, cell, offset);
  if (!is_gap(spelling)) ++(is_number(spelling) ? numbers : others);
  if (spelling >= Spelling::kList) ++texts;
}

void ColumnProfile::merge(const ColumnProfile& other) {
  for (const auto& [spelling, cell, offset] : other.examples) {
    add_example(spelling, cell, offset);
    Example& own = *std::ranges::find(examples, spelling, &Example::spelling);
    if (offset < own.offset) own = {spelling, cell, offset};
  }
  std::ranges::sort(examples, {}, &Example::offset);
  numbers += other.numbers;
  others += other.others;
  texts += other.texts;
}

ColumnKind ColumnProfile::kind() const {
  using enum Spelling;
  if (others == 0)
    return spellings.contains(kZeroPadded) ? ColumnKind::kCodes : ColumnKind::kNumbers;
  if (spellings == Spellings{kBool}) return ColumnKind::kBools;
  const bool holds_lists = spellings.contains(kList) &&
                           spellings.intersects({kCommaOrList, kGroupsOrList, kSpacesOrList});
  if (numbers == 0 || holds_lists || spellings.contains(kZeroPadded)) return ColumnKind::kText;
  return others == 1 || 10 * others < numbers + others ? ColumnKind::kStrayWord : ColumnKind::kText;
}

const ColumnProfile::Example& ColumnProfile::first_of(Spellings wanted) const {
  return *std::ranges::find_if(examples,
                               [&](const Example& one) { return wanted.contains(one.spelling); });
}

}  // namespace tenvert::csv
