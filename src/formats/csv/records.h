#pragma once

#include <deque>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/enum_set.h"

namespace tenvert::csv {

// As a separator, a space stands for any run of blanks.
inline constexpr char kBlanks = ' ';

enum class RowKind {
  kFilled,
  kEmptyCells,
  kBlankLine,  // or a comment among numbers that blanks separate
};

struct Syntax {
  char separator;
  // Whether the blanks around an unquoted cell are no part of it.
  bool is_padded = true;
  EnumSet<RowKind> rows = {RowKind::kFilled};
};

// Steps through the rows of a part of a file, passing over the kinds that its syntax leaves out. A
// row without a quoted cell is only cut at its separators, and never copied.
class Records {
 public:
  Records(Bytes file, Syntax syntax, size_t begin, size_t end = Bytes::npos);

  // Returns whether there is another row. Refuses with `syntax`.
  bool next();

  size_t begin() const { return begin_; }
  size_t end() const { return at_; }
  RowKind kind() const { return kind_; }
  bool is_quoted() const { return is_quoted_; }
  // The row's first line, which is the whole row unless a cell is quoted.
  Bytes line() const { return line_; }
  // Whether a cell starts right after its separator, with no blank between.
  bool has_tight_cell() const;
  // The cells stay valid until the next row is read.
  const std::vector<Bytes>& cells();
  // Where a cell starts in the file. In a row with quotes, where the row starts.
  size_t offset_of(Bytes cell) const {
    return is_quoted_ ? begin_ : begin_ + static_cast<size_t>(cell.data() - line_.data());
  }

 private:
  Bytes take_line();
  void end_line(size_t at);
  RowKind read_row();
  void split_at_blanks();
  bool has_quoted_cell();
  void parse_quoted();
  std::string take_quoted_cell();

  Bytes text_;
  Syntax syntax_;
  size_t at_;
  size_t begin_ = 0;
  // The next line feed, which is far ahead if lines end in carriage returns alone.
  size_t line_feed_ = 0;
  Bytes line_;
  RowKind kind_ = RowKind::kFilled;
  bool is_quoted_ = false;
  bool is_quoted_tightly_ = false;
  std::vector<Bytes> cells_;
  std::deque<std::string> unquoted_;
};

}  // namespace tenvert::csv
