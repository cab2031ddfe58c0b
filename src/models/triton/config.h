#pragma once

#include "document/signature.h"
#include "findings/finding.h"

namespace tenvert {

inline constexpr std::string_view kConfigFile = "config.pbtxt";

// What Triton's config says of a model, and where it says so.
struct ModelConfig {
  // The value of a string field, and where it stands.
  struct PlacedText {
    std::string text;
    Place place;
  };

  // An input or an output. Its dtype or its dims may be left for the backend to fill in.
  struct Port {
    PlacedText name;
    std::optional<DType> dtype;
    Shape dims;                    // as clients see the dims, without the batch
    std::optional<Shape> reshape;  // as the model sees the dims
    bool optional = false;
    bool is_ragged = false;
    bool is_shape_tensor = false;
    Place dtype_place;
    Place dims_place;

    const Shape& inner_dims() const { return reshape ? *reshape : dims; }
  };

  // A tensor between the model and the server, which no client sees.
  struct InnerPort {
    PlacedText name;
    std::optional<DType> dtype;
    bool is_control = false;
  };

  // A file that Triton reads as it loads the model.
  struct NeededFile {
    PlacedText path;  // within the model's folder
    double least_size = 0;
  };

  struct Warmup {
    Place place;
    int64_t batch_size = 0;
    Place batch_size_place;
    std::vector<Port> inputs;
  };

  struct Step {
    struct Link {
      PlacedText port;    // of the step's model
      PlacedText tensor;  // of the ensemble
    };
    PlacedText model;
    int64_t version = 0;
    Place version_place;
    std::vector<Link> inputs;
    std::vector<Link> outputs;
  };

  struct VersionPolicy {
    size_t latest = 1;
    std::optional<std::vector<int64_t>> specific;
    Place place;

    // `present` and the result are versions in rising order.
    std::vector<int64_t> served(std::vector<int64_t> present) const;
  };

  PlacedText name, platform, backend, file;
  bool has_file_for_each_gpu = false;
  int64_t max_batch = 0;
  Place max_batch_place;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  // The model's inputs that the server makes itself: controls, states and facts of the batch.
  std::vector<InnerPort> supplied_inputs;
  std::vector<InnerPort> state_outputs;
  std::vector<PlacedText> scattered_outputs;
  std::vector<NeededFile> needed_files;
  std::vector<Warmup> warmups;
  // The names of the fields that are set, and that only TensorRT knows.
  std::vector<PlacedText> tensorrt_fields;
  VersionPolicy versions;
  std::optional<std::vector<Step>> steps;  // of an ensemble
  Signature::Sequences sequences = Signature::Sequences::kNone;
  Signature::SequenceIds sequence_ids = Signature::SequenceIds::kAny;
  bool is_decoupled = false;
  // Why Triton would refuse the config, as far as the text shows. A faulty config has a signature
  // too.
  std::vector<Finding> faults;

  bool is_ensemble() const { return steps || platform.text == "ensemble"; }
  bool is_partial() const { return inputs.empty() || outputs.empty(); }
  // Fills an empty side from the model's own signature, as Triton does.
  void complete(const Signature& model);
  // What a client sees of one input or output.
  TensorSpec spec_of(const Port& port) const;
  Signature signature() const;
};

}  // namespace tenvert
