#include <fmt/format.h>

#include <algorithm>

#include "base/limits.h"
#include "base/spool.h"
#include "base/text.h"
#include "encoding/json/batches.h"
#include "encoding/json/block.h"
#include "encoding/json/number_reader.h"
#include "encoding/proto/draft.h"
#include "encoding/proto/value.h"
#include "encoding/proto/value_numbers.h"

namespace tenvert {
namespace {

constexpr int kStringValueField = 3;
constexpr int kStructValueField = 5;
constexpr int kListValueField = 6;

// Paths are made only for findings.
struct Trail {
  const Trail* outer;
  std::string_view name;
  std::optional<size_t> index;

  const Path* root = nullptr;  // the path of the outermost value

  Path path() const {
    if (outer == nullptr) return *root;
    return index ? item_path(outer->path(), *index) : member_path(outer->path(), name);
  }
};

// The numbers of a cell as doubles. Those of a long run go through a spool, a part at a time.
SharedBytes read_doubles(const JsonValue& cell, Bytes file, Remarks& remarks) {
  constexpr size_t kMostHeld = size_t{16} << 20;
  const auto read = [file](const JsonValue& part, Buffer& to, Remarks& own) {
    const size_t size = count_elements({&part, 1}) * sizeof(double);
    char* const out = to.reserve(size);
    own = read_numbers({&part, 1}, DType::kFloat64, false, file, out);
    return Bytes(out, size);
  };
  if (!cell.is_run() || cell.run().count * sizeof(double) <= kMostHeld) {
    Buffer numbers;
    const size_t size = read(cell, numbers, remarks).size();
    return std::move(numbers).share(size);
  }
  const NumberRun& run = cell.run();
  run.checked = true;
  Spool spool(run.count * sizeof(double));
  parallel_ordered(run.cuts.size() + 1, [&](size_t index, Scratch& scratch) -> OrderedStep {
    const NumberRun::Cut from = index == 0 ? NumberRun::Cut{0, 0} : run.cuts[index - 1];
    const size_t end = index < run.cuts.size() ? run.cuts[index].index : run.count;
    const NumberRun part = {
        .text = run.text.substr(from.at), .shape = run.shape, .count = end - from.index};
    Remarks own;
    const Bytes numbers =
        read({JsonKind::kRun, cell.offset() + from.at, &part, 1}, scratch.output, own);
    for (Remarks::Entry& entry : own.entries) entry.seen.first += from.index;
    return [&, own, numbers] {
      remarks.append(own);
      spool.append(numbers);
    };
  });
  return std::move(spool).finish();
}

bool fits_nested(size_t depth, const Shape& shape) {
  return depth + 2 * shape.size() <= kMaxMessageDepth;
}

class ValueWriter {
 public:
  ValueWriter(Rope& out, JsonTree& tree) : out_(out), tree_(tree) {}

  // `depth` counts the messages around the Value.
  void add(int field, const JsonValue& value, const Trail& trail, size_t depth) {
    const size_t inner_depth = value.is_run() ? 2 * value.run().shape.size() : 0;
    if (depth + inner_depth + (value.is_scalar() ? 0 : 1) >= kMaxMessageDepth) {
      refuse(Rule::kLimit, {trail.path(), value.offset()},
             fmt::format("messages are nested more than {} deep", kMaxMessageDepth),
             "protobuf counts an array as two levels, and an object as three");
    }
    out_.append_record(field, [&] {
      if (value.is_array())
        return out_.append_record(kListValueField, [&] { add_items(1, value, trail, depth + 2); });
      if (value.is_object())
        return out_.append_record(kStructValueField, [&] { add_members(value, trail, depth + 3); });
      if (value.is_string()) return add_string(kStringValueField, value.text());
      if (value.is_null()) {
        out_.append({"\x08\0", 2});
      } else if (value.kind() == JsonKind::kBool) {
        out_.append({value.text() == "true" ? "\x20\1" : "\x20\0", 2});
      } else {
        out_.append("\x11");
        out_.append(doubles(value, trail).view);
      }
    });
  }

