#include "ops/adapt.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "document/nested_lists.h"
#include "encoding/json/node_writer.h"
#include "ops/select.h"
#include "tensor/convert.h"

namespace tenvert {
namespace {

// Whether the node's own items are all tensors.
bool is_flat(const Node& node) {
  if (const auto* const items = node.items()) return std::ranges::all_of(*items, &Node::is<Tensor>);
  const auto* const members = node.get<Struct>();
  return members == nullptr || std::ranges::all_of(*members, &Node::is<Tensor>, &Member::node);
}

void warn_of_loss(const Adaptation& how, const std::string& what, Hint help, Findings& findings) {
  findings.warn(Rule::kLossy, {}, fmt::format("{} has no place for {}", how.target, what),
                std::move(help));
}

// No writable format has a place for quantization scales.
void warn_of_scales(const Document& document, const Adaptation& how, Findings& findings) {
  std::vector<std::string> names;
  for_each_terminal(document.root, document.name, [&](const Node& node, const Path& path) {
    if (node.quantization && node.is<Tensor>())
      names.push_back(path.empty() ? "the tensor" : quote(path));
  });
  if (names.empty()) return;
  warn_of_loss(how, "the scales and zero points of " + first_few(names),
               Hint("the output has the stored integers; {} gives the numbers that they stand for",
                    Flag::kDequantize),
               findings);
}

// The options that cast the tensors of one dtype, and change no other tensor.
Hint cast_options(const Node& tree, const Path& root, DType from, DType to) {
  constexpr size_t kMostNamed = 5;
  std::vector<Path> alike;
  bool has_others = false;
  bool has_other_floats = false;
  for_each_terminal(tree, root, [&](const Node& node, const Path& path) {
    if (node.values() == nullptr) return;
    const DType dtype = node.values()->dtype();
    if (dtype == from && alike.size() <= kMostNamed) alike.push_back(path);
    has_others = has_others || dtype != from;
    has_other_floats = has_other_floats || (dtype != from && is_float(dtype));
  });
  if (!has_others) return Option{Flag::kCast, name_of(to)};
  if (is_float(from) && !has_other_floats)
    return Option{Flag::kCast, fmt::format("floats={}", name_of(to))};
  Hint options;
  for (const Path& path : std::span(alike).first(std::min(alike.size(), kMostNamed))) {
    options = options.then(
        Option{Flag::kCast, fmt::format("{}={}", pattern_for(path, tree, root), name_of(to))}, " ");
  }
  return options.then(alike.size() > kMostNamed ? "and so on" : "", " ");
}

class Adapter {
 public:
  Adapter(Document& document, const Capabilities& capabilities, const Adaptation& how,
          Findings& findings)
      : document_(document),
        root_(document.root),
        capabilities_(capabilities),
        how_(how),
        findings_(findings) {}

  void adapt() {
    const Layout layout = capabilities_.layout;
    Node* parameters = document_.tensor_parameters();
    if (parameters != nullptr && how_.selected &&
        !capabilities_.fields.contains(FieldKind::kParameters)) {
      take_parameters_as_tensors();
    }
    parameters = document_.parameters();
    if (parameters != nullptr) refuse_unwritable(*parameters, "parameters");

    if (layout == Layout::kRows || how_.spells_out_rows)
      how_.empty_rows->spend_on(root_, document_.name);
    if (parameters != nullptr && layout != Layout::kArguments &&
        capabilities_.fields.contains(FieldKind::kParameters))
      how_.empty_rows->spend_on(*parameters, "parameters");
    if (layout != Layout::kRows) nest_rows();
    if (root_.is_records && !how_.takes_ragged_rows) require_tensors(root_);
    refuse_unwritable(root_, document_.name);
    if (root_.is<JsonText>() && !how_.takes_json) require_tensors(root_);
    widen(root_, document_.name);
    if (root_.is<Arguments>() && layout != Layout::kArguments) unwrap_arguments();
    if (parameters != nullptr && layout == Layout::kArguments) widen(*parameters, "parameters");
    arrange(layout);
    drop_fields(document_, std::bind_front(&Adapter::has_place, this), how_, findings_);
  }

 private:
  void nest_rows() {
    Findings ragged;
    report_ragged(root_, ragged);
    for (const Finding& fault : ragged.all())
      findings_.warn(Rule::kRagged, fault.place, fault.message, "the rows are written as a list");
    nest_rows(root_);
  }

  void nest_rows(Node& node) const {
    bool has_ragged = false;
    if (node.is_records)
      update_nodes(node,
                   [&](const Node& column) { has_ragged = has_ragged || column.is<Ragged>(); });
    if (has_ragged ||
        (how_.nests_rows && (node.is_records || node.is<Rows>() || node.is<Ragged>()))) {
      node = {as_nested_lists(node), node.offset};
      // An array of objects is sound with ragged values, so its reader has not reported them.
      if (has_ragged && how_.nests_rows) warn_of_ragged_lists(node, {}, findings_);
    } else if (auto* const items = node.items()) {
      for (Node& item : *items) nest_rows(item);
    } else if (auto* const members = node.get<Struct>()) {
      node.is_records = node.is_records && capabilities_.layout == Layout::kTree;
      for (Member& member : *members) nest_rows(member.node);
    }
  }

