#include "models/sample.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/limits.h"
#include "base/text.h"
#include "base/usage_error.h"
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

TensorType sample_type(DType dtype, Shape shape, const Place& place) {
  TensorType type(dtype, std::move(shape), place);
  if (type.storage_size() > kMaxImpliedBytes)
    refuse(Rule::kLimit, place, type.describe() + " would take over 2 GiB");
  return type;
}

void reject_unknown(const auto& chosen, const std::set<std::string>& names,
                    const std::string& fault, std::string_view lead) {
  const std::vector<std::string_view> known(names.begin(), names.end());
  for (const auto& [name, size] : chosen) {
    if (!names.contains(name)) throw UsageError(fault + quote(name), suggest(name, known, lead));
  }
}

class Sampler {
 public:
  Sampler(const SampleOptions& options, const SampleEncoders& encoders)
      : options_(options), encoders_(encoders) {}

  Struct sample(const std::vector<TensorSpec>& specs) {
    Struct inputs;
    std::set<std::string> names;
    for (const TensorSpec& spec : specs) {
      names.insert(spec.name);
      if (spec.optional && !options_.shapes.contains(spec.name)) continue;
      const Place place = {spec.name, std::nullopt};
      if (!spec.kind.empty() || !spec.dtype) {
        refuse(
            Rule::kUnsupportedDtype, place,
            fmt::format("input {} is {}, not a plain tensor", quote(spec.name), spec.describe()));
      }
      const TensorType type = sample_type(*spec.dtype, shape_of(spec), place);
      inputs.push_back(
          {spec.name, {values(spec, type, scramble(scramble(options_.seed) + inputs.size()))}});
    }
    reject_unknown(options_.sizes, symbols_, "the model's inputs have no dimension ", "they have");
    reject_unknown(options_.shapes, names, "the model has no input ", "it has");
    return inputs;
  }

 private:
  Shape shape_of(const TensorSpec& spec) {
    Shape shape;
    for (const Dimension& dimension : spec.shape.value_or(std::vector<Dimension>{kAnySize})) {
      const std::string symbol = symbol_of(dimension, shape.size());
      const auto chosen = options_.sizes.find(symbol);
      shape.push_back(chosen != options_.sizes.end() ? chosen->second : usual_size(dimension));
      if (!symbol.empty()) symbols_.insert(symbol);
    }
    const auto stated = options_.shapes.find(spec.name);
    return stated != options_.shapes.end() ? stated->second : shape;
  }

  static int64_t usual_size(const Dimension& dimension) {
    const int64_t size = size_or_any(dimension);
    return size == kAnySize ? 1 : size;
  }

  Tensor values(const TensorSpec& spec, const TensorType& type, uint64_t seed) const {
    if (!is_text(type.dtype()) || type.count() == 0) return random_tensor(type, seed);
    const TensorType files(DType::kBytes, type.shape());
    if (!spec.features.empty()) return examples(spec, files, seed);
    return spec.is_image ? images(spec, files, seed) : random_tensor(type, seed);
  }

  Tensor examples(const TensorSpec& input, const TensorType& type, uint64_t seed) const {
    Struct columns;
    for (const TensorSpec& feature : input.features) {
      const Place place = {member_path(input.name, feature.name), std::nullopt};
      const DType dtype = feature.dtype.value_or(DType::kFloat32);
      Shape shape;
      for (const Dimension& dimension : feature.shape.value_or(std::vector<Dimension>())) {
        shape.push_back(usual_size(dimension));
      }
      const size_t length = TensorType(dtype, std::move(shape), place).count();
      const TensorType column = sample_type(
          dtype, {static_cast<int64_t>(type.count()), static_cast<int64_t>(length)}, place);
      columns.push_back({feature.name, {values(feature, column, scramble(seed + columns.size()))}});
    }
    return encoders_.examples(std::move(columns)).viewed_as(type);
  }

  // One picture of noise serves for all.
  Tensor images(const TensorSpec& spec, const TensorType& type, uint64_t seed) const {
    constexpr int64_t kSide = 32;
    const Tensor pixels(TensorType(DType::kUint8, {kSide, kSide, 3}),
                        [seed](size_t first, size_t count, char* out) {
                          for (size_t i = 0; i < count; ++i) {
                            out[i] = static_cast<char>(scramble(seed + first + i));
                          }
                        });
    const SharedBytes file = SharedBytes::own(encoders_.image(pixels));
    if (type.count() * file.view.size() > kMaxImpliedBytes) {
      refuse(Rule::kLimit, {spec.name, std::nullopt},
             counted(type.count(), "image") + " would take over 2 GiB");
    }
    return Tensor::of_text(type, std::vector(type.count(), file.view), file.owner);
  }

  const SampleOptions& options_;
  const SampleEncoders& encoders_;
  std::set<std::string> symbols_;
};

}  // namespace

Document make_sample(const Signature& signature, Role role, const SampleOptions& options,
                     const SampleEncoders& encoders) {
  return {.root = {Sampler(options, encoders).sample(signature.side(role))}, .role = role};
}

}  // namespace tenvert
