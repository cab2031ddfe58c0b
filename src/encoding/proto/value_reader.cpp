#include <fmt/format.h>

#include <cmath>
#include <map>

#include "base/limits.h"
#include "base/parallel.h"
#include "base/spool.h"
#include "base/text.h"
#include "encoding/json/writer.h"
#include "encoding/proto/value.h"
#include "encoding/proto/wire.h"
#include "tensor/views.h"

namespace tenvert {
namespace {

struct NoValue {
  Rule rule;
  std::string why;
};

// Visits the length records of a message whose fields are 1 to `last_field`.
template <class Visit>
void for_each_length_record(Bytes message, int last_field, Visit visit) {
  WireReader reader(message);
  while (const auto record = reader.next()) {
    if (record->number > last_field || record->type != WireType::kLength) {
      throw NoValue{Rule::kUnknownField,
                    fmt::format("a list or struct has no field {}", record->number)};
    }
    visit(record->number, record->payload);
  }
  if (reader.stop() != WireReader::Stop::kEnd)
    throw NoValue{Rule::kCorrupt, "the bytes are not a protobuf message"};
}

// An item of a list that is a number.
constexpr Bytes kNumberHeader = "\x0a\x09\x11";
constexpr size_t kNumberSize = kNumberHeader.size() + sizeof(double);

// The items of a long list, if they are numbers that NumberWriter spells as a Value's JSON does:
// none is whole.
std::optional<Tensor> as_fractions(Bytes items) {
  constexpr size_t kFewest = 16;
  if (items.size() < kFewest * kNumberSize || items.size() % kNumberSize != 0) return std::nullopt;
  for (Bytes rest = items; !rest.empty(); rest.remove_prefix(kNumberSize)) {
    const auto value = load<double>(rest.data() + kNumberHeader.size());
    const bool has_fraction =
        std::fabs(value) < 0x1p52 && static_cast<double>(static_cast<int64_t>(value)) != value;
    if (!rest.starts_with(kNumberHeader) || !has_fraction) return std::nullopt;
  }
  return strided_view(SharedBytes{items},
                      TensorType::vector(DType::kFloat64, items.size() / kNumberSize),
                      {kNumberHeader.size(), {kNumberSize}});
}

class ValueReader {
 public:
  ValueReader(std::string& out, Scratch& scratch) : out_(out), scratch_(scratch) {}

  void add(Bytes value, size_t depth) {
    if (value.size() == 9 && value[0] == '\x11')
      return append_number(out_, load<double>(value.data() + 1));
    if (depth > kMaxMessageDepth) {
      throw NoValue{Rule::kLimit,
                    fmt::format("messages are nested more than {} deep", kMaxMessageDepth)};
    }
    WireReader reader(value);
    const auto record = reader.next();
    if (!record || reader.next() || reader.stop() != WireReader::Stop::kEnd) {
      throw NoValue{value.empty() ? Rule::kMissingField : Rule::kCorrupt,
                    "a Value has exactly one field"};
    }
    const auto is = [&](int number, WireType type) {
      return record->number == number && record->type == type;
    };
    if (is(1, WireType::kVarint)) {
      out_ += "null";
    } else if (is(3, WireType::kLength)) {
      add_string(record->payload);
    } else if (is(4, WireType::kVarint)) {
      out_ += record->varint != 0 ? "true" : "false";
    } else if (is(5, WireType::kLength)) {
      add_struct(record->payload, depth + 3);
    } else if (is(6, WireType::kLength)) {
      add_list(record->payload, depth + 2);
    } else {
      throw NoValue{Rule::kUnknownField,
                    fmt::format("a Value has no such field {}", record->number)};
    }
  }

 private:
  void add_string(Bytes text) {
    if (!is_utf8(text)) throw NoValue{Rule::kCorrupt, "a string field is not UTF-8"};
    out_ += json_text([&](JsonWriter& json) { json.string(text); });
  }

  void close(char bracket) {
    if (out_.back() == ',') out_.pop_back();
    out_ += bracket;
  }

  void add_list(Bytes items, size_t depth) {
    if (const auto numbers = as_fractions(items)) {
      return NumberWriter(*numbers, {}).write(0, numbers->shape(), scratch_, [&](Bytes piece) {
        out_ += piece;
      });
    }
    out_ += '[';
    for (; items.size() >= kNumberSize && items.starts_with(kNumberHeader);
         items.remove_prefix(kNumberSize)) {
      append_number(out_, load<double>(items.data() + kNumberHeader.size()));
      out_ += ',';
    }
    for_each_length_record(items, 1, [&](int, Bytes item) {
      add(item, depth);
      out_ += ',';
    });
    close(']');
  }

  // As in protobuf, the last of equal keys counts.
  void add_struct(Bytes pairs, size_t depth) {
    std::map<Bytes, Bytes> members;
    for_each_length_record(pairs, 1, [&](int, Bytes pair) {
      std::array<Bytes, 2> halves;
      for_each_length_record(pair, 2, [&](int field, Bytes half) {
        halves.at(static_cast<size_t>(field) - 1) = half;
      });
      members[halves[0]] = halves[1];
    });
    out_ += '{';
    for (const auto& [key, value] : members) {
      add_string(key);
      out_ += ':';
      add(value, depth);
      out_ += ',';
    }
    close('}');
  }

  std::string& out_;
  Scratch& scratch_;
};

bool is_item(const WireRecord& record, int field_number) {
  return record.number == field_number && record.type == WireType::kLength;
}

struct ItemRecords {
  Bytes records;
  size_t first_item;
};

std::vector<ItemRecords> cut_between_items(Bytes message, int field_number) {
  std::vector<ItemRecords> pieces = {{message.substr(0, 0), 0}};
  size_t items = 0;
  WireReader reader(message);
  while (const auto record = reader.next()) {
    if (pieces.back().records.size() >= kPieceSize) pieces.push_back({record->whole, items});
    pieces.back().records = Bytes(pieces.back().records.begin(), record->whole.end());
    if (is_item(*record, field_number)) ++items;
  }
  return pieces;
}

}  // namespace

std::string value_as_json(Bytes value, const Path& path) {
  std::string text;
  Scratch scratch;
  try {
    ValueReader(text, scratch).add(value, 1);
  } catch (const NoValue& fault) {
    refuse(fault.rule, {path}, fault.why);
  }
  return text;
}

SharedBytes values_as_json(Bytes message, int field_number, const Path& path) {
  const std::vector<ItemRecords> pieces = cut_between_items(message, field_number);
  Spool text(message.size());
  text.append("[");
  parallel_ordered(pieces.size(), [&](size_t piece, Scratch& scratch) -> OrderedStep {
    std::string part;
    part.reserve(2 * kPieceSize);
    size_t index = pieces[piece].first_item;
    try {
      WireReader reader(pieces[piece].records);
      while (const auto record = reader.next()) {
        if (!is_item(*record, field_number)) continue;
        if (index > 0) part += ',';
        ValueReader(part, scratch).add(record->payload, 1);
        ++index;
      }
    } catch (const NoValue& fault) {
      return [&path, fault, index] { refuse(fault.rule, {item_path(path, index)}, fault.why); };
    }
    return [&text, part = std::move(part)] { text.append(part); };
  });
  text.append("]");
  return std::move(text).finish();
}

}  // namespace tenvert
