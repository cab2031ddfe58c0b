#include "ops/compare.h"

#include <cmath>
#include <complex>
#include <limits>
#include <map>

#include "tensor/convert.h"
#include "tensor/native.h"

namespace tenvert {
namespace {

constexpr size_t kListedMismatches = 5;

// Holds every 64-bit integer and every double, and the difference of two integers.
using Exact = long double;
static_assert(std::numeric_limits<Exact>::digits >= 64, "integers could not be compared exactly");
constexpr Exact kUnbounded = std::numeric_limits<Exact>::infinity();

struct Progress {
  Mismatches found;
  Exact worst_error = -1;

  void note(size_t position, Exact error) {
    ++found.count;
    if (found.first.size() < kListedMismatches) found.first.push_back(position);
    if (error > worst_error) std::tie(worst_error, found.worst) = std::pair(error, position);
  }

  void append(const Progress& later) {
    found.count += later.found.count;
    found.max_abs = std::max(found.max_abs, later.found.max_abs);
    found.max_rel = std::max(found.max_rel, later.found.max_rel);
    for (const size_t position : later.found.first) {
      if (found.first.size() < kListedMismatches) found.first.push_back(position);
    }
    if (later.worst_error > worst_error)
      std::tie(worst_error, found.worst) = std::pair(later.worst_error, later.found.worst);
  }
};

template <class Number>
void compare_numbers(std::span<const Number> a, std::span<const Number> b, size_t first,
                     const Tolerance& tolerance, Progress& progress) {
  const auto is_nan = [](Number value) {
    return std::isnan(std::real(value)) || std::isnan(std::imag(value));
  };
  for (size_t i = 0; i < a.size(); ++i) {
    if (a[i] == b[i] || (is_nan(a[i]) && is_nan(b[i]))) continue;
    const auto error = std::abs(a[i] - b[i]);
    const auto size = std::abs(b[i]);
    if (!std::isfinite(error)) {
      progress.note(first + i, kUnbounded);
      continue;
    }
    progress.found.max_abs = std::max(progress.found.max_abs, static_cast<double>(error));
    if (size != 0)
      progress.found.max_rel = std::max(progress.found.max_rel, static_cast<double>(error / size));
    if (error > tolerance.atol + tolerance.rtol * size) progress.note(first + i, error);
  }
}

std::vector<Exact> read_exact(const Tensor& tensor, size_t first, size_t count, Buffer& scratch) {
  const Tensor native = as_native(tensor);
  return visit_native(native.dtype(), [&]<class T>(T /*zero*/) {
    const auto values = native.read_as<T>(first, count, scratch);
    return std::vector<Exact>(values.begin(), values.end());
  });
}

Progress compare_chunk(const Tensor& a, const Tensor& b, size_t first, size_t count,
                       const Tolerance& tolerance, Scratch& scratch) {
  Progress progress;
  const auto compare_as = [&]<class Number>(DType dtype, Number /*zero*/) {
    compare_numbers(converted(a, dtype).read_as<Number>(first, count, scratch.input),
                    converted(b, dtype).read_as<Number>(first, count, scratch.output), first,
                    tolerance, progress);
  };
  const auto is_wide_integer = [](const Tensor& tensor) {
    return is_integer(tensor.dtype()) && item_size(tensor.dtype()) == 8;
  };
  if (is_text(a.dtype())) {
    const auto left = a.read_as<std::string_view>(first, count, scratch.input);
    const auto right = b.read_as<std::string_view>(first, count, scratch.output);
    for (size_t i = 0; i < count; ++i) {
      if (left[i] != right[i]) progress.note(first + i, kUnbounded);
    }
  } else if (a.dtype() == b.dtype() &&
             a.read(first, count, scratch.input) == b.read(first, count, scratch.output)) {
    return progress;
  } else if (is_complex(a.dtype()) || is_complex(b.dtype())) {
    compare_as(DType::kComplex128, std::complex<double>());
  } else if (is_wide_integer(a) || is_wide_integer(b)) {
    compare_numbers<Exact>(read_exact(a, first, count, scratch.input),
                           read_exact(b, first, count, scratch.output), first, tolerance, progress);
  } else {
    compare_as(DType::kFloat64, double());
  }
  return progress;
}

Difference compare_pair(const std::string& path, const Tensor& a, const Tensor& b,
                        const Tolerance& tolerance) {
  if (a.shape() != b.shape()) return {path, Status::kShape, a, b};
  if (is_text(a.dtype()) != is_text(b.dtype()) ||
      (a.dtype() != b.dtype() && !tolerance.ignore_dtype)) {
    return {path, Status::kDtype, a, b};
  }
  const Chunks chunks = {a.count(), size_t{32} << 10};
  std::vector<Progress> parts(chunks.count());
  parallel_for(parts.size(), [&](size_t chunk, Scratch& scratch) {
    parts[chunk] =
        compare_chunk(a, b, chunks.first(chunk), chunks.length(chunk), tolerance, scratch);
  });
  Progress whole;
  for (const Progress& part : parts) whole.append(part);
  return {path, whole.found.count == 0 ? Status::kEqual : Status::kValues, a, b, whole.found};
}

}  // namespace

std::vector<Leaf> compared_leaves(const Node& tree) {
  std::vector<Leaf> tensors;
  for_each_terminal(tree, "", [&](const Node& node, const std::string& path) {
    const auto add = [&](std::string_view part, const Tensor& tensor) {
      tensors.push_back({{path + std::string(part), node.offset}, tensor});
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
  std::multimap<std::string_view, size_t> unpaired;
  for (size_t i = 0; i < b.size(); ++i) unpaired.emplace(b[i].place.path, i);
  std::vector<bool> paired(b.size());
  std::vector<Difference> differences;
  size_t total = 0;
  for (const Leaf& leaf : a) total += leaf.tensor.count();
  std::optional<SeriesProgress> series;
  if (a.size() > 1) series.emplace(total);
  size_t done = 0;
  for (const auto& [place, tensor] : a) {
    if (series) series->report(std::exchange(done, done + tensor.count()));
    const auto partner = unpaired.lower_bound(place.path);
    if (partner == unpaired.end() || partner->first != place.path) {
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
