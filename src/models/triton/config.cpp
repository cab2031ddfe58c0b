#include "models/triton/config.h"

#include <algorithm>
#include <set>

namespace tenvert {
namespace {

constexpr int64_t kDerivedMaxBatch = 4;

Shape open_sizes(const TensorSpec& spec) {
  if (!spec.shape) return {kAnySize};
  Shape sizes;
  for (const Dimension& dimension : *spec.shape) sizes.push_back(size_or_any(dimension));
  return sizes;
}

bool has_batch_axis(const TensorSpec& spec) {
  const Shape sizes = open_sizes(spec);
  return spec.optional || (spec.shape && !sizes.empty() && sizes[0] == kAnySize);
}

std::vector<ModelConfig::Port> derived_ports(const std::vector<TensorSpec>& specs, bool batched,
                                             const std::vector<ModelConfig::InnerPort>& internal) {
  std::set<std::string_view> skipped;
  for (const ModelConfig::InnerPort& port : internal) skipped.insert(port.name.text);
  std::vector<ModelConfig::Port> ports;
  for (const TensorSpec& spec : specs) {
    if (spec.optional || !spec.dtype || skipped.contains(spec.name)) continue;
    ModelConfig::Port port = {{spec.name}, spec.dtype, open_sizes(spec)};
    if (batched && spec.shape && !port.dims.empty()) port.dims.erase(port.dims.begin());
    if (port.dims.empty()) port.reshape = std::exchange(port.dims, {1});
    ports.push_back(std::move(port));
  }
  return ports;
}

}  // namespace

std::vector<int64_t> ModelConfig::VersionPolicy::served(std::vector<int64_t> present) const {
  if (specific) {
    std::erase_if(present, [&](int64_t each) { return std::ranges::count(*specific, each) == 0; });
  } else if (present.size() > latest) {
    present.erase(present.begin(), present.end() - static_cast<ptrdiff_t>(latest));
  }
  return present;
}

void ModelConfig::complete(const Signature& model) {
  if (!is_partial()) return;
  if (max_batch == 0 && std::ranges::all_of(model.inputs, has_batch_axis) &&
      std::ranges::all_of(model.outputs, has_batch_axis)) {
    max_batch = kDerivedMaxBatch;
  }
  if (inputs.empty()) inputs = derived_ports(model.inputs, max_batch > 0, supplied_inputs);
  if (outputs.empty()) outputs = derived_ports(model.outputs, max_batch > 0, state_outputs);
}

TensorSpec ModelConfig::spec_of(const Port& port) const {
  if (port.dims.empty()) return {port.name.text, port.dtype, std::nullopt, port.optional};
  std::vector<Dimension> shape(port.dims.begin(), port.dims.end());
  if (max_batch > 0 && !port.is_shape_tensor) shape.emplace(shape.begin(), kAnySize);
  return {port.name.text, port.dtype, std::move(shape), port.optional};
}

Signature ModelConfig::signature() const {
  Signature result = {.name = name.text,
                      .sequences = sequences,
                      .sequence_ids = sequence_ids,
                      .is_decoupled = is_decoupled,
                      .states_scheduling = true};
  if (max_batch > 0) result.max_batch = max_batch;
  for (const Port& port : inputs) result.inputs.push_back(spec_of(port));
  for (const Port& port : outputs) result.outputs.push_back(spec_of(port));
  return result;
}

}  // namespace tenvert
