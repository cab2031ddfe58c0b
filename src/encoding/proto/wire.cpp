#include "encoding/proto/wire.h"

#include <algorithm>
#include <utility>

#include "base/limits.h"

namespace tenvert {

std::optional<Bytes> find_length_record(Bytes message, int field_number) {
  std::optional<Bytes> found;
  WireReader reader(message);
  while (const auto record = reader.next()) {
    if (record->number == field_number && record->type == WireType::kLength)
      found = record->payload;
  }
  return found;
}

void append_varint(std::string& out, uint64_t value) {
  for (; value >= 0x80; value >>= 7) out += static_cast<char>(value | 0x80);
  out += static_cast<char>(value);
}

void append_tag(std::string& out, int field_number, WireType type) {
  append_varint(out, static_cast<uint64_t>(field_number) << 3 | static_cast<uint64_t>(type));
}

void append_length_header(std::string& out, int field_number, size_t length) {
  append_tag(out, field_number, WireType::kLength);
  append_varint(out, length);
}

void append_length_record(std::string& out, int field_number, Bytes payload) {
  append_length_header(out, field_number, payload.size());
  out += payload;
}

std::optional<WireRecord> WireReader::next() {
  if (rest_.empty() || stop_ != Stop::kEnd) return std::nullopt;
  const Bytes before = rest_;
  WireRecord record{};
  if (!read_record(record, 0)) {
    if (stop_ == Stop::kCut && record.number != 0) cut_ = record;
    return std::nullopt;
  }
  record.whole = before.substr(0, before.size() - rest_.size());
  return record;
}

bool WireReader::read_record(WireRecord& record, int group_depth) {
  const auto read_varint = [&](uint64_t& value) {
    const auto taken = take_varint(rest_);
    value = taken.value_or(0);
    return taken || fail(rest_.size() < kLongestVarint ? Stop::kCut : Stop::kInvalid);
  };
  uint64_t tag = 0;
  if (!read_varint(tag)) return false;
  if (tag >> 32 != 0 || tag >> 3 == 0 || (tag & 7) > 5) return fail(Stop::kInvalid);
  record.number = static_cast<int>(tag >> 3);
  record.type = static_cast<WireType>(tag & 7);
  switch (record.type) {
    case WireType::kVarint:
      return read_varint(record.varint);
    case WireType::kFixed64:
      return take(8, record.payload);
    case WireType::kFixed32:
      return take(4, record.payload);
    case WireType::kLength:
      return read_varint(record.varint) && take(record.varint, record.payload);
    case WireType::kGroup:
      return read_group(record, group_depth + 1);
    case WireType::kGroupEnd:
      return group_depth > 0 || fail(Stop::kInvalid);
  }
  return false;
}

bool WireReader::read_group(WireRecord& group, int depth) {
  if (std::cmp_greater(depth, kMaxMessageDepth)) return fail(Stop::kTooDeep);
  const char* const start = rest_.data();
  WireRecord inner{};
  do {
    group.payload = {start, rest_.data()};
    if (!read_record(inner, depth)) return false;
  } while (inner.type != WireType::kGroupEnd);
  return inner.number == group.number || fail(Stop::kInvalid);
}

bool WireReader::take(uint64_t size, Bytes& taken) {
  taken = rest_.substr(0, size);
  rest_.remove_prefix(taken.size());
  return taken.size() == size || fail(Stop::kCut);
}

bool WireReader::fail(Stop stop) {
  stop_ = stop;
  return false;
}

}  // namespace tenvert
