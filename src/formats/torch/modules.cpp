#include "formats/torch/modules.h"
#include "formats/torch/tensors.h"

#include <algorithm>
#include <array>
#include <set>

namespace tenvert::torch {
namespace {

using pickle::Value;
using Entries = std::vector<const Value*>;

// The entries of a dict or an OrderedDict, which Python 2 saves as a list of pairs.
Entries entries_of(const Value& dict) {
  const Value& plain = dict.is(Value::Type::kObject) ? dict[Value::kDictItems] : dict;
  if (plain.is(Value::Type::kDict)) return {plain.items.begin(), plain.items.end()};
  Entries entries;
  const Value& pairs = dict[Value::kArguments][0];
  for (size_t i = 0; i < pairs.items.size(); ++i) {
    entries.insert(entries.end(), {&pairs[i][0], &pairs[i][1]});
  }
  return entries;
}

template <class Predicate>
void add_entries(const Value& dict, const Predicate& is_wanted, Entries& wanted) {
  const Entries entries = entries_of(dict);
  for (size_t i = 0; i < entries.size(); i += 2) {
    if (is_wanted(entries[i]->text)) wanted.insert(wanted.end(), {entries[i], entries[i + 1]});
  }
}

std::set<Bytes> names_in(const Value& set) {
  const Value& list = set.is(Value::Type::kObject) ? set[Value::kArguments][0] : set;
  std::set<Bytes> names;
  // Comparing long names would cost time that no budget accounts for.
  constexpr size_t kLongestName = 1000;
  for (size_t i = 0; i < list.items.size(); ++i) {
    if (list[i].text.size() <= kLongestName) names.insert(list[i].text);
  }
  return names;
}

}  // namespace

std::optional<Entries> module_members(const Value& object) {
  const Value& state = object[Value::kState];
  if (!state.is(Value::Type::kDict)) return std::nullopt;
  Entries members;
  const auto add = [&](const Value& dict, const auto& is_wanted) {
    add_entries(dict, is_wanted, members);
  };
  if (name_of(object).starts_with("__torch__.")) {
    add(state, [](Bytes name) { return name != "training"; });
    return members;
  }
  const Value& parameters = state.find("_parameters");
  const Value& modules = state.find("_modules");
  if (parameters.is(Value::Type::kNone) || modules.is(Value::Type::kNone)) return std::nullopt;
  const std::set<Bytes> transient = names_in(state.find("_non_persistent_buffers_set"));
  add(parameters, [](Bytes) { return true; });
  add(state.find("_buffers"), [&](Bytes name) { return !transient.contains(name); });
  // Where a quantized layer keeps its weights.
  add(state, [](Bytes name) { return name == "_packed_params"; });
  add(modules, [](Bytes) { return true; });
  return members;
}

Entries other_attributes(const Value& object) {
  if (const Value* const attributes = tensor_attributes(object))
    return attributes->is(Value::Type::kDict) ? entries_of(*attributes) : Entries();
  // All of a TorchScript module's attributes are members.
  if (name_of(object).starts_with("__torch__.")) return {};
  constexpr auto kAccountedFor =
      std::to_array<Bytes>({"_parameters", "_buffers", "_modules", "_packed_params",
                            "_non_persistent_buffers_set", "training"});
  const Value& state = object[Value::kState];
  const std::set<Bytes> transient = names_in(state.find("_non_persistent_buffers_set"));
  Entries others;
  add_entries(
      state.find("_buffers"), [&](Bytes name) { return transient.contains(name); }, others);
  add_entries(
      state,
      [&](Bytes name) {
        return std::ranges::count(kAccountedFor, name) == 0 && name.find("_hook") == Bytes::npos;
      },
      others);
  return others;
}

}  // namespace tenvert::torch
