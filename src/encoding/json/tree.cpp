#include "encoding/json/tree.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <memory>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/limits.h"
#include "base/text.h"
#include "encoding/json/number_reader.h"
#include "encoding/json/number_token.h"
#include "encoding/json/syntax.h"

namespace tenvert {

template <class T>
std::span<const T> JsonTree::keep(std::span<const T> items) {
  T* const kept = std::pmr::polymorphic_allocator<T>(&arena_).allocate(items.size());
  std::uninitialized_copy(items.begin(), items.end(), kept);
  return {kept, items.size()};
}

// Hands out the abridged text. The cursor's notes on a token are still current when the parser
// reports that token, since the parser reads only one character ahead, and only after a number.
class JsonTree::Cursor {
 public:
  class Iterator {
   public:
    using iterator_category = std::input_iterator_tag;
    using value_type = char;
    using difference_type = std::ptrdiff_t;
    using pointer = const char*;
    using reference = char;

    explicit Iterator(Cursor* cursor) : cursor_(cursor) {}
    // The parser reads each position once, so reading can do the advancing.
    char operator*() const { return cursor_->next(); }
    Iterator& operator++() { return *this; }
    bool operator==(const Iterator& /*end*/) const { return cursor_->reached_end(); }

   private:
    Cursor* cursor_;
  };

  Cursor(JsonTree& tree, size_t begin, size_t end, Deferred deferred)
      : tree_(tree), text_(tree.text_.substr(0, end)), at_(begin), deferred_(deferred) {}

  size_t position() const { return at_; }
  size_t token_start() const { return token_start_; }
  Bytes text() const { return text_; }
  const JsonValue& word() const { return word_; }
  bool string_is_abridged() const { return verbatim_end_ <= token_start_; }
  // What the array that has just opened stands for, if it is only measured.
  std::optional<JsonValue> take_measured() { return std::exchange(measured_, std::nullopt); }

  size_t depth = 0;  // of the arrays and objects that are open

 private:
  bool reached_end() {
    if (at_ < text_.size() || closer_ != '\0') return false;
    if (verbatim_end_ <= text_.size()) token_start_ = at_;
    return true;
  }

  char next() {
    if (closer_ != '\0') return std::exchange(closer_, '\0');
    if (at_ < verbatim_end_) return text_[at_++];
    const char c = text_[at_];
    if (is_space(c)) {
      while (at_ < text_.size() && is_space(text_[at_])) ++at_;
      return ' ';
    }
    token_start_ = at_;
    if (c == '"') return start_string();
    if (c == '[' && deferred_ != Deferred::kNone) return start_array();
    if (is_word_character(c)) return start_word();
    ++at_;
    // The parser would take NUL for the end, and skip a byte order mark.
    return c > 0 ? c : '?';
  }

  char start_string() {
    size_t end = end_of_plain_text(text_, ++at_);
    if (end < text_.size() && text_[end] == '"') {
      at_ = end + 1;
      closer_ = '"';
      return '"';
    }
    while (end < text_.size() && text_[end] != '"') end += text_[end] == '\\' ? size_t{2} : 1;
    verbatim_end_ = end + 1;
    return '"';
  }

  std::optional<LongArray> measure_long_array() const {
    const bool is_outer = deferred_ == Deferred::kLongArrays && depth <= 2;
    const Bytes start = text_.substr(at_, 256);
    const size_t first = start.find_first_not_of("[ \n\r\t");
    const bool is_text = first != Bytes::npos && start[first] == '"';
    if (!is_outer && !(is_text && deferred_ >= Deferred::kLongText)) return std::nullopt;
    auto array = scan_long_array(text_, at_);
    if (!array) return std::nullopt;
    array->tree = &tree_;
    array->is_innermost = !is_outer;
    return array;
  }

  char start_array() {
    if (auto run = scan_run(text_.substr(at_), tree_.cut_spacing_)) {
      measured_.emplace(JsonKind::kRun, at_, &tree_.runs_.emplace_back(std::move(*run)), 0);
      at_ += measured_->run().text.size() - 1;
      closer_ = ']';
    } else if (auto array = measure_long_array()) {
      measured_.emplace(at_, tree_.long_arrays_.emplace_back(std::move(*array)));
      at_ = measured_->long_array()->cuts.back() - 1;
      closer_ = measured_->long_array()->is_closed ? ']' : '?';
    }
    ++at_;
    return '[';
  }

