#include "encoding/json/node_reader.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "base/text.h"
#include "encoding/json/long_text.h"
#include "encoding/json/syntax.h"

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

Finding repeated_key(const JsonValue& key, const Path& path) {
  return {Rule::kDuplicateField,
          Severity::kError,
          {member_path(path, key.text()), key.offset()},
          "the key " + quote(key.text()) + " appears twice",
          "keep one of them"};
}

}  // namespace

Node NodeReader::read(const JsonValue& value, const Path& path) {
  if (value.is_object() && base64_member(value) == nullptr) return read_object(value, path);
  if (const auto text = read_long_text(tree_, value, marked_base64(*dialect_.verdicts))) {
    const DType dtype = choose_dtype(kinds_of_text(*text), path).dtype;
    return {text->viewed_as({dtype, text->shape()}), value.offset()};
  }
  Node node = {Invalid{}, value.offset()};
  findings_.attempt([&] {
    std::vector<JsonValue> cells;
    Block block = flatten(tree_, value, QuotedRuns::kAreStrings, cells);
    if (!is_tensor(block.kinds, path)) {
      const JsonValue array = tree_.expand(value);
      const bool as_columns =
          !block.irregular && block.shape.size() == 2 && is_table(array.items(), tree_);
      node = as_columns ? read_rows(array, path, path) : read_list(array, path);
    } else if (block.irregular) {
      node = read_ragged(value, ragged_finding(*block.irregular, path), path);
    } else {
      node = read_tensor(cells, std::move(block), {path, value.offset()});
    }
  });
  return node;
}

Node NodeReader::read_tensor(std::span<const JsonValue> cells, Block block, const Place& place) {
  const Choice choice = choose_dtype(block.kinds, place.path);
  const auto decode = [&](DType dtype, Findings& findings) {
    const TensorType type(dtype, block.shape, place);
    return CellDecoder(tree_, dialect_, findings)
        .decode(cells, type, indexed_path(place.path, type), choice.inferred);
  };
  const bool may_be_unsigned = choice.inferred && choice.dtype == DType::kInt64;
  Findings faults;
  std::optional<Tensor> tensor = decode(choice.dtype, may_be_unsigned ? faults : findings_);
  if (Findings as_unsigned;
      faults.has(Rule::kValueRange) && (tensor = decode(DType::kUint64, as_unsigned)))
    faults = std::move(as_unsigned);
  findings_.merge(faults);
  return tensor ? Node{std::move(*tensor), place.offset} : Node{Invalid{}, place.offset};
}

Node NodeReader::read_ragged(const JsonValue& array, const Finding& ragged, const Path& path) {
  Findings others({Rule::kRagged});
  Node node = NodeReader(tree_, dialect_, hints_, others, on_null_).read_rows(array, path, path);
  // Items that differ in rank make no column.
  if (node.is<Invalid>() && !others.has_errors()) {
    node = read_list(array, path);
    accept_ragged(node);
  } else {
    findings_.merge(others);
  }
  const auto faults = std::make_shared<const std::vector<Finding>>(1, ragged);
  if (node.is<Ragged>()) node.get<Ragged>()->faults = faults;
  if (node.is<List>()) node.get<List>()->faults = faults;
  if (node.is<Invalid>() && !has_misplaced_comma(others, tree_.text())) findings_.add(ragged);
  return node;
}

Node NodeReader::read_records(const JsonValue& array) {
  Findings faults;
  std::vector<Path> nulls;
  const auto note_null = [&](const Path& path) { nulls.push_back(path); };
  Node columns = NodeReader(tree_, dialect_, hints_, faults, note_null).read_rows(array, {});
  if (faults.has_errors() || !holds_values(columns)) return read(array);
  if (on_null_) std::ranges::for_each(nulls, on_null_);
  findings_.merge(faults);
  accept_ragged(columns);
  columns.is_records = true;
  return columns;
}

void NodeReader::judge_null(const JsonMember& member, const Path& parent,
                            Findings& findings) const {
  Judge{*dialect_.verdicts, findings}.report(
      Topic::kNullInput, Rule::kValueType,
      {member_path(parent, member.name()), member.value.offset()},
      "null as " + quote(member.name()), "send the value itself");
}

Node NodeReader::read_object(const JsonValue& object, const Path& path) {
  const Verdicts& verdicts = *dialect_.verdicts;
  const auto kept = without_repeats(tree_, object, path, {verdicts, findings_}).members();
  if (kept.size() < object.members().size() &&
      verdicts.answer(Topic::kRepeatedKey) != Answer::kChanges)
    return {Invalid{}, object.offset()};
  Struct members;
  for (const JsonMember& member : kept) {
    if (member.value.is_null()) {
      judge_null(member, path, findings_);
      if (on_null_) on_null_(member_path(path, member.name()));
      continue;
    }
    members.push_back(
        {std::string(member.name()), read(member.value, member_path(path, member.name()))});
  }
  return {std::move(members), object.offset()};
}

Node NodeReader::read_list(const JsonValue& array, const Path& path) {
  List list;
  for (const JsonValue& item : array.items()) {
    list.items.push_back(read(item, item_path(path, list.items.size())));
  }
  return {std::move(list), array.offset()};
}

bool NodeReader::is_tensor(CellKinds kinds, const Path& path) const {
  if (!is_mixed(kinds)) return true;
  const auto wanted = hints_.by_path ? hints_.by_path(path.text()) : std::nullopt;
  return wanted && suits(kinds, *wanted) && !kinds.contains(CellKind::kObject);
}

NodeReader::Choice NodeReader::choose_dtype(CellKinds kinds, const Path& path) const {
  for (const auto& hint :
       {hints_.by_path ? hints_.by_path(path.text()) : std::nullopt, hints_.numbers}) {
    if (hint && suits(kinds, *hint)) return {*hint, false};
  }
  return {infer_dtype(kinds), true};
}

bool check_unique_keys(const JsonValue& object, const Path& path, Findings& findings) {
  std::unordered_set<std::string_view> seen;
  for (const JsonMember& member : object.members()) {
    if (!seen.insert(member.name()).second) report_repeated_key(member.key, path, findings);
  }
  return seen.size() == object.members().size();
}

JsonValue without_repeats(JsonTree& tree, const JsonValue& object, const Path& path,
                          const Judge& judge) {
  std::vector<JsonMember> kept;
  std::unordered_map<std::string_view, size_t> positions;
  for (const JsonMember& member : object.members()) {
    const auto [earlier, is_new] = positions.try_emplace(member.name(), kept.size());
    if (is_new) {
      kept.push_back(member);
      continue;
    }
    const bool keeps_last = judge.verdicts.keeps_last_key;
    judge.report(Topic::kRepeatedKey, repeated_key(member.key, path),
                 "the key " + quote(member.name()) + " twice",
                 keeps_last ? "reads only the last" : "reads only the first");
    if (keeps_last) kept[earlier->second] = member;
  }
  return kept.size() == object.members().size() ? object : tree.make_object(object.offset(), kept);
}

void report_repeated_key(const JsonValue& key, const Path& path, Findings& findings) {
  findings.add(repeated_key(key, path));
}

}  // namespace tenvert
