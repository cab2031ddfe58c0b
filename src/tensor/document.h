#pragma once

#include <any>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tensor/node.h"

namespace tenvert {

enum class Role { kData, kRequest, kResponse };

// What a field beside the tensors means, whatever its schema calls it.
enum class Meaning {
  kEndpoint,
  kModelName,
  kModelVersion,
  kVersionLabel,
  kSignatureName,
  kId,
  kRequestedOutput,  // one field for each
  kMetadata,         // one field for each key
  // The values of these are JSON text.
  kParameters,
  kTensorParameters,  // named like their tensor
  kOutputParameters,  // named like their requested output
  kJsonMember,        // another member of a REST body
  kPrivate,           // kept only within its schema
};

struct Field {
  Meaning meaning;
  std::string name;
  std::string value;

  // For messages: "id", "metadata.format", "image.parameters".
  std::string label() const;
};

// One tensor file, request or response.
struct Document {
  Node root;
  // The root's path: a lone tensor's name, or "inputs" or "outputs" if `positional`.
  std::string name;
  // The root is a list of unnamed inputs or outputs, as in Vertex. Its parameters are tensors too.
  bool positional = false;
  Role role = Role::kData;
  std::optional<Node> parameters;  // only if positional
  std::vector<Field> fields;

  // The schema that read it, and what that schema keeps to write it again without loss.
  std::string_view schema;
  std::any original;
  // The tensors are no longer those of `original`.
  bool edited = false;

  std::optional<std::string> field(Meaning meaning) const;
  // Replaces any field of that meaning; an empty value removes it.
  void set_field(Meaning meaning, std::string_view field_name, std::string_view value);

  // The root, less the list around a single positional input.
  const Node& payload() const;
  // Every tensor that has a path, as one tree.
  Node tree() const;
};

// The documents of one file.
struct Contents {
  std::vector<Document> documents;
  // The file is a list of documents, so paths start with an index.
  bool stream = false;

  std::string prefix(size_t document) const { return stream ? item_path("", document) : ""; }
  std::string root_path(size_t document) const {
    const std::string& name = documents[document].name;
    return name.empty() ? prefix(document) : member_path(prefix(document), name);
  }
  Node tree() const;

  // For writers, which get what their format holds.
  const Tensor& only_tensor() const { return std::get<Tensor>(documents.at(0).root.value); }
  const Struct& named_tensors() const { return std::get<Struct>(documents.at(0).root.value); }
};

}  // namespace tenvert
