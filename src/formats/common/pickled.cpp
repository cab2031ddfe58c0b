#include "formats/common/pickled.h"

#include <algorithm>
#include <array>
#include <set>
#include <span>
#include <unordered_map>
#include <utility>

#include "base/limits.h"
#include "base/text.h"
#include "document/outline.h"
#include "formats/common/pickled_arrays.h"
#include "formats/common/pickled_fields.h"
#include "formats/common/pickled_frames.h"
#include "formats/common/pickled_objects.h"
#include "formats/common/stored.h"
#include "tensor/views.h"

namespace tenvert {
namespace {

// A value that is shared is walked once for each path to it, so three budgets bound the work:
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
  PickleWalk(const pickle::Pickle& pickle, const PickleDialect& dialect, const ReadContext& context)
      : pickle_(pickle),
        dialect_(dialect),
        context_(context),
        visits_left_(2 * pickle.references + kMostRepeats),
        text_left_(4 * pickle.size + 32 * pickle.references + kMostRepeatedText),
        bytes_left_(kMostSharers * (pickle.size + dialect.stored_bytes) + kMaxImpliedBytes) {}

  Document run() && {
    Node root = walk(*pickle_.root, "");
    document_.root = root.is<Empty>() ? Node{Struct()} : std::move(root);
    for (Member& attribute : of_tensors_) {
      if (auto* const members = document_.root.get<Struct>()) {
        members->push_back(std::move(attribute));
      } else {
        document_.unread.push_back({Unread::Kind::kValues, attribute.name,
                                    "a tensor that is an attribute of another",
                                    "save the tensors in a dict"});
      }
    }
    return std::move(document_);
  }

 private:
  // Empty where there is no tensor.
  Node walk(const Value& value, const Path& path) {
    spend(text_left_, path.text().size());
    if (auto numbers = array_module_data(value)) {
      spend(bytes_left_, numbers->nbytes());
      std::string text = "(" + counted(numbers->count(), "number") + ")";
      add_field(path, std::move(text), std::move(numbers));
      return {};
    }
    if (auto text = text_of(value)) {
      const std::array<const Value*, 1> alone = {&value};
      auto data = scalar_data(alone, pickle_);
      // LightGBM and others keep a whole model in one string.
      if (!data && dialect_.compares_text && (is_in_list_ || value.text.size() > kLongestSetting))
        data = text_data(alone, pickle_);
      if (!value.is(Type::kNone))
        add_field(path, std::move(*text),
                  data ? std::optional(data->viewed_as({data->dtype(), {}})) : data);
      return {};
    }
    if (auto leaf = leaf_of(value, path)) return std::move(*leaf);
    if (const auto first = without_tensors_.find(&value); first != without_tensors_.end()) {
      walk_again(value, first->second, path);
      return {};
    }
    if (std::ranges::count(ancestors_, &value) > 0) {
      // What leads back up is never walked again, since it would then lead on.
      values_seen_ += kMostValuesRepeated + 1;
      // Objects point back at their owners all the time.
      if (!value.is(Type::kObject)) {
        context_.findings.warn(Rule::kLimit, {path}, "the value holds itself, without end",
                               "its tensors are read once, under their first path");
      }
      return {};
    }
    if (ancestors_.size() == kDeepest) {
      refuse(Rule::kLimit, {}, "the pickle nests more than " + counted(kDeepest, "level"),
             "save the tensors alone, as in a state_dict");
    }
    const size_t seen_before = values_seen_;
    ancestors_.push_back(&value);
    Node node = value.is(Type::kDict)     ? walk_members(value.items, path)
                : value.is(Type::kObject) ? walk_object(value, path)
                : value.is(Type::kList)   ? walk_list(value.items, path)
                                          : walk_items(value.items, path);
    ancestors_.pop_back();
    if (value.is(Type::kObject) && node.is<Empty>())
      without_tensors_.emplace(&value, FirstUse{path.text(), values_seen_ - seen_before});
    return node;
  }

  // A further use of an object without tensors. A large one is told by where it was first used.
  void walk_again(const Value& object, const FirstUse& first, const Path& path) {
    if (is_unsaved_) return;
    if (first.values > kMostValuesRepeated) {
      values_seen_ += kMostValuesRepeated + 1;
      spend(text_left_, first.path.size());
      return add_outline(path, Outline::kKeys, {"the same as " + first.path});
    }
    // Its size and the budget of text bound this, so the visits are free.
    const size_t visits = visits_left_;
    const bool was_repeat = std::exchange(is_repeat_, true);
    walk_object(object, path);
    is_repeat_ = was_repeat;
    visits_left_ = visits;
  }

