#include "ops/compare/compare.h"
#include "document/quantization.h"

#include <cmath>
#include <map>
#include <utility>

#include "ops/compare/value_pairs.h"
#include "ops/compare/value_sample.h"

namespace tenvert {
namespace {

// Computed elements are slow to read out of order.
Tensor arranged(const Tensor& tensor, const Arrangement& arrangement) {
  const std::vector<size_t>& order = arrangement.order;
  const bool keeps_rows = order.empty() || order.back() == order.size() - 1;
  return arrangement.apply(
      keeps_rows || is_text(tensor.dtype()) ? tensor : Tensor(tensor.type(), tensor.storage()));
}

// The metrics of a pair in another layout are those after the change.
void measure_arranged(Difference& difference, const Tensor& a, const Tensor& b) {
  if (is_text(a.dtype()) || is_text(b.dtype()) || a.count() != b.count() || a.count() == 0) return;
  Match match = {.a_shape = a.shape()};
  std::optional<Tensor> changed;
  if (auto& cause = difference.cause; cause && cause->undo) {
    changed = std::exchange(cause->arranged, std::nullopt);
    match.edits = {*cause->undo};
  } else if (const auto nearest =
                 a.shape() != b.shape() ? nearest_arrangement(a, b) : std::nullopt) {
    changed = arranged(a, *nearest);
    match.edits = nearest->edits(a.shape());
  }
  if (!changed) return;
  difference.metrics = closeness(*changed, b, {}).metrics;
  difference.match = std::make_shared<const Match>(std::move(match));
}

// Noise that turns a tensor by some angle changes its norm by as much.
bool has_other_norm(const Metrics& metrics, const Tolerance& tolerance) {
  constexpr double kLeastNoted = 0.01;
  return tolerance.min_cosine && !tolerance.max_rel_l2 && !tolerance.is_stated &&
         std::abs(metrics.norm_ratio - 1) >
             std::max(kLeastNoted, std::sqrt(2 - 2 * metrics.cosine));
}

Difference compare_tensors(const Path& path, const Tensor& a, const Tensor& b,
                           const Tolerance& tolerance) {
  const bool same_kind = is_text(a.dtype()) == is_text(b.dtype());
  // The dtype of a quantized tensor comes from decoding, and not from the file.
  const bool is_quantized = a.stored() != nullptr || b.stored() != nullptr;
  const bool comparable =
      same_kind && (a.dtype() == b.dtype() || tolerance.ignore_dtype || is_quantized);
  Difference result = {path, a.shape() != b.shape() ? Status::kShape : Status::kDtype, a, b};
  Closeness measured;
  if (a.shape() == b.shape() && same_kind) {
    measured = closeness(a, b, tolerance);
    result.metrics = measured.metrics;
    if (!comparable) return result;
    result.mismatches = measured.mismatches;
    result.status = measured.satisfies(tolerance) ? Status::kEqual : Status::kValues;
  }
  if (result.status == Status::kEqual) {
    result.has_other_norm = result.metrics && has_other_norm(*result.metrics, tolerance);
    return result;
  }
  if (comparable) result.cause = find_cause(a, b, measured, tolerance);
  measure_arranged(result, a, b);
  return result;
}

Difference compare_pair(const Comparand& a, const Comparand& b, Tolerance tolerance) {
  const Path& path = a.place.path;
  // Plain integers are how dates are written to other formats.
  const bool units_differ =
      a.unit != b.unit && ((!a.unit.empty() && !b.unit.empty()) || a.is_exact || b.is_exact);
  if (units_differ)
    return {
        .path = path,
        .status = Status::kDtype,
        .a = a.tensor,
        .b = b.tensor,
        .units = std::make_shared<const std::array<std::string, 2>>(std::array{a.unit, b.unit})};
  if (a.is_exact || b.is_exact) tolerance = {};
  // A checkpoint states no dtype for a plain number, and JSON none but bool.
  const bool has_bool = a.tensor.dtype() == DType::kBool || b.tensor.dtype() == DType::kBool;
  if (a.standing == Standing::kNumber || b.standing == Standing::kNumber ||
      ((a.is_bare || b.is_bare) && !has_bool))
    tolerance.ignore_dtype = true;
  return compare_tensors(path, a.tensor, b.tensor, tolerance);
}

// The scales or the zero points, in a shape that broadcasts, so that their axis counts too.
std::optional<Tensor> along_axis(const Comparand& one, Tensor Quantization::*part) {
  if (one.quantization == nullptr) return std::nullopt;
  const Tensor& values = (*one.quantization).*part;
  const auto axis = one.quantization->axis;
  if (!axis) return values;
  Shape shape(std::max(one.tensor.ndim(), *axis + 1), 1);
  shape[*axis] = values.shape()[0];
  return values.viewed_as({values.dtype(), std::move(shape)});
}

// The same integers stand for other numbers under other scales. No tolerance applies, since a
// tolerance that suits the values would pass any scale.
void compare_scales(const Comparand& a, const Comparand& b, std::vector<Difference>& differences) {
  if (a.quantization == nullptr && b.quantization == nullptr) return;
  for (const auto& [part, name] : {std::pair(&Quantization::scales, " (scales)"),
                                   std::pair(&Quantization::zero_points, " (zero points)")}) {
    const Path path = a.place.path.text() + name;
    const auto left = along_axis(a, part);
    const auto right = along_axis(b, part);
    if (!left || !right) {
      return differences.push_back({.path = path,
                                    .status = left ? Status::kOnlyInA : Status::kOnlyInB,
                                    .a = left,
                                    .b = right,
                                    .standing = Standing::kScales});
    }
    if (!identical(*left, *right)) differences.push_back(compare_tensors(path, *left, *right, {}));
  }
}

// For each of `a`, its partner's position in `b`.
std::vector<std::optional<size_t>> pair_up(std::span<const Comparand> a,
                                           std::span<const Comparand> b, Nesting nesting) {
  std::multimap<std::string, size_t> unpaired;
  for (size_t i = 0; i < b.size(); ++i) unpaired.emplace(b[i].place.path.text(), i);
  std::vector<std::optional<size_t>> partners(a.size());
  for (const bool by_nesting : {true, nesting == Nesting::kMustAgree}) {
    for (size_t i = 0; i < a.size(); ++i) {
      if (partners[i]) continue;
      const auto [first, last] = unpaired.equal_range(a[i].place.path.text());
      const auto partner = std::find_if(first, last, [&](const auto& candidate) {
        return !by_nesting || b[candidate.second].place.path == a[i].place.path;
      });
      if (partner == last) continue;
      partners[i] = partner->second;
      unpaired.erase(partner);
    }
  }
  return partners;
}

Difference compare_arranged(Comparand a, const Comparand& b, const Arrangement& arrangement,
                            const Tolerance& tolerance) {
  const Tensor original = std::exchange(a.tensor, arranged(a.tensor, arrangement));
  Difference difference = compare_pair(a, b, tolerance);
  // The view holds no copy.
  difference.a = arrangement.apply(original);
  difference.match = std::make_shared<const Match>(
      Match{b.place.path, arrangement.edits(original.shape()), original.shape()});
  return difference;
}

// The result has an entry for every tensor of each side.
ValuePairs pair_rest_by_values(std::span<const Comparand> a, std::span<const Comparand> b,
                               std::span<const std::optional<size_t>> partners) {
  std::array<std::vector<Tensor>, 2> tensors;
  const Tensor absent(TensorType::vector(DType::kUint8, 0), SharedBytes{});
  for (const size_t side : {0U, 1U}) {
    for (const Comparand& one : side == 0 ? a : b)
      tensors[side].push_back(one.is_exact || one.standing == Standing::kNumber ? absent
                                                                                : one.tensor);
  }
  for (size_t i = 0; i < a.size(); ++i) {
    if (const auto partner = partners[i]) tensors[0][i] = tensors[1][*partner] = absent;
  }
  return pair_by_values(tensors[0], tensors[1]);
}

Difference unpaired_in_a(const Comparand& one, std::span<const size_t> candidates,
                         std::span<const Comparand> b) {
  Difference difference = {.path = one.place.path,
                           .status = candidates.empty() ? Status::kOnlyInA : Status::kAmbiguous,
                           .a = one.tensor,
                           .standing = one.standing};
  if (candidates.empty()) return difference;
  Match match = {.a_shape = one.tensor.shape()};
  for (const size_t i : candidates) match.candidates.push_back(b[i].place.path);
  difference.match = std::make_shared<const Match>(std::move(match));
  return difference;
}

}  // namespace

std::vector<Comparand> comparands(const Node& tree) {
  std::vector<Comparand> all;
  for_each_terminal(tree, "", [&](const Node& node, const Path& path) {
    const Place place = {path, node.offset};
    const auto add_exact = [&](std::string_view part, const Tensor& tensor, std::string unit = {}) {
      all.push_back({{part.empty() ? path : Path(path.text().append(part)), node.offset},
                     tensor,
                     node.standing,
                     std::move(unit),
                     true});
    };
    if (node.values() != nullptr)
      all.push_back({place, *node.values(), node.standing, node.unit ? *node.unit : "", false,
                     node.is_bare, node.quantization});
    if (const auto* const json = node.get<JsonText>())
      add_exact("", Tensor::of_text({DType::kString, {}}, {json->text}, json->owner));
    if (node.is<Opaque>()) add_exact("", node.get<Opaque>()->bytes);
    if (const auto* const unreadable = node.get<Unreadable>()) {
      const auto& known = unreadable->description;
      if (known && known->bytes)
        add_exact("", *known->bytes, std::string(known->stored.type) + format_shape(known->shape));
    }
    if (const auto* const ragged = node.get<Ragged>()) {
      const auto add_sizes = [&](std::string_view part, const std::vector<size_t>& sizes) {
        const Bytes bytes(reinterpret_cast<const char*>(sizes.data()),
                          sizes.size() * sizeof(size_t));
        add_exact(part, {TensorType::vector(DType::kUint64, sizes.size()),
                         SharedBytes{bytes, ragged->nesting}});
      };
      if (ragged->nesting->present) add_sizes(" (rows that have it)", *ragged->nesting->present);
      for (const std::vector<size_t>& ends : ragged->nesting->ends)
        add_sizes(" (where its lists end)", ends);
    }
  });
  return all;
}

std::vector<Leaf> compared_leaves(const Node& tree) {
  std::vector<Leaf> tensors;
  for (Comparand& one : comparands(tree))
    tensors.push_back({std::move(one.place), std::move(one.tensor)});
  return tensors;
}

std::vector<Difference> compare(std::span<const Comparand> a, std::span<const Comparand> b,
                                const Tolerance& tolerance, Nesting nesting, PairBy pair_by) {
  std::vector<std::optional<size_t>> partners = pair_up(a, b, nesting);
  const bool by_values = pair_by == PairBy::kValues;
  // Two tensors without names cannot be paired by name.
  if (by_values && a.size() == 1 && a[0].place.path.empty() && !a[0].is_exact) {
    if (const auto partner = partners[0];
        partner && a[0].tensor.shape() != b[*partner].tensor.shape())
      partners[0].reset();
  }
  const ValuePairs rest = by_values ? pair_rest_by_values(a, b, partners) : ValuePairs();
  std::vector<bool> paired(b.size());
  std::vector<Difference> differences;
  differences.reserve(a.size());
  size_t total = 0;
  for (const Comparand& one : a) total += one.tensor.count();
  std::optional<SeriesProgress> series;
  if (a.size() > 1) series.emplace(total);
  size_t done = 0;
  for (size_t i = 0; i < a.size(); ++i) {
    if (series) series->report(std::exchange(done, done + a[i].tensor.count()));
    const ValuePairs::OfA found = by_values ? rest.a[i] : ValuePairs::OfA();
    const auto partner = partners[i] ? partners[i] : found.partner;
    if (partner) paired[*partner] = true;
    differences.push_back(!partner ? unpaired_in_a(a[i], found.candidates, b)
                          : found.partner
                              ? compare_arranged(a[i], b[*partner], found.arrangement, tolerance)
                              : compare_pair(a[i], b[*partner], tolerance));
    if (partner) compare_scales(a[i], b[*partner], differences);
  }
  for (size_t i = 0; i < b.size(); ++i) {
    if (!paired[i])
      differences.push_back(
          {.path = b[i].place.path,
           .status = by_values && rest.is_ambiguous_in_b[i] ? Status::kAmbiguous : Status::kOnlyInB,
           .b = b[i].tensor,
           .standing = b[i].standing});
  }
  return differences;
}

}  // namespace tenvert
