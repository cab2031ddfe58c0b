#include "formats/fit.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "encoding/json/node_writer.h"
#include "formats/body.h"
#include "formats/table.h"
#include "tensor/convert.h"

namespace tenvert {
namespace {

std::string first_few(const std::vector<std::string>& names) {
  constexpr size_t kListed = 5;
  const auto listed = std::span(names).first(std::min(names.size(), kListed));
  return fmt::format("{}{}", fmt::join(listed, ", "),
                     names.size() > kListed
                         ? fmt::format(" and {} more", with_commas(names.size() - kListed))
                         : "");
}

// Whether the node's own items are all tensors.
bool is_flat(const Node& node) {
  if (const auto* const list = node.get<List>())
    return std::ranges::all_of(list->items, &Node::is<Tensor>);
  const auto* const members = node.get<Struct>();
  return members == nullptr || std::ranges::all_of(*members, &Node::is<Tensor>, &Member::node);
}

bool is_readable(std::string_view text) {
  return is_utf8(text) &&
         std::ranges::none_of(text, [](char c) { return is_control(c) && !is_space(c); });
}

class Fitter {
 public:
  Fitter(Document& document, const Capacity& capacity, const WriteContext& context)
      : document_(document), capacity_(capacity), context_(context), root_(document.root) {}

  void fit() {
    refuse_opaque(document_.tree());
    move_parameters();
    if (document_.positional && !capacity_.positional) leave_positions();
    if (root_.is<Tensor>() && document_.name.empty() && takes_name())
      document_.name = name_in_model(std::nullopt);
    const auto fit_dtype = std::bind_front(&Fitter::in_known_dtype, this);
    transform_tensors(root_, document_.name, fit_dtype);
    if (document_.parameters) transform_tensors(*document_.parameters, "parameters", fit_dtype);
    switch (capacity_.holds) {
      case Holds::kOne:
        fit_one();
        break;
      case Holds::kSequence:
        fit_sequence();
        break;
      case Holds::kNamed:
        fit_named();
        break;
      case Holds::kTree:
        fit_tree();
        break;
    }
    drop_fields();
  }

 private:
  std::string target() const { return name_of(Format{&context_.schema, context_.encoding}); }
  // Of the tensor at a position, or of a lone one. Empty if nothing names it.
  std::string name_in_model(std::optional<size_t> position) const {
    const Expectation* const expected = context_.options.expected;
    const Signature* const signature =
        expected != nullptr ? expected->for_document(document_) : nullptr;
    if (signature == nullptr) return "";
    const std::vector<TensorSpec>& specs = signature->side(document_.role);
    if (position) return *position < specs.size() ? specs[*position].name : "";
    const TensorSpec* const only = signature->find(document_.role, "");
    return only != nullptr ? only->name : "";
  }
  bool is_call() const { return context_.schema.role != Role::kData; }
  bool takes_name() const {
    return !capacity_.positional &&
           (is_call() || capacity_.tensor_name || capacity_.holds == Holds::kNamed);
  }

  void warn(const std::string& what, std::string help = {}) {
    if (context_.options.selected) return;
    context_.findings.warn(Rule::kLossy, {}, fmt::format("{} has no place for {}", target(), what),
                           std::move(help));
  }

  void refuse_opaque(const Node& tree) const {
    for_each_terminal(tree, "", [&](const Node& node, const std::string& path) {
      if (!node.is<Opaque>()) return;
      refuse(Rule::kLossy, {path, node.offset},
             "opaque bytes survive only a plain change of encoding",
             "give the tensor a dtype and a shape, or leave it out with --select");
    });
  }

  // Vertex's parameters are tensors, and everyone else's are JSON.
  void move_parameters() {
    const auto text = document_.field(Meaning::kParameters);
    if (text && capacity_.positional) {
      JsonTree tree(*text);
      Findings findings;
      Node node = NodeReader(tree, kServerDialect, {}, true, findings)
                      .read(tree.parse(0, text->size()).value);
      for (const Finding& finding : findings.all()) {
        if (finding.severity != Severity::kError) continue;
        warn(fmt::format("{}: {}", member_path("parameters", finding.place.path), finding.message));
      }
      if (auto* const members = node.get<Struct>()) {
        std::erase_if(*members, [](const Member& member) { return member.node.is<Invalid>(); });
      }
      document_.parameters = std::move(node);
    } else if (document_.parameters && context_.options.selected &&
               !capacity_.fields.contains(Meaning::kParameters)) {
      // They were asked for, so they are tensors like the rest.
      root_ = document_.tree();
      document_.name.clear();
      document_.parameters.reset();
      document_.positional = false;
    } else if (document_.parameters && !capacity_.positional) {
      const Node node = *std::exchange(document_.parameters, std::nullopt);
      if (node.is<Empty>()) return;
      check_nested(node, "parameters");
      document_.set_field(Meaning::kParameters, "parameters",
                          json_text([&](JsonWriter& json) { write_nested(json, node); }));
    }
  }

  void leave_positions() {
    Node payload = document_.payload();
    const std::string label = std::exchange(document_.name, "");
    const bool several = std::get<List>(root_.value).items.size() != 1;
    document_.positional = false;
    if (several && capacity_.holds != Holds::kSequence &&
        (is_call() || capacity_.holds != Holds::kTree)) {
      Struct members;
      for (Node& item : std::get<List>(payload.value).items) {
        const std::string name = name_in_model(members.size());
        members.push_back(
            {name.empty() ? item_path(label, members.size()) : name, std::move(item)});
      }
      payload.value = std::move(members);
    }
    root_ = std::move(payload);
  }

