// The walk behind read_pickled(). Only pickled.cpp and pickle_walk*.cpp use this class.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "document/outline.h"
#include "formats/common/pickled.h"
#include "formats/common/pickled_arrays.h"
#include "formats/common/pickled_frames.h"

namespace tenvert {

// A shared value is walked once for each path that leads to it, so three budgets bound the work:
// visits, text and bytes of tensors.
class PickleWalk {
  using Value = pickle::Value;
  using Type = Value::Type;
  using Values = std::span<const Value* const>;

  static constexpr size_t kDeepest = 256;
  static constexpr size_t kMostRepeats = size_t{1} << 18;
  static constexpr size_t kMostRepeatedText = size_t{64} << 20;
  static constexpr size_t kMostSharers = 100;
  static constexpr size_t kLongestSetting = 256;
  // An object without tensors is walked at each use if it has at most so many values.
  static constexpr size_t kMostValuesRepeated = 64;

  struct FirstUse {
    std::string path;
    size_t values;
  };
  // The members of a container, and the names of those that hold no tensor.
  struct Members {
    Struct tensors;
    std::vector<std::string> others;
  };

 public:
  PickleWalk(const pickle::Pickle& pickle, const PickleDialect& dialect,
             const ReadContext& context);
  Document run() &&;

 private:
  // Containers and cycles, in pickled.cpp.

  // Returns Empty if the value holds no tensor.
  Node walk(const Value& value, const Path& path);
  // Handles a repeated object without tensors. A large object is recorded by its first path alone.
  void walk_again(const Value& object, const FirstUse& first, const Path& path);
  // Unlike a tuple, a list holds records or labels, so everything in a list counts as data.
  Node walk_list(Values items, const Path& path);
  Node walk_items(Values items, const Path& path);
  Node walk_members(Values entries, const Path& path);
  std::string key_text(Values entries, size_t at);
  void add_members(Values entries, const Path& path, Members& members);
  void add_member(std::string name, const Value& value, const Path& path, Members& members);
  // The keys of a record are data, as are those of a dict without tensors, such as a vocabulary.
  // Beside tensors, a key such as `loss` may be missing on one side.
  Node finish(Members members, const Path& path);
  Node struct_of(Struct members, const Path& path);
  static void spend(size_t& left, size_t amount);

  // Arrays and tensors, in pickle_walk_tensors.cpp.

  std::optional<Node> leaf_of(const Value& value, const Path& path);
  std::optional<Node> decode(const Value& value, const Place& place);
  std::optional<Tensor> decode_objects(const PickledArray& array, const Place& place);
  std::optional<Tensor> vector_of(Values objects);
  Struct walk_unsaved(const Value& owner, const Path& path);
  Standing standing() const;
  // The number of items in a container, or in the call that makes a container.
  static size_t size_of(const Value* value);

  // Instances of classes and DataFrames, in pickle_walk_objects.cpp.

  Node walk_object(const Value& object, const Path& path);
  Node walk_frame(const Value& frame, const Path& path);
  // Adds a DataFrame's `attrs`, and whatever a subclass keeps beside the table.
  void add_frame_attributes(const Value& state, const Path& path, Members& members);
  Node walk_column(const PickledColumn& column, const Path& path,
                   std::unordered_map<const Value*, Node>& blocks);

  // Scalars and outlines, which become the document's fields, in pickle_walk_fields.cpp.

  std::optional<std::string> text_of(const Value& value);
  // Returns nothing unless every item is a scalar.
  std::optional<std::string> joined_text(Values items);
  // Records a list of scalars: as one vector if all are of one kind, and else item by item.
  void add_list(Values items, const Path& path, std::string text);
  void add_field(const Path& path, std::string text, std::optional<Tensor> numbers);
  void add_outline(const Path& path, Outline kind, std::vector<std::string> texts);
  // Python's None gets no field, so within a list the outline records it.
  std::string outline_entry(std::string name, const Value& value) const;

  const pickle::Pickle& pickle_;
  const PickleDialect& dialect_;
  const ReadContext& context_;
  size_t visits_left_;
  size_t text_left_;
  size_t bytes_left_;
  std::vector<const Value*> ancestors_;
  std::unordered_map<const Value*, FirstUse> without_tensors_;  // objects that hold no tensor
  size_t values_seen_ = 0;
  std::unordered_map<const Value*, Node> tensors_;
  std::unordered_map<const Value*, Finding> data_errors_;
  bool is_in_list_ = false;
  bool is_repeat_ = false;   // within a repeated object, which `inspect` leaves out
  bool is_unsaved_ = false;  // within attributes that state_dict() leaves out
  Struct of_tensors_;        // the attributes of tensors, by their whole paths
  Document document_;
};

}  // namespace tenvert
