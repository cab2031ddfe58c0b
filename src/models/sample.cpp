#include "models/sample.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/limits.h"
#include "base/text.h"
#include "base/usage_error.h"
#include "findings/finding.h"
#include "models/mlflow/sample_cells.h"
#include "models/sample_numbers.h"
#include "tensor/convert.h"

namespace tenvert {
namespace {

constexpr const char* kBatch = "batch";

constexpr uint64_t kMostRequests = 10'000'000;
constexpr size_t kMostBytes = size_t{1} << 36;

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

  Struct sample(const std::vector<TensorSpec>& specs, uint64_t number) {
    request_ = RequestDraws(number);
    Struct inputs;
    std::set<std::string> names;
    for (const TensorSpec& spec : specs) {
      names.insert(spec.name);
      if (spec.optional && !is_named(spec.name)) continue;
      const Place place = {spec.name, std::nullopt};
      const uint64_t seed = scramble(scramble(options_.seed) + inputs.size());
      if (spec.column) {
        inputs.push_back({spec.name.empty() ? std::to_string(inputs.size()) : spec.name,
                          column(spec, place, seed)});
        continue;
      }
      if (!spec.kind.empty() || !spec.dtype) {
        refuse(
            Rule::kUnsupportedDtype, place,
            fmt::format("input {} is {}, not a plain tensor", quote(spec.name), spec.describe()));
      }
      const TensorType type = sample_type(*spec.dtype, shape_of(spec), place);
      inputs.push_back({spec.name, {values(spec, place.path, type, seed)}});
    }
    if (number > 0) return inputs;
    require_ranges_used();
    reject_unknown(options_.sizes, symbols_, "the model's inputs have no dimension ", "they have");
    reject_unknown(options_.shapes, names, "the model has no input ", "it has");
    return inputs;
  }

  bool repeats_an_earlier() const { return request_.repeats_an_earlier(); }

 private:
  bool is_named(const std::string& input) const {
    return options_.shapes.contains(input) ||
           std::ranges::any_of(options_.ranges, [&](const PathBounds& range) {
             return range.path && range.path->text() == input;
           });
  }

  // A feature goes by its own name too.
  static bool covers(const PathBounds& range, const Path& path, const TensorSpec& spec) {
    return !range.path || range.path->matches(path) || range.path->matches(spec.name);
  }

  void require_ranges_used() const {
    for (const PathBounds& range : options_.ranges) {
      if (used_ranges_.contains(&range)) continue;
      std::vector<std::string_view> names;
      for (const auto& [name, numbers] : numbers_) names.push_back(name);
      throw UsageError(
          fmt::format("--range {} matches no input of numbers",
                      quote(range.path ? range.path->text()
                                       : range.bounds.low.text + ".." + range.bounds.high.text)),
          names.empty() ? "the sample has none"
                        : suggest(range.path ? range.path->text() : "", names, "they are"));
    }
  }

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

  Node column(const TensorSpec& spec, const Place& place, uint64_t seed) {
    const TensorType type = sample_type(spec.dtype.value_or(DType::kString), shape_of(spec), place);
    const ColumnType& cell = spec.column.value();
    if (cell.is_scalar() && cell.kind != ColumnType::Kind::kDatetime)
      return {values(spec, place.path, type, seed)};
    return mlflow::sample_cells(cell, draws_of_text(type, seed), type.count(), place);
  }

  Draws draws_of_text(const TensorType& type, uint64_t seed) {
    return request_.next(seed, type.count(), std::max<uint64_t>(1000, options_.count));
  }

  Tensor values(const TensorSpec& spec, const Path& path, const TensorType& type, uint64_t seed) {
    if (!is_text(type.dtype())) return numbers(spec, path, type, seed);
    const TensorType files(DType::kBytes, type.shape());
    if (type.count() > 0 && !spec.features.empty()) return examples(spec, files, seed);
    return type.count() > 0 && spec.is_image ? images(spec, files, seed) : words(type, seed);
  }

