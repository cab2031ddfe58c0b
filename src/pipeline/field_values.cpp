#include "pipeline/field_values.h"

#include <algorithm>
#include "encoding/json/node_reader.h"
#include "formats/common/body.h"

namespace tenvert {
namespace {

void add_numbers(const Tensor& numbers, const Path& path, FieldValues& values) {
  values.data.push_back({path.text(), {numbers, std::nullopt, Standing::kNumber}});
}

// A field may be repeated.
void add_text(std::string_view text, const Path& path, FieldValues& values) {
  const auto [entry, is_new] = values.texts.try_emplace(path.text(), text);
  if (!is_new) entry->second.append(", ").append(text);
}

void add_json(JsonTree& tree, const JsonValue& value, const Path& path, FieldValues& values) {
  Findings faults;
  const Node node = value.is_object() || value.is_null()
                        ? Node()
                        : NodeReader(tree, kPlainDialect, {}, faults).read(value);
  if (node.is<Tensor>() && !is_text(node.get<Tensor>()->dtype()))
    return add_numbers(*node.get<Tensor>(), path, values);
  // Text among numbers stays beside them, where the value rules look for it.
  if (node.is<List>() && std::ranges::all_of(*node.items(), &Node::is<Tensor>)) {
    update_nodes(values.data.emplace_back(Member{path.text(), node}).node, [](Node& item) {
      item = {item.value, std::nullopt, Standing::kNumber};
    });
    return;
  }
  if (value.is_scalar() || node.is<Tensor>()) return add_text(compact_text(value), path, values);
  size_t index = 0;
  for (const JsonValue& item : tree.expand(value).items())
    add_json(tree, item, item_path(path, index++), values);
  for (const JsonMember& member : value.members())
    add_json(tree, member.value, member_path(path, member.name()), values);
}

}  // namespace

FieldValues::FieldValues(const Document& document) {
  for (const Field& field : document.fields) {
    const auto* const tree = std::get_if<Node>(&field.value);
    if (field.numbers) {
      add_numbers(*field.numbers, field.label(), *this);
    } else if (tree == nullptr) {
      add_text(field.text(), field.label(), *this);
    } else if (tree != document.tensor_parameters()) {
      for_each_terminal(*tree, field.label(), [&](const Node& node, const Path& path) {
        if (node.is<Tensor>())
          data.push_back({path.text(), {node.value, std::nullopt, Standing::kSibling}});
        if (!node.is<JsonText>()) return;
        JsonTree json(node.get<JsonText>()->text);
        add_json(json, json.parse(0, json.text().size()).value, path, *this);
      });
    }
  }
}

}  // namespace tenvert
