#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <variant>
#include <vector>

#include "document/column_type.h"
#include "document/document.h"
#include "tensor/dtype.h"

namespace tenvert {

inline constexpr int64_t kAnySize = -1;
inline constexpr std::string_view kDefaultSignature = "serving_default";

// A fixed size, kAnySize, or a name that stands for one size wherever it appears.
using Dimension = std::variant<int64_t, std::string>;

// A name counts as kAnySize.
inline int64_t size_or_any(const Dimension& dimension) {
  const auto* const size = std::get_if<int64_t>(&dimension);
  return size != nullptr ? *size : kAnySize;
}

struct TensorSpec {
  std::string name;
  std::optional<DType> dtype;
  std::optional<std::vector<Dimension>> shape;  // empty: any rank
  bool optional = false;
  // Set unless the value is a plain tensor of a known dtype: "sparse", "sequence", "DT_RESOURCE".
  std::string kind;
  // What the model parses from each element as a tf.Example. A feature's shape is that of one
  // Example, and its kind may be "sparse" or "ragged".
  std::vector<TensorSpec> features;
  // The model decodes each element as an image file.
  bool is_image = false;
  // Set if MLflow's signature describes a column of a table or a parameter, and not a tensor.
  std::optional<ColumnType> column;

  bool is_text_tensor() const { return kind.empty() && dtype && is_text(*dtype); }
  // Text of either dtype fits a string.
  bool takes(DType given) const {
    return !dtype || given == *dtype || (is_text(given) && is_text(*dtype));
  }
  // "[-1, seq]", or "[...]" for any rank.
  std::string describe_shape() const;
  // "float32[-1, seq]".
  std::string describe() const;
};

struct Signature {
  std::string name;
  std::vector<TensorSpec> inputs;
  std::vector<TensorSpec> outputs;
  // Triton's max_batch_size: all tensors share their first dimension, which has this limit.
  std::optional<int64_t> max_batch;
  // Triton's sequence_batching: a request is one step of a sequence, and must name the sequence
  // unless it is iterative.
  enum class Sequences { kNone, kNamed, kIterative } sequences = Sequences::kNone;
  // The type of a sequence_id, if the model gets it as an input.
  enum class SequenceIds { kAny, kIntegers, kStrings } sequence_ids = SequenceIds::kAny;
  // The Triton model replies with a stream, and so over gRPC alone.
  bool is_decoupled = false;
  // Whether the scheduling fields above are known. Only a Triton config states them, or a report of
  // a config since 0.2.0.
  bool states_scheduling = false;

  // `inputs` stands for the outputs of a response too, as with --expect.
  bool either_side = false;

  // MLflow matches a request by rules of its own, or by the type hints of the model's code.
  enum class Enforcement { kExact, kMlflow, kTypeHints } enforcement = Enforcement::kExact;
  // MLflow's `params`, each of which has a default.
  std::vector<TensorSpec> parameters;

  bool is_mlflow() const { return enforcement != Enforcement::kExact; }
  // Whether Triton would batch the model's requests. Without a config, open first sizes mean yes.
  bool batches() const;
  // The input that takes Examples, if the model needs no other.
  const TensorSpec* examples_input() const;
  const std::vector<TensorSpec>& side(Role role) const {
    return role == Role::kResponse && !either_side ? outputs : inputs;
  }
};

// One side of a signature, by name.
class SpecIndex {
 public:
  SpecIndex(const Signature& signature, Role role);

  // Null if no tensor has that name. The empty name finds the only required tensor.
  const TensorSpec* find(std::string_view name) const;

 private:
  const TensorSpec* only_ = nullptr;
  std::unordered_map<std::string_view, const TensorSpec*> by_name_;
};

struct ModelConfig;

struct Model {
  std::string_view format;
  std::vector<Signature> signatures;
  // The name by which requests call the model; empty if the model's files do not say.
  std::string name;
  bool is_tensorflow = false;
  // The whole Triton config, if the model was read from one.
  std::shared_ptr<const ModelConfig> config;

  const Signature* find(std::string_view signature_name) const;
  // Whether a request may name its signature, as in TF Serving.
  bool is_called_by_name() const {
    return is_tensorflow || signatures.size() > 1 || find(kDefaultSignature) != nullptr;
  }
};

// What documents are checked against.
struct Expectation {
  Signature usual;
  // The signatures that a document may name instead; none if the user has chosen.
  Model named;
  std::string model_name;

  // Null if the document names a signature that the model lacks.
  const Signature* for_document(const Document& document) const;
};

// Null unless an MLflow model is expected.
inline const Signature* mlflow_signature(const Expectation* expected) {
  return expected != nullptr && expected->usual.is_mlflow() ? &expected->usual : nullptr;
}

}  // namespace tenvert