  Tensor in_known_dtype(const Tensor& tensor, const Place& place) const {
    const DType dtype = tensor.dtype();
    // TensorFlow and OIP have one type for text and bytes, and their servers take either form.
    const bool untyped_text =
        document_.schema.starts_with("tf") || document_.schema.starts_with("oip");
    if (dtype == DType::kBytes && untyped_text && is_json(context_.encoding) &&
        context_.schema.json && document_.original.has_value() && !place.path.ends_with("_bytes") &&
        !find_element<std::string_view>(tensor, std::not_fn(is_readable))) {
      return tensor.viewed_as({DType::kString, tensor.shape()});
    }
    if (capacity_.dtypes.contains(dtype)) return tensor;
    const auto wider = widen_within(dtype, capacity_.dtypes);
    if (!wider) {
      refuse(Rule::kLossy, place,
             fmt::format("{} has no dtype that holds {}", target(), name_of(dtype)),
             "write a format that has it, such as npz or onnx, or leave it out with --select");
    }
    context_.findings.warn(Rule::kWidened, place,
                           fmt::format("{} has no {}, so the same values are written as {}",
                                       target(), name_of(dtype), name_of(*wider)),
                           fmt::format("--cast {} does so without a warning", name_of(*wider)));
    return converted(tensor, *wider);
  }

  void drop_name() {
    if (!document_.name.empty())
      warn("the name " + quote(document_.name), "--select it to drop the name without a warning");
    document_.name.clear();
  }

  void fit_one() {
    const std::vector<Leaf> tensors = leaves(root_, document_.name);
    if (tensors.size() > 1) {
      std::vector<std::string> paths;
      for (const Leaf& leaf : tensors) paths.push_back(quote(leaf.place.path));
      refuse(Rule::kSeveralTensors, {},
             fmt::format("{} holds one tensor, and there are {}: {}", target(),
                         with_commas(paths.size()), first_few(paths)),
             fmt::format("pick one, as in --select {}, or write npz or safetensors", paths[0]));
    }
    if (tensors.empty()) {
      if (!capacity_.may_be_empty)
        refuse(Rule::kEmptyInput, {}, "there is no tensor to write as " + target());
      root_ = {Empty{}};
      return;
    }
    const Leaf& only = tensors[0];
    if (!only.place.path.starts_with('[')) document_.name = only.place.path;
    root_ = {only.tensor, only.place.offset};
    if (!capacity_.tensor_name) drop_name();
  }

  void fit_sequence() {
    drop_name();
    if (root_.is<Struct>() || !is_flat(root_))
      warn("names or nesting, so the tensors are listed in order");
    List list;
    for (const auto& [place, tensor] : leaves(root_)) list.items.push_back({tensor, place.offset});
    root_.value = std::move(list);
  }

  void fit_named() {
    if (root_.is<Tensor>() && document_.name.empty()) {
      if (capacity_.may_be_bare) return;
      document_.name = context_.options.default_name;
    }
    // Rows that mix types and columns of records go into a REST body as they came.
    if (capacity_.may_be_bare && document_.schema == context_.schema.name && document_.name.empty())
      return;
    if (!is_flat(root_)) warn("nesting, so each tensor is named by its path");
    Struct members;
    std::set<std::string> seen;
    for (const auto& [place, tensor] : leaves(root_, std::exchange(document_.name, ""))) {
      if (!seen.insert(place.path).second) {
        refuse(Rule::kLossy, place, "two tensors would both be named " + quote(place.path),
               "rename one of them");
      }
      members.push_back({place.path, {tensor, place.offset}});
    }
    root_.value = std::move(members);
  }

  void fit_tree() {
    if (auto* const list = root_.get<List>()) {
      if (!list->columns && is_call() && !capacity_.positional) {
        warn("a list, so its items become the columns of each row");
      }
      list->columns = list->columns && !document_.edited;
    }
    if (!document_.positional) {
      if (!is_call()) return drop_name();
      root_ = document_.tree();
      document_.name.clear();
      if (capacity_.positional) root_ = {List{{root_}}};
    }
    document_.positional = capacity_.positional;
  }

  void drop_fields() {
    const bool same_schema = document_.schema == context_.schema.name;
    std::vector<std::string> dropped;
    std::erase_if(document_.fields, [&](const Field& field) {
      const bool is_own =
          field.meaning == Meaning::kJsonMember || field.meaning == Meaning::kPrivate;
      if (capacity_.fields.contains(field.meaning) && (same_schema || !is_own)) return false;
      const std::string name = field.label();
      if (dropped.empty() || dropped.back() != name) dropped.push_back(name);
      return true;
    });
    if (!dropped.empty()) warn(first_few(dropped));
  }

  Document& document_;
  const Capacity& capacity_;
  const WriteContext& context_;
  Node& root_;
};

}  // namespace

Document fit(Document document, const Capacity& capacity, const WriteContext& context) {
  Fitter(document, capacity, context).fit();
  return document;
}

}  // namespace tenvert
