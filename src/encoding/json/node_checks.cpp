// What a tree would lose as nested arrays or as rows.

#include <fmt/format.h>

#include <algorithm>

#include "encoding/json/node_writer.h"
#include "encoding/json/tree.h"

namespace tenvert {
namespace {

void check_empty_tensor(const Shape& shape, const Place& place) {
  const auto zero = std::ranges::find(shape, 0);
  if (zero == shape.end()) return;

  if (zero + 1 != shape.end()) {
    refuse(Rule::kLossy, place,
           fmt::format("nested arrays cannot show shape {}: the sizes after the 0 would be lost",
                       format_shape(shape)),
           "write a format that states the shape, such as npy or oip-request");
  }
}

// Readers take an object with the one key b64 for bytes.
void check_base64_lookalike(const Node& node, const Path& path, size_t rank) {
  if (const auto* const items = node.items()) {
    for (size_t i = 0; i < items->size(); ++i) {
      check_base64_lookalike((*items)[i], item_path(path, i), node.is<Rows>() ? 1 : rank);
    }
  }
  const auto* const members = node.get<Struct>();
  if (members == nullptr) return;
  if (node.is_records) rank = 1;
  for (const auto& [name, inner] : *members) {
    const auto* const tensor = inner.get<Tensor>();
    if (members->size() == 1 && name == "b64" && tensor != nullptr &&
        tensor->dtype() == DType::kString && tensor->ndim() == rank) {
      refuse(Rule::kLossy, {member_path(path, name), inner.offset},
             "text under the lone name 'b64' would be read as base64", "give it another name");
    }
    check_base64_lookalike(inner, member_path(path, name), rank);
  }
}

// Numbers, bools or text alone, in lists alone.
bool holds_one_kind(const Node& list) {
  EnumSet<Kind> kinds;
  size_t different = 0;
  const std::function<bool(const Node&)> visit = [&](const Node& node) {
    if (node.is<List>()) return std::ranges::all_of(*node.items(), visit);
    if (!node.is<Tensor>()) return false;
    const DType dtype = node.get<Tensor>()->dtype();
    const Kind kind = is_integer(dtype) ? Kind::kFloat : kind_of(dtype);
    if (node.get<Tensor>()->count() == 0 || kinds.contains(kind)) return true;
    kinds.insert(kind);
    return ++different == 1;
  };
  return visit(list);
}

// The shape of the arrays that a node is written as; empty if they are uneven.
std::optional<Shape> nested_shape(const Node& node) {
  if (node.is<Tensor>()) return node.get<Tensor>()->shape();
  if (!node.is<List>()) return Shape{};
  const std::vector<Node>& items = *node.items();
  std::optional<Shape> shape = items.empty() ? Shape{} : nested_shape(items[0]);
  for (size_t i = 1; i < items.size(); ++i) {
    if (nested_shape(items[i]) != shape) return std::nullopt;
  }
  if (shape) shape->insert(shape->begin(), std::ssize(items));
  return shape;
}

void check_empty_tensors(const Node& node, const Path& path) {
  for_each_terminal(node, path, [](const Node& terminal, const Path& at) {
    if (const auto* const tensor = terminal.get<Tensor>()) {
      check_empty_tensor(tensor->shape(), {at, terminal.offset});
    }
  });
}

}  // namespace

bool has_non_finite(const JsonValue& value) {
  if (value.is_run())
    return !value.run().has_quotes && value.run().text.find_first_of("NI") != Bytes::npos;
  if (value.kind() == JsonKind::kNumber) return value.text().find_first_of("NI") != Bytes::npos;
  return std::ranges::any_of(value.items(), has_non_finite) ||
         std::ranges::any_of(value.members(), has_non_finite, &JsonMember::value);
}

void check_nested(const Node& node, const Path& path) {
  check_empty_tensors(node, path);
  check_base64_lookalike(node, path, 0);
}

void warn_of_ragged_lists(const Node& node, const Path& path, Findings& findings) {
  if (node.is<List>() && !nested_shape(node) && holds_one_kind(node)) {
    return findings.warn(
        Rule::kRagged, {path, node.offset},
        "the tensors of this list differ in shape, so its JSON reads as ragged",
        Hint("pick one with {}, or write a format that names them, such as npz", Flag::kSelect));
  }
  for (size_t i = 0; node.is<List>() && i < node.items()->size(); ++i) {
    warn_of_ragged_lists((*node.items())[i], item_path(path, i), findings);
  }
  if (const auto* const members = node.get<Struct>()) {
    for (const auto& [name, inner] : *members)
      warn_of_ragged_lists(inner, member_path(path, name), findings);
  }
}

void check_rows(const Node& node, Findings& findings) {
  if (const auto* const json = node.get<JsonText>()) {
    if (json->text.find("NaN") == std::string::npos && json->text.find("Inf") == std::string::npos)
      return;
    JsonTree tree(json->text);
    if (!has_non_finite(tree.parse(0, json->text.size()).value)) return;
    return findings.warn(Rule::kNonstandardJson, {},
                         "NaN and Infinity are written bare, which Vertex refuses");
  }
  warn_of_ragged_lists(node, "", findings);
  check_empty_tensors(node, "");
  check_base64_lookalike(node, "", 1);
  common_row_count(node);
}

}  // namespace tenvert
