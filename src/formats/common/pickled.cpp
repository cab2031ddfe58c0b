#include "formats/common/pickled.h"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "base/limits.h"
#include "base/text.h"
#include "formats/common/pickle_walk.h"
#include "formats/common/pickled_fields.h"

namespace tenvert {

PickleWalk::PickleWalk(const pickle::Pickle& pickle, const PickleDialect& dialect,
                       const ReadContext& context)
    : pickle_(pickle),
      dialect_(dialect),
      context_(context),
      visits_left_(2 * pickle.references + kMostRepeats),
      text_left_(4 * pickle.size + 32 * pickle.references + kMostRepeatedText),
      bytes_left_(kMostSharers * (pickle.size + dialect.stored_bytes) + kMaxImpliedBytes) {}

Document PickleWalk::run() && {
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

Node PickleWalk::walk(const Value& value, const Path& path) {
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
    // Count an object with a cycle as large, so that walk_again() never follows the cycle.
    values_seen_ += kMostValuesRepeated + 1;
    // Objects often point back at their owners, so only a cycle of containers gets a warning.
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

void PickleWalk::walk_again(const Value& object, const FirstUse& first, const Path& path) {
  if (is_unsaved_) return;
  if (first.values > kMostValuesRepeated) {
    values_seen_ += kMostValuesRepeated + 1;
    spend(text_left_, first.path.size());
    return add_outline(path, Outline::kKeys, {"the same as " + first.path});
  }
  // The object's size and the text budget already bound this walk, so its visits are refunded.
  const size_t visits = visits_left_;
  const bool was_repeat = std::exchange(is_repeat_, true);
  walk_object(object, path);
  is_repeat_ = was_repeat;
  visits_left_ = visits;
}

Node PickleWalk::walk_list(Values items, const Path& path) {
  const bool was_in_list = std::exchange(is_in_list_, true);
  Node node = walk_items(items, path);
  is_in_list_ = was_in_list;
  return node;
}

Node PickleWalk::walk_items(Values items, const Path& path) {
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

Node PickleWalk::walk_members(Values entries, const Path& path) {
  Members members;
  add_members(entries, path, members);
  return finish(std::move(members), path);
}

std::string PickleWalk::key_text(Values entries, size_t at) {
  size_t looked_at = 0;
  const auto name = key_name(*entries[at], pickle_, looked_at);
  spend(visits_left_, 1);
  spend(text_left_, looked_at);
  // An optimizer's keys are tensors, which go by position as they do in its state_dict.
  return name.value_or(std::to_string(at / 2));
}

void PickleWalk::add_members(Values entries, const Path& path, Members& members) {
  for (size_t i = 0; i + 1 < entries.size(); i += 2)
    add_member(key_text(entries, i), *entries[i + 1], path, members);
}

void PickleWalk::add_member(std::string name, const Value& value, const Path& path,
                            Members& members) {
  // The estimators in scikit-learn's lists each record the library's version, which is no data.
  const bool was_in_list = std::exchange(is_in_list_, is_in_list_ && name != "_sklearn_version");
  Node node = walk(value, member_path(path, name));
  is_in_list_ = was_in_list;
  if (node.is<Empty>()) {
    members.others.push_back(outline_entry(std::move(name), value));
  } else {
    members.tensors.push_back({std::move(name), std::move(node)});
  }
}

Node PickleWalk::finish(Members members, const Path& path) {
  if (members.tensors.empty() || is_in_list_)
    add_outline(path, Outline::kKeys, std::move(members.others));
  return struct_of(std::move(members.tensors), path);
}

Node PickleWalk::struct_of(Struct members, const Path& path) {
  std::set<std::string_view> names;
  for (const Member& member : members) {
    if (names.insert(member.name).second) continue;
    context_.findings.error(Rule::kDuplicateField, {member_path(path, member.name)},
                            "two keys are both written " + quote(member.name),
                            "save it again with another key for one of them");
  }
  return members.empty() ? Node() : Node{std::move(members)};
}

void PickleWalk::spend(size_t& left, size_t amount) {
  if (amount > left) {
    refuse(Rule::kLimit, {},
           "the pickle refers to the same values so often that it expands beyond reason",
           "save the tensors alone, as in a state_dict");
  }
  left -= amount;
}

Document read_pickled(const pickle::Pickle& pickle, const PickleDialect& dialect,
                      const ReadContext& context) {
  return PickleWalk(pickle, dialect, context).run();
}

}  // namespace tenvert
