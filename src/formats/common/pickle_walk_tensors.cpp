// How the walk of a pickle turns arrays and tensors into nodes.
#include <utility>

#include "formats/common/pickle_walk.h"
#include "formats/common/pickled_objects.h"
#include "formats/common/stored.h"

namespace tenvert {

std::optional<Node> PickleWalk::leaf_of(const Value& value, const Path& path) {
  if (!value.is(Type::kObject) && !value.is(Type::kPersistentId)) return std::nullopt;
  std::optional<Node> leaf;
  try {
    if (const auto refused = data_errors_.find(&value); refused != data_errors_.end())
      throw DataError(refused->second);
    const auto known = tensors_.find(&value);
    leaf = known != tensors_.end() ? known->second : decode(value, {path});
  } catch (DataError& data_error) {
    data_errors_.try_emplace(&value, data_error.finding);
    data_error.finding.place.path = path;
    spend(text_left_, data_error.finding.message.size());
    return Node{Unreadable(std::move(data_error.finding)), std::nullopt, standing()};
  }
  if (!leaf) return std::nullopt;
  if (tensors_.emplace(&value, *leaf).second) {
    spend(text_left_, size_of(&value[Value::kArguments][3]));
    for (Member& attribute : walk_unsaved(value, path))
      of_tensors_.push_back({member_path(path, attribute.name).text(), std::move(attribute.node)});
  } else if (is_unsaved_) {
    // Skip an attribute that only points at a weight again, as an LSTM's _flat_weights do.
    return Node();
  }
  update_terminals(*leaf, path, [&](Node& node, const Path& at) {
    node.standing = standing();
    if (leaf->is<Struct>()) {
      spend(visits_left_, 1);
      spend(text_left_, at.text().size());
    }
    if (node.is<Tensor>()) spend(bytes_left_, node.get<Tensor>()->type().storage_size());
    if (!node.unit) return;
    context_.findings.warn(Rule::kReinterpreted, {at}, *node.unit + " is read as int64",
                           "no output keeps the unit, and NaT is the smallest int64");
  });
  return leaf;
}

std::optional<Node> PickleWalk::decode(const Value& value, const Place& place) {
  const auto array = as_pickled_array(value);
  if (array && !array->holds_objects()) return node_of(*array, pickle_, place, context_.options);
  auto tensor = array ? decode_objects(*array, place) : dialect_.tensor(value, place);
  return tensor ? std::optional(Node{std::move(*tensor)}) : std::nullopt;
}

std::optional<Tensor> PickleWalk::decode_objects(const PickledArray& array, const Place& place) {
  const auto vector = vector_of(array.data.items);
  if (!vector) return std::nullopt;
  const TensorType type(vector->dtype(), pickled_sizes(array.shape, "the shape", place), place);
  require_value_count(type, type.count(), vector->count(), place);
  return vector->viewed_as(type);
}

std::optional<Tensor> PickleWalk::vector_of(Values objects) {
  spend(text_left_, objects.size());
  for (const Value* const object : objects) {
    const auto scalar = as_pickled_array(*object);
    if (scalar && scalar->is_scalar) spend(text_left_, scalar->data.text.size());
    spend(bytes_left_, object->text.size());
  }
  return uniform_objects(objects, pickle_);
}

Struct PickleWalk::walk_unsaved(const Value& owner, const Path& path) {
  if (!dialect_.unsaved) return {};
  Members members;
  const bool was_unsaved = std::exchange(is_unsaved_, true);
  add_members(dialect_.unsaved(owner), path, members);
  is_unsaved_ = was_unsaved;
  if (!members.tensors.empty()) document_.standings.insert(Standing::kUnsaved);
  return std::move(members.tensors);
}

Standing PickleWalk::standing() const {
  return is_unsaved_ ? Standing::kUnsaved : Standing::kUsual;
}

size_t PickleWalk::size_of(const Value* value) {
  if (value == nullptr) return 0;
  if (!value->is(Type::kObject)) return value->items.size();
  return (*value)[Value::kDictItems].items.size() + (*value)[Value::kArguments][0].items.size();
}

}  // namespace tenvert