  void add_items(int field, const JsonValue& array, const Trail& trail, size_t depth,
                 const std::function<void()>& after_item = nullptr) {
    if (array.is_run() && !array.run().has_quotes && array.run().literals == 0 &&
        fits_nested(depth, array.run().shape)) {
      return append_tensor_values(
          out_, field, {TensorType(DType::kFloat64, array.run().shape), doubles(array, trail)});
    }
    size_t index = 0;
    Findings faults;
    items_in_batches(tree_, array)(faults, [&](std::span<const JsonValue> items) {
      for (const JsonValue& item : items) {
        add(field, item, {&trail, "", index++}, depth);
        if (after_item) after_item();
      }
    });
    if (faults.has_errors()) throw DataError(faults.all()[0]);
  }

 private:
  void add_string(int field, Bytes text) {
    out_.append_record(field, [&] { out_.append(text); });
  }

  void add_members(const JsonValue& object, const Trail& trail, size_t depth) {
    std::vector<JsonMember> members(object.members().begin(), object.members().end());
    std::ranges::stable_sort(members, {}, &JsonMember::name);
    if (const auto twin = std::ranges::adjacent_find(members, {}, &JsonMember::name);
        twin != members.end()) {
      refuse(Rule::kDuplicateField, {member_path(trail.path(), twin->name()), twin[1].key.offset()},
             "the key " + quote(twin->name()) + " appears twice", "keep one of them");
    }
    for (const JsonMember& member : members) {
      out_.append_record(1, [&] {
        add_string(1, member.name());
        add(2, member.value, {&trail, member.name()}, depth);
      });
    }
  }

  SharedBytes doubles(const JsonValue& cell, const Trail& trail) const {
    Remarks remarks;
    SharedBytes numbers = read_doubles(cell, tree_.text(), remarks);
    const auto refuse_first = [&](Remark remark, Rule rule, std::string_view fault, Hint help) {
      const auto& [seen, token] = remarks[remark];
      if (seen.count == 0) return;
      const Shape index = cell.is_run() ? unravel(seen.first, cell.run().shape) : Shape();
      throw DataError(
          {rule,
           Severity::kError,
           {element_path(trail.path(), index), token.offset()},
           fmt::format("a Value's number is a double, and {} {}", token.describe(), fault),
           std::move(help),
           seen.count});
    };
    refuse_first(Remark::kOutOfRange, Rule::kValueRange, "is outside its range",
                 "correct the value");
    refuse_first(Remark::kRoundedInteger, Rule::kLossy, "would be rounded",
                 "send it as a string, or use a format with integers, such as vertex-request");
    return numbers;
  }

  Rope& out_;
  JsonTree& tree_;
};

}  // namespace

void append_value(Rope& out, int field_number, JsonTree& tree, const JsonValue& value,
                  const Path& path) {
  ValueWriter(out, tree).add(field_number, value, {.root = &path}, 1);
}

void append_values(Rope& out, int field_number, JsonTree& tree, const JsonValue& array,
                   const Path& path) {
  constexpr size_t kMostPending = size_t{4} << 20;
  Spool finished;
  Rope pending;
  ValueWriter(pending, tree).add_items(field_number, array, {.root = &path}, 1, [&] {
    if (pending.size() <= kMostPending) return;
    check_proto_size(finished.size() + pending.size());
    std::exchange(pending, {})(finished.sink());
  });
  const SharedBytes earlier = std::move(finished).finish();
  out.append(earlier.view.size(), emitter_of(earlier));
  out.append(std::move(pending));
}

bool try_append_values(Rope& out, int field_number, const Tensor& rows) {
  if (is_text(rows.dtype()) || rows.count() == 0 || !fits_nested(1, rows.shape())) return false;
  Rope values;
  append_tensor_values(values, field_number, rows);
  check_proto_size(values.size());
  if (is_integer(rows.dtype()) && find_changes(rows, DType::kFloat64).changed.count > 0)
    return false;
  out.append(std::move(values));
  return true;
}

}  // namespace tenvert
