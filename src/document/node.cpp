#include "document/node.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/text.h"

namespace tenvert {
namespace {

// `leave` sees each list and struct after its content.
template <class AnyNode, class Visit, class Leave>
void walk(AnyNode& node, const Path& path, const Visit& visit, const Leave& leave) {
  if (auto* const items = node.items()) {
    for (size_t i = 0; i < items->size(); ++i) walk((*items)[i], item_path(path, i), visit, leave);
  } else if (auto* const members = node.template get<Struct>()) {
    for (auto& member : *members) walk(member.node, member_path(path, member.name), visit, leave);
  } else {
    return visit(node, path);
  }
  leave(node, path);
}

bool is_readable(std::string_view text) {
  return is_utf8(text) &&
         std::ranges::none_of(text, [](char c) { return is_control(c) && !is_space(c); });
}

void stop_being_rows(Node& node) {
  if (node.is<Rows>()) node.value = List{std::move(*node.items())};
  node.is_records = false;
}

constexpr auto kNothing = [](const Node&, const Path&) {};

}  // namespace

const std::vector<Node>* Node::items() const {
  if (const auto* const list = get<List>()) return &list->items;
  if (const auto* const rows = get<Rows>()) return &rows->items;
  return is<Arguments>() ? &get<Arguments>()->items : nullptr;
}

std::vector<Node>* Node::items() {
  return const_cast<std::vector<Node>*>(std::as_const(*this).items());
}

void for_each_terminal(const Node& node, const Path& path,
                       const std::function<void(const Node&, const Path&)>& visit) {
  walk(node, path, visit, kNothing);
}

void update_terminals(Node& node, const Path& path,
                      const std::function<void(Node&, const Path&)>& visit) {
  walk(node, path, visit, kNothing);
}

void update_nodes(Node& node, const std::function<void(Node&)>& visit) {
  if (auto* const items = node.items()) {
    for (Node& item : *items) update_nodes(item, visit);
  } else if (auto* const members = node.get<Struct>()) {
    for (Member& member : *members) update_nodes(member.node, visit);
  }
  visit(node);
}

bool holds_values(const Node& node) {
  if (const auto* const items = node.items()) return std::ranges::any_of(*items, holds_values);
  if (node.is<Struct>())
    return std::ranges::any_of(*node.get<Struct>(), holds_values, &Member::node);
  return node.is<Tensor>() || node.is<Ragged>() || node.is<Unreadable>();
}

std::vector<Leaf> leaves(const Node& node, const Path& path) {
  std::vector<Leaf> found;
  for_each_terminal(node, path, [&](const Node& terminal, const Path& at) {
    if (const auto* const ragged = terminal.get<Ragged>()) {
      throw DataError(ragged->nesting->irregularity);
    }
    if (const auto* const json = terminal.get<JsonText>(); json != nullptr && json->why_no_tensor) {
      throw DataError(*json->why_no_tensor);
    }
    if (const auto* const tensor = terminal.get<Tensor>()) {
      found.push_back({{at, terminal.offset}, *tensor});
    }
  });
  return found;
}

void transform_tensors(Node& node, const Path& path, const TensorTransform& transform,
                       const std::function<void(const Place&)>& on_broken_rows) {
  const auto replace = [&](Node& terminal, const Path& at) {
    if (terminal.stand_in == StandIn::kMark) return;
    if (auto* const tensor = terminal.get<Tensor>()) {
      *tensor = transform(*tensor, {at, terminal.offset});
    } else if (auto* const ragged = terminal.get<Ragged>()) {
      ragged->values = transform(ragged->values, {at, terminal.offset});
    }
  };
  walk(node, path, replace, [&](Node& branch, const Path& at) {
    if (!branch.is<Rows>() && !branch.is_records) return;
    std::set<std::optional<size_t>> counts;
    for_each_terminal(branch, "", [&](const Node& column, const Path&) {
      if (holds_values(column)) counts.insert(row_count(column));
    });
    if (counts.size() == 1 && counts.begin()->has_value()) return;
    stop_being_rows(branch);
    if (counts.size() > 1 && on_broken_rows) on_broken_rows({at, branch.offset});
  });
}

void rows_to_lists(Node& tree) { update_nodes(tree, stop_being_rows); }

std::optional<size_t> row_count(const Node& column) {
  if (const auto* const ragged = column.get<Ragged>()) return ragged->nesting->rows;
  const auto* const tensor = column.get<Tensor>();
  if (tensor == nullptr || tensor->ndim() == 0) return std::nullopt;
  return tensor->shape()[0];
}

size_t common_row_count(const Node& columns) {
  constexpr std::string_view kRecordsHelp =
      R"(; an array of objects is a table only if all have the same keys, and no null, but {"dataframe_records": [...]} may have gaps)";
  std::optional<std::pair<size_t, Path>> first;
  for_each_terminal(columns, "", [&](const Node& column, const Path& path) {
    if (!holds_values(column)) return;
    const Place place = {path, column.offset};
    const std::string name = path.empty() ? "the tensor" : quote(path);
    const size_t rows = row_count(column).value_or(0);
    if (rows == 0) {
      refuse(Rule::kLossy, place,
             fmt::format("{} has shape {}, so it has no rows", name,
                         format_shape(leaves(column).at(0).tensor.shape())),
             Hint("give it a batch dimension, as with {}, or write {}{}",
                  Option{Flag::kReshape, "1,-1"}, Option{Flag::kTo, "tf-request"},
                  path.text().starts_with("[0].") ? kRecordsHelp : ""));
    }
    if (!first) first = {rows, path};
    if (rows != first->first) {
      refuse(Rule::kRagged, place,
             fmt::format("{} has {}, but {} has {}", name, counted(rows, "row"),
                         quote(first->second), first->first),
             Hint("rows need one batch size; the columns of {} do not",
                  Option{Flag::kTo, "tf-request"}));
    }
  });
  if (!first) refuse(Rule::kEmptyInput, {}, "there is no tensor to write as rows");
  return first->first;
}

Node as_one_row(Node tree) {
  require_tensors(tree);
  transform_tensors(tree, "", [](const Tensor& tensor, const Place& place) {
    Shape shape = tensor.shape();
    shape.insert(shape.begin(), 1);
    return tensor.viewed_as({tensor.dtype(), std::move(shape), place});
  });
  return tree;
}

void bytes_to_text(Node& tree, const Path& path) {
  transform_tensors(tree, path, [](const Tensor& tensor, const Place& place) {
    const bool is_text = tensor.dtype() == DType::kBytes &&
                         !place.path.text().ends_with("_bytes") &&
                         !find_element<std::string_view>(tensor, std::not_fn(is_readable));
    return is_text ? tensor.viewed_as({DType::kString, tensor.shape()}) : tensor;
  });
}

void report_ragged(Node& tree, Findings& findings) {
  update_nodes(tree, [&](Node& node) {
    RaggedFaults faults;
    if (node.is<Ragged>()) faults.swap(node.get<Ragged>()->faults);
    if (node.is<List>()) faults.swap(node.get<List>()->faults);
    if (!faults) return;
    for (const Finding& fault : *faults) findings.add(fault);
  });
}

void accept_ragged(Node& tree) {
  Findings accepted;
  report_ragged(tree, accepted);
}

void forget_offsets(Node& tree) {
  update_nodes(tree, [](Node& node) {
    node.offset = node.values_offset = std::nullopt;
    if (auto* const ragged = node.get<Ragged>()) {
      auto nesting = std::make_shared<Ragged::Nesting>(*ragged->nesting);
      nesting->irregularity.place.offset.reset();
      ragged->nesting = std::move(nesting);
    }
  });
}

}  // namespace tenvert