  Tensor numbers(const TensorSpec& spec, const Path& path, const TensorType& type, uint64_t seed) {
    std::vector<const Bounds*> bounds;
    for (const PathBounds& range : options_.ranges) {
      if (!covers(range, path, spec)) continue;
      bounds.push_back(&range.bounds);
      used_ranges_.insert(&range);
    }
    const SampleNumbers& source =
        numbers_.try_emplace(path.text(), component_of(type.dtype()), bounds, path).first->second;
    if (!is_complex(type.dtype()) || bounds.empty())
      return converted(source.draw(type.shape(), seed, request_), type.dtype());
    // A range holds for both parts of a complex number.
    return source.draw({static_cast<int64_t>(type.count()), 2}, seed, request_).viewed_as(type);
  }

  Tensor words(const TensorType& type, uint64_t seed) {
    const Draws draws = draws_of_text(type, seed);
    std::vector<std::string> words(type.count());
    for (size_t i = 0; i < words.size(); ++i) words[i] = fmt::format("sample {}", draws.at(i));
    return Tensor::of_text(type, std::move(words));
  }

  Tensor examples(const TensorSpec& input, const TensorType& type, uint64_t seed) {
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
      columns.push_back(
          {feature.name, {values(feature, place.path, column, scramble(seed + columns.size()))}});
    }
    return encoders_.examples(std::move(columns)).viewed_as(type);
  }

  // One picture of noise serves for all the elements.
  Tensor images(const TensorSpec& spec, const TensorType& type, uint64_t seed) {
    const TensorType picture(DType::kUint8, {32, 32, 3});
    const Tensor pixels(picture, [draws = request_.next(seed, picture.count(), 256)](
                                     size_t first, size_t count, char* out) {
      for (size_t i = 0; i < count; ++i) out[i] = static_cast<char>(draws.at(first + i));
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
  std::set<const PathBounds*> used_ranges_;
  std::map<std::string, SampleNumbers> numbers_;  // by path
  RequestDraws request_{0};
};

void require_within_limits(const Document& first, uint64_t count) {
  size_t bytes = 0;
  for_each_terminal(first.root, {}, [&](const Node& node, const Path&) {
    if (node.is<JsonText>()) bytes += node.get<JsonText>()->text.size();
    if (node.is<Tensor>()) bytes += node.get<Tensor>()->nbytes();
  });
  if (count == 1 || (count <= kMostRequests && bytes <= kMostBytes / count)) return;
  refuse(Rule::kLimit, {},
         fmt::format("{} of {} each are too many; the limits are {} and {} in all",
                     counted(count, "request"), human_size(bytes),
                     counted(kMostRequests, "request"), human_size(kMostBytes)),
         Hint("choose a smaller {}", Flag::kCount));
}

}  // namespace

void make_samples(const Signature& signature, Role role, const SampleOptions& options,
                  const SampleEncoders& encoders, Findings& findings,
                  const std::function<void(Document, size_t index)>& take) {
  Sampler sampler(options, encoders);
  std::vector<TensorSpec> specs = signature.side(role);
  // MLflow's tensors of Python objects mostly hold text.
  for (TensorSpec& spec : specs) {
    if (signature.is_mlflow() && !spec.column && !spec.dtype) spec.dtype = DType::kString;
  }
  bool all_differ = true;
  for (size_t index = 0; index < options.count && !findings.has_errors(); ++index) {
    Document document = {.root = {sampler.sample(specs, index)}, .role = role};
    if (index == 0) require_within_limits(document, options.count);
    if (sampler.repeats_an_earlier() && std::exchange(all_differ, false)) {
      findings.warn(
          Rule::kFilledValues, {},
          fmt::format("the requests repeat after the first {}, since their values have no more "
                      "combinations",
                      with_commas(index)),
          Hint("allow more values with {}, or larger inputs with {}", Flag::kRange, Flag::kShape));
    }
    take(std::move(document), index);
  }
}

}  // namespace tenvert
