#include "pipeline/siblings.h"

#include "encoding/json/node_writer.h"

namespace tenvert {
namespace {

bool has_terminal(const Member& sibling, const Path& prefix,
                  const std::function<bool(const Node&, const Path&)>& holds) {
  bool found = false;
  for_each_terminal(
      sibling.node, member_path(prefix, sibling.name),
      [&](const Node& node, const Path& path) { found = found || holds(node, path); });
  return found;
}

bool has_place_for_siblings(const ConversionPlan& plan) {
  const Schema& schema = plan.row_schema();
  const Layout layout = schema.capabilities.layout;
  return plan.folder != nullptr || (!schema.message && schema.role == Role::kData &&
                                    (layout == Layout::kNamed || layout == Layout::kTree));
}

}  // namespace

void expose_siblings(Document& document, const ConversionPlan& plan, const Path& prefix) {
  if (plan.selection.is_everything() && plan.edits.empty()) return;
  document.absorb_siblings([&](const Member& sibling) {
    return has_terminal(sibling, prefix, [&](const Node& node, const Path& path) {
      if (!holds_values(node)) return false;
      if (plan.selection.picks() && plan.selection.keeps(path)) return true;
      const bool is_excluded = !plan.selection.picks() && !plan.selection.keeps(path);
      return is_excluded ||
             (row_count(node).has_value() && (plan.selection.picks() || !plan.edits.join));
    });
  });
}

void settle_siblings(Document& document, const ConversionPlan& plan) {
  if (document.root_key.empty()) return;
  const bool has_place = has_place_for_siblings(plan);
  if (plan.selection.picks()) document.siblings.clear();
  // The key is no name of the rows in another body.
  if (!has_place && document.is_root_under_key && document.name == document.root_key)
    document.name.clear();
  // Picked tensors keep their names.
  if (has_place && plan.selection.picks()) return;
  for (Member& sibling : document.release_siblings()) {
    document.fields.push_back({FieldKind::kJsonMember, sibling.name, nested_text(sibling.node)});
    document.siblings.push_back(std::move(sibling));
  }
  const DTypeSet dtypes = plan.target.format.schema->capabilities.dtypes;
  const auto is_unwritable = [&](const Node& node, const Path&) {
    return node.is<Tensor>() ? !dtypes.contains(node.get<Tensor>()->dtype())
                             : !node.is<Struct>() && !node.is<Empty>();
  };
  if (has_place)
    document.absorb_siblings([&](const Member& sibling) {
      return holds_values(sibling.node) && !has_terminal(sibling, {}, is_unwritable);
    });
  document.siblings.clear();
}

}  // namespace tenvert
