#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "document/node.h"
#include "document/unread.h"

namespace tenvert {

enum class Role { kData, kRequest, kResponse };

// What a field beside the tensors means, whatever its schema calls it.
enum class FieldKind {
  kEndpoint,
  kModelName,
  kModelVersion,
  kVersionLabel,
  kSignatureName,
  kId,
  kRequestedOutput,  // one field for each
  kMetadata,         // one field for each key
  kDocString,
  kJsonMember,  // another member of a REST body, as JSON text; it means nothing to other schemas
  // The values of these are trees.
  kContext,  // features that all the Examples of a call share
  kParameters,
  kTensorParameters,  // named like their tensor
  kOutputParameters,  // named like their requested output
  // The record of what a reader left behind. No writer has a place for these.
  kDropped,   // a part of the message, which a change of encoding keeps
  kEnvelope,  // what lay around the message
};

struct Field {
  FieldKind kind;
  std::string name;
  std::variant<std::string, Node> value;

  const std::string& text() const { return std::get<std::string>(value); }
  // For messages: "id", "metadata.format", "image.parameters".
  std::string label() const;
};

// One tensor file, request or response: its data, and nothing about where that came from.
struct Document {
  Node root;
  // The root's path: a lone tensor's name, or "inputs" or "outputs" for Arguments.
  std::string name;
  Role role = Role::kData;
  std::vector<Field> fields;
  std::vector<Unread> unread;

  std::optional<std::string> field(FieldKind kind) const;
  // Replaces any field of that meaning; an empty value removes it.
  void set_field(FieldKind kind, std::string_view field_name, std::string_view value);
  void add_dropped_field(const Path& path, std::string value = {}) {
    fields.push_back({FieldKind::kDropped, path.text(), std::move(value)});
  }

  const Node* parameters() const;
  Node* parameters();
  // In a call by position, as in Vertex, the parameters are tensors with paths of their own. Null
  // in any other document.
  const Node* tensor_parameters() const { return root.is<Arguments>() ? parameters() : nullptr; }
  Node* tensor_parameters() { return root.is<Arguments>() ? parameters() : nullptr; }

  // The only argument of a call by position, or else the root.
  const Node& payload() const;
  // Every tensor that has a path, as one tree.
  Node tree() &&;
  Node tree() const& { return Document(*this).tree(); }
};

// The key under which a call holds its tensors.
constexpr std::string_view tensors_key(Role role) {
  return role == Role::kResponse ? "outputs" : "inputs";
}

}  // namespace tenvert
