#include "ops/sample.h"

#include <fmt/format.h>

#include <set>

#include "base/failure.h"
#include "base/limits.h"
#include "base/text.h"
#include "findings/finding.h"
#include "tensor/convert.h"

namespace tenvert {
namespace {

constexpr const char* kBatch = "batch";

// SplitMix64's finalizer. Each value depends only on its position, so threads cannot change it.
uint64_t scramble(uint64_t state) {
  state += 0x9e3779b97f4a7c15;
  state = (state ^ (state >> 30)) * 0xbf58476d1ce4e5b9;
  state = (state ^ (state >> 27)) * 0x94d049bb133111eb;
  return state ^ (state >> 31);
}

Tensor random_tensor(const TensorType& type, uint64_t seed) {
  if (is_text(type.dtype())) {
    std::vector<std::string> words(type.count());
    for (size_t i = 0; i < words.size(); ++i)
      words[i] = fmt::format("sample {}", scramble(seed + i) % 1000);
    return Tensor::of_text(type, std::move(words));
  }
  const bool whole = !is_float(type.dtype()) && !is_complex(type.dtype());
  const Tensor values(TensorType(DType::kFloat32, type.shape()),
                      [seed, whole](size_t first, size_t count, char* out) {
                        for (size_t i = 0; i < count; ++i) {
                          const auto random =
                              static_cast<float>(scramble(seed + first + i) % (whole ? 2 : 256));
                          store(out + i * sizeof(float), whole ? random : (random + 1) / 256);
                        }
                      });
  return converted(values, type.dtype());
}

// Empty for a dimension that cannot be chosen.
std::string symbol_of(const Dimension& dimension, size_t axis) {
  if (const auto* const name = std::get_if<std::string>(&dimension)) return *name;
  return axis == 0 && dimension == Dimension(kAnySize) ? kBatch : "";
}

}  // namespace

Document make_sample(const Signature& signature, Role role, const SampleOptions& options) {
  Struct inputs;
  std::set<std::string> symbols;
  for (const TensorSpec& spec : signature.side(role)) {
    if (spec.optional) continue;
    const Place place = {spec.name, std::nullopt};
    if (!spec.kind.empty() || !spec.dtype) {
      refuse(Rule::kUnsupportedDtype, place,
             fmt::format("input {} is {}, not a plain tensor", quote(spec.name), spec.describe()));
    }
    Shape shape;
    for (const Dimension& dimension : spec.shape.value_or(std::vector<Dimension>{kAnySize})) {
      const std::string symbol = symbol_of(dimension, shape.size());
      const auto chosen = options.sizes.find(symbol);
      const int64_t usual = symbol.empty() && std::holds_alternative<int64_t>(dimension)
                                ? std::get<int64_t>(dimension)
                                : 1;
      shape.push_back(chosen != options.sizes.end() ? chosen->second : std::abs(usual));
      if (!symbol.empty()) symbols.insert(symbol);
    }
    const TensorType type(*spec.dtype, std::move(shape), place);
    if (type.storage_size() > kMaxImpliedBytes)
      refuse(Rule::kLimit, place, type.describe() + " would take over 2 GiB");
    inputs.push_back(
        {spec.name, {random_tensor(type, scramble(scramble(options.seed) + inputs.size()))}});
  }
  const std::vector<std::string_view> known(symbols.begin(), symbols.end());
  for (const auto& [name, size] : options.sizes) {
    if (symbols.contains(name)) continue;
    throw Failure("the model's inputs have no dimension " + quote(name),
                  suggest(name, known, "they have"));
  }
  return {.root = {std::move(inputs)}, .role = role};
}

}  // namespace tenvert
