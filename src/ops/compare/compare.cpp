#include "ops/compare/compare.h"

#include <map>
#include <utility>

namespace tenvert {
namespace {

Difference compare_pair(const Path& path, const Tensor& a, const Tensor& b,
                        const Tolerance& tolerance) {
  const bool same_kind = is_text(a.dtype()) == is_text(b.dtype());
  // The dtype of a quantized tensor is ours, and not its file's.
  const bool is_quantized = a.stored() != nullptr || b.stored() != nullptr;
  const bool comparable =
      same_kind && (a.dtype() == b.dtype() || tolerance.ignore_dtype || is_quantized);
  if (a.shape() != b.shape()) {
    return {path,
            Status::kShape,
            a,
            b,
            {},
            {},
            comparable ? find_cause(a, b, {}, tolerance) : std::nullopt};
  }
  if (!same_kind) return {path, Status::kDtype, a, b};
  const Closeness measured = closeness(a, b, tolerance);
  if (!comparable) return {path, Status::kDtype, a, b, {}, measured.metrics};
  const bool equal = measured.satisfies(tolerance);
  return {path,
          equal ? Status::kEqual : Status::kValues,
          a,
          b,
          measured.mismatches,
          measured.metrics,
          equal ? std::nullopt : find_cause(a, b, measured, tolerance)};
}

}  // namespace

std::vector<Leaf> compared_leaves(const Node& tree) {
  std::vector<Leaf> tensors;
  for_each_terminal(tree, "", [&](const Node& node, const Path& path) {
    const auto add = [&](std::string_view part, const Tensor& tensor) {
      tensors.push_back(
          {{part.empty() ? path : Path(path.text().append(part)), node.offset}, tensor});
    };
    if (node.is<Tensor>()) add("", *node.get<Tensor>());
    if (const auto* const json = node.get<JsonText>()) {
      add("", Tensor::of_text({DType::kString, {}}, {json->text}, json->owner));
    }
    if (node.is<Opaque>()) add("", node.get<Opaque>()->bytes);
    if (const auto* const ragged = node.get<Ragged>()) {
      const auto add_sizes = [&](std::string_view part, const std::vector<size_t>& sizes) {
        const Bytes bytes(reinterpret_cast<const char*>(sizes.data()),
                          sizes.size() * sizeof(size_t));
        add(part, {TensorType::vector(DType::kUint64, sizes.size()),
                   SharedBytes{bytes, ragged->nesting}});
      };
      add("", ragged->values);
      if (ragged->nesting->present) add_sizes(" (rows that have it)", *ragged->nesting->present);
      for (const std::vector<size_t>& ends : ragged->nesting->ends)
        add_sizes(" (where its lists end)", ends);
    }
  });
  return tensors;
}

std::vector<Difference> compare(const std::vector<Leaf>& a, const std::vector<Leaf>& b,
                                const Tolerance& tolerance) {
  std::multimap<std::string, size_t> unpaired;
  for (size_t i = 0; i < b.size(); ++i) unpaired.emplace(b[i].place.path.text(), i);
  std::vector<bool> paired(b.size());
  std::vector<Difference> differences;
  size_t total = 0;
  for (const Leaf& leaf : a) total += leaf.tensor.count();
  std::optional<SeriesProgress> series;
  if (a.size() > 1) series.emplace(total);
  size_t done = 0;
  for (const auto& [place, tensor] : a) {
    if (series) series->report(std::exchange(done, done + tensor.count()));
    const auto partner = unpaired.lower_bound(place.path.text());
    if (partner == unpaired.end() || partner->first != place.path.text()) {
      differences.push_back({place.path, Status::kOnlyInA, tensor});
      continue;
    }
    differences.push_back(compare_pair(place.path, tensor, b[partner->second].tensor, tolerance));
    paired[partner->second] = true;
    unpaired.erase(partner);
  }
  for (size_t i = 0; i < b.size(); ++i) {
    if (!paired[i])
      differences.push_back({b[i].place.path, Status::kOnlyInB, std::nullopt, b[i].tensor});
  }
  return differences;
}

}  // namespace tenvert
