#include "encoding/json/node_reader.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "base/text.h"

namespace tenvert {
namespace {

// Whether `cells` are rows of `width` scalars with one kind of value down each column.
bool is_table(std::span<const JsonValue> rows, JsonTree& tree) {
  std::vector<CellKinds> columns;
  std::vector<JsonValue> ignored;
  for (const JsonValue& row : rows) {
    const auto cells = tree.expand(row).items();
    columns.resize(cells.size());
    for (size_t i = 0; i < cells.size(); ++i) {
      columns[i] = columns[i] | flatten(tree, cells[i], QuotedRuns::kAreStrings, ignored).kinds;
    }
    ignored.clear();
  }
  return std::ranges::none_of(columns, is_mixed);
}

}  // namespace

Node NodeReader::read(const JsonValue& value, const std::string& path) {
  if (value.is_object() && base64_member(value) == nullptr) return read_object(value, path);
  Node node = {Invalid{}, value.offset()};
  findings_.attempt([&] {
    std::vector<JsonValue> cells;
    Block block = flatten(tree_, value, QuotedRuns::kAreStrings, cells);
    if (!is_tensor(block.kinds, path)) {
      const JsonValue array = tree_.expand(value);
      const bool as_columns = !keep_lists_ && !block.irregular && block.shape.size() == 2 &&
                              is_table(array.items(), tree_);
      node = as_columns ? read_rows(array, path, path) : read_list(array, path);
    } else if (!block.irregular) {
      node = make_tensor(cells, std::move(block.shape), block.kinds, {path, value.offset()});
    } else {
      Finding ragged = ragged_finding(*block.irregular, path);
      if (!keep_lists_) throw Refusal(std::move(ragged));
      findings_.warn(Rule::kRagged, ragged.place, ragged.message, "the rows are written as a list");
      node = read_list(value, path);
    }
  });
  return node;
}

Node NodeReader::read_object(const JsonValue& object, const std::string& path) {
  if (!check_unique_keys(object, path, findings_)) return {Invalid{}, object.offset()};
  Struct members;
  for (const JsonMember& member : object.members()) {
    if (member.value.is_null()) continue;
    members.push_back(
        {std::string(member.name()), read(member.value, member_path(path, member.name()))});
  }
  return {std::move(members), object.offset()};
}

Node NodeReader::read_list(const JsonValue& array, const std::string& path) {
  List list;
  for (const JsonValue& item : array.items()) {
    list.items.push_back(read(item, item_path(path, list.items.size())));
  }
  return {std::move(list), array.offset()};
}

bool NodeReader::is_tensor(CellKinds kinds, const std::string& path) const {
  if (!is_mixed(kinds)) return true;
  const auto wanted = hints_.by_path ? hints_.by_path(path) : std::nullopt;
  return wanted && suits(kinds, *wanted) && !kinds.contains(CellKind::kObject);
}

Node NodeReader::make_tensor(std::span<const JsonValue> cells, Shape shape, CellKinds kinds,
                             const Place& place) {
  auto dtype = hints_.by_path ? hints_.by_path(place.path) : std::nullopt;
  if (!dtype || !suits(kinds, *dtype)) dtype = hints_.numbers;
  const bool inferred = !dtype || !suits(kinds, *dtype);
  Node node = {Invalid{}, place.offset};
  findings_.attempt([&] {
    const TensorType type(inferred ? infer_dtype(kinds) : *dtype, std::move(shape), place);
    if (auto tensor = decoder_.decode(cells, type, place.path, inferred)) {
      node.value = std::move(*tensor);
    }
  });
  return node;
}

bool check_unique_keys(const JsonValue& object, const std::string& path, Findings& findings) {
  std::unordered_set<std::string_view> seen;
  for (const JsonMember& member : object.members()) {
    if (!seen.insert(member.name()).second) {
      findings.error(Rule::kDuplicateField, {member_path(path, member.name()), member.key.offset()},
                     "the key " + quote(member.name()) + " appears twice", "keep one of them");
    }
  }
  return seen.size() == object.members().size();
}

}  // namespace tenvert