  char start_word() {
    const std::string_view word = word_at(text_, at_);
    if (is_number_token(word)) {
      word_ = {JsonKind::kNumber, at_, word.data(), word.size()};
      at_ += word.size();
      return '0';
    }
    if (word != "true" && word != "false" && word != "null") return '?';
    word_ = {word == "null" ? JsonKind::kNull : JsonKind::kBool, at_, word.data(), word.size()};
    verbatim_end_ = at_ + word.size();
    return text_[at_++];
  }

  JsonTree& tree_;
  const Bytes text_;
  size_t at_;
  const Deferred deferred_;
  size_t token_start_ = 0;
  size_t verbatim_end_ = 0;
  char closer_ = '\0';  // of an abridged string or run
  JsonValue word_;
  std::optional<JsonValue> measured_;
};

// The parser's SAX handler.
class JsonTree::Builder {
 public:
  Builder(JsonTree& tree, Cursor& cursor)
      : tree_(tree), values_(tree.open_values_), cursor_(cursor), accepted_end_(cursor.position()) {
    values_.clear();
  }

  Parsed result() const { return {values_.front(), accepted_end_}; }

  bool null() { return add(cursor_.word()); }
  bool boolean(bool /*value*/) { return add(cursor_.word()); }
  bool number_unsigned(uint64_t /*zero*/) { return add(cursor_.word()); }
  static bool number_integer(int64_t /*never*/) { return false; }
  static bool number_float(double /*never*/, const std::string& /*text*/) { return false; }
  static bool binary(nlohmann::json::binary_t& /*never*/) { return false; }

  bool key(std::string& decoded) { return string(decoded); }
  bool string(std::string& decoded) {
    const size_t start = cursor_.token_start();
    if (cursor_.string_is_abridged()) {
      return add({JsonKind::kString, start, cursor_.text().data() + start + 1,
                  cursor_.position() - start - 2});
    }
    return add({JsonKind::kString, start, tree_.keep<char>(decoded).data(), decoded.size()});
  }

  bool start_object(size_t /*size*/) { return open(std::nullopt); }
  bool start_array(size_t /*size*/) { return open(cursor_.take_measured()); }
  bool end_array() { return close(JsonKind::kArray); }
  bool end_object() { return close(JsonKind::kObject); }

  bool parse_error(size_t /*position*/, const std::string& /*token*/,
                   const nlohmann::json::exception& /*error*/) {
    const Bytes text = cursor_.text();
    const auto token_from = [&](size_t at) {
      return std::min(text.find_first_not_of(" \n\r\t", at), text.size());
    };
    const size_t next = token_from(accepted_end_);
    const auto [separator, without, after] = what_follows();
    const bool is_separated = separator != '\0' && text.substr(next).starts_with(separator);
    const size_t start = is_separated ? token_from(next + 1) : next;
    const Bytes token =
        text.substr(start, cursor_.position() - std::min(start, cursor_.position()));
    if (token.starts_with('"') && !nlohmann::json::accept(token)) {
      throw DataError(explain_bad_string(text, start, cursor_.position() - 1));
    }
    throw DataError(explain_syntax(text, cursor_.token_start(), is_separated ? after : without));
  }

 private:
  struct Open {
    size_t offset;
    size_t first_value;
    bool is_object;
  };

  // What may come after the last token that the parser took.
  struct Sequel {
    char separator;
    Expected without_it;
    Expected after_it;
  };

  Sequel what_follows() const {
    using enum Expected;
    if (cursor_.depth == 0) return {'\0', kValue};
    const Open& inner = open_[cursor_.depth - 1];
    const size_t count = values_.size() - inner.first_value;
    if (count == 0) return {'\0', inner.is_object ? kKey : kValue};
    if (!inner.is_object) return {',', kNextItem, kValue};
    return count % 2 == 1 ? Sequel{':', kColon, kValue} : Sequel{',', kNextMember, kKey};
  }

  bool add(const JsonValue& value) {
    values_.push_back(value);
    const bool read_ahead = value.kind() == JsonKind::kNumber;
    accepted_end_ = read_ahead ? value.offset() + value.text().size() : cursor_.position();
    return true;
  }

  bool open(const std::optional<JsonValue>& measured) {
    const bool is_run = measured && measured->is_run();
    if (cursor_.depth + (is_run ? measured->run().shape.size() : 1) > kMaxJsonDepth) {
      refuse(Rule::kLimit, {"", cursor_.token_start()},
             fmt::format("the JSON is nested more than {} deep", kMaxJsonDepth));
    }
    open_[cursor_.depth++] = {cursor_.token_start(), values_.size(),
                              cursor_.text()[cursor_.token_start()] == '{'};
    accepted_end_ = cursor_.position();
    measured_ = measured;
    return true;
  }

