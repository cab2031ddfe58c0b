#include "ops/merge.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "base/usage_error.h"
#include "document/marks.h"
#include "encoding/json/node_writer.h"

namespace tenvert {
namespace {

// The fields of several documents. Of two that disagree, the first is kept.
class FieldUnion {
 public:
  explicit FieldUnion(Findings& findings) : findings_(findings) {}

  void add(Field field) {
    const std::string text = std::holds_alternative<Node>(field.value)
                                 ? nested_text(std::get<Node>(field.value))
                                 : field.text();
    // A field that occurs once is known by its kind, since each schema has its own name for the
    // field.
    const bool is_one_of_many = field.kind >= FieldKind::kRequestedOutput;
    const std::string& name = field.kind == FieldKind::kRequestedOutput ? text : field.name;
    const auto [first, is_new] = texts_.try_emplace({field.kind, is_one_of_many ? name : ""}, text);
    if (is_new) {
      fields_.push_back(std::move(field));
    } else if (first->second != text && field.kind < FieldKind::kDropped) {
      findings_.warn(Rule::kLossy, {},
                     "the inputs differ in " + field.label() + ", and the first is kept");
    }
  }

  std::vector<Field> take() && { return std::move(fields_); }

 private:
  Findings& findings_;
  std::vector<Field> fields_;
  std::map<std::pair<FieldKind, std::string>, std::string> texts_;
};

class Merger {
 public:
  Merger(Layout layout, Findings& findings)
      : layout_(layout), findings_(findings), fields_(findings) {}

  void add(Part part) {
    Document& document = part.document;
    Node node = document.payload();
    const auto* const members = node.get<Struct>();
    const bool is_renamed = part.name && members != nullptr && members->size() == 1;
    for (Field& field : document.fields) {
      if (is_renamed && field.kind == FieldKind::kTensorParameters) field.name = *part.name;
      fields_.add(std::move(field));
    }
    if (part.name) {
      add_named(*part.name, is_renamed ? (*members)[0].node : node);
    } else if (layout_ == Layout::kArguments && document.root.is<Arguments>()) {
      std::ranges::move(*document.root.items(), std::back_inserter(items_));
    } else if (members != nullptr) {
      for (const Member& member : *members) add_named(member.name, member.node);
    } else {
      warn_of_own_name(part);
      goes_by_position() ? items_.push_back(std::move(node)) : add_named(part.stem, node);
    }
  }

  Document finish(Role role) && {
    Document merged = {.role = role, .fields = std::move(fields_).take()};
    if (layout_ == Layout::kArguments) {
      merged.name = tensors_key(role);
      merged.root = {Arguments{std::move(items_)}};
    } else {
      merged.root = goes_by_position() ? Node{List{std::move(items_)}} : Node{std::move(named())};
    }
    return merged;
  }

 private:
  bool goes_by_position() const {
    return layout_ == Layout::kArguments || layout_ == Layout::kSequence;
  }

  // Named tensors gather in one struct, at the position of the first.
  Struct& named() {
    if (!named_position_) {
      named_position_ = items_.size();
      items_.push_back({Struct{}});
    }
    return std::get<Struct>(items_[*named_position_].value);
  }

  void add_named(const std::string& name, Node node) {
    const auto [entry, is_new] = positions_.try_emplace(name, named().size());
    if (is_new) return named().push_back({name, std::move(node)});
    // A field that one message leaves out may be filled by another input.
    if (is_unset(node)) return;
    Node& earlier = named()[entry->second].node;
    if (!is_unset(earlier)) {
      throw UsageError("two inputs are both called " + quote(name),
                       "name each, as in a=FILE b=FILE");
    }
    earlier = std::move(node);
  }

  void warn_of_own_name(const Part& part) {
    const std::string& own = part.document.name;
    if (part.document.root.is<Arguments>() || own.empty() || own == part.stem) return;
    findings_.warn(Rule::kLossy, {},
                   fmt::format("{} loses its own name, {}", quote(part.stem), quote(own)),
                   // No operand can give a name that looks like an option or has a = in it.
                   own.starts_with('-') || own.find('=') != std::string::npos
                       ? Hint("to keep it, give it back with {}", Flag::kRename)
                       : Hint("to keep it, give the input as {}", ShellWord{own + "=FILE"}));
  }

  const Layout layout_;
  Findings& findings_;
  FieldUnion fields_;
  std::vector<Node> items_;
  std::optional<size_t> named_position_;
  std::map<std::string, size_t> positions_;  // in named()
};

}  // namespace

Document merge(std::vector<Part> parts, Layout layout, Role role, Findings& findings) {
  Merger merger(layout, findings);
  for (Part& part : parts) merger.add(std::move(part));
  return std::move(merger).finish(role);
}

Document side_by_side(std::vector<Part> parts, Findings& findings) {
  // A stem that all the files share tells none of them apart, and is no name for the result.
  const bool goes_by_position =
      parts.size() > 1 && std::ranges::all_of(parts, [&](const Part& part) {
        return !part.name && part.stem == parts[0].stem && !part.document.payload().is<Struct>();
      });
  FieldUnion fields(findings);
  Struct members;
  for (Part& part : parts) {
    if (goes_by_position) part.stem = item_path("", members.size()).text();
    for (Field& field : part.document.fields) fields.add(std::move(field));
    const Node& payload = part.document.payload();
    if (!part.name && payload.is<Struct>()) {
      std::ranges::copy(*payload.get<Struct>(), std::back_inserter(members));
    } else {
      // The documents of a lone input keep the paths that inspect shows.
      members.push_back({part.name.value_or(parts.size() == 1 ? "" : part.stem), payload});
    }
  }
  const bool is_lone_list =
      members.size() == 1 && members[0].name.empty() && members[0].node.is<List>();
  return {.root = is_lone_list ? std::move(members[0].node) : Node{std::move(members)},
          .fields = std::move(fields).take()};
}

Document as_one_list(std::vector<Document> documents, Findings& findings) {
  FieldUnion fields(findings);
  List list;
  for (Document& document : documents) {
    for (const Field& field : document.fields) {
      const bool is_in_tree = field.kind == FieldKind::kParameters && document.root.is<Arguments>();
      if (!is_in_tree) fields.add(field);
    }
    // The siblings that the target takes are in the root by now.
    document.siblings.clear();
    list.items.push_back(std::move(document).tree());
  }
  return {.root = {std::move(list)}, .fields = std::move(fields).take()};
}

}  // namespace tenvert
