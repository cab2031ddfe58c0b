#include "tensor/document.h"

#include <algorithm>

namespace tenvert {

std::string Field::label() const {
  if (meaning == Meaning::kMetadata) return member_path("metadata", name);
  const bool of_tensor =
      meaning == Meaning::kTensorParameters || meaning == Meaning::kOutputParameters;
  return of_tensor ? member_path(name, "parameters") : name;
}

std::optional<std::string> Document::field(Meaning meaning) const {
  const auto found = std::ranges::find(fields, meaning, &Field::meaning);
  return found == fields.end() ? std::nullopt : std::optional(found->value);
}

void Document::set_field(Meaning meaning, std::string_view field_name, std::string_view value) {
  std::erase_if(fields, [&](const Field& other) { return other.meaning == meaning; });
  if (!value.empty()) fields.push_back({meaning, std::string(field_name), std::string(value)});
}

const Node& Document::payload() const {
  const auto* const list = root.get<List>();
  return positional && list != nullptr && list->items.size() == 1 ? list->items[0] : root;
}

Node Document::tree() const {
  if (name.empty()) return root;
  Struct members = {{name, root}};
  if (positional && parameters) members.push_back({"parameters", *parameters});
  return {std::move(members), root.offset};
}

Node Contents::tree() const {
  if (!stream && documents.size() == 1) return documents[0].tree();
  List list;
  for (const Document& document : documents) list.items.push_back(document.tree());
  return {std::move(list)};
}

}  // namespace tenvert
