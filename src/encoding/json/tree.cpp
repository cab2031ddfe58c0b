#include "encoding/json/tree.h"

#include <fmt/format.h>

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
namespace {

// The characters that a string holds as they are.
constexpr auto kIsPlain = [] {
  std::array<bool, 256> plain{};
  for (size_t c = ' '; c < 0x80; ++c) plain[c] = c != '"' && c != '\\';
  return plain;
}();

}  // namespace

// Hands out the abridged text. What it notes about a token is still current when the parser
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

  Cursor(JsonTree& tree, size_t begin, size_t end, bool find_runs)
      : tree_(tree), text_(tree.text_.substr(0, end)), at_(begin), find_runs_(find_runs) {}

  size_t position() const { return at_; }
  size_t token_start() const { return token_start_; }
  Bytes text() const { return text_; }
  const JsonValue& word() const { return word_; }
  bool string_is_abridged() const { return verbatim_end_ <= token_start_; }
  const NumberRun* take_run() { return std::exchange(run_, nullptr); }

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
    if (c == '[' && find_runs_) return start_array();
    if (is_word_character(c)) return start_word();
    ++at_;
    // The parser would take NUL for the end, and skip a byte order mark.
    return c > 0 ? c : '?';
  }

  char start_string() {
    size_t end = ++at_;
    while (end < text_.size() && kIsPlain[static_cast<unsigned char>(text_[end])]) ++end;
    if (end < text_.size() && text_[end] == '"') {
      at_ = end + 1;
      closer_ = '"';
      return '"';
    }
    while (end < text_.size() && text_[end] != '"') end += text_[end] == '\\' ? size_t{2} : 1;
    verbatim_end_ = end + 1;
    return '"';
  }

  char start_array() {
    if (auto run = scan_run(text_.substr(at_), tree_.cut_spacing_)) {
      run_ = &tree_.runs_.emplace_back(std::move(*run));
      at_ += run_->text.size() - 1;
      closer_ = ']';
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
  const bool find_runs_;
  size_t token_start_ = 0;
  size_t verbatim_end_ = 0;
  char closer_ = '\0';  // of an abridged string or run
  JsonValue word_;
  const NumberRun* run_ = nullptr;
};

// The parser's SAX handler.
class JsonTree::Builder {
 public:
  Builder(JsonTree& tree, Cursor& cursor)
      : tree_(tree), values_(tree.open_values_), cursor_(cursor) {
    values_.clear();
  }

  Parsed result() const {
    const JsonValue& value = values_.front();
    const bool read_ahead = value.kind() == JsonKind::kNumber;
    return {value, read_ahead ? value.offset() + value.text().size() : cursor_.position()};
  }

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
    return add({JsonKind::kString, start, keep<char>(decoded), decoded.size()});
  }

  bool start_object(size_t /*size*/) { return open(nullptr); }
  bool start_array(size_t /*size*/) { return open(cursor_.take_run()); }
  bool end_array() { return close(JsonKind::kArray); }
  bool end_object() { return close(JsonKind::kObject); }

  bool parse_error(size_t /*position*/, const std::string& /*token*/,
                   const nlohmann::json::exception& error) {
    const std::string_view what = error.what();
    if (const size_t cause = what.find("invalid string"); cause != std::string_view::npos) {
      const std::string_view detail = what.substr(cause, what.find("; last read") - cause);
      throw Refusal(explain_bad_string(cursor_.text(), cursor_.position() - 1, detail));
    }
    const auto expects = [&](std::string_view context) {
      return what.substr(0, what.find(" - ")).ends_with(context);
    };
    Expected expected = Expected::kValue;
    if (expects("array")) expected = Expected::kNextItem;
    if (expects("object")) expected = Expected::kNextMember;
    if (expects("object key")) expected = Expected::kKey;
    if (expects("object separator")) expected = Expected::kColon;
    throw Refusal(explain_syntax(cursor_.text(), cursor_.token_start(), expected));
  }

 private:
  struct Open {
    size_t offset;
    size_t first_value;
    const NumberRun* run;
  };

  bool add(const JsonValue& value) {
    values_.push_back(value);
    return true;
  }

  template <class T>
  const T* keep(std::span<const T> items) {
    T* const kept = std::pmr::polymorphic_allocator<T>(&tree_.arena_).allocate(items.size());
    std::uninitialized_copy(items.begin(), items.end(), kept);
    return kept;
  }

  bool open(const NumberRun* run) {
    if (depth_ + (run != nullptr ? run->shape.size() : 1) > kMaxJsonDepth) {
      refuse(Rule::kLimit, {"", cursor_.token_start()},
             fmt::format("the JSON is nested more than {} deep", kMaxJsonDepth));
    }
    open_[depth_++] = {cursor_.token_start(), values_.size(), run};
    return true;
  }

  bool close(JsonKind kind) {
    const Open& opened = open_[--depth_];
    if (opened.run != nullptr) return add({JsonKind::kRun, opened.offset, opened.run, 0});
    const auto inner = std::span<const JsonValue>(values_).subspan(opened.first_value);
    JsonValue closed;
    if (kind == JsonKind::kArray) {
      closed = {kind, opened.offset, keep(inner), inner.size()};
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
  std::array<Open, kMaxJsonDepth> open_;
  size_t depth_ = 0;
};

JsonTree::Parsed JsonTree::parse(size_t begin, size_t end, bool find_runs) {
  Cursor cursor(*this, begin, end, find_runs);
  Builder builder(*this, cursor);
  const size_t earlier_runs = runs_.size();
  try {
    nlohmann::json::sax_parse(Cursor::Iterator(&cursor), Cursor::Iterator(&cursor), &builder,
                              nlohmann::json::input_format_t::json, /*strict=*/false);
  } catch (const Refusal&) {
    runs_.resize(earlier_runs);
    throw;
  }
  return builder.result();
}

JsonValue JsonTree::expand(const JsonValue& value) {
  if (!value.is_run()) return value;
  value.run().checked = true;
  return parse(value.offset(), value.offset() + value.run().text.size(), false).value;
}

void JsonTree::check_unread_runs(Findings& findings) {
  for (const NumberRun& run : runs_) {
    if (run.checked) continue;
    const JsonValue value(JsonKind::kRun, static_cast<size_t>(run.text.data() - text_.data()), &run,
                          0);
    findings.attempt([&] {
      if (run.has_quotes) {
        expand(value);
      } else {
        check_run_syntax(value, text_);
      }
    });
  }
}

}  // namespace tenvert
