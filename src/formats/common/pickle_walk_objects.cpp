// How the walk of a pickle finds the members of an object and the columns of a DataFrame.
#include <algorithm>
#include <array>
#include <iterator>
#include <utility>

#include "formats/common/pickle_walk.h"
#include "formats/common/pickled_fields.h"
#include "tensor/views.h"

namespace tenvert {
namespace {

// The part of a call's arguments that holds the object's content. Some calls only wrap a container.
const pickle::Value& content_of(std::string_view name, const pickle::Value& arguments) {
  if (name == "copyreg._reconstructor") return arguments[2];
  if (name == "collections.defaultdict") return arguments[1];
  const bool is_wrapper = name.starts_with("torch.jit._pickle.") || name == "torch.Size" ||
                          name == "builtins.set" || name == "builtins.frozenset" ||
                          name == "collections.Counter" || name == "collections.deque" ||
                          (arguments.items.size() == 1 && arguments[0].is_text());
  return is_wrapper ? arguments[0] : arguments;
}

}  // namespace

Node PickleWalk::walk_object(const Value& object, const Path& path) {
  if (is_pickled_frame(object)) return walk_frame(object, path);
  if (const auto array = as_pickled_array(object)) {
    const Values items = array->data.items;
    const bool is_wrapper = array->shape.items.empty() && items.size() == 1;
    if (is_wrapper) return walk(*items[0], path);
    add_outline(path, Outline::kShape, {joined_text(array->shape.items).value_or("")});
    return walk_list(items, path);
  }
  const Value& state = object[Value::kState];
  // Looking through the attributes takes time even where none is walked.
  for (const Value* attribute : state.items) spend(text_left_, 1 + size_of(attribute));
  if (const auto entries = dialect_.members ? dialect_.members(object) : std::nullopt) {
    document_.standings.insert(Standing::kUnsaved);
    Members members;
    add_members(*entries, path, members);
    std::ranges::move(walk_unsaved(object, path), std::back_inserter(members.tensors));
    Node node = struct_of(std::move(members.tensors), path);
    if (ancestors_.size() > 1 || node.is<Empty>()) return node;
    // A file of one module is as flat as its state_dict.
    Struct flat;
    update_terminals(node, path, [&](Node& terminal, const Path& at) {
      if (holds_values(terminal)) flat.push_back({at.text(), std::move(terminal)});
    });
    return struct_of(std::move(flat), path);
  }
  const std::string_view name = name_of(object);
  const Value& arguments = object[Value::kArguments];
  Members members;
  add_members(object[Value::kDictItems].items, path, members);
  if (name == "collections.OrderedDict") {
    // Python 2 lists the pairs.
    for (size_t i = 0; arguments[0].is_sequence() && i < arguments[0].items.size(); ++i) {
      spend(visits_left_, 1);
      if (arguments[0][i].is_sequence()) add_members(arguments[0][i].items, path, members);
    }
    for (size_t i = 0; state.is(Type::kDict) && i + 1 < state.items.size(); i += 2) {
      // PyTorch's note of its modules' versions is no data.
      if (state[i].text != "_metadata")
        add_members(Values(state.items).subspan(i, 2), path, members);
    }
    return finish(std::move(members), path);
  }

  std::vector<std::pair<std::string, const Value*>> unnamed;
  const auto add_part = [&](const char* label, const Value& part) {
    if (part.is(Type::kDict)) return add_members(part.items, path, members);
    if (part.is(Type::kNone) || (part.is_sequence() && part.items.empty())) return;
    unnamed.emplace_back(label, &part);
  };
  add_part("args", content_of(name, arguments));
  add_part("items", object[Value::kListItems]);
  const bool has_slots = state.is(Type::kTuple) && state.items.size() == 2 &&
                         state[1].is(Type::kDict) &&
                         (state[0].is(Type::kDict) || state[0].is(Type::kNone));
  add_part("state", has_slots ? state[0] : state);
  if (has_slots) add_part("slots", state[1]);
  // The same attributes mean other things in a CSR and a CSC matrix.
  if (has_slots || state.is(Type::kDict)) {
    spend(text_left_, class_name(object).size());
    add_outline(path, Outline::kClass, {std::string(class_name(object))});
  }
  if (members.tensors.empty() && unnamed.size() == 1) {
    if (!members.others.empty()) add_outline(path, Outline::kKeys, std::move(members.others));
    return walk(*unnamed[0].second, path);
  }
  for (const auto& [label, part] : unnamed) add_member(label, *part, path, members);
  return finish(std::move(members), path);
}

Node PickleWalk::walk_frame(const Value& frame, const Path& path) {
  std::vector<PickledColumn> columns;
  if (Findings faults; !faults.attempt([&] { columns = columns_of(frame, pickle_, {path}); })) {
    // The failed attempt may have taken as long as reading many columns.
    spend(text_left_, kMostRepeats / 4);
    return {Unreadable(faults.all()[0])};
  }
  Members members;
  std::unordered_map<const Value*, Node> blocks;
  for (PickledColumn& column : columns) {
    const Path at = member_path(path, column.name);
    spend(visits_left_, 1);
    spend(text_left_, at.text().size());
    Node node = walk_column(column, at, blocks);
    if (node.is<Empty>()) {
      members.others.push_back(std::move(column.name));
    } else {
      members.tensors.push_back({std::move(column.name), std::move(node)});
    }
  }
  add_outline(path, Outline::kKeys, std::exchange(members.others, {}));
  add_frame_attributes(frame[Value::kState], path, members);
  return struct_of(std::move(members.tensors), path);
}

void PickleWalk::add_frame_attributes(const Value& state, const Path& path, Members& members) {
  constexpr std::array kOfPandas = {"_mgr",   "_data", "_typ", "_metadata",
                                    "_flags", "_name", "name"};
  for (size_t i = 0; i + 1 < state.items.size(); i += 2) {
    std::string name = key_text(state.items, i);
    if (std::ranges::count(kOfPandas, name) == 0 &&
        (name != "attrs" || !state[i + 1].items.empty()))
      add_member(std::move(name), state[i + 1], path, members);
  }
}

Node PickleWalk::walk_column(const PickledColumn& column, const Path& path,
                             std::unordered_map<const Value*, Node>& blocks) {
  if (column.array == nullptr) {
    return {Unreadable({Rule::kUnsupportedDtype,
                        Severity::kError,
                        {path},
                        "a column of one of pandas' own types is not read",
                        "give it one of NumPy's with astype(), or save it with to_csv()"})};
  }
  if (column.categories != nullptr) {
    Members members;
    add_member("codes", *column.array, path, members);
    add_member("categories", *column.categories, path, members);
    return finish(std::move(members), path);
  }
  const auto array = as_pickled_array(*column.array);
  if (!column.row || !array) return walk(*column.array, path);
  if (array->holds_objects()) {
    const size_t length = array->data.items.size() / static_cast<size_t>(array->shape[0].number);
    const Values cells = Values(array->data.items).subspan(*column.row * length, length);
    auto vector = vector_of(cells);
    return vector ? Node{std::move(*vector)} : walk_list(cells, path);
  }
  const auto [block, is_new] = blocks.try_emplace(column.array);
  if (is_new) block->second = walk(*column.array, path);
  Node node = block->second;
  if (auto* const rows = node.get<Tensor>(); rows != nullptr && rows->ndim() == 2) {
    const int64_t length = rows->shape()[1];
    *rows = strided_view(rows->flattened(), {length},
                         {static_cast<int64_t>(*column.row) * length, {1}});
  }
  return node;
}

}  // namespace tenvert
