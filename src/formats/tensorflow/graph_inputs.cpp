#include "formats/tensorflow/graph_inputs.h"

#include <algorithm>
#include <array>

#include "formats/tensorflow/graph_flow.h"

namespace tenvert::tf {
namespace {

constexpr std::array kImageDecoders = std::to_array<Bytes>(
    {"DecodeImage", "DecodeJpeg", "DecodePng", "DecodeGif", "DecodeBmp", "DecodeAndCropJpeg"});
constexpr std::array kExampleParsers =
    std::to_array<Bytes>({"ParseExample", "ParseExampleV2", "ParseSingleExample"});

bool is_among(std::span<const Bytes> kinds, const Operation* operation) {
  return operation != nullptr && !operation->inputs.empty() &&
         std::ranges::find(kinds, operation->kind) != kinds.end();
}

// What one parsing operation asks for, in the order of its outputs.
struct Parsed {
  std::vector<TensorSpec> sparse;
  std::vector<TensorSpec> dense;
  std::vector<TensorSpec> ragged;

  // Null for an output that holds no values of a feature.
  const TensorSpec* behind(Bytes output, size_t index) const {
    // Sparse features have outputs for their indices before these, and their shapes after.
    size_t first = sparse.size();
    for (const auto& [name, specs] : {std::pair{"sparse_values", &sparse},
                                      {"dense_values", &dense},
                                      {"ragged_values", &ragged}}) {
      const size_t position = output.empty() ? index - first : index;
      if ((output.empty() || output == name) && position < specs->size()) {
        return &(*specs)[position];
      }
      first += specs->size() * (specs == &sparse ? 2 : 1);
    }
    return nullptr;
  }
};

// Nothing if the keys are computed, and so cannot be known.
std::vector<TensorSpec> lists_of(const std::vector<Bytes>& keys,
                                 const std::vector<std::optional<DType>>& dtypes,
                                 const char* kind) {
  std::vector<TensorSpec> specs;
  for (size_t i = 0; keys.size() == dtypes.size() && i < keys.size(); ++i) {
    specs.push_back(
        {std::string(keys[i]), dtypes[i], std::vector<Dimension>{kAnySize}, true, kind});
  }
  return specs;
}

class UseFinder {
 public:
  UseFinder(Graph& graph, std::span<const std::string> values, std::span<TensorSpec> inputs)
      : flow_(graph, values), inputs_(inputs), features_(inputs.size()) {}

  void run() {
    scan(flow_.top());
    for (size_t i = 0; i < inputs_.size(); ++i) {
      for (auto& [name, feature] : features_[i]) inputs_[i].features.push_back(std::move(feature));
    }
  }

 private:
  void scan(Frame& frame) {
    for (const Operation& operation : frame.body->operations) {
      if (is_among(kExampleParsers, &operation)) {
        note_features(frame, operation);
      } else if (is_among(kImageDecoders, &operation)) {
        note_image(flow_.trace(frame, operation.inputs[0]));
      } else if (flow_.is_call(operation) && takes_request_text(frame, operation)) {
        for (Frame* const callee : flow_.callees(frame, operation)) scan(*callee);
      }
    }
  }

  std::optional<size_t> text_input(const Origin& origin) const {
    const auto index = flow_.fed_index(origin);
    return index && inputs_[*index].is_text_tensor() ? index : std::nullopt;
  }

  bool takes_request_text(Frame& frame, const Operation& call) {
    return std::ranges::any_of(call.inputs, [&](Bytes value) {
      const Origin origin = flow_.trace(frame, value);
      return text_input(origin) || is_among(kExampleParsers, origin.operation);
    });
  }

  // The input that the parser is sure to get. A branch may not run, and a slice of a matrix leaves
  // columns that may hold anything.
  std::optional<size_t> parsed_input(Frame& frame, const Operation& parser) {
    const Origin origin = flow_.trace(frame, parser.inputs[0]);
    const auto index = text_input(origin);
    if (!index || origin.is_conditional) return std::nullopt;
    const auto& shape = inputs_[*index].shape;
    const bool has_columns = shape && shape->size() > 1 && shape->back() != Dimension(1);
    return origin.is_sliced && has_columns ? std::nullopt : index;
  }

