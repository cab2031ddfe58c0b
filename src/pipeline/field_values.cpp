#include "pipeline/field_values.h"

#include "encoding/json/node_reader.h"
#include "encoding/json/node_writer.h"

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

void add_json(Bytes text, const Path& path, FieldValues& values) {
  JsonTree tree(text);
  Findings faults;
  Node parsed = NodeReader(tree, kPlainDialect, {}, faults).read(tree.parse(0, text.size()).value);
  report_ragged(parsed, faults);
  if (faults.has_errors() || !holds_values(parsed)) return add_text(text, path, values);
  for (const auto& [place, tensor] : leaves(parsed, path)) {
    if (is_text(tensor.dtype())) {
      add_text(nested_text({tensor}), place.path, values);
    } else {
      add_numbers(tensor, place.path, values);
    }
  }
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
        if (node.is<JsonText>()) add_json(node.get<JsonText>()->text, path, *this);
      });
    }
  }
}

}  // namespace tenvert