  void arrange(Layout layout) {
    switch (layout) {
      case Layout::kTensor:
        take_only_tensor();
        return drop_name();
      case Layout::kOptionalTensor:
        if (holds_values(root_)) return arrange(Layout::kNamedTensor);
        root_ = {Empty{}};
        return;
      case Layout::kNamedTensor:
        name_lone_tensor();
        return take_only_tensor();
      case Layout::kSequence:
        return list_tensors();
      case Layout::kColumns:
        name_lone_tensor();
        if (how_.takes_any_column && root_.is<Struct>()) return;
        // Rows that mix types and columns of records go back as they came.
        if (document_.name.empty() && (root_.is<Tensor>() || how_.same_schema)) return;
        return name_tensors();
      case Layout::kNamed:
        name_lone_tensor();
        return name_tensors();
      case Layout::kRows:
        name_lone_tensor();
        if (root_.is<List>()) warn("a list, so its items become the columns of each row");
        return move_name_into_tree();
      case Layout::kTree:
        return drop_name();
      case Layout::kArguments:
        if (root_.is<Arguments>()) return;
        move_name_into_tree();
        root_ = {Arguments{{root_}}};
        return;
      case Layout::kMessage:
        return name_lone_tensor();
    }
  }

  void warn(const std::string& what, Hint help = {}) {
    if (!how_.selected) warn_of_loss(how_, what, std::move(help), findings_);
  }

  const Signature* signature() const {
    return how_.expected != nullptr ? how_.expected->for_document(document_) : nullptr;
  }

  void refuse_unwritable(const Node& tree, const Path& path) const {
    for_each_terminal(tree, path, [&](const Node& node, const Path& at) {
      if (node.is<Ragged>() && capabilities_.layout != Layout::kRows) {
        throw DataError(node.get<Ragged>()->nesting->irregularity);
      }
      if (is_json_column(node) && !how_.takes_any_column) require_tensors(node);
      if (!node.is<Opaque>()) return;
      refuse(Rule::kLossy, {at, node.offset},
             "opaque bytes survive only a plain change of encoding",
             Hint("give the tensor a dtype and a shape, or leave it out with {}", Flag::kSelect));
    });
  }

  // Selected parameters are written as tensors, where the target has no place for parameters.
  void take_parameters_as_tensors() {
    root_ = document_.tree();
    document_.name.clear();
    document_.set_field(FieldKind::kParameters, "", "");
  }

  // Turns Arguments into what a target without positions holds: the only argument, a list, or a
  // struct with the names of the signature.
  void unwrap_arguments() {
    std::vector<Node> items = std::move(*root_.items());
    const std::string label = std::exchange(document_.name, "");
    if (items.size() == 1) {
      root_ = std::move(items[0]);
    } else if (capabilities_.layout == Layout::kSequence || capabilities_.layout == Layout::kTree) {
      root_.value = List{std::move(items)};
    } else {
      std::span<const TensorSpec> specs;
      if (signature() != nullptr) specs = signature()->side(document_.role);
      Struct members;
      for (size_t i = 0; i < items.size(); ++i) {
        const bool is_named = i < specs.size() && !specs[i].name.empty();
        members.push_back(
            {is_named ? specs[i].name : item_path(label, i).text(), std::move(items[i])});
      }
      root_.value = std::move(members);
    }
  }

  bool rounds_to_float32(DType dtype) const {
    return dtype == DType::kFloat64 && capabilities_.dtypes.contains(DType::kFloat32);
  }

  void widen(Node& tree, const Path& path) const {
    // The help of a warning speaks of the tensors as they were given.
    std::map<DType, Hint> casts;
    update_nodes(tree, [&](const Node& node) {
      if (node.values() == nullptr) return;
      const DType dtype = node.values()->dtype();
      if (capabilities_.dtypes.contains(dtype) || casts.contains(dtype)) return;
      const DType nearest =
          widen_within(dtype, capabilities_.dtypes)
              .value_or(rounds_to_float32(dtype) ? DType::kFloat32 : DType::kInt64);
      casts[dtype] = cast_options(tree, path, dtype, nearest);
    });
    if (casts.empty()) return;
    transform_tensors(tree, path, [&](const Tensor& tensor, const Place& place) {
      const DType dtype = tensor.dtype();
      if (capabilities_.dtypes.contains(dtype)) return tensor;
      const auto wider = widen_within(dtype, capabilities_.dtypes);
      if (!wider) {
        refuse(
            Rule::kLossy, place,
            fmt::format("{} has no dtype that holds {}", how_.target, name_of(dtype)),
            rounds_to_float32(dtype) ? Hint("round it with {} {}", casts[dtype], Flag::kLossy)
            : capabilities_.dtypes.contains(DType::kInt64) && !is_text(dtype) && !is_complex(dtype)
                ? Hint("convert it with {}", casts[dtype])
                : Hint("write a format that has it, such as npz or onnx, or leave it out with {}",
                       Flag::kSelect));
      }
      findings_.warn(Rule::kWidened, place,
                     fmt::format("{} has no {}, so the same values are written as {}", how_.target,
                                 name_of(dtype), name_of(*wider)),
                     Hint("{} does so without a warning", casts[dtype]));
      return converted(tensor, *wider);
    });
  }

