#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/bytes.h"

namespace tenvert {

enum class WireType { kVarint, kFixed64, kLength, kGroup, kGroupEnd, kFixed32 };

struct WireRecord {
  int number;
  WireType type;
  uint64_t varint;  // the value, or the declared length
  Bytes payload;    // what lies within a length record or a group, or the bytes of a fixed number
  Bytes whole;
};

// Steps through the records of one binary message, without a schema and without copying.
class WireReader {
 public:
  enum class Stop { kEnd, kCut, kInvalid, kTooDeep };

  explicit WireReader(Bytes message) : rest_(message) {}

  std::optional<WireRecord> next();
  // Why next() returned nothing.
  Stop stop() const { return stop_; }
  // The readable part of the record that was truncated.
  const std::optional<WireRecord>& cut_record() const { return cut_; }

 private:
  bool read_record(WireRecord& record, int group_depth);
  bool read_group(WireRecord& group, int depth);
  bool take(uint64_t size, Bytes& taken);
  bool fail(Stop stop);

  Bytes rest_;
  Stop stop_ = Stop::kEnd;
  std::optional<WireRecord> cut_;
};

inline constexpr size_t kLongestVarint = 10;

// Takes one varint off the front of `bytes`.
inline std::optional<uint64_t> take_varint(Bytes& bytes) {
  uint64_t value = 0;
  for (size_t i = 0; i < bytes.size() && i < kLongestVarint; ++i) {
    value |= static_cast<uint64_t>(bytes[i] & 0x7f) << (7 * i);
    if ((bytes[i] & 0x80) == 0) {
      bytes.remove_prefix(i + 1);
      return value;
    }
  }
  return std::nullopt;
}

inline size_t varint_size(uint64_t value) {
  // Seven bits to a byte: 9 / 64 is near enough to 1 / 7.
  return static_cast<size_t>(640 - 9 * std::countl_zero(value | 1)) / 64;
}

inline size_t tag_size(int field_number) {
  return varint_size(static_cast<uint64_t>(field_number) << 3);
}

// The payload of the last record of that number.
std::optional<Bytes> find_length_record(Bytes message, int field_number);

void append_varint(std::string& out, uint64_t value);
void append_tag(std::string& out, int field_number, WireType type);
void append_length_header(std::string& out, int field_number, size_t length);
void append_length_record(std::string& out, int field_number, Bytes payload);

}  // namespace tenvert
