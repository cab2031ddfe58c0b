#include "pipeline/siblings.h"

#include <algorithm>
#include <limits>
#include <set>
#include <utility>

#include "encoding/json/node_writer.h"

namespace tenvert {
namespace {

auto is_field_of(const Member& sibling) {
  return [&](const Field& field) {
    return field.kind == FieldKind::kJsonMember && field.name == sibling.name;
  };
}

}  // namespace

void select_siblings(Document& document, const Selection& selection, const Path& prefix) {
  const auto has = [&](const Member& sibling, bool is_kept) {
    return any_terminal(sibling.node, member_path(prefix, sibling.name),
                        [&](const Node& node, const Path& path) {
                          return holds_values(node) && selection.keeps(path) == is_kept;
                        });
  };
  if (selection.picks() &&
      std::ranges::any_of(document.siblings, [&](const Member& one) { return has(one, true); }))
    return document.absorb_siblings([](const Member&) { return true; });
  for (Member& sibling : document.siblings) {
    if (!has(sibling, false)) continue;
    // A single value, such as an id, still goes back into a body.
    const bool is_single = sibling.node.is<Tensor>() && !row_count(sibling.node);
    if (!selection.picks() || !is_single) std::erase_if(document.fields, is_field_of(sibling));
    sibling.node = {};
  }
}

void select_extras(Document& document, const Selection& selection, const Path& prefix) {
  std::set<std::string> removed;
  std::erase_if(document.fields, [&](const Field& field) {
    const bool goes = field.kind == FieldKind::kJsonMember &&
                      (!selection.keeps(member_path(prefix, field.text())) ||
                       selection.excludes(member_path(prefix, field.name)));
    if (goes) removed.insert(field.name);
    return goes;
  });
  std::erase_if(document.siblings,
                [&](const Member& sibling) { return removed.contains(sibling.name); });
}

void slice_siblings(Document& document, const RowSlices& slices) {
  size_t rows = 0;
  if (document.siblings.empty() || (slices.followed.empty() && slices.others.empty()) ||
      !Findings().attempt([&] { rows = common_row_count(document.root); }))
    return;
  size_t ndim = std::numeric_limits<size_t>::max();
  for (const Leaf& leaf : leaves(document.root)) ndim = std::min(ndim, leaf.tensor.ndim());
  const auto keeps_rows = [&](const Slice* slice) { return slice->keeps_first_axis(ndim); };
  for (Member& sibling : document.siblings) {
    const auto is_other = [&](const Node& node, const Path&) {
      return !node.is<Tensor>() || row_count(node) != rows;
    };
    if (any_terminal(sibling.node, {}, is_other)) continue;
    if (!std::ranges::all_of(slices.others, keeps_rows)) {
      refuse(Rule::kLossy, {sibling.name},
             "this key has a value for each row, and cannot follow a slice that is limited or "
             "comes after another edit of the shape",
             Hint("type {} first and for all tensors, or leave the key out with {}", Flag::kSlice,
                  Option{Flag::kExclude, sibling.name}));
    }
    transform_tensors(sibling.node, sibling.name, [&](Tensor tensor, const Place& place) {
      for (const Slice* const slice : slices.followed)
        tensor = slice->along_first_axis(ndim).apply(tensor, place);
      return tensor;
    });
    std::ranges::find_if(document.fields, is_field_of(sibling))->value = nested_text(sibling.node);
  }
}

bool carry_siblings(Document& document, const ConversionPlan& plan) {
  const Schema& schema = plan.row_schema();
  const Capabilities& target = schema.capabilities;
  const bool has_place = plan.folder != nullptr || schema.is_users() ||
                         (!schema.message && schema.role == Role::kData &&
                          (target.layout == Layout::kNamed || target.layout == Layout::kTree));
  const auto is_unwritable = [&](const Node& node, const Path&) {
    return node.is<Tensor>() ? !target.dtypes.contains(node.get<Tensor>()->dtype())
                             : !node.is<Empty>();
  };
  const size_t before = document.siblings.size();
  document.absorb_siblings([&](const Member& sibling) {
    return has_place && holds_values(sibling.node) &&
           !any_terminal(sibling.node, {}, is_unwritable);
  });
  return std::exchange(document.siblings, {}).size() < before;
}

}  // namespace tenvert