  bool close(JsonKind kind) {
    const Open& opened = open_[--cursor_.depth];
    if (measured_) return add(*std::exchange(measured_, std::nullopt));
    const auto inner = std::span<const JsonValue>(values_).subspan(opened.first_value);
    JsonValue closed;
    if (kind == JsonKind::kArray) {
      closed = {kind, opened.offset, tree_.keep(inner).data(), inner.size()};
    } else {
      const size_t count = inner.size() / 2;
      auto* const kept = std::pmr::polymorphic_allocator<JsonMember>(&tree_.arena_).allocate(count);
      for (size_t i = 0; i < count; ++i) new (kept + i) JsonMember{inner[2 * i], inner[2 * i + 1]};
      closed = {kind, opened.offset, kept, count};
    }
    values_.resize(opened.first_value);
    return add(closed);
  }

  JsonTree& tree_;
  std::vector<JsonValue>& values_;
  Cursor& cursor_;
  size_t accepted_end_;
  std::array<Open, kMaxJsonDepth> open_;
  std::optional<JsonValue> measured_;  // closes at once, so it is the innermost
};

std::optional<JsonTree::Parsed> JsonTree::parse_like_last_row(size_t begin, size_t end) {
  if (last_row_.size() == 0) return std::nullopt;
  while (begin < end && is_space(text_[begin])) ++begin;
  const size_t earlier_runs = runs_.size();
  auto* const members =
      std::pmr::polymorphic_allocator<JsonMember>(&arena_).allocate(last_row_.size());
  if (const auto row_end = last_row_.match(text_.substr(0, end), begin, members, runs_)) {
    return Parsed{{JsonKind::kObject, begin, members, last_row_.size()}, *row_end};
  }
  runs_.resize(earlier_runs);
  last_row_ = {};
  return std::nullopt;
}

JsonTree::Parsed JsonTree::run_parser(size_t begin, size_t end, Deferred deferred) {
  Cursor cursor(*this, begin, end, deferred);
  Builder builder(*this, cursor);
  const size_t earlier_runs = runs_.size();
  try {
    nlohmann::json::sax_parse(Cursor::Iterator(&cursor), Cursor::Iterator(&cursor), &builder,
                              nlohmann::json::input_format_t::json, /*strict=*/false);
  } catch (const DataError&) {
    runs_.resize(earlier_runs);
    throw;
  }
  const Parsed parsed = builder.result();
  // Most trees hold one value.
  if (std::exchange(has_parsed_, true)) last_row_.learn(text_, parsed.value, parsed.end);
  return parsed;
}

JsonTree::Parsed JsonTree::parse(size_t begin, size_t end) {
  return parse(begin, end, Deferred::kLongArrays);
}

JsonTree::Parsed JsonTree::parse(size_t begin, size_t end, Deferred deferred) {
  if (deferred != Deferred::kNone) {
    if (const auto row = parse_like_last_row(begin, end)) return *row;
  }
  const size_t earlier_arrays = long_arrays_.size();
  try {
    return run_parser(begin, end, deferred);
  } catch (const DataError&) {
    // A fault within a long array comes first, and may have caused the present fault.
    std::list<LongArray> passed;
    passed.splice(passed.end(), long_arrays_,
                  std::next(long_arrays_.begin(), static_cast<ptrdiff_t>(earlier_arrays)),
                  long_arrays_.end());
    Findings findings;
    for (const LongArray& array : passed) check_syntax(array, findings);
    if (findings.has_errors()) throw DataError(findings.all()[0]);
    throw;
  }
}

bool JsonTree::take_separator(size_t& at, char closer) const {
  while (at < text_.size() && is_space(text_[at])) ++at;
  if (at == text_.size() || (text_[at] != ',' && text_[at] != closer)) {
    throw DataError(
        explain_syntax(text_, at, closer == ']' ? Expected::kNextItem : Expected::kNextMember));
  }
  return text_[at++] == ',';
}

void JsonTree::parse_piece(const LongArray& array, size_t piece, std::vector<JsonValue>& items) {
  const bool is_last = piece + 2 == array.cuts.size();
  size_t at = array.cuts[piece];
  do {
    const Parsed item = parse(at, text_.size(), deferred_within(array));
    items.push_back(item.value);
    at = item.end;
  } while (take_separator(at, ']') && (is_last || at < array.cuts[piece + 1]));
}

JsonValue JsonTree::parse_first_item(const LongArray& array) {
  const size_t earlier_runs = runs_.size();
  const size_t earlier_arrays = long_arrays_.size();
  const JsonValue first = parse(array.cuts[0], text_.size(), deferred_within(array)).value;
  // These runs are checked with the rest of the array.
  for (size_t i = earlier_runs; i < runs_.size(); ++i) runs_[i].checked = true;
  std::for_each(std::next(long_arrays_.begin(), static_cast<ptrdiff_t>(earlier_arrays)),
                long_arrays_.end(), [](const LongArray& inner) { inner.checked = true; });
  return first;
}

std::span<const JsonValue> JsonTree::parse_items(const LongArray& array) {
  if (array.items) return *array.items;
  array.checked = true;
  std::vector<JsonValue> items;
  for (size_t piece = 0; piece + 1 < array.cuts.size(); ++piece) parse_piece(array, piece, items);
  return *(array.items = keep<JsonValue>(items));
}

size_t JsonTree::parse_members(size_t begin, const std::function<void(const JsonMember&)>& visit) {
  const auto token_after = [&](size_t at) {
    return std::min(text_.find_first_not_of(" \n\r\t", at), text_.size());
  };
  const auto expect = [&](size_t at, char c, Expected expected) {
    if (!text_.substr(at).starts_with(c)) throw DataError(explain_syntax(text_, at, expected));
    return at;
  };
  size_t at = expect(token_after(begin), '{', Expected::kValue) + 1;
  if (text_.substr(token_after(at)).starts_with('}')) return token_after(at) + 1;
  do {
    clear();
    const Parsed key = parse(expect(token_after(at), '"', Expected::kKey), text_.size());
    const Parsed value =
        parse(expect(token_after(key.end), ':', Expected::kColon) + 1, text_.size());
    visit({key.value, value.value});
    at = value.end;
  } while (take_separator(at, '}'));
  return at;
}

void JsonTree::check_syntax(const LongArray& array, Findings& findings) const {
  JsonTree scratch(text_);
  findings.attempt([&] {
    for (size_t piece = 0; piece + 1 < array.cuts.size(); ++piece) {
      std::vector<JsonValue> items;
      scratch.parse_piece(array, piece, items);
      scratch.check_unread(findings);
      scratch.clear();
    }
  });
}

void JsonTree::clear() {
  last_row_ = {};
  has_parsed_ = false;
  runs_.clear();
  long_arrays_.clear();
  arena_.release();
}

JsonValue JsonTree::expand(const JsonValue& value) {
  if (!value.is_run()) return value;
  value.run().checked = true;
  return parse(value.offset(), value.offset() + value.run().text.size(), Deferred::kNone).value;
}

JsonValue JsonTree::make_object(size_t offset, std::span<const JsonMember> members) {
  return {JsonKind::kObject, offset, keep(members).data(), members.size()};
}

JsonValue JsonTree::make_array(size_t offset, std::span<const JsonValue> items) {
  return {JsonKind::kArray, offset, keep(items).data(), items.size()};
}

void JsonTree::check_unread(Findings& findings) {
  for (const LongArray& array : long_arrays_) {
    if (!std::exchange(array.checked, true)) check_syntax(array, findings);
  }
  const auto offset_of = [&](size_t index) {
    return static_cast<size_t>(runs_[index].text.data() - text_.data());
  };
  for (size_t i = 0; i < runs_.size(); ++i) {
    const NumberRun& run = runs_[i];
    if (std::exchange(run.checked, true)) continue;
    const JsonValue value(JsonKind::kRun, offset_of(i), &run, 0);
    try {
      if (run.has_quotes) {
        expand(value);
      } else {
        check_run_syntax(value, text_);
      }
    } catch (DataError& data_error) {
      // A run is counted by its commas, so a stray or missing comma gives a wrong count. If that
      // run is a first row, the error would be reported at the next row.
      const size_t next = offset_of(std::min(i + 1, runs_.size() - 1));
      const auto is_miscount = [&](const Finding& other) {
        const bool is_here = other.place.offset == value.offset();
        return other.rule == Rule::kRagged ? is_here || other.place.offset == next
                                           : is_here && other.rule == Rule::kElementCount;
      };
      findings.supersede(is_miscount, std::move(data_error.finding));
    }
  }
}

}  // namespace tenvert
