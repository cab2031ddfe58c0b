#include <fmt/format.h>

#include <algorithm>

#include "base/limits.h"
#include "base/text.h"
#include "encoding/json/batches.h"
#include "encoding/json/block.h"
#include "encoding/json/number_reader.h"
#include "encoding/proto/value.h"
#include "encoding/proto/wire.h"

namespace tenvert {
namespace {

constexpr int kStringValueField = 3;
constexpr int kStructValueField = 5;
constexpr int kListValueField = 6;
constexpr size_t kNumberValueSize = 9;

// Paths are made only for findings.
struct Trail {
  const Trail* outer;
  std::string_view name;
  std::optional<size_t> index;

  std::string path() const {
    if (outer == nullptr) return std::string(name);
    return index ? item_path(outer->path(), *index) : member_path(outer->path(), name);
  }
};

size_t record_size(size_t payload) { return 1 + varint_size(payload) + payload; }

class ValueWriter {
 public:
  ValueWriter(std::string& out, JsonTree& tree) : out_(out), tree_(tree) {}

  // `depth` counts the messages around the Value.
  void add(int field, const JsonValue& value, const Trail& trail, size_t depth) {
    const size_t inner_depth = value.is_run() ? 2 * value.run().shape.size() : 0;
    if (depth + inner_depth + (value.is_scalar() ? 0 : 1) >= kMaxMessageDepth) {
      refuse(Rule::kLimit, {trail.path(), value.offset()},
             fmt::format("messages are nested more than {} deep", kMaxMessageDepth),
             "protobuf counts an array as two levels, and an object as three");
    }
    wrapped(field, [&] {
      if (value.is_array()) return wrapped(kListValueField, [&] { add_items(1, value, trail, depth + 2); });
      if (value.is_object()) return wrapped(kStructValueField, [&] { add_members(value, trail, depth + 3); });
      if (value.is_string()) return append_length_record(out_, kStringValueField, value.text());
      if (value.is_null()) {
        out_.append("\x08\0", 2);
      } else if (value.kind() == JsonKind::kBool) {
        out_.append(value.text() == "true" ? "\x20\1" : "\x20\0", 2);
      } else {
        out_.append("\x11").append(doubles(value, trail).view);
      }
    });
  }

  void add_items(int field, const JsonValue& array, const Trail& trail, size_t depth) {
    if (array.is_run() && !array.run().has_quotes && array.run().literals == 0 &&
        depth + 2 * array.run().shape.size() <= kMaxMessageDepth) {
      return add_run(field, array, trail);
    }
    size_t index = 0;
    Findings faults;
    items_in_batches(tree_, array)(faults, [&](std::span<const JsonValue> items) {
      for (const JsonValue& item : items) add(field, item, {&trail, "", index++}, depth);
    });
    if (faults.has_errors()) throw Refusal(faults.all()[0]);
  }

 private:
  template <class Body>
  void wrapped(int field, Body body) {
    const size_t start = out_.size();
    body();
    std::string header;
    append_length_header(header, field, out_.size() - start);
    out_.insert(start, header);
  }

  void add_members(const JsonValue& object, const Trail& trail, size_t depth) {
    std::vector<JsonMember> members(object.members().begin(), object.members().end());
    std::ranges::stable_sort(members, {}, &JsonMember::name);
    if (const auto twin = std::ranges::adjacent_find(members, {}, &JsonMember::name); twin != members.end()) {
      refuse(Rule::kDuplicateField, {member_path(trail.path(), twin->name()), twin[1].key.offset()},
             "the key " + quote(twin->name()) + " appears twice", "keep one of them");
    }
    for (const JsonMember& member : members) {
      wrapped(1, [&] {
        append_length_record(out_, 1, member.name());
        add(2, member.value, {&trail, member.name()}, depth);
      });
    }
  }

  SharedBytes doubles(const JsonValue& cell, const Trail& trail) const {
    const size_t size = count_elements({&cell, 1}) * sizeof(double);
    Buffer numbers;
    const Remarks remarks = read_numbers({&cell, 1}, DType::kFloat64, false, tree_.text(), numbers.reserve(size));
    const auto refuse_first = [&](Remark remark, Rule rule, std::string_view fault, std::string help) {
      const auto& [seen, token] = remarks[remark];
      if (seen.count == 0) return;
      const std::string index = cell.is_run() ? format_shape(unravel(seen.first, cell.run().shape)) : "";
      throw Refusal({rule, Severity::kError, {trail.path() + index, token.offset()},
                     fmt::format("a Value's number is a double, and {} {}", token.describe(), fault), std::move(help), seen.count});
    };
    refuse_first(Remark::kOutOfRange, Rule::kValueRange, "is outside its range", "correct the value");
    refuse_first(Remark::kRoundedInteger, Rule::kLossy, "would be rounded",
                 "send it as a string, or use a format with integers, such as vertex-request");
    return std::move(numbers).share(size);
  }

  // Every list of one depth has one size, so nothing need be moved.
  void add_run(int field, const JsonValue& run, const Trail& trail) {
    const Shape& shape = run.run().shape;
    std::vector<std::string> headers(shape.size());
    size_t value_size = kNumberValueSize;
    size_t list_size = 0;
    for (size_t axis = shape.size(); axis-- > 0;) {
      append_length_header(headers[axis], axis == 0 ? field : 1, value_size);
      axis + 1 == shape.size() ? headers[axis].push_back('\x11') : append_length_header(headers[axis], kListValueField, list_size);
      list_size = static_cast<size_t>(shape[axis]) * record_size(value_size);
      value_size = record_size(list_size);
    }
    const SharedBytes numbers = doubles(run, trail);
    out_.resize(out_.size() + list_size);
    char* out = out_.data() + out_.size() - list_size;
    const char* in = numbers.view.data();
    const std::function<void(size_t)> add_axis = [&](size_t axis) {
      const std::string& header = headers[axis];
      for (int64_t i = 0; i < shape[axis]; ++i) {
        if (axis + 1 < shape.size()) {
          out = std::ranges::copy(header, out).out;
          add_axis(axis + 1);
        } else {
          out = std::copy_n(std::exchange(in, in + sizeof(double)), sizeof(double), std::copy_n(header.data(), 3, out));
        }
      }
    };
    add_axis(0);
  }

  std::string& out_;
  JsonTree& tree_;
};

}  // namespace

void append_value(std::string& out, int field_number, JsonTree& tree, const JsonValue& value, const std::string& path) {
  ValueWriter(out, tree).add(field_number, value, {nullptr, path}, 1);
}

void append_values(std::string& out, int field_number, JsonTree& tree, const JsonValue& array, const std::string& path) {
  ValueWriter(out, tree).add_items(field_number, array, {nullptr, path}, 1);
}

}  // namespace tenvert
