#include "document/document.h"

#include <algorithm>
#include <set>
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

Path Document::root_path() const {
  if (siblings.empty() || !name.empty()) return name;
  const auto* const columns = root.get<Struct>();
  if (columns == nullptr) return root_key;
  std::set<std::string_view> keys;
  for (const Member& sibling : siblings) keys.insert(sibling.name);
  const auto is_taken = [&](const Member& column) { return keys.contains(column.name); };
  return std::ranges::any_of(*columns, is_taken) ? root_key : "";
}

void Document::absorb_siblings(const std::function<bool(const Member&)>& takes) {
  const Path path = root_path();
  const auto first = std::stable_partition(siblings.begin(), siblings.end(), std::not_fn(takes));
  Struct taken(std::make_move_iterator(first), std::make_move_iterator(siblings.end()));
  siblings.erase(first, siblings.end());
  if (taken.empty()) return;
  if (!path.empty()) root = {Struct{{path.text(), root}}, root.offset};

  name.clear();
  std::set<std::string> keys;
  for (Member& sibling : taken) {
    keys.insert(sibling.name);
    update_nodes(sibling.node, [](Node& node) { node.standing = Standing::kSibling; });
    root.get<Struct>()->push_back(std::move(sibling));
  }
  std::erase_if(fields, [&](const Field& field) {
    return field.kind == FieldKind::kJsonMember && keys.contains(field.name);
  });
}

Node Document::adopt(Document part, const Path& prefix) {
  part.absorb_siblings([](const Member&) { return true; });
  const bool has_tensor_parameters = part.tensor_parameters() != nullptr;
  for (const Field& field : part.fields) {
    if (has_tensor_parameters && field.kind == FieldKind::kParameters) continue;
    fields.push_back({field.kind == FieldKind::kSetting ? field.kind : FieldKind::kDropped,
                      joined_path(prefix, field.label()).text(), field.value, field.numbers});
  }
  for (Unread& piece : part.unread) {
    piece.path = joined_path(prefix, piece.path);
    unread.push_back(std::move(piece));
  }
  for (const std::string& path : part.null_members)
    null_members.insert(joined_path(prefix, path).text());
  standings = standings | part.standings;
  return std::move(part).tree();
}

Node Document::tree() && {
  absorb_siblings([](const Member&) { return true; });
  if (name.empty()) return std::move(root);
  Node* const beside = tensor_parameters();
  Node whole = {Struct(1), root.offset};
  Struct& members = *whole.get<Struct>();
  members[0] = {std::move(name), std::move(root)};
  if (beside != nullptr) members.push_back({"parameters", std::move(*beside)});
  return whole;
}

}  // namespace tenvert
