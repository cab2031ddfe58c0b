#pragma once

#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "document/ragged.h"
#include "findings/finding.h"
#include "tensor/tensor.h"

namespace tenvert {

struct Node;
struct Member;
struct Quantization;
struct TensorOrigin;

// Holds no tensor, like Vertex's {}.
struct Empty {};
// Stands for a value that a finding has refused, so that later checks pass over it.
struct Invalid {};
// A tensor that cannot be decoded. The fault is reported only if the tensor is wanted.
struct Unreadable {
  // What the file's header says of the tensor, for `inspect` to show.
  struct Description {
    Shape shape;
    Stored stored;
    std::optional<Tensor> bytes;  // as stored, which `diff` compares
    std::optional<DType> dtype;   // set if the dtype is known and only the bytes are missing
  };

  explicit Unreadable(Finding cause) : why(std::make_shared<const Finding>(std::move(cause))) {}
  Unreadable(Finding cause, Description known) : Unreadable(std::move(cause)) {
    description = std::make_shared<const Description>(std::move(known));
  }

  std::shared_ptr<const Finding> why;
  std::shared_ptr<const Description> description;  // may be null
};
// Vertex's tensorVal without a numeric dtype. Only its own schema can hold it.
struct Opaque {
  Tensor bytes;
};
// A parameter, or all the rows of a call, where either may be anything that JSON can say.
struct JsonText {
  explicit JsonText(SharedBytes json) : text(json.view), owner(std::move(json.owner)) {}
  explicit JsonText(std::string json) : JsonText(SharedBytes::own(std::move(json))) {}

  Bytes text;
  std::shared_ptr<const void> owner;
  std::shared_ptr<const Finding> why_no_tensor;  // set for rows that failed to read as tensors
  bool is_column = false;  // the array of the cells of a column for an MLflow model
};

struct List {
  std::vector<Node> items;
  RaggedFaults faults;  // of JSON arrays whose items differ in rank
};
// The columns of rows that mix types, as in ["RL", 8450]. Every tensor in them has the same number
// of rows, which transform_tensors keeps true. Columns with names are a Struct.
struct Rows {
  std::vector<Node> items;
};
// The inputs or outputs of a call that goes by position, as in Vertex.
struct Arguments {
  std::vector<Node> items;
};
using Struct = std::vector<Member>;

// How a tensor belongs to its file. A copy in another kind of file may hold only kUsual tensors.
enum class Standing : uint8_t {
  kUsual,
  kConstant,  // of an ONNX graph's node or subgraph
  kUnsaved,   // of a PyTorch module, but outside its state_dict()
  kSibling,   // under another key of a REST body than the one that the model gets
  kNumber,    // a number or a list of numbers, such as a checkpoint's loss
  kScales,    // the scales or the zero points of a quantized tensor
};

// What a tensor stands for that its message does not store.
enum class StandIn : uint8_t {
  kNone,
  kDefault,  // a field that proto3 leaves out, since the value is 0 or empty
  kMark,     // a null, or a message with nothing in it
};

// A tree of tensors.
struct Node {
  std::variant<Empty, Invalid, Unreadable, Opaque, JsonText, Tensor, Ragged, List, Rows, Arguments,
               Struct>
      value;
  std::optional<size_t> offset;  // in a text file
  Standing standing = Standing::kUsual;
  // A Struct of the columns of an array of objects, which goes back into JSON as that array.
  bool is_records = false;
  bool is_bare = false;  // the file states no dtype for the tensor
  StandIn stand_in = StandIn::kNone;
  uint32_t origin = 0;  // for JoinOrder
  // What integers mean, if they are dates, durations or an enum: "datetime64[s]".
  std::shared_ptr<const std::string> unit;
  // The offset of the values, if `offset` points at an object that also has a shape and a dtype.
  std::optional<size_t> values_offset;
  // How a user's own message held the tensor. Only the schema `message` reads this record.
  std::shared_ptr<const TensorOrigin> message_origin;
  // What the tensor's integers stand for, if the file says so.
  std::shared_ptr<const Quantization> quantization;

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
  // The items of a List, Rows or Arguments; null for any other node.
  const std::vector<Node>* items() const;
  std::vector<Node>* items();
  // A tensor, or the values of a ragged column; null for any other node.
  const Tensor* values() const { return is<Ragged>() ? &get<Ragged>()->values : get<Tensor>(); }
};

struct Member {
  std::string name;
  Node node;
};

// These functions visit every node that has no items or members, depth first, with its path.
void for_each_terminal(const Node& node, const Path& path,
                       const std::function<void(const Node&, const Path&)>& visit);
void update_terminals(Node& node, const Path& path,
                      const std::function<void(Node&, const Path&)>& visit);
template <class Predicate>
bool any_terminal(const Node& tree, const Path& path, const Predicate& holds) {
  bool found = false;
  for_each_terminal(tree, path,
                    [&](const Node& node, const Path& at) { found = found || holds(node, at); });
  return found;
}
// Visits every node, each after its items or members.
void update_nodes(Node& node, const std::function<void(Node&)>& visit);
// Whether the node is or holds a tensor, ragged and unreadable ones included.
bool holds_values(const Node& node);
inline bool is_json_column(const Node& node) {
  return node.is<JsonText>() && node.get<JsonText>()->is_column;
}

struct Leaf {
  Place place;
  Tensor tensor;
};

// Lists the tensors. Refuses a ragged column and rows that are no tensors, so that no data is
// skipped.
std::vector<Leaf> leaves(const Node& node, const Path& path = {});
// Refuses what leaves() refuses.
inline void require_tensors(const Node& node) { leaves(node); }

// Replaces each tensor but a mark, and the values of each ragged column. Rows whose columns no
// longer agree become a List, and `on_broken_rows` is told unless each column is down to one value.
using TensorTransform = std::function<Tensor(const Tensor&, const Place&)>;
void transform_tensors(Node& node, const Path& path, const TensorTransform& transform,
                       const std::function<void(const Place&)>& on_broken_rows = nullptr);

// The size of the first dimension of a tensor or a ragged column; empty for a scalar.
std::optional<size_t> row_count(const Node& column);
// The row count that all the columns share. Refuses a scalar, no rows, and columns that differ.
size_t common_row_count(const Node& columns);
// Gives each tensor a first dimension of 1.
Node as_one_row(Node tree);

// Bytes that are readable text become strings, unless their name ends in _bytes.
void bytes_to_text(Node& tree, const Path& path);
// Turns Rows into Lists, before the columns lose their first axis and become the items of one row.
void rows_to_lists(Node& tree);
// Moves the faults of ragged rows from the tree to `findings`, for a caller that needs tensors.
void report_ragged(Node& tree, Findings& findings);
// Removes those faults without a finding, for a schema whose rows may differ.
void accept_ragged(Node& tree);
// Clears the offsets of a tree that was read from other text than the file's.
void forget_offsets(Node& tree);

}  // namespace tenvert
