#include "pipeline/tensor_filter.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "base/usage_error.h"

namespace tenvert {
namespace {

bool starts_at_an_item(const std::string& pattern) { return pattern.starts_with('['); }

}  // namespace

TensorFilter::TensorFilter(std::vector<std::string> selected,
                           const std::vector<std::string>& excluded)
    : selected_(std::move(selected)),
      selection_(selected_, excluded),
      names_items_(std::ranges::any_of(selected_, starts_at_an_item) ||
                   std::ranges::any_of(excluded, starts_at_an_item)) {}

bool TensorFilter::apply(Entry& entry) const {
  if (selection_.is_everything()) return true;
  Document& document = entry.document;
  const Path prefix = names_items_ ? entry.prefix() : Path();
  Selection selection = selection_;
  selection.observe(document.root, joined_path(prefix, document.root_path()));
  selection.observe({document.siblings}, prefix);
  for (const Field& field : document.fields) {
    if (field.numbers) selection.observe_path(member_path(prefix, field.label()));
  }
  if (const Node* const parameters = document.tensor_parameters())
    selection.observe(*parameters, member_path(prefix, "parameters"));
  if (selection.picks()) {
    const std::scoped_lock lock(mutex_);
    for (std::string& text : selection.matched_picks()) matched_.insert(std::move(text));
  }

  bool is_any_left = false;
  const auto keeps = [&](const Path& path) {
    const bool is_kept = selection.keeps(joined_path(prefix, path));
    is_any_left = is_any_left || is_kept;
    return is_kept;
  };
  for (Member& sibling : document.siblings) {
    update_terminals(sibling.node, sibling.name, [&](Node& node, const Path& path) {
      if (!keeps(path)) node.value = Empty{};
    });
  }
  std::erase_if(document.fields,
                [&](const Field& field) { return field.numbers && !keeps(field.label()); });
  // A tree with a fault or with no tensor has nothing to pick from, and is checked as it is.
  const auto is_unpickable = [](const Node& node, const Path&) {
    return node.is<Invalid>() || node.is<JsonText>();
  };
  if (!holds_values(document.root) || any_terminal(document.root, {}, is_unpickable)) return true;
  std::vector<std::string> dropped;
  return keep_selected(document, selection, prefix, Gaps::kKept, dropped) || is_any_left;
}

void TensorFilter::require_matches() const {
  for (const std::string& text : selected_) {
    if (!matched_.contains(text))
      throw UsageError("--select " + quote(text) + " matches no file and no tensor",
                       "`tenvert inspect` lists the paths of a file");
  }
}

}  // namespace tenvert
