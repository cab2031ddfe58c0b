#pragma once

#include <functional>
#include <optional>
#include <string>

#include "document/node.h"
#include "encoding/json/batches.h"
#include "encoding/json/block.h"

namespace tenvert {

// The dtypes of JSON that states none.
struct DTypeHints {
  // What a model takes at a path.
  std::function<std::optional<DType>(std::string_view path)> by_path;
  // The dtype of the numbers that `by_path` does not cover.
  std::optional<DType> numbers;
};

// Reads bare arrays and objects as a tree of tensors, with shapes taken from the nesting. Rows that
// differ in shape carry their faults, for report_ragged.
class NodeReader {
 public:
  // Is told of each member that was left out because it is null. In rows, the path is the column's.
  using NullListener = std::function<void(const Path&)>;

  NodeReader(JsonTree& tree, Dialect dialect, DTypeHints hints, Findings& findings,
             NullListener on_null = {})
      : tree_(tree),
        dialect_(dialect),
        hints_(std::move(hints)),
        findings_(findings),
        on_null_(std::move(on_null)) {}

  // Objects are structs, even arrays tensors, and other arrays lists.
  Node read(const JsonValue& value, const Path& path = {});
  // An array of objects: a column for each key, or a list if they make no columns.
  Node read_records(const JsonValue& array);
  // Each row adds one entry to the first dimension of every tensor. `label` names the array.
  Node read_rows(const JsonValue& rows, const Path& label, const Path& path = {});
  Node read_rows(const JsonBatches& rows, const Path& label, const Path& path = {});

 private:
  class Column;
  struct Pass;
  struct Choice {
    DType dtype;
    bool inferred;
  };

  // A member that is null counts as absent, which not every server allows.
  void judge_null(const JsonMember& member, const Path& parent, Findings& findings) const;
  Node read_object(const JsonValue& object, const Path& path);
  Node read_list(const JsonValue& array, const Path& path);
  Node read_tensor(std::span<const JsonValue> cells, Block block, const Place& place);
  Node read_ragged(const JsonValue& array, const Finding& ragged, const Path& path);
  // Whether cells of these kinds make one tensor, even if a faulty one.
  bool is_tensor(CellKinds kinds, const Path& path) const;
  Choice choose_dtype(CellKinds kinds, const Path& path) const;

  JsonTree& tree_;
  Dialect dialect_;
  DTypeHints hints_;
  Findings& findings_;
  NullListener on_null_;
};

// Reports each key that `object` repeats, and returns whether there is none.
bool check_unique_keys(const JsonValue& object, const Path& path, Findings& findings);
// A copy of the object in which a repeated key has only the member that the server keeps.
JsonValue without_repeats(JsonTree& tree, const JsonValue& object, const Path& path,
                          const Judge& judge);
void report_repeated_key(const JsonValue& key, const Path& path, Findings& findings);

}  // namespace tenvert
