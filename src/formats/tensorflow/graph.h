// A SavedModel's graph, as views of its bytes. What is damaged or absent reads as empty.
#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "document/signature.h"

namespace tenvert::tf {

struct Operation {
  Bytes kind;
  std::vector<Bytes> inputs;  // "node", "node:1", or in a function "node:output_name:1"
  Bytes encoded;

  // Attributes, by name.
  std::vector<Bytes> texts(Bytes name) const;
  std::vector<std::optional<DType>> dtypes(Bytes name) const;
  std::vector<std::vector<Dimension>> shapes(Bytes name) const;
  std::vector<Bytes> functions(Bytes name) const;

  // Of a Const.
  bool is_empty_constant() const;
  std::vector<Bytes> constant_texts() const;
};

// A function, or the top level of the graph.
struct GraphBody {
  std::vector<Operation> operations;
  std::unordered_map<Bytes, size_t> operation_index;
  std::unordered_map<Bytes, size_t> argument_index;
  std::vector<Bytes> results;
};

class Graph {
 public:
  // The graph of the MetaGraph at `index` of a binary SavedModel.
  Graph(Bytes model, size_t index);

  const GraphBody& top() const { return top_; }
  // Null if there is none of that name. It is indexed when first asked for.
  const GraphBody* function(Bytes name);

 private:
  GraphBody top_;
  std::unordered_map<Bytes, Bytes> encoded_functions_;
  std::unordered_map<Bytes, GraphBody> functions_;
};

// As much of a SavedModel in text as Graph reads.
std::string graphs_as_binary(Bytes text);

}  // namespace tenvert::tf