  void note_features(Frame& frame, const Operation& parser) {
    const auto input = parsed_input(frame, parser);
    if (!input) return;
    const Parsed& parsed = parsed_by(frame, parser);
    for (const auto* const specs : {&parsed.dense, &parsed.sparse, &parsed.ragged}) {
      for (const TensorSpec& spec : *specs) note_feature(*input, spec);
    }
  }

  // Of a feature that is parsed twice, the stricter demand counts.
  TensorSpec& note_feature(size_t input, const TensorSpec& spec) {
    TensorSpec& known = features_[input].try_emplace(spec.name, spec).first->second;
    if (known.optional && spec.kind.empty() && (!spec.optional || !known.kind.empty())) {
      known.shape = spec.shape;
      known.optional = spec.optional;
      known.kind.clear();
    }
    return known;
  }

  void note_image(const Origin& origin) {
    if (const auto input = text_input(origin)) inputs_[*input].is_image = true;
    if (!is_among(kExampleParsers, origin.operation)) return;
    const auto input = parsed_input(*origin.frame, *origin.operation);
    const TensorSpec* const spec =
        parsed_by(*origin.frame, *origin.operation).behind(origin.output, origin.index);
    if (input && spec != nullptr) note_feature(*input, *spec).is_image = true;
  }

  const Operation* constant_at(Frame& frame, const Operation& parser, size_t input) {
    if (input >= parser.inputs.size()) return nullptr;
    const Origin origin = flow_.trace(frame, parser.inputs[input]);
    const bool is_constant = origin.operation != nullptr && origin.operation->kind == "Const";
    return is_constant && !origin.is_sliced ? origin.operation : nullptr;
  }

  const Parsed& parsed_by(Frame& frame, const Operation& parser) {
    const auto [entry, is_new] = parsed_.try_emplace({&frame, &parser});
    if (is_new) entry->second = read_parser(frame, parser);
    return entry->second;
  }

  Parsed read_parser(Frame& frame, const Operation& parser) {
    // The Examples and their names come first, then the keys, and then the defaults.
    size_t next = parser.kind == "ParseSingleExample" ? 1 : 2;
    const auto read = [&](Bytes keys_name, Bytes dtypes_name, const char* kind) {
      const auto dtypes = parser.dtypes(dtypes_name);
      if (parser.kind == "ParseSingleExample") {
        return lists_of(parser.texts(keys_name), dtypes, kind);
      }
      std::vector<Bytes> keys;
      for (size_t left = parser.kind == "ParseExample" ? dtypes.size() : 1; left > 0; --left) {
        if (const Operation* const constant = constant_at(frame, parser, next++)) {
          std::ranges::copy(constant->constant_texts(), std::back_inserter(keys));
        }
      }
      return lists_of(keys, dtypes, kind);
    };
    Parsed parsed = {read("sparse_keys", "sparse_types", "sparse"),
                     read("dense_keys", "Tdense", ""),
                     read("ragged_keys", "ragged_value_types", "ragged")};
    const auto shapes = parser.shapes("dense_shapes");
    for (size_t i = 0; i < std::min(shapes.size(), parsed.dense.size()); ++i) {
      const Operation* const fallback = constant_at(frame, parser, next + i);
      parsed.dense[i].shape = shapes[i];
      parsed.dense[i].optional = fallback == nullptr || !fallback->is_empty_constant();
    }
    return parsed;
  }

  Flow flow_;
  std::span<TensorSpec> inputs_;
  std::vector<std::map<std::string, TensorSpec>> features_;  // of each input
  std::map<std::pair<const Frame*, const Operation*>, Parsed> parsed_;
};

}  // namespace

void describe_uses(Graph& graph, std::span<const std::string> values,
                   std::span<TensorSpec> inputs) {
  UseFinder(graph, values, inputs).run();
}

}  // namespace tenvert::tf
