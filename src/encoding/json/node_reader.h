#pragma once

#include <functional>
#include <optional>
#include <string>

#include "encoding/json/block.h"
#include "tensor/node.h"

namespace tenvert {

// The dtypes of JSON that states none.
struct DTypeHints {
  // What a model takes at a path.
  std::function<std::optional<DType>(std::string_view path)> by_path;
  // For any other numbers.
  std::optional<DType> numbers;
};

// Reads bare arrays and objects as a tree of tensors, with shapes taken from the nesting.
class NodeReader {
 public:
  // `keep_lists`: ragged rows and rows that mix types stay lists, for a target that has them.
  NodeReader(JsonTree& tree, Dialect dialect, DTypeHints hints, bool keep_lists, Findings& findings)
      : tree_(tree),
        decoder_(tree, dialect, findings),
        hints_(std::move(hints)),
        keep_lists_(keep_lists),
        findings_(findings) {}

  // Objects are structs, even arrays tensors, and other arrays lists.
  Node read(const JsonValue& value, const std::string& path = {});
  // Each row adds one entry to the first dimension of every tensor. `label` names the array.
  Node read_rows(const JsonValue& rows, const std::string& label, const std::string& path = {});

 private:
  class Column;

  Node read_object(const JsonValue& object, const std::string& path);
  Node read_list(const JsonValue& array, const std::string& path);
  // Whether cells of these kinds are one tensor, be it a faulty one.
  bool is_tensor(CellKinds kinds, const std::string& path) const;
  Node make_tensor(std::span<const JsonValue> cells, Shape shape, CellKinds kinds,
                   const Place& place);

  JsonTree& tree_;
  CellDecoder decoder_;
  DTypeHints hints_;
  bool keep_lists_;
  Findings& findings_;
};

// Reports each key that `object` repeats, and returns whether there is none.
bool check_unique_keys(const JsonValue& object, const std::string& path, Findings& findings);

}  // namespace tenvert
