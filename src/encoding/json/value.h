#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "encoding/json/number_run.h"

namespace tenvert {

enum class JsonKind : uint8_t { kNull, kBool, kNumber, kString, kArray, kRun, kObject };

struct JsonMember;
struct LongArray;

// A view of a value in a JsonTree. A number stays text until its dtype is known.
class JsonValue {
 public:
  JsonValue() : JsonValue(JsonKind::kNull, 0, "null", 4) {}
  JsonValue(JsonKind kind, size_t offset, const void* data, size_t size)
      : data_(data), size_(size), offset_and_kind_((offset << 8) | static_cast<uint8_t>(kind)) {}
  JsonValue(size_t offset, const LongArray& array)
      : JsonValue(JsonKind::kArray, offset, &array, kUnparsed) {}

  JsonKind kind() const { return static_cast<JsonKind>(offset_and_kind_ & 0xff); }
  // Where it starts in the file.
  size_t offset() const { return offset_and_kind_ >> 8; }

  bool is_null() const { return kind() == JsonKind::kNull; }
  bool is_string() const { return kind() == JsonKind::kString; }
  bool is_run() const { return kind() == JsonKind::kRun; }
  bool is_array() const { return kind() == JsonKind::kArray || is_run(); }
  bool is_object() const { return kind() == JsonKind::kObject; }
  bool is_scalar() const { return kind() <= JsonKind::kString; }

  // Each of these is empty for a value of another kind. A run has items only once expanded.
  std::string_view text() const;
  std::span<const JsonValue> items() const;
  std::span<const JsonMember> members() const;
  const NumberRun& run() const { return *static_cast<const NumberRun*>(data_); }
  // Null for any other value. items() parses all of a long array, which the other two do not.
  const LongArray* long_array() const {
    return size_ == kUnparsed ? static_cast<const LongArray*>(data_) : nullptr;
  }
  std::optional<JsonValue> first_item() const;

  // A member that is null counts as absent.
  const JsonValue* find(std::string_view key) const;
  // For messages: "the string 'x'", "an array", "1.5".
  std::string describe() const;

 private:
  static constexpr size_t kUnparsed = SIZE_MAX;

  std::span<const JsonValue> parse_items() const;

  const void* data_;
  size_t size_;
  uint64_t offset_and_kind_;
};

struct JsonMember {
  JsonValue key;
  JsonValue value;

  std::string_view name() const { return key.text(); }
};

inline std::string_view JsonValue::text() const {
  return {static_cast<const char*>(data_), is_scalar() ? size_ : 0};
}

inline std::span<const JsonValue> JsonValue::items() const {
  if (size_ == kUnparsed) return parse_items();
  return {static_cast<const JsonValue*>(data_), kind() == JsonKind::kArray ? size_ : 0};
}

inline std::span<const JsonMember> JsonValue::members() const {
  return {static_cast<const JsonMember*>(data_), is_object() ? size_ : 0};
}

}  // namespace tenvert
