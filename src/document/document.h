#pragma once

#include <optional>
#include <set>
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
  kJsonMember,  // another member of a REST body, as JSON text; other schemas ignore it
  kAssigned,    // a field of a message of the user's, by its path, as --set gives it
                // The next kinds hold trees as their values.
  kContext,     // features that all the Examples of a call share
  kParameters,
  kTensorParameters,  // named like their tensor
  kOutputParameters,  // named like their requested output
  // The next kinds record what a reader dropped. No writer has a place for them.
  kDropped,   // a part of the message, which a change of encoding keeps
  kEnvelope,  // what lay around the message
  kSetting,   // of a PyTorch module or an ONNX graph; only `diff` and the value rules look at it
};

struct Field {
  FieldKind kind;
  std::string name;
  std::variant<std::string, Node> value;
  // The value as a tensor, if the field is data such as a checkpoint's loss, and not metadata.
  std::optional<Tensor> numbers;

  const std::string& text() const { return std::get<std::string>(value); }
  // For messages: "id", "metadata.format", "image.parameters".
  std::string label() const;
};

// One tensor file, request or response: its data, and nothing about where the data came from.
struct Document {
  Node root;
  // The root's path: a lone tensor's name, or "inputs" or "outputs" for Arguments.
  std::string name;
  Role role = Role::kData;
  std::vector<Field> fields;
  std::vector<Unread> unread;
  // The paths of the JSON members that were null, and so count as absent.
  std::set<std::string> null_members;
  // The data under the other keys of a REST body. Each key is also a kJsonMember field, which is
  // what goes back into a body.
  Struct siblings;
  std::string root_key;  // the root's key beside the siblings: "predictions"

  // The standings that this kind of file can have, even if this file has no such tensor.
  EnumSet<Standing> standings;

  std::optional<std::string> field(FieldKind kind) const;
  // Replaces any field of that kind. An empty value removes the field.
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
  // The root's own name, or its key if the root needs a key beside its siblings.
  Path root_path() const;
  // Makes one tree of the root and the siblings for which `takes` returns true.
  void absorb_siblings(const std::function<bool(const Member&)>& takes);

  // Takes over the fields and the unread parts of a document that lies at `prefix` within this
  // one, and returns its tree.
  Node adopt(Document part, const Path& prefix);
  // Every tensor that has a path, as one tree.
  Node tree() &&;
  Node tree() const& { return Document(*this).tree(); }
};

// The key under which a call holds its tensors.
constexpr std::string_view tensors_key(Role role) {
  return role == Role::kResponse ? "outputs" : "inputs";
}

}  // namespace tenvert
