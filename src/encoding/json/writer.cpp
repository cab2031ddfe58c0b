#include "encoding/json/writer.h"

#include <absl/strings/str_replace.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/text.h"

namespace tenvert {

JsonWriter& JsonWriter::key(std::string_view name) {
  string(name);
  append(spaced() ? ": " : ":");
  after_key_ = true;
  return *this;
}

void JsonWriter::string(std::string_view text) {
  start_value();
  if (std::ranges::all_of(
          text, [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\' && c != '#'; })) {
    pending_ += '"';
    append(text);
    pending_ += '"';
    return;
  }
  const bool report = layout_ == JsonLayout::kReport;
  const std::string escaped = nlohmann::json(std::string(text))
                                  .dump(-1, ' ', report, nlohmann::json::error_handler_t::replace);
  append(report ? absl::StrReplaceAll(escaped, {{"##[", "#\\u0023["}}) : escaped);
}

void JsonWriter::number(double value) { raw(std::isfinite(value) ? format_float(value) : "null"); }

void JsonWriter::shape(std::span<const int64_t> sizes) {
  std::string text = format_shape(sizes);
  if (!spaced()) std::erase(text, ' ');
  raw(text);
}

void JsonWriter::copy(const JsonValue& value) {
  if (value.is_object()) {
    object([&] {
      for (const JsonMember& member : value.members()) key(member.name()).copy(member.value);
    });
  } else if (value.is_run()) {
    std::string text(value.run().text);
    // Space within quotes is content.
    std::erase_if(text, [quoted = false](char c) mutable {
      quoted = quoted != (c == '"');
      return !quoted && is_space(c);
    });
    raw(text);
  } else if (value.is_array()) {
    array([&] {
      for (const JsonValue& item : value.items()) copy(item);
    });
  } else if (value.is_string()) {
    string(value.text());
  } else {
    raw(value.text());
  }
}

void JsonWriter::raw(std::string_view text) {
  start_value();
  append(text);
}

void JsonWriter::stream(const Emitter& emit) {
  start_value();
  emit([this](Bytes piece) { append(piece); });
}

void JsonWriter::end_line() {
  append("\n");
  needs_comma_ = false;
}

void JsonWriter::flush() {
  sink_(pending_);
  pending_.clear();
}

void JsonWriter::open(char bracket) {
  start_value();
  pending_ += bracket;
  ++depth_;
  needs_comma_ = false;
}

void JsonWriter::close(char bracket) {
  --depth_;
  if (needs_comma_) new_line();
  pending_ += bracket;
  needs_comma_ = true;
}

void JsonWriter::start_value() {
  if (!std::exchange(after_key_, false)) {
    if (needs_comma_) append(layout_ == JsonLayout::kReport ? ", " : ",");
    if (depth_ > 0) new_line();
  }
  needs_comma_ = true;
}

void JsonWriter::new_line() {
  if (layout_ == JsonLayout::kPretty) pending_.append("\n").append(2 * depth_, ' ');
}

void JsonWriter::append(std::string_view text) {
  constexpr size_t kMostPending = size_t{64} << 10;
  if (pending_.size() + text.size() <= kMostPending) {
    pending_ += text;
    return;
  }
  flush();
  sink_(text);
}

std::string json_text(const std::function<void(JsonWriter&)>& describe, JsonLayout layout) {
  return emit_to_string([&](const Sink& sink) {
    JsonWriter json(sink, layout);
    describe(json);
    json.flush();
  });
}

}  // namespace tenvert
