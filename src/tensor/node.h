#pragma once

#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "findings/place.h"
#include "tensor/tensor.h"

namespace tenvert {

struct Node;
struct Member;

// Holds no tensor, like Vertex's {}.
struct Empty {};
// Stands for a value that a finding has refused, so that later checks pass over it.
struct Invalid {};
// Vertex's tensorVal without a numeric dtype. Only its own schema can hold it.
struct Opaque {
  Tensor bytes;
};

struct List {
  std::vector<Node> items;
  // The items are the columns of rows that mix types, and go back into JSON as rows.
  bool columns = false;
};

using Struct = std::vector<Member>;

// A tree of tensors.
struct Node {
  std::variant<Empty, Invalid, Opaque, Tensor, List, Struct> value;
  std::optional<size_t> offset;  // in a text file

  template <class T>
  bool is() const {
    return std::holds_alternative<T>(value);
  }
  template <class T>
  const T* get() const {
    return std::get_if<T>(&value);
  }
  template <class T>
  T* get() {
    return std::get_if<T>(&value);
  }
};

struct Member {
  std::string name;
  Node node;
};

const Node* find_member(const Struct& members, std::string_view name);

// Visits every node that is not a list or a struct, depth first, with its path.
void for_each_terminal(const Node& node, const std::string& path,
                       const std::function<void(const Node&, const std::string&)>& visit);

struct Leaf {
  Place place;
  Tensor tensor;
};

std::vector<Leaf> leaves(const Node& node, const std::string& path = {});

using TensorTransform = std::function<Tensor(const Tensor&, const Place&)>;
void transform_tensors(Node& node, const std::string& path, const TensorTransform& transform);

}  // namespace tenvert
