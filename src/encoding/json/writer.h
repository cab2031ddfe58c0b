#pragma once

#include <concepts>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/sink.h"
#include "encoding/json/number_writer.h"
#include "encoding/json/value.h"

namespace tenvert {

enum class JsonLayout {
  kCompact,
  kPretty,
  // One line with spaces, in ASCII, and nothing in it that a CI runner takes for a command.
  kReport,
};

// Writes JSON as it is described, keeping track of commas and indentation.
class JsonWriter {
 public:
  JsonWriter(const Sink& sink, JsonLayout layout) : sink_(sink), layout_(layout) {}

  template <class Body>
  void object(Body&& body) {
    open('{');
    body();
    close('}');
  }
  template <class Body>
  void array(Body&& body) {
    open('[');
    body();
    close(']');
  }
  // For content that one call cannot describe.
  void open(char bracket);
  void close(char bracket);
  JsonWriter& key(std::string_view name);

  // Bytes that are not UTF-8 become U+FFFD, so data must be checked first.
  void string(std::string_view text);
  void null() { raw("null"); }
  void boolean(bool value) { raw(value ? "true" : "false"); }
  void number(std::integral auto value) { raw(std::to_string(value)); }
  // Strict JSON: null unless it is finite.
  void number(double value);
  void shape(std::span<const int64_t> sizes);
  void copy(const JsonValue& value);
  // A value that is JSON text already.
  void raw(std::string_view text);
  // The same, in pieces.
  void stream(const Emitter& emit);

  bool spaced() const { return layout_ != JsonLayout::kCompact; }
  Scratch& scratch() { return scratch_; }
  // Ends the line. The next value starts a new document.
  void end_line();
  void flush();

 private:
  void start_value();
  void new_line();
  void append(std::string_view text);

  const Sink& sink_;
  const JsonLayout layout_;
  std::string pending_;
  Scratch scratch_;
  size_t depth_ = 0;
  bool needs_comma_ = false;
  bool after_key_ = false;
};

// The text of what `describe` writes, without a final newline.
std::string json_text(const std::function<void(JsonWriter&)>& describe,
                      JsonLayout layout = JsonLayout::kCompact);

// One line of a JSON report: an object of these members.
inline std::string report_line(const std::function<void(JsonWriter&)>& members) {
  return json_text([&](JsonWriter& json) { json.object([&] { members(json); }); },
                   JsonLayout::kReport) +
         '\n';
}

}  // namespace tenvert
