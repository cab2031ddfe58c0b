#include "ops/edit/edits.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "base/overloaded.h"
#include "base/text.h"
#include "document/marks.h"
#include "ops/edit/axes.h"
#include "tensor/cmyk.h"

namespace tenvert {
namespace {

// Refuses a ragged column, which has no axes, and rows that stayed JSON.
void require_editable(const Node& node) {
  try {
    require_tensors(node);
  } catch (DataError& error) {
    error.finding.help =
        Hint("only a tensor can be edited; pick the others with {}", Flag::kSelect);
    throw;
  }
}

// A tensor that has had the first of the edits.
struct EditedAhead {
  Tensor result;
  size_t edits;

  void operator()(size_t first, size_t count, char* out) const {
    result.copy_to(first, count, out);
  }
};

// Removes what a join has used up.
void remove_invalid(Node& tree) {
  update_nodes(tree, [](Node& node) {
    size_t removed = 0;
    if (auto* const items = node.items())
      removed = std::erase_if(*items, [](const Node& item) { return item.is<Invalid>(); });
    if (auto* const members = node.get<Struct>())
      removed =
          std::erase_if(*members, [](const Member& member) { return member.node.is<Invalid>(); });
    if (removed > 0 && !holds_values(node)) node.value = Invalid{};
  });
}

void require_one_unit(std::span<const JoinOrder::Part> parts) {
  const JoinOrder::Part* first = nullptr;
  for (const JoinOrder::Part& part : parts) {
    if (!part.node->unit) continue;
    if (first == nullptr) first = &part;
    if (*part.node->unit == *first->node->unit) continue;
    refuse(
        Rule::kDtypeMismatch, {part.path},
        fmt::format("{} cannot be joined with {}, since equal integers would mean different things",
                    quote(*part.node->unit), quote(*first->node->unit)),
        "save both with one type");
  }
}

bool is_never_set(const JoinOrder::Group& group) {
  return !group.parts.empty() && std::ranges::all_of(group.parts, [](const JoinOrder::Part& part) {
    return is_unset(*part.node);
  });
}

// The inputs of a join may share names, which limited joins can leave side by side.
void require_distinct_names(Node& tree) {
  update_nodes(tree, [](Node& node) {
    const auto* const members = node.get<Struct>();
    if (members == nullptr) return;
    std::unordered_set<std::string_view> names;
    for (const Member& member : *members) {
      if (names.insert(member.name).second) continue;
      refuse(Rule::kDuplicateField, {member.name},
             "several inputs have " + quote(member.name) + ", and no join takes it",
             Hint("join it too, or leave it out with {}", Flag::kExclude));
    }
  });
}

}  // namespace

void Edits::add(EditScope scope, Step step) {
  const auto* const last = edits_.empty() ? nullptr : std::get_if<ValueEdit>(&edits_.back());
  if (last == nullptr || last->has_casts()) edits_.emplace_back(ValueEdit());
  std::get<ValueEdit>(edits_.back()).add(std::move(scope), std::move(step));
}

void Edits::add(EditScope scope, DType dtype) {
  if (edits_.empty() || !std::holds_alternative<ValueEdit>(edits_.back()))
    edits_.emplace_back(ValueEdit());
  std::get<ValueEdit>(edits_.back()).add(std::move(scope), dtype);
}

bool Edits::joins() const { return std::ranges::any_of(edits_, is_one_of<Join>); }

bool Edits::may_join(const Path& path) const {
  return !renames.empty() || std::ranges::any_of(edits_, [&](const Edit& edit) {
    return is_one_of<Join>(edit) && std::get<ShapeEdit>(edit).scope.may_match(path);
  });
}

bool Edits::computes() const {
  return std::ranges::any_of(edits_, [](const Edit& edit) {
    return std::holds_alternative<ValueEdit>(edit) && std::get<ValueEdit>(edit).has_steps();
  });
}

bool Edits::casts_to(DType dtype, const std::optional<Path>& path) const {
  return std::ranges::any_of(edits_, [&](const Edit& edit) {
    if (const auto* const values = std::get_if<ValueEdit>(&edit))
      return values->casts_to(dtype, path);
    const auto& shape = std::get<ShapeEdit>(edit);
    const auto* const decode = std::get_if<Decode>(&shape.action);
    return decode != nullptr && decode->dtype == dtype && (!path || shape.scope.may_match(*path));
  });
}

RowSlices Edits::row_slices() const {
  RowSlices slices;
  bool are_rows_in_place = true;
  for (const Edit& edit : edits_) {
    const auto* const shape = std::get_if<ShapeEdit>(&edit);
    if (shape == nullptr) continue;
    const auto* const slice = std::get_if<Slice>(&shape->action);
    if (slice == nullptr) {
      are_rows_in_place = are_rows_in_place && is_one_of<Decode>(edit);
    } else if (are_rows_in_place && shape->scope.is_everything()) {
      slices.followed.push_back(slice);
      if (slice->picks_one_row()) break;
    } else {
      slices.others.push_back(slice);
    }
  }
  return slices;
}

Tensor Edits::rearranged(const Tensor& tensor, const ShapeEdit& edit, bool is_joined_later,
                         const Place& place) const {
  return std::visit(
      Overloaded{[&](const Transpose& transpose) {
                   return transposed_at_source(
                       tensor, permutation(tensor, transpose.axes, is_joined_later, place));
                 },
                 [&](const Squeeze&) { return squeezed(tensor); },
                 [&](const Reshape& reshape) { return reshaped(tensor, reshape.shape, place); },
                 [&](const Join&) { return tensor; },
                 [&](const Decode& decode) {
                   return decode.apply(tensor, casts_to(DType::kBytes, place.path), place);
                 },
                 [&](const auto& action) { return action.apply(tensor, place); }},
      edit.action);
}

// Only the edits of pictures keep the mark of CMYK, and without it four channels pass for RGBA.
void Edits::require_known_colors(const Document& document) const {
  const auto other = std::ranges::find_if_not(edits_, is_one_of<Resize, Crop>);
  if (other == edits_.end() || is_one_of<Channels>(*other) ||
      std::none_of(other, edits_.end(), is_one_of<Resize, Channels>))
    return;
  for_each_terminal(document.root, document.name, [](const Node& node, const Path& path) {
    if (!node.is<Tensor>() || !is_cmyk(*node.get<Tensor>())) return;
    refuse(Rule::kUnsupportedDtype, {path}, "after another edit, CMYK would be taken for RGBA",
           Hint("type {} and {} first", Flag::kChannels, Flag::kResize));
  });
}

void Edits::edit_ahead(Tensor& picture) const try {
  // An edit with a scope needs the path that the picture will have.
  const auto is_for_any_picture = [](const Edit& edit) {
    if (!is_one_of<Resize, Crop, Channels>(edit)) return false;
    const auto& shape = std::get<ShapeEdit>(edit);
    const auto* const resize = std::get_if<Resize>(&shape.action);
    return shape.scope.is_everything() && (resize == nullptr || !resize->filters->are_limited());
  };
  const std::span first(edits_.begin(), std::ranges::find_if_not(edits_, is_for_any_picture));
  if (first.empty() || is_cmyk(picture)) return;
  Tensor result = picture;
  for (const Edit& edit : first) result = rearranged(result, std::get<ShapeEdit>(edit), false, {});
  if (result.count() < picture.count())
    picture = {result.type(), EditedAhead{{result.type(), result.storage()}, first.size()}};
} catch (const std::exception&) {
  // apply() meets the same fault, and knows its place.
  return;
}

// The edits run in one pass, since the columns of rows need agree only in their final shapes.
void Edits::edit_each(std::span<Edit> edits, Node& tree, const Path& path,
                      Findings& findings) const {
  if (edits.empty()) return;
  for (Edit& edit : edits) {
    auto* const shape = std::get_if<ShapeEdit>(&edit);
    for_each_terminal(tree, path, [&](const Node& node, const Path& at) {
      if (!node.is<Ragged>()) return;
      const DType dtype = node.values()->dtype();
      if (shape != nullptr ? shape->scope.matches(dtype, at)
                           : std::get<ValueEdit>(edit).needs_axes(dtype, at))
        require_editable(node);
    });
    const auto* const slice = shape != nullptr ? std::get_if<Slice>(&shape->action) : nullptr;
    if (slice != nullptr && slice->picks_one_row() && shape->scope.is_everything())
      rows_to_lists(tree);
  }
  const bool is_joined_later = edits.data() + edits.size() != edits_.data() + edits_.size();
  const auto edit_one = [&](Tensor tensor, const Place& place) {
    size_t done = 0;
    if (const auto* const ahead = tensor.producer<EditedAhead>()) {
      done = ahead->edits;
      tensor = Tensor(ahead->result);
    }
    findings.attempt([&] {
      for (Edit& edit : edits.subspan(done)) {
        if (auto* const values = std::get_if<ValueEdit>(&edit)) {
          tensor = values->apply(tensor, place, rounding,
                                 &edit == &edits_.back() ? late_casts.get() : nullptr);
        } else if (auto& shape = std::get<ShapeEdit>(edit);
                   !is_one_of<Join>(edit) && shape.scope.matches(tensor.dtype(), place.path)) {
          tensor = rearranged(tensor, shape, is_joined_later, place);
        }
      }
    });
    return tensor;
  };
  transform_tensors(tree, path, edit_one, [&](const Place& place) {
    if (findings.has_errors()) return;
    findings.warn(
        Rule::kLossy, place,
        "the columns of these rows now differ in length, so they become a list of columns",
        Hint("an edit applies to each column; pick one with {}", Flag::kSelect));
  });
  for (Edit& edit : edits) {
    if (auto* const values = std::get_if<ValueEdit>(&edit))
      values->warn_of_rounded_integers(findings);
  }
}

void Edits::join(ShapeEdit& edit, Document& document) const {
  std::vector<JoinOrder::Part> parts;
  bool leaves_others = false;
  update_terminals(document.root, document.name, [&](Node& node, const Path& path) {
    if (node.values() != nullptr && !edit.scope.matches(node.values()->dtype(), path)) {
      leaves_others = true;
      return;
    }
    require_editable(node);
    if (node.stand_in == StandIn::kMark) {
      refuse(Rule::kValueType, {path, node.offset}, "a null or an empty message cannot be joined",
             Hint("leave it out with {}", Option{Flag::kExclude, path.text()}));
    }
    if (node.is<Tensor>()) parts.push_back({&node, path});
  });
  if (parts.empty() && leaves_others) return;
  Struct results;
  std::vector<JoinOrder::Group> groups = join_order.arrange(std::move(parts));
  // A concatenation has no axis for a scalar, and passes over one that is neither set nor picked.
  const auto is_unset_scalar = [](const JoinOrder::Group& group) {
    return is_never_set(group) && group.parts[0].node->values()->ndim() == 0;
  };
  if (std::get<Join>(edit.action).along == Join::Along::kOwnAxis && !leaves_others &&
      !join_order.has_picks() && !std::ranges::all_of(groups, is_unset_scalar))
    std::erase_if(groups, is_unset_scalar);
  for (JoinOrder::Group& group : groups) {
    require_one_unit(group.parts);
    std::vector<Leaf> tensors;
    for (const auto& [node, path] : group.parts)
      tensors.push_back({{path, node->offset}, *node->get<Tensor>()});
    Tensor joined = std::get<Join>(edit.action).apply(tensors, rounding);
    const Path& first = group.parts[0].path;
    const bool share_a_name = std::ranges::all_of(
        group.parts, [&](const JoinOrder::Part& part) { return part.path == first; });
    if (groups.size() == 1 && share_a_name && !first.text().ends_with(']'))
      group.name = first.text();
    const StandIn stand_in =
        is_never_set(group) && joined.count() == 0 ? StandIn::kDefault : StandIn::kNone;
    results.push_back({group.name, {.value = joined, .stand_in = stand_in}});
    results.back().node.origin = group.parts[0].node->origin;
    for (const JoinOrder::Part& part : group.parts) part.node->value = Invalid{};
    group.parts[0].node->value = std::move(joined);
    group.parts[0].node->stand_in = stand_in;
  }
  // Among other tensors, the result takes the place and the name of its first part.
  if (leaves_others) return remove_invalid(document.root);
  document.name = results.size() == 1 ? results[0].name : "";
  document.root = results.size() == 1 ? std::move(results[0].node) : Node{std::move(results)};
}

void Edits::apply(Document& document, Findings& findings) {
  if (document.root.is<JsonText>() && !empty()) require_editable(document.root);
  if (joins()) join_order.note_prefixes(document.root, document.name);
  renames.apply(document);
  require_known_colors(document);
  if (joins()) rows_to_lists(document.root);
  for (auto first = edits_.begin(); !findings.has_errors(); ++first) {
    const auto last = std::find_if(first, edits_.end(), is_one_of<Join>);
    edit_each({first, last}, document.root, document.name, findings);
    if (last == edits_.end() || findings.has_errors()) break;
    first = last;
    join(std::get<ShapeEdit>(*last), document);
  }
  if (joins() && !findings.has_errors()) require_distinct_names(document.root);
}

void Edits::require_matches() const {
  for (const Edit& edit : edits_) {
    std::visit(Overloaded{[](const ShapeEdit& shape) {
                            shape.scope.require_match(shape.option);
                            if (const auto* const resize = std::get_if<Resize>(&shape.action))
                              resize->filters->require_matches();
                          },
                          [](const ValueEdit& values) { values.require_matches(); }},
               edit);
  }
}

}  // namespace tenvert