  std::optional<Node> leaf_of(const Value& value, const Path& path) {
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
        of_tensors_.push_back(
            {member_path(path, attribute.name).text(), std::move(attribute.node)});
    } else if (is_unsaved_) {
      // An attribute that only points at a weight again, as an LSTM's _flat_weights do.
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

  std::optional<Node> decode(const Value& value, const Place& place) {
    const auto array = as_pickled_array(value);
    if (array && !array->holds_objects()) return node_of(*array, pickle_, place, context_.options);
    auto tensor = array ? decode_objects(*array, place) : dialect_.tensor(value, place);
    return tensor ? std::optional(Node{std::move(*tensor)}) : std::nullopt;
  }

  std::optional<Tensor> decode_objects(const PickledArray& array, const Place& place) {
    const auto vector = vector_of(array.data.items);
    if (!vector) return std::nullopt;
    const TensorType type(vector->dtype(), pickled_sizes(array.shape, "the shape", place), place);
    require_value_count(type, type.count(), vector->count(), place);
    return vector->viewed_as(type);
  }

  std::optional<Tensor> vector_of(Values objects) {
    spend(text_left_, objects.size());
    for (const Value* const object : objects) {
      const auto scalar = as_pickled_array(*object);
      if (scalar && scalar->is_scalar) spend(text_left_, scalar->data.text.size());
      spend(bytes_left_, object->text.size());
    }
    return uniform_objects(objects, pickle_);
  }

  // Unlike a tuple, a list holds records or labels, so that all within it is data.
  Node walk_list(Values items, const Path& path) {
    const bool was_in_list = std::exchange(is_in_list_, true);
    Node node = walk_items(items, path);
    is_in_list_ = was_in_list;
    return node;
  }

  Node walk_items(Values items, const Path& path) {
    if (auto text = joined_text(items)) {
      add_list(items, path, "[" + *text + "]");
      return {};
    }
    List list;
    std::vector<std::string> others;
    for (size_t i = 0; i < items.size(); ++i) {
      Node item = walk(*items[i], item_path(path, i));
      if (item.is<Empty>()) {
        others.push_back(outline_entry(std::to_string(i), *items[i]));
        continue;
      }
      list.items.resize(i);
      list.items.push_back(std::move(item));
    }
    add_outline(path, Outline::kItems, std::move(others));
    return list.items.empty() ? Node() : Node{std::move(list)};
  }

  Node walk_members(Values entries, const Path& path) {
    Members members;
    add_members(entries, path, members);
    return finish(std::move(members), path);
  }

  void add_outline(const Path& path, Outline kind, std::vector<std::string> texts) {
    if (!dialect_.compares_text) return;
    if (kind == Outline::kKeys) std::ranges::sort(texts);
    document_.fields.push_back(outline_field(path, kind, std::move(texts)));
  }

  // None has no field of its own.
  std::string outline_entry(std::string name, const Value& value) const {
    if (is_in_list_ && value.is(Type::kNone)) name += ": None";
    return name;
  }

  std::string key_text(Values entries, size_t at) {
    size_t looked_at = 0;
    const auto name = key_name(*entries[at], pickle_, looked_at);
    spend(visits_left_, 1);
    spend(text_left_, looked_at);
    // An optimizer's keys are tensors, which go by position as they do in its state_dict.
    return name.value_or(std::to_string(at / 2));
  }

  void add_members(Values entries, const Path& path, Members& members) {
    for (size_t i = 0; i + 1 < entries.size(); i += 2)
      add_member(key_text(entries, i), *entries[i + 1], path, members);
  }

  void add_member(std::string name, const Value& value, const Path& path, Members& members) {
    // The estimators in scikit-learn's lists each note its release.
    const bool was_in_list = std::exchange(is_in_list_, is_in_list_ && name != "_sklearn_version");
    Node node = walk(value, member_path(path, name));
    is_in_list_ = was_in_list;
    if (node.is<Empty>()) {
      members.others.push_back(outline_entry(std::move(name), value));
    } else {
      members.tensors.push_back({std::move(name), std::move(node)});
    }
  }

  // The keys of a record are data, as are those of a dict without tensors, such as a vocabulary.
  // Beside tensors, a key such as `loss` may be missing on one side.
  Node finish(Members members, const Path& path) {
    if (members.tensors.empty() || is_in_list_)
      add_outline(path, Outline::kKeys, std::move(members.others));
    return struct_of(std::move(members.tensors), path);
  }

  Node struct_of(Struct members, const Path& path) {
    std::set<std::string_view> names;
    for (const Member& member : members) {
      if (names.insert(member.name).second) continue;
      context_.findings.error(Rule::kDuplicateField, {member_path(path, member.name)},
                              "two keys are both written " + quote(member.name),
                              "save it again with another key for one of them");
    }
    return members.empty() ? Node() : Node{std::move(members)};
  }

  Node walk_frame(const Value& frame, const Path& path) {
    std::vector<PickledColumn> columns;
    if (Findings faults; !faults.attempt([&] { columns = columns_of(frame, pickle_, {path}); })) {
      // Finding that out may have taken as long as reading many columns.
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

  // Its `attrs`, and whatever a subclass keeps beside the table.
  void add_frame_attributes(const Value& state, const Path& path, Members& members) {
    constexpr std::array kOfPandas = {"_mgr",   "_data", "_typ", "_metadata",
                                      "_flags", "_name", "name"};
    for (size_t i = 0; i + 1 < state.items.size(); i += 2) {
      std::string name = key_text(state.items, i);
      if (std::ranges::count(kOfPandas, name) == 0 &&
          (name != "attrs" || !state[i + 1].items.empty()))
        add_member(std::move(name), state[i + 1], path, members);
    }
  }

  Node walk_column(const PickledColumn& column, const Path& path,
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

  Node walk_object(const Value& object, const Path& path) {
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

  // Of a container, or of the call that makes one.
  static size_t size_of(const Value* value) {
    if (value == nullptr) return 0;
    if (!value->is(Type::kObject)) return value->items.size();
    return (*value)[Value::kDictItems].items.size() + (*value)[Value::kArguments][0].items.size();
  }

  // What an object's arguments add to it. Some calls only wrap a container.
  static const Value& content_of(std::string_view name, const Value& arguments) {
    if (name == "copyreg._reconstructor") return arguments[2];
    if (name == "collections.defaultdict") return arguments[1];
    const bool is_wrapper = name.starts_with("torch.jit._pickle.") || name == "torch.Size" ||
                            name == "builtins.set" || name == "builtins.frozenset" ||
                            name == "collections.Counter" || name == "collections.deque" ||
                            (arguments.items.size() == 1 && arguments[0].is_text());
    return is_wrapper ? arguments[0] : arguments;
  }

  std::optional<std::string> text_of(const Value& value) {
    ++values_seen_;
    spend(visits_left_, 1);
    const auto array = as_pickled_array(value);
    // Numbers are viewed in place, but text is decoded.
    const bool is_decoded =
        array && (array->is_scalar || array->dtype[Value::kState][5].number > 0);
    spend(text_left_, is_decoded ? array->data.text.size() : value.text.size());
    return scalar_text(value, pickle_);
  }

  // Empty unless every item is a scalar.
  std::optional<std::string> joined_text(Values items) {
    std::string joined;
    for (size_t i = 0; i < items.size(); ++i) {
      const auto text = text_of(*items[i]);
      if (!text) return std::nullopt;
      const char* const mark = items[i]->is_text() ? "'" : "";
      joined.append(i == 0 ? "" : ", ").append(mark).append(*text).append(mark);
    }
    return joined;
  }

  Struct walk_unsaved(const Value& owner, const Path& path) {
    if (!dialect_.unsaved) return {};
    Members members;
    const bool was_unsaved = std::exchange(is_unsaved_, true);
    add_members(dialect_.unsaved(owner), path, members);
    is_unsaved_ = was_unsaved;
    if (!members.tensors.empty()) document_.standings.insert(Standing::kUnsaved);
    return std::move(members.tensors);
  }

  Standing standing() const { return is_unsaved_ ? Standing::kUnsaved : Standing::kUsual; }

  // Numbers of one kind are a vector. In any other list, each counts by its position.
  void add_list(Values items, const Path& path, std::string text) {
    const auto kind_of_item = [](const Value* item) {
      constexpr int64_t kLargestExact = int64_t{1} << 53;
      const bool is_exact = item->is(Type::kInteger) && item->number >= -kLargestExact &&
                            item->number <= kLargestExact;
      return is_exact ? Type::kFloat : item->type;
    };
    const auto is_like_first = [&](const Value* item) {
      return kind_of_item(item) == kind_of_item(items[0]);
    };
    const bool is_uniform = std::ranges::all_of(items, is_like_first);
    const auto add_setting = [&](const Path& at, std::optional<Tensor> data) {
      if (data)
        document_.fields.push_back(
            {FieldKind::kSetting, at.text(), std::string(), std::move(data)});
    };
    if (items.empty())
      return add_setting(path, Tensor(TensorType::vector(DType::kInt64, 0), SharedBytes{}));
    auto data = dialect_.compares_text ? text_data(items, pickle_) : std::nullopt;
    if (!data && is_uniform) data = scalar_data(items, pickle_);
    add_field(path, std::move(text), std::move(data));
    for (size_t i = 0; !is_uniform && i < items.size(); ++i) {
      spend(text_left_, path.text().size());
      add_setting(item_path(path, i), scalar_data(items.subspan(i, 1), pickle_));
    }
  }

  void add_field(const Path& path, std::string text, std::optional<Tensor> numbers) {
    document_.fields.push_back(
        {is_unsaved_ || is_repeat_ ? FieldKind::kSetting : FieldKind::kDropped,
         path.empty() ? "value" : path.text(), std::move(text), std::move(numbers)});
  }

  static void spend(size_t& left, size_t amount) {
    if (amount > left) {
      refuse(Rule::kLimit, {},
             "the pickle refers to the same values so often that it expands beyond reason",
             "save the tensors alone, as in a state_dict");
    }
    left -= amount;
  }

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
  bool is_repeat_ = false;   // within a further use of an object, which `inspect` leaves out
  bool is_unsaved_ = false;  // within what a state_dict() lacks
  Struct of_tensors_;        // the attributes of tensors, by their whole paths
  Document document_;
};

}  // namespace

Document read_pickled(const pickle::Pickle& pickle, const PickleDialect& dialect,
                      const ReadContext& context) {
  return PickleWalk(pickle, dialect, context).run();
}

}  // namespace tenvert
