#include "formats/tensorflow/graph.h"

#include <google/protobuf/descriptor.h>
#include <tensorflow/core/protobuf/saved_model.pb.h>

#include <algorithm>
#include <array>

#include "encoding/proto/decoded.h"
#include "encoding/proto/draft.h"
#include "encoding/proto/wire.h"
#include "formats/tensorflow/tensor.h"

namespace tenvert::tf {
namespace {

using tensorflow::AttrValue;
using tensorflow::FunctionDef;
using tensorflow::GraphDef;
using tensorflow::NodeDef;
using tensorflow::OpDef;
using tensorflow::TensorProto;

// The fields of a map's entry.
constexpr int kKeyField = 1;
constexpr int kValueField = 2;

// Of a constant, only the shape and any text are needed.
FieldUse use_in_graph(const FieldDescriptor& field) {
  constexpr std::array kNeeded = {int{TensorProto::kTensorShapeFieldNumber},
                                  int{TensorProto::kTensorContentFieldNumber},
                                  int{TensorProto::kStringValFieldNumber}};
  const bool is_skipped = field.containing_type() == TensorProto::descriptor() &&
                          std::ranges::count(kNeeded, field.number()) == 0;
  return is_skipped ? FieldUse::kSkipped : FieldUse::kPlain;
}

std::vector<Bytes> parts_at(Bytes message, int number) {
  std::vector<Bytes> parts;
  WireReader reader(message);
  while (const auto record = reader.next()) {
    if (record->number == number && record->type == WireType::kLength) {
      parts.push_back(record->payload);
    }
  }
  return parts;
}

Bytes part_at(Bytes message, int number) {
  return find_length_record(message, number).value_or("");
}

// The name of an argument, or of a reference to a function.
Bytes name_in(Bytes named) { return part_at(named, OpDef::ArgDef::kNameFieldNumber); }

Bytes attribute_of(const Operation& operation, Bytes name) {
  for (const Bytes pair : parts_at(operation.encoded, NodeDef::kAttrFieldNumber)) {
    if (part_at(pair, kKeyField) == name) return part_at(pair, kValueField);
  }
  return "";
}

Bytes list_of(const Operation& operation, Bytes name) {
  return part_at(attribute_of(operation, name), AttrValue::kListFieldNumber);
}

Bytes constant_of(const Operation& operation) {
  return part_at(attribute_of(operation, "value"), AttrValue::kTensorFieldNumber);
}

template <class Small>
Small parsed_as(Bytes bytes) {
  Small message;
  if (!message.ParseFromString(std::string(bytes))) message.Clear();
  return message;
}

tensorflow::TensorShapeProto shape_of_constant(Bytes constant) {
  return parsed_as<tensorflow::TensorShapeProto>(
      part_at(constant, TensorProto::kTensorShapeFieldNumber));
}

GraphBody index_operations(const std::vector<Bytes>& encoded) {
  GraphBody body;
  for (const Bytes bytes : encoded) {
    Operation operation = {part_at(bytes, NodeDef::kOpFieldNumber),
                           parts_at(bytes, NodeDef::kInputFieldNumber), bytes};
    // Control inputs only order the operations, and carry no value.
    std::erase_if(operation.inputs, [](Bytes input) { return input.starts_with('^'); });
    body.operation_index[part_at(bytes, NodeDef::kNameFieldNumber)] = body.operations.size();
    body.operations.push_back(std::move(operation));
  }
  return body;
}

GraphBody index_function(Bytes encoded) {
  GraphBody body = index_operations(parts_at(encoded, FunctionDef::kNodeDefFieldNumber));
  const Bytes header = part_at(encoded, FunctionDef::kSignatureFieldNumber);
  for (const Bytes argument : parts_at(header, OpDef::kInputArgFieldNumber)) {
    body.argument_index.emplace(name_in(argument), body.argument_index.size());
  }
  std::unordered_map<Bytes, Bytes> sources;
  for (const Bytes result : parts_at(encoded, FunctionDef::kRetFieldNumber)) {
    sources[part_at(result, kKeyField)] = part_at(result, kValueField);
  }
  for (const Bytes result : parts_at(header, OpDef::kOutputArgFieldNumber)) {
    body.results.push_back(sources[name_in(result)]);
  }
  return body;
}

}  // namespace

std::vector<Bytes> Operation::texts(Bytes name) const {
  return parts_at(list_of(*this, name), AttrValue::ListValue::kSFieldNumber);
}

std::vector<std::optional<DType>> Operation::dtypes(Bytes name) const {
  const auto list = parsed_as<AttrValue::ListValue>(list_of(*this, name));
  std::vector<std::optional<DType>> found;
  for (const int type : list.type())
    found.push_back(dtype_of(static_cast<tensorflow::DataType>(type)));
  return found;
}

std::vector<std::vector<Dimension>> Operation::shapes(Bytes name) const {
  const auto list = parsed_as<AttrValue::ListValue>(list_of(*this, name));
  std::vector<std::vector<Dimension>> found;
  for (const tensorflow::TensorShapeProto& shape : list.shape()) {
    found.emplace_back();
    for (const auto& dim : shape.dim()) found.back().emplace_back(std::max(dim.size(), kAnySize));
  }
  return found;
}

std::vector<Bytes> Operation::functions(Bytes name) const {
  std::vector<Bytes> found = parts_at(list_of(*this, name), AttrValue::ListValue::kFuncFieldNumber);
  if (found.empty()) {
    found = parts_at(attribute_of(*this, name), AttrValue::kFuncFieldNumber);
  }
  std::ranges::transform(found, found.begin(), name_in);
  return found;
}

bool Operation::is_empty_constant() const {
  const tensorflow::TensorShapeProto shape = shape_of_constant(constant_of(*this));
  return std::ranges::any_of(shape.dim(), [](const auto& dim) { return dim.size() == 0; });
}

std::vector<Bytes> Operation::constant_texts() const {
  const Bytes constant = constant_of(*this);
  Bytes packed = part_at(constant, TensorProto::kTensorContentFieldNumber);
  if (packed.empty()) return parts_at(constant, TensorProto::kStringValFieldNumber);

  // Graph optimizers write all the lengths, and then all the text.
  const tensorflow::TensorShapeProto shape = shape_of_constant(constant);
  std::vector<uint64_t> lengths;
  for (int64_t left = shape.dim().empty() ? 1 : shape.dim(0).size(); left > 0; --left) {
    const auto length = take_varint(packed);
    if (!length) return {};
    lengths.push_back(*length);
  }
  std::vector<Bytes> found;
  for (const uint64_t length : lengths) {
    found.push_back(packed.substr(0, length));
    packed.remove_prefix(found.back().size());
  }
  return found;
}

Graph::Graph(Bytes model, size_t index) {
  const std::vector<Bytes> metas = parts_at(model, tensorflow::SavedModel::kMetaGraphsFieldNumber);
  if (index >= metas.size()) return;
  const Bytes graph = part_at(metas[index], tensorflow::MetaGraphDef::kGraphDefFieldNumber);
  top_ = index_operations(parts_at(graph, GraphDef::kNodeFieldNumber));
  const Bytes library = part_at(graph, GraphDef::kLibraryFieldNumber);
  for (const Bytes encoded :
       parts_at(library, tensorflow::FunctionDefLibrary::kFunctionFieldNumber)) {
    const Bytes header = part_at(encoded, FunctionDef::kSignatureFieldNumber);
    encoded_functions_[part_at(header, OpDef::kNameFieldNumber)] = encoded;
  }
}

const GraphBody* Graph::function(Bytes name) {
  const auto encoded = encoded_functions_.find(name);
  if (encoded == encoded_functions_.end()) return nullptr;
  const auto [body, is_new] = functions_.try_emplace(name);
  if (is_new) body->second = index_function(encoded->second);
  return &body->second;
}

std::string graphs_as_binary(Bytes text) {
  Findings unimportant;
  const MessageType type = {prototype_of<tensorflow::SavedModel>, use_in_graph,
                            UnknownFields::kSkip};
  return known_fields_as_binary(*decode_text(text, type, unimportant).message);
}

}  // namespace tenvert::tf