  void name_lone_tensor() {
    if (!root_.is<Tensor>() || !document_.name.empty() || signature() == nullptr) return;
    if (const TensorSpec* const only = SpecIndex(*signature(), document_.role).find("")) {
      document_.name = only->name;
    }
  }

  void drop_name() {
    if (!document_.name.empty()) {
      warn("the name " + quote(document_.name),
           Hint("{} it to drop the name without a warning", Flag::kSelect));
    }
    document_.name.clear();
  }

  void move_name_into_tree() {
    if (document_.name.empty()) return;
    root_ = {Struct{{std::exchange(document_.name, ""), root_}}, root_.offset};
  }

  void take_only_tensor() {
    const std::vector<Leaf> tensors = leaves(root_, document_.name);
    if (tensors.empty())
      refuse(Rule::kEmptyInput, {}, "there is no tensor to write as " + how_.target);
    if (tensors.size() > 1) {
      std::vector<std::string> paths;
      for (const Leaf& leaf : tensors) paths.push_back(quote(leaf.place.path));
      refuse(Rule::kSeveralTensors, {},
             fmt::format("{} holds one tensor, and there are {}: {}", how_.target,
                         with_commas(paths.size()), first_few(paths)),
             Hint("pick one, as in {}, or write npz or safetensors",
                  Option{Flag::kSelect, tensors[0].place.path.text()}));
    }
    const Leaf& only = tensors[0];
    if (!only.place.path.text().starts_with('[')) document_.name = only.place.path.text();
    root_ = {only.tensor, only.place.offset};
  }

  void list_tensors() {
    drop_name();
    if (root_.is<Struct>() || !is_flat(root_))
      warn("names or nesting, so the tensors are listed in order");
    List list;
    for (const auto& [place, tensor] : leaves(root_)) list.items.push_back({tensor, place.offset});
    root_.value = std::move(list);
  }

  void name_tensors() {
    if (root_.is<Tensor>() && document_.name.empty()) document_.name = how_.default_name;
    if (!is_flat(root_)) warn("nesting, so each tensor is named by its path");
    Struct members;
    for (const auto& [place, tensor] : leaves(root_, std::exchange(document_.name, ""))) {
      if (!names_.insert(place.path.text()).second) {
        refuse(Rule::kLossy, place, "two tensors would both be named " + quote(place.path),
               "rename one of them");
      }
      members.push_back({place.path.text(), {tensor, place.offset}});
    }
    root_.value = std::move(members);
  }

  bool has_place(const Field& field) const {
    if (field.kind == FieldKind::kJsonMember && !how_.same_schema) return false;
    if (field.kind == FieldKind::kTensorParameters && !names_.contains(field.name)) return false;
    return capabilities_.fields.contains(field.kind);
  }

  Document& document_;
  Node& root_;
  const Capabilities& capabilities_;
  const Adaptation& how_;
  Findings& findings_;
  std::set<std::string> names_;
};

}  // namespace

Document adapt(Document document, const Capabilities& capabilities, const Adaptation& how,
               Findings& findings) {
  warn_of_scales(document, how, findings);
  Adapter(document, capabilities, how, findings).adapt();
  return document;
}

void drop_fields(Document& document, const std::function<bool(const Field&)>& keeps,
                 const Adaptation& how, Findings& findings) {
  std::vector<std::string> dropped;
  std::erase_if(document.fields, [&](const Field& field) {
    if (keeps(field)) return false;
    if (field.kind == FieldKind::kSetting) return true;
    // Parameters change what a call does, so their loss is reported even after a --select.
    const auto* const parameters = std::get_if<Node>(&field.value);
    const bool goes_unreported =
        parameters == nullptr
            ? how.selected
            : parameters->is<Empty>() ||
                  (how.selected && how.role == Role::kData && field.kind != FieldKind::kParameters);
    if (!goes_unreported && (dropped.empty() || dropped.back() != field.label())) {
      dropped.push_back(field.label());
    }
    return true;
  });
  if (!dropped.empty()) warn_of_loss(how, first_few(dropped), "", findings);
}

}  // namespace tenvert
