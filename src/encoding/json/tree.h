#pragma once

#include <deque>
#include <functional>
#include <list>
#include <memory_resource>
#include <vector>

#include "encoding/json/long_array.h"
#include "encoding/json/row_pattern.h"
#include "encoding/json/value.h"
#include "findings/finding.h"

namespace tenvert {

// Parses values out of one file's text, and owns them.
//
// nlohmann's SAX parser owns the structure, escapes and UTF-8. It is fed an abridged text, in
// which each run is [], each number 0 and each plain string "", and the real spans are put back.
class JsonTree {
 public:
  explicit JsonTree(Bytes text, size_t cut_spacing = kCutSpacing)
      : text_(text), cut_spacing_(cut_spacing) {}

  // With the text's owner, a tensor may parse its numbers only when they are read.
  explicit JsonTree(const SharedBytes& text) : JsonTree(text.view) { owner_ = text.owner; }

  struct Parsed {
    JsonValue value;
    size_t end;
  };
  // The one value that starts at `begin`. Refuses with `syntax` or `limit`.
  Parsed parse(size_t begin, size_t end);
  // Returns a run as ordinary arrays, and any other value unchanged.
  JsonValue expand(const JsonValue& value);
  // Makes an object that the text does not have in this form.
  JsonValue make_object(size_t offset, std::span<const JsonMember> members);
  JsonValue make_array(size_t offset, std::span<const JsonValue> items);
  // Reports syntax errors in the runs and long arrays that nothing has read.
  void check_unread(Findings& findings);
  // Forgets every value.
  void clear();

  // These methods refuse as parse() does. The array may belong to another tree.
  void parse_piece(const LongArray& array, size_t piece, std::vector<JsonValue>& items);
  JsonValue parse_first_item(const LongArray& array);
  std::span<const JsonValue> parse_items(const LongArray& array);
  // Visits the members of the object at `begin`, each in a cleared tree, and returns its end.
  size_t parse_members(size_t begin, const std::function<void(const JsonMember&)>& visit);

  Bytes text() const { return text_; }
  // The text with its owner, which may be null.
  SharedBytes shared_text() const { return {text_, owner_}; }

 private:
  class Cursor;
  class Builder;

  // Which arrays are only measured, and parsed later. Each level includes the levels before it.
  enum class Deferred { kNone, kRuns, kLongText, kLongArrays };

  static Deferred deferred_within(const LongArray& array) {
    return array.is_innermost ? Deferred::kRuns : Deferred::kLongText;
  }

  Parsed parse(size_t begin, size_t end, Deferred deferred);
  Parsed run_parser(size_t begin, size_t end, Deferred deferred);
  std::optional<Parsed> parse_like_last_row(size_t begin, size_t end);
  // Moves `at` past a comma or `closer`, and returns whether it was a comma.
  bool take_separator(size_t& at, char closer) const;
  void check_syntax(const LongArray& array, Findings& findings) const;
  template <class T>
  std::span<const T> keep(std::span<const T> items);

  Bytes text_;
  std::shared_ptr<const void> owner_;
  size_t cut_spacing_;
  std::pmr::monotonic_buffer_resource arena_;
  std::deque<NumberRun> runs_;
  std::list<LongArray> long_arrays_;
  std::vector<JsonValue> open_values_;
  RowPattern last_row_;
  bool has_parsed_ = false;
};

}  // namespace tenvert
