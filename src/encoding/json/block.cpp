#include "encoding/json/block.h"

#include <fmt/format.h>

#include <algorithm>

#include "encoding/json/number_token.h"

namespace tenvert {
namespace {

constexpr CellKinds kNumbers = {CellKind::kInteger, CellKind::kFraction};
constexpr CellKinds kTexts = {CellKind::kString, CellKind::kBase64};

CellKind kind_of_cell(const JsonValue& cell) {
  switch (cell.kind()) {
    case JsonKind::kNull:
      return CellKind::kNull;
    case JsonKind::kBool:
      return CellKind::kBool;
    case JsonKind::kString:
      return CellKind::kString;
    case JsonKind::kNumber:
      return is_integer_token(cell.text()) ? CellKind::kInteger : CellKind::kFraction;
    case JsonKind::kRun:
      if (cell.run().literals == cell.run().count) return CellKind::kBool;
      return cell.run().has_fractions ? CellKind::kFraction : CellKind::kInteger;
    default:
      return base64_member(cell) != nullptr ? CellKind::kBase64 : CellKind::kObject;
  }
}

// The shape that the first item at each depth implies.
Shape leading_shape(const JsonValue& value) {
  Shape shape;
  const JsonValue* inner = &value;
  for (; inner->kind() == JsonKind::kArray; inner = inner->items().data()) {
    shape.push_back(static_cast<int64_t>(inner->items().size()));
    if (inner->items().empty()) return shape;
  }
  if (inner->is_run())
    shape.insert(shape.end(), inner->run().shape.begin(), inner->run().shape.end());
  return shape;
}

class Flattener {
 public:
  Flattener(JsonTree& tree, QuotedRuns quoted, std::vector<JsonValue>& cells, Block& block)
      : tree_(tree), quoted_(quoted), cells_(cells), block_(block) {}

  void visit(const JsonValue& value, std::span<const int64_t> expected) {
    if (value.is_run() && may_mix_kinds(value.run())) return visit(tree_.expand(value), expected);
    if (value.kind() != JsonKind::kArray) {
      const bool fits =
          value.is_run() ? std::ranges::equal(value.run().shape, expected) : expected.empty();
      if (!fits) note_irregular(value, expected);
      block_.kinds.insert(kind_of_cell(value));
      cells_.push_back(value);
      return;
    }
    const auto items = value.items();
    if (expected.empty() || std::ssize(items) != expected[0]) note_irregular(value, expected);
    index_.push_back(0);
    for (const JsonValue& item : items) {
      visit(item, expected.subspan(expected.empty() ? 0 : 1));
      ++index_.back();
    }
    index_.pop_back();
  }

 private:
  bool may_mix_kinds(const NumberRun& run) const {
    return quoted_ == QuotedRuns::kAreStrings &&
           (run.has_quotes || (run.literals != 0 && run.literals != run.count));
  }

  void note_irregular(const JsonValue& value, std::span<const int64_t> expected) {
    if (block_.irregular) return;
    block_.irregular = {value, index_, leading_shape(value), {expected.begin(), expected.end()}};
  }

  JsonTree& tree_;
  QuotedRuns quoted_;
  std::vector<JsonValue>& cells_;
  Block& block_;
  Shape index_;
};

}  // namespace

bool is_mixed(CellKinds kinds) {
  const int families =
      kinds.intersects(kNumbers) + kinds.intersects(kTexts) + kinds.contains(CellKind::kBool);
  return families > 1 || kinds.contains(CellKind::kObject);
}

std::string_view describe(CellKinds kinds) {
  if (is_mixed(kinds)) return "mixed values";
  if (kinds.intersects(kTexts)) return "text";
  return kinds.contains(CellKind::kBool) ? "booleans" : "numbers";
}

DType infer_dtype(CellKinds kinds) {
  if (kinds.contains(CellKind::kBase64)) return DType::kBytes;
  if (kinds.contains(CellKind::kString)) return DType::kString;
  if (kinds.contains(CellKind::kBool)) return DType::kBool;
  const bool integers = kinds.contains(CellKind::kInteger) && !kinds.contains(CellKind::kFraction);
  return integers ? DType::kInt64 : DType::kFloat64;
}

bool suits(CellKinds kinds, DType dtype) {
  if (kinds.empty()) return true;
  if (dtype == DType::kBool) return kinds.contains(CellKind::kBool);
  if (dtype == DType::kString && kinds.contains(CellKind::kBase64)) return false;
  return kinds.intersects(is_text(dtype) ? kTexts : kNumbers) && !is_complex(dtype);
}

Block flatten(JsonTree& tree, const JsonValue& value, QuotedRuns quoted,
              std::vector<JsonValue>& cells) {
  if (value.is_scalar()) {
    cells.push_back(value);
    return {{}, {kind_of_cell(value)}, std::nullopt};
  }
  Block block = {leading_shape(value), {}, std::nullopt};
  Flattener(tree, quoted, cells, block).visit(value, block.shape);
  return block;
}

Finding ragged_finding(const Irregularity& irregular, const Path& path) {
  Path row = path;
  Path first_row = path;
  for (const int64_t index : irregular.index) {
    row = item_path(row, static_cast<size_t>(index));
    first_row = item_path(first_row, 0);
  }
  return {Rule::kRagged,
          Severity::kError,
          {row, irregular.value.offset()},
          fmt::format("{} has shape {}, but {} has shape {}", row, format_shape(irregular.found),
                      first_row, format_shape(irregular.expected)),
          "pad or cut the rows to one length"};
}

const JsonValue* base64_member(const JsonValue& value) {
  const JsonValue* const text = value.members().size() == 1 ? value.find("b64") : nullptr;
  return text != nullptr && text->is_string() ? text : nullptr;
}

}  // namespace tenvert
