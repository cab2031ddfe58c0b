#include "ops/row_cutter.h"

#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "base/text.h"
#include "encoding/json/node_writer.h"
#include "ops/select.h"
#include "tensor/views.h"

namespace tenvert {
namespace {

// Empty unless the node is the text of an array that has items.
std::vector<size_t> separators_of(const Node& node) {
  std::vector<size_t> separators;
  const Bytes json = node.is<JsonText>() ? node.get<JsonText>()->text : "";
  if (!trim(json).starts_with('[') || trim(trim(json).substr(1)) == "]") return separators;
  size_t depth = 0;
  for (size_t at = 0; at < json.size(); ++at) {
    const char c = json[at];
    if (c == '"') {
      for (++at; at < json.size() && json[at] != '"'; ++at) at += json[at] == '\\' ? 1 : 0;
      continue;
    }
    const bool opens = c == '[' || c == '{';
    const bool closes = c == ']' || c == '}';
    if (opens) ++depth;
    if (depth == 1 && (opens || closes || c == ',')) separators.push_back(at);
    if (closes) --depth;
  }
  return separators;
}

size_t count_rows(Document& document, RowCutter::Scalars scalars) {
  update_nodes(document.root, [](const Node& node) {
    const auto* const list = node.get<List>();
    if (list != nullptr && list->faults && !list->faults->empty())
      throw DataError(list->faults->front());
  });
  std::optional<std::pair<size_t, std::string>> first;
  for_each_terminal(document.root, document.name, [&](const Node& column, const Path& path) {
    const auto rows = row_count(column);
    if (column.is<Empty>() ||
        (!rows && column.is<Tensor>() && scalars == RowCutter::Scalars::kRepeated))
      return;
    const Place place = {path, column.offset};
    const std::string name = path.empty() ? "the tensor" : quote(path);
    const auto without_it = [&] {
      if (path.empty()) return Hint();
      return Hint("or leave it out with {}",
                  Option{Flag::kExclude, pattern_for(path, document.root, document.name)});
    };
    if (!rows) {
      refuse(Rule::kBadShape, place,
             fmt::format("{} is {}, so it has no rows to cut into batches", name,
                         column.is<Tensor>() ? "a scalar" : "no tensor"),
             Hint("give it a first axis with a value for each row").then(without_it(), ", "));
    }
    if (!first) first = {*rows, name};
    if (*rows == first->first) return;
    refuse(Rule::kRagged, place,
           fmt::format("{} has {}, but {} has {}", name, counted(*rows, "row"), first->second,
                       with_commas(first->first)),
           Hint("batches need the same rows in every tensor; mend it").then(without_it(), ", "));
  });
  if (!first || first->first == 0)
    refuse(Rule::kEmptyInput, {}, "there is no row to cut into batches");
  return first->first;
}

// A part is read several times. Each read would compute a lazy tensor anew, or inflate its file
// from the start.
void store_computed(Node& tree) {
  transform_tensors(tree, {}, [](const Tensor& tensor, const Place&) {
    return is_text(tensor.dtype()) ? tensor : Tensor(tensor.type(), tensor.storage());
  });
}

Tensor cut_rows(const Tensor& tensor, size_t first, size_t count) {
  Shape shape = tensor.shape();
  shape[0] = static_cast<int64_t>(count);
  std::vector<int64_t> steps = row_major_steps(shape, 1);
  const int64_t offset = static_cast<int64_t>(first) * steps[0];
  return strided_view(tensor, std::move(shape), {offset, std::move(steps)});
}

Ragged cut_rows(const Ragged& column, size_t first, size_t count) {
  const Ragged::Nesting& whole = *column.nesting;
  Ragged::Nesting part = {.rows = count, .irregularity = whole.irregularity};
  size_t begin = first;
  size_t end = first + count;
  const auto rebased = [&](const std::vector<size_t>& all, size_t base) {
    std::vector<size_t> some(end - begin);
    for (size_t i = begin; i < end; ++i) some[i - begin] = all[i] - base;
    return some;
  };
  if (const auto& present = whole.present) {
    begin = static_cast<size_t>(std::ranges::lower_bound(*present, begin) - present->begin());
    end = static_cast<size_t>(std::ranges::lower_bound(*present, end) - present->begin());
    part.present = rebased(*present, first);
  }
  for (const std::vector<size_t>& ends : whole.ends) {
    const size_t base = begin == 0 ? 0 : ends[begin - 1];
    part.ends.push_back(rebased(ends, base));
    end = end == 0 ? 0 : ends[end - 1];
    begin = base;
  }
  return {cut_rows(column.values, begin, end - begin),
          std::make_shared<const Ragged::Nesting>(std::move(part)), column.faults};
}

Field* text_of_sibling(Document& document, const std::string& name) {
  const auto found = std::ranges::find_if(document.fields, [&](const Field& field) {
    return field.kind == FieldKind::kJsonMember && field.name == name;
  });
  return found != document.fields.end() ? &*found : nullptr;
}

}  // namespace

RowCutter::RowCutter(Document document, Scalars scalars) : rest_(std::move(document)) {
  root_.separators = separators_of(rest_.root);
  rows_ = root_.separators.empty() ? count_rows(rest_, scalars) : root_.separators.size() - 1;
  root_.member.node = std::exchange(rest_.root, {});
  store_computed(root_.member.node);
  take_siblings();
}

// What is cut leaves `rest_`, since that is copied for each part.
void RowCutter::take_siblings() {
  for (Member& sibling : rest_.siblings) {
    Field* const text = text_of_sibling(rest_, sibling.name);
    // The items of a list are its rows.
    Node node =
        sibling.node.is<List>() && text != nullptr ? Node{JsonText(text->text())} : sibling.node;
    std::vector<size_t> separators = separators_of(node);
    const auto is_other = [&](const Node& one, const Path&) { return row_count(one) != rows_; };
    if (separators.size() != rows_ + 1 && any_terminal(node, {}, is_other)) continue;
    if (text != nullptr) text->value = "";
    sibling.node = {};
    siblings_.push_back({{sibling.name, std::move(node)}, std::move(separators)});
  }
}

Node RowCutter::Columns::cut(size_t first, size_t count) const {
  if (!separators.empty()) {
    const size_t start = separators[first] + 1;
    const Bytes json = member.node.get<JsonText>()->text;
    Node part = {
        JsonText(fmt::format("[{}]", json.substr(start, separators[first + count] - start)))};
    // Places within the part still point into the file.
    if (member.node.offset) part.offset = *member.node.offset + separators[first];
    return part;
  }
  Node part = member.node;
  update_terminals(part, {}, [&](Node& column, const Path&) {
    if (!row_count(column)) return;
    if (auto* const tensor = column.get<Tensor>()) *tensor = cut_rows(*tensor, first, count);
    if (auto* const ragged = column.get<Ragged>()) *ragged = cut_rows(*ragged, first, count);
  });
  return part;
}

Document RowCutter::cut(size_t first, size_t count) const {
  Document part = rest_;
  part.root = root_.cut(first, count);
  for (const Columns& columns : siblings_) {
    Member& sibling = *std::ranges::find(part.siblings, columns.member.name, &Member::name);
    sibling.node = columns.cut(first, count);
    if (Field* const text = text_of_sibling(part, sibling.name))
      text->value = nested_text(sibling.node);
  }
  return part;
}

}  // namespace tenvert
