#include "ops/quantized/dequantize.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "base/usage_error.h"
#include "ops/quantized/scaled.h"
#include "ops/quantized/survey.h"
#include "tensor/convert.h"

namespace tenvert {
namespace {

using WeightForm = QuantizedWeight::Form;

constexpr std::string_view kShardHint = "if this is one shard of a model, name the model's folder";

[[noreturn]] void refuse_weight(const QuantizedWeight& weight, Rule rule, std::string message,
                                const Hint& fix = {}) {
  refuse(rule, {weight.path}, std::move(message),
         fix.then(Hint("leave it out with {}, or read it as stored, without {}", Flag::kExclude,
                       Flag::kDequantize),
                  "; or "));
}

// "'a.weight' and 3 more weights".
std::string first_and_others(std::span<const QuantizedWeight> weights) {
  const std::string first = weights[0].path.empty() ? "the tensor" : quote(weights[0].path);
  return weights.size() == 1 ? first : first + " and " + counted(weights.size() - 1, "more weight");
}

const Tensor& only_scale(const QuantizedWeight& weight) {
  const auto& [name, node] = weight.scales[0];
  if (weight.scales.size() > 1) {
    refuse_weight(
        weight, Rule::kDuplicateField,
        fmt::format("both {} and {} could be its scale", quote(name), quote(weight.scales[1].name)),
        "remove one in a conversion of its own");
  }
  if (!node->is<Tensor>() || !is_float(node->get<Tensor>()->dtype())) {
    refuse_weight(weight, Rule::kUnsupportedDtype,
                  "its scale " + quote(name) + " cannot be read as floats");
  }
  return *node->get<Tensor>();
}

bool is_all_zeros(const Node& node) {
  return node.is<Tensor>() && !is_text(node.get<Tensor>()->dtype()) &&
         !find_element<double>(converted(*node.get<Tensor>(), DType::kFloat64),
                               [](double value) { return value != 0; });
}

// `has_graph`: an operator says which axis has the scales, so it need not be the first.
Tensor with_scales(const QuantizedWeight& weight, bool has_graph) {
  const Tensor& values = *weight.node->get<Tensor>();
  const Tensor& scales = only_scale(weight);
  if (weight.zero_point != nullptr && !is_all_zeros(*weight.zero_point))
    refuse_weight(weight, Rule::kUnsupportedDtype, "this float8 weight has a zero point beside it");
  const auto refuse_shape = [&](Rule rule, std::string_view fault, const Hint& fix) {
    refuse_weight(weight, rule,
                  fmt::format("its scale {} of shape {} fits {} {}", quote(weight.scales[0].name),
                              format_shape(scales.shape()), format_shape(values.shape()), fault),
                  fix);
  };
  const auto blocks = blocks_of(values.shape(), scales.shape());
  if (!blocks) refuse_shape(Rule::kBadShape, "neither whole, by rows nor by blocks of 128", {});
  // Stacked experts are stored either way round.
  if ((values.ndim() == 3 || has_graph) && scales.count() > 1 &&
      std::ranges::count(std::span(values.shape()).subspan(scales.ndim()), scales.shape().back()) >
          0) {
    refuse_shape(
        Rule::kBadShape, "along several axes",
        Hint("give the scale all the axes with {}, in a conversion of its own", Flag::kReshape));
  }
  return scaled(values, scales, blocks.value());
}

Tensor decoded_weight(const QuantizedWeight& weight, bool has_graph) {
  if (weight.form == WeightForm::kPacked) {
    refuse_weight(weight, Rule::kUnsupportedDtype,
                  fmt::format("tenvert does not dequantize this weight ({})", weight.scheme));
  }
  if (weight.form == WeightForm::kUnscaled) {
    refuse_weight(weight, Rule::kMissingField,
                  "other float8 weights have a scale beside them, and this one has none",
                  kShardHint);
  }
  return weight.form == WeightForm::kStated
             ? scaled(*weight.node->get<Tensor>(), *weight.node->quantization)
             : with_scales(weight, has_graph);
}

// ComfyUI alone takes a missing scale for 1.
bool demands_scales(const QuantizedWeight& weight) {
  return !weight.scales.empty() && !weight.scales[0].name.ends_with("scale_weight");
}

// Removes the float8 tensors that need no scale, and returns them.
std::vector<QuantizedWeight> take_plain(std::vector<QuantizedWeight>& weights) {
  const bool needs_scales = std::ranges::any_of(weights, demands_scales);
  std::vector<QuantizedWeight> plain;
  std::erase_if(weights, [&](const QuantizedWeight& weight) {
    const bool is_plain = weight.form == WeightForm::kUnscaled &&
                          !(needs_scales && weight.node->get<Tensor>()->ndim() >= 2);
    if (is_plain) plain.push_back(weight);
    return is_plain;
  });
  return plain;
}

}  // namespace

bool dequantize(Document& document, Findings& findings) {
  std::vector<QuantizedWeight> weights = find_quantized(document);
  if (const auto plain = take_plain(weights); !plain.empty()) {
    findings.warn(
        Rule::kReinterpreted, {},
        "float8 stays as it is stored, for want of a scale, in " + first_and_others(plain),
        kShardHint);
  }
  std::map<const Node*, decltype(Node::value)> values;
  std::set<const Node*> used;
  for (const QuantizedWeight& weight : weights) {
    try {
      values[weight.node] =
          decoded_weight(weight, document.standings.contains(Standing::kConstant));
      for (const auto& scale : weight.scales) used.insert({scale.node, weight.zero_point});
    } catch (DataError& fault) {
      const Tensor& stored = *weight.node->get<Tensor>();
      values[weight.node] = Unreadable(
          std::move(fault.finding), {stored.shape(), {name_of(stored.dtype()), stored.nbytes()}});
    }
  }
  // The reader of GGUF has decoded its blocks already.
  bool has_blocks = false;
  update_nodes(document.root, [&](Node& node) {
    has_blocks = has_blocks || (node.is<Tensor>() && node.get<Tensor>()->stored() != nullptr);
    if (const auto value = values.find(&node); value != values.end()) {
      node.value = std::move(value->second);
      node.quantization.reset();
    } else if (auto* const members = node.get<Struct>()) {
      std::erase_if(*members, [&](const Member& member) { return used.contains(&member.node); });
    }
  });
  return has_blocks || !weights.empty();
}

void refuse_nothing_to_dequantize() {
  throw UsageError(
      "--dequantize finds no float8 weight beside a scale, and no quantized tensor of TFLite",
      Hint("leave {} out; {}", Flag::kDequantize, kShardHint));
}

DTypeSet scaled_dtypes(const Document& document) {
  DTypeSet dtypes;
  for (const QuantizedWeight& weight : find_quantized(document)) {
    if (weight.has_scales()) dtypes.insert(weight.node->get<Tensor>()->dtype());
  }
  return dtypes;
}

void warn_of_quantized(const Document& document, const Selection& selection, Findings& findings) {
  std::vector<QuantizedWeight> scaled_weights;
  std::vector<QuantizedWeight> packed_weights;
  std::set<std::string_view> schemes;
  for (QuantizedWeight& weight : find_quantized(document)) {
    if (weight.form == WeightForm::kUnscaled || !selection.keeps(weight.path)) continue;
    if (!weight.has_scales()) schemes.insert(weight.scheme);
    (weight.has_scales() ? scaled_weights : packed_weights).push_back(std::move(weight));
  }
  std::vector<std::string> notes;
  Hint help;
  if (!scaled_weights.empty()) {
    notes.push_back("scales are not applied to " + first_and_others(scaled_weights));
    help = Hint("{} gives the numbers that scaled weights stand for", Flag::kDequantize);
  }
  if (!packed_weights.empty()) {
    notes.push_back(fmt::format("{} {} packed ({})", first_and_others(packed_weights),
                                packed_weights.size() == 1 ? "looks" : "look",
                                fmt::join(schemes, ", ")));
    help = help.then("a packed weight's statistics and counts are those of its storage");
  }
  if (!notes.empty())
    findings.warn(Rule::kReinterpreted, {}, fmt::format("{}", fmt::join(notes, "; ")), help);
}

}  // namespace tenvert
