#include "document/document.h"

#include <algorithm>
#include <utility>

namespace tenvert {

std::string Field::label() const {
  if (kind == FieldKind::kMetadata) return member_path("metadata", name).text();
  const bool of_tensor =
      kind == FieldKind::kTensorParameters || kind == FieldKind::kOutputParameters;
  return of_tensor ? member_path(name, "parameters").text() : name;
}

std::optional<std::string> Document::field(FieldKind kind) const {
  const auto found = std::ranges::find(fields, kind, &Field::kind);
  return found == fields.end() ? std::nullopt : std::optional(found->text());
}

void Document::set_field(FieldKind kind, std::string_view field_name, std::string_view value) {
  std::erase_if(fields, [&](const Field& other) { return other.kind == kind; });
  if (!value.empty()) fields.push_back({kind, std::string(field_name), std::string(value)});
}

const Node* Document::parameters() const {
  const auto found = std::ranges::find(fields, FieldKind::kParameters, &Field::kind);
  return found == fields.end() ? nullptr : &std::get<Node>(found->value);
}

Node* Document::parameters() { return const_cast<Node*>(std::as_const(*this).parameters()); }

const Node& Document::payload() const {
  const auto* const arguments = root.get<Arguments>();
  return arguments != nullptr && arguments->items.size() == 1 ? arguments->items[0] : root;
}

Node Document::tree() && {
  if (name.empty()) return std::move(root);
  Node* const beside = tensor_parameters();
  Node whole = {Struct(1), root.offset};
  Struct& members = *whole.get<Struct>();
  members[0] = {std::move(name), std::move(root)};
  if (beside != nullptr) members.push_back({"parameters", std::move(*beside)});
  return whole;
}

}  // namespace tenvert
