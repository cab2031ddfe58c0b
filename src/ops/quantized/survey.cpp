#include "ops/quantized/survey.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "document/quantization.h"
#include "tensor/scalar.h"

namespace tenvert {
namespace {

// A companion has the name of its weight, with another ending.
struct Naming {
  std::string_view weight;
  std::string_view companion;
  std::string_view scheme;
};

// In spite of its name, `_scale_inv` is a factor too.
constexpr std::array kScaleNamings = std::to_array<Naming>({
    {"", "_scale", "compressed-tensors, FBGEMM"},
    {"", "_scale_inv", "DeepSeek"},
    {"weight", "scale", "DeepSeek's own inference code"},
    {"weight", "scale_weight", "ComfyUI"},
    {"weight", "qscale_weight", "Mistral"},
});

constexpr std::array kPackedNamings = std::to_array<Naming>({
    {"qweight", "scales", "GPTQ or AWQ"},
    {"weight", "SCB", "bitsandbytes"},
    {"weight_packed", "weight_scale", "compressed-tensors"},
    {"blocks", "scales", "MXFP4"},
    {"weight", "scales", "MLX"},
    {"weight", "weight_scale_2", "NVFP4"},
    {"weight", "weight_scale", "scaled integers"},
    {"_quantized", "_scale", "ONNX Runtime"},
});
// The nibbles of a four-bit weight may be stored under any dtype.
constexpr Naming kFourBitNaming = {"", ".absmax", "bitsandbytes"};
constexpr Naming kZeroPointNaming = {"", "_zero_point", "compressed-tensors, ONNX"};

class QuantizedSurvey {
 public:
  explicit QuantizedSurvey(const Document& document) {
    for_each_terminal(document.root, document.name, [&](const Node& node, const Path& path) {
      if (!holds_values(node)) return;
      std::string name = path.text();
      const auto has = [&](const char* word) { return name.find(word) != std::string::npos; };
      if (has("scale") || has("absmax") || has("SCB") || has("zero_point"))
        companions_.emplace(std::move(name), &node);
    });
    for (const Field& field : document.fields) {
      if (field.kind == FieldKind::kDropped && field.name.ends_with(".quantization"))
        blockwise_.insert(field.name);
    }
  }

  std::optional<QuantizedWeight> classify(const Node& node, const Path& path) const {
    using enum QuantizedWeight::Form;
    const DType dtype = node.get<Tensor>()->dtype();
    const bool is_float8 = is_float(dtype) && info(dtype).bits == 8;
    if (!is_float8 && !node.quantization && companions_.empty() && blockwise_.empty())
      return std::nullopt;
    const std::string name = path.text();
    if (const std::string_view scheme = packing(name, dtype); !scheme.empty())
      return QuantizedWeight{.node = &node, .path = path, .form = kPacked, .scheme = scheme};
    if (is_integer(dtype) && node.quantization && is_stated(*node.quantization))
      return QuantizedWeight{&node, path, kStated};
    if (!is_float8) return std::nullopt;
    QuantizedWeight weight = {&node, path, kScaled};
    for (const Naming& naming : kScaleNamings)
      std::ranges::move(beside(name, naming), std::back_inserter(weight.scales));
    for (const auto& found : beside(name, kZeroPointNaming)) weight.zero_point = found.node;
    if (!weight.scales.empty()) return weight;
    // Scales may be float8 themselves.
    if (name.find("scale", name.rfind('.') + 1) != std::string::npos) return std::nullopt;
    return QuantizedWeight{&node, path, kUnscaled};
  }

 private:
  // To TFLite, a lone scale of 0 says that the tensor is not quantized.
  static bool is_stated(const Quantization& quantization) {
    return quantization.axis || to_double(element_at(quantization.scales, 0)) != 0;
  }

  std::vector<QuantizedWeight::Companion> beside(std::string_view name,
                                                 const Naming& naming) const {
    std::vector<QuantizedWeight::Companion> found;
    if (!name.ends_with(naming.weight)) return found;
    name.remove_suffix(naming.weight.size());
    for (auto [it, end] = companions_.equal_range(std::string(name).append(naming.companion));
         it != end; ++it)
      found.push_back({it->first, it->second});
    return found;
  }

  std::string_view packing(const std::string& name, DType dtype) const {
    if (!beside(name, kFourBitNaming).empty()) return kFourBitNaming.scheme;
    if (!is_integer(dtype) && dtype != DType::kFloat4E2m1fn) return {};
    if (blockwise_.contains(name + ".quantization")) return "TFLite's blocks";
    for (const Naming& naming : kPackedNamings) {
      if (!beside(name, naming).empty()) return naming.scheme;
    }
    return {};
  }

  std::multimap<std::string, const Node*> companions_;
  std::set<std::string> blockwise_;  // the fields by which TFLite's reader marks such tensors
};

}  // namespace

std::vector<QuantizedWeight> find_quantized(const Document& document) {
  const QuantizedSurvey survey(document);
  std::vector<QuantizedWeight> weights;
  for_each_terminal(document.root, document.name, [&](const Node& node, const Path& path) {
    if (!node.is<Tensor>()) return;
    if (auto weight = survey.classify(node, path)) weights.push_back(std::move(*weight));
  });
  return weights;
}

}  // namespace tenvert
