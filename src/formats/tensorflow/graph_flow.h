// Follows a value of a graph back to where it was made, through calls and loops.
#pragma once

#include <map>
#include <memory>
#include <span>

#include "formats/tensorflow/graph.h"

namespace tenvert::tf {

// A body, as one call runs it.
struct Frame {
  const GraphBody* body = nullptr;
  Frame* caller = nullptr;
  std::span<const Bytes> arguments;  // values of the caller
  size_t depth = 0;
  bool is_conditional = false;
  std::map<std::pair<const Operation*, const GraphBody*>, std::unique_ptr<Frame>> callees;
};

// One output of an operation.
struct Origin {
  Frame* frame = nullptr;
  const Operation* operation = nullptr;  // null if it cannot be traced
  Bytes output;                          // its name; empty at the top level, which only counts
  size_t index = 0;
  // What happened to it on the way.
  bool is_conditional = false;
  bool is_sliced = false;
};

class Flow {
 public:
  // `fed` are the values of the top level that a request replaces.
  Flow(Graph& graph, std::span<const std::string> fed);

  Frame& top() { return top_; }
  // Passes through operations that leave each element as it is. Refuses with `limit`.
  Origin trace(Frame& frame, Bytes value);
  // The position in `fed`.
  std::optional<size_t> fed_index(const Origin& origin) const;
  // The function that an operation calls, its loop body, or its branches.
  std::vector<Frame*> callees(Frame& frame, const Operation& operation);
  bool is_call(const Operation& operation) { return !called_names(operation).empty(); }

 private:
  std::vector<Bytes> called_names(const Operation& operation);
  void spend(size_t steps);

  Graph& graph_;
  Frame top_;
  std::map<std::pair<const Operation*, size_t>, size_t> fed_;
  size_t steps_ = 0;
};

}  // namespace tenvert::tf
