#include "formats/tensorflow/graph.h"

#include <algorithm>

#include "encoding/proto/decoded.h"
#include "encoding/proto/wire.h"
#include "formats/tensorflow/tensor.h"
#include "graph.pb.h"

namespace tenvert::tf {
namespace {

namespace layout = pb::tf::graph;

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

Bytes name_in(Bytes named) { return part_at(named, layout::Named::kNameFieldNumber); }

Bytes attribute_of(const Operation& operation, Bytes name) {
  using Pair = layout::Operation::NamedAttribute;
  for (const Bytes pair : parts_at(operation.encoded, layout::Operation::kAttrFieldNumber)) {
    if (part_at(pair, Pair::kKeyFieldNumber) == name) return part_at(pair, Pair::kValueFieldNumber);
  }
  return "";
}

Bytes list_of(const Operation& operation, Bytes name) {
  return part_at(attribute_of(operation, name), layout::Attribute::kListFieldNumber);
}

Bytes constant_of(const Operation& operation) {
  return part_at(attribute_of(operation, "value"), layout::Attribute::kTensorFieldNumber);
}

template <class Small>
Small parsed_as(Bytes bytes) {
  Small message;
  if (!message.ParseFromString(std::string(bytes))) message.Clear();
  return message;
}

pb::tf::Shape shape_of_constant(Bytes constant) {
  return parsed_as<pb::tf::Shape>(part_at(constant, pb::tf::Tensor::kTensorShapeFieldNumber));
}

GraphBody index_operations(const std::vector<Bytes>& encoded) {
  using Layout = layout::Operation;
  GraphBody body;
  for (const Bytes bytes : encoded) {
    Operation operation = {part_at(bytes, Layout::kOpFieldNumber),
                           parts_at(bytes, Layout::kInputFieldNumber), bytes};
    // These only order the operations, and carry no value.
    std::erase_if(operation.inputs, [](Bytes input) { return input.starts_with('^'); });
    body.operation_index[part_at(bytes, Layout::kNameFieldNumber)] = body.operations.size();
    body.operations.push_back(std::move(operation));
  }
  return body;
}

GraphBody index_function(Bytes encoded) {
  using Layout = layout::Function;
  GraphBody body = index_operations(parts_at(encoded, Layout::kNodeDefFieldNumber));
  const Bytes header = part_at(encoded, Layout::kSignatureFieldNumber);
  for (const Bytes argument : parts_at(header, Layout::Header::kInputArgFieldNumber)) {
    body.argument_index.emplace(name_in(argument), body.argument_index.size());
  }
  std::unordered_map<Bytes, Bytes> sources;
  for (const Bytes result : parts_at(encoded, Layout::kRetFieldNumber)) {
    sources[part_at(result, Layout::Result::kKeyFieldNumber)] =
        part_at(result, Layout::Result::kValueFieldNumber);
  }
  for (const Bytes result : parts_at(header, Layout::Header::kOutputArgFieldNumber)) {
    body.results.push_back(sources[name_in(result)]);
  }
  return body;
}

}  // namespace

std::vector<Bytes> Operation::texts(Bytes name) const {
  return parts_at(list_of(*this, name), layout::Attribute::List::kSFieldNumber);
}

std::vector<std::optional<DType>> Operation::dtypes(Bytes name) const {
  const auto list = parsed_as<layout::Attribute::List>(list_of(*this, name));
  std::vector<std::optional<DType>> found;
  for (const int type : list.type()) found.push_back(dtype_of(static_cast<pb::tf::DataType>(type)));
  return found;
}

std::vector<std::vector<Dimension>> Operation::shapes(Bytes name) const {
  const auto list = parsed_as<layout::Attribute::List>(list_of(*this, name));
  std::vector<std::vector<Dimension>> found;
  for (const pb::tf::Shape& shape : list.shape()) {
    found.emplace_back();
    for (const auto& dim : shape.dim()) found.back().emplace_back(std::max(dim.size(), kAnySize));
  }
  return found;
}

std::vector<Bytes> Operation::functions(Bytes name) const {
  std::vector<Bytes> found =
      parts_at(list_of(*this, name), layout::Attribute::List::kFuncFieldNumber);
  if (found.empty()) {
    found = parts_at(attribute_of(*this, name), layout::Attribute::kFuncFieldNumber);
  }
  std::ranges::transform(found, found.begin(), name_in);
  return found;
}

bool Operation::is_empty_constant() const {
  const pb::tf::Shape shape = shape_of_constant(constant_of(*this));
  return std::ranges::any_of(shape.dim(), [](const auto& dim) { return dim.size() == 0; });
}

std::vector<Bytes> Operation::constant_texts() const {
  const Bytes constant = constant_of(*this);
  Bytes packed = part_at(constant, pb::tf::Tensor::kTensorContentFieldNumber);
  if (packed.empty()) return parts_at(constant, pb::tf::Tensor::kStringValFieldNumber);

  // Graph optimizers write all the lengths, and then all the text.
  const pb::tf::Shape shape = shape_of_constant(constant);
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
  const std::vector<Bytes> metas = parts_at(model, layout::Model::kMetaGraphsFieldNumber);
  if (index >= metas.size()) return;
  const Bytes graph = part_at(metas[index], layout::Model::Meta::kGraphDefFieldNumber);
  top_ = index_operations(parts_at(graph, layout::Graph::kNodeFieldNumber));
  const Bytes library = part_at(graph, layout::Graph::kLibraryFieldNumber);
  for (const Bytes encoded : parts_at(library, layout::Graph::Library::kFunctionFieldNumber)) {
    const Bytes header = part_at(encoded, layout::Function::kSignatureFieldNumber);
    encoded_functions_[part_at(header, layout::Function::Header::kNameFieldNumber)] = encoded;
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
  return decode_text(text, layout::Model::default_instance(), UnknownFields::kSkip, unimportant)
      .message->SerializeAsString();
}

}  // namespace tenvert::tf
