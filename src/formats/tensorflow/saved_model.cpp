#include <google/protobuf/descriptor.h>
#include <tensorflow/core/protobuf/saved_model.pb.h>

#include <algorithm>
#include <initializer_list>

#include "encoding/json/value.h"
#include "encoding/proto/decoded.h"
#include "encoding/proto/maps.h"
#include "encoding/proto/text_walker.h"
#include "encoding/proto/wire.h"
#include "formats/common/model_probe.h"
#include "formats/tensorflow/constants.h"
#include "formats/tensorflow/graph_inputs.h"
#include "formats/tensorflow/tensor.h"
#include "formats/tensorflow/tensorflow.h"

namespace tenvert {
namespace {

using MetaGraph = tensorflow::MetaGraphDef;
using tensorflow::SavedModel;
using tensorflow::SignatureDef;

using tensorflow::TensorInfo;

// Neither the graph nor the values of defaults are needed.
FieldUse use_in_signature(const FieldDescriptor& field) {
  const bool is_skipped = field.containing_type() == MetaGraph::descriptor()
                              ? field.number() == MetaGraph::kGraphDefFieldNumber
                              : field.containing_type() == tensorflow::TensorProto::descriptor();
  return is_skipped ? FieldUse::kSkipped : FieldUse::kPlain;
}

template <class Part>
constexpr MessageType kSignaturesOf = {prototype_of<Part>, use_in_signature, UnknownFields::kSkip};

auto signatures_of(const MetaGraph& graph) {
  return map_entries<const SignatureDef>(graph, MetaGraph::kSignatureDefFieldNumber);
}

auto outputs_of(const SignatureDef& signature) {
  return map_entries<const TensorInfo>(signature, SignatureDef::kOutputsFieldNumber);
}

TensorSpec spec_of(const MapEntry<const TensorInfo>& entry) {
  constexpr int kReferenceOffset = 100;
  const TensorInfo& tensor = entry.value;
  TensorSpec spec = {entry.key};
  if (tensor.has_composite_tensor()) {
    spec.kind = "composite";
    return spec;
  }
  spec.dtype = tf::dtype_of(static_cast<tensorflow::DataType>(tensor.dtype() % kReferenceOffset));
  if (spec.dtype == DType::kBytes) spec.dtype = DType::kString;
  if (!spec.dtype && tensor.dtype() != tensorflow::DT_INVALID)
    spec.kind = tensorflow::DataType_Name(tensor.dtype());
  if (tensor.has_coo_sparse()) spec.kind = "sparse";
  if (!tensor.tensor_shape().unknown_rank()) {
    spec.shape.emplace();
    for (const auto& dim : tensor.tensor_shape().dim()) {
      spec.shape->emplace_back(std::max(dim.size(), kAnySize));
    }
  }
  return spec;
}

// Gives the graph, which is read only for the sake of an input of text.
using GraphSource = std::function<tf::Graph&()>;

Model model_of(const MetaGraph& graph, const GraphSource& operations) {
  std::vector<Signature> signatures;
  for (const auto& [name, stated] : signatures_of(graph)) {
    // __saved_model_init_op and its kin are markers that cannot be called.
    if (name.starts_with("__saved_model_")) continue;
    Signature signature = {name};
    std::vector<std::string> values;
    const auto defaults = message_entries(stated, SignatureDef::kDefaultsFieldNumber);
    for (const auto& input :
         map_entries<const TensorInfo>(stated, SignatureDef::kInputsFieldNumber)) {
      values.push_back(input.value.name());
      signature.inputs.push_back(spec_of(input));
      signature.inputs.back().optional =
          std::ranges::any_of(defaults, [&](const auto& entry) { return entry.key == input.key; });
    }
    for (const auto& output : outputs_of(stated)) signature.outputs.push_back(spec_of(output));
    if (operations && std::ranges::any_of(signature.inputs, &TensorSpec::is_text_tensor)) {
      tf::describe_uses(operations(), values, signature.inputs);
    }
    signatures.push_back(std::move(signature));
  }
  return {.signatures = std::move(signatures), .is_tensorflow = true};
}

// The graph that a server loads, or else the first.
Model served_model(const Decoded& decoded, const std::function<Bytes()>& binary) {
  const auto& graphs = static_cast<const SavedModel&>(*decoded.message).meta_graphs();
  if (graphs.empty()) return {};
  const auto served = std::find_if(graphs.begin(), graphs.end(), [](const MetaGraph& graph) {
    const auto& tags = graph.meta_info_def().tags();
    return tags.size() == 1 && tags[0] == "serve";
  });
  const int index = served != graphs.end() ? static_cast<int>(served - graphs.begin()) : 0;
  std::optional<tf::Graph> graph;
  return model_of(graphs[index], [&]() -> tf::Graph& {
    return graph ? *graph : graph.emplace(binary(), static_cast<size_t>(index));
  });
}

// Whether a graph has a tag, or a signature with outputs. Tensors and requests start as a model
// does, and this spares them the building of its descriptors.
bool may_have_graph(Bytes model) {
  const auto has = [](Bytes message, std::initializer_list<int> route) {
    return std::ranges::all_of(route, [&](int field) {
      const auto inner = find_length_record(message, field);
      message = inner.value_or("");
      return inner.has_value();
    });
  };
  constexpr int kValueField = 2;
  WireReader reader(model);
  while (const auto graph = reader.next()) {
    if (graph->number != SavedModel::kMetaGraphsFieldNumber) continue;
    if (has(graph->payload,
            {MetaGraph::kMetaInfoDefFieldNumber, MetaGraph::MetaInfoDef::kTagsFieldNumber}) ||
        has(graph->payload,
            {MetaGraph::kSignatureDefFieldNumber, kValueField, SignatureDef::kOutputsFieldNumber}))
      return true;
  }
  return false;
}

bool is_saved_model(Bytes bytes) {
  // The schema's version, which is 1 or left out, and then the graphs.
  if (!bytes.starts_with("\x08\x01\x12") && !bytes.starts_with('\x12')) return false;
  if (!may_have_graph(bytes)) return false;
  bool found = false;
  Findings findings;
  findings.attempt([&] {
    const Decoded decoded = decode_binary(bytes, kSignaturesOf<SavedModel>, findings);
    const auto& graphs = static_cast<const SavedModel&>(*decoded.message).meta_graphs();
    found = std::any_of(graphs.begin(), graphs.end(), [](const MetaGraph& graph) {
      const auto& tags = graph.meta_info_def().tags();
      const auto signatures = signatures_of(graph);
      return (!tags.empty() && (tags[0] == "serve" || tags[0] == "train")) ||
             (!signatures.empty() && !signatures[0].key.empty() &&
              !outputs_of(signatures[0].value).empty());
    });
  });
  return found;
}

Model read_saved_model(Bytes bytes, Findings& findings) {
  return served_model(decode_binary(bytes, kSignaturesOf<SavedModel>, findings),
                      [&] { return bytes; });
}

bool is_saved_model_text(Bytes text) {
  const Bytes start = text.substr(0, 4096);
  return looks_like_text_proto(start) && survey_text(start, kSignaturesOf<SavedModel>).known > 0;
}

Model read_saved_model_text(Bytes text, Findings& findings) {
  std::string binary;
  return served_model(decode_text(text, kSignaturesOf<SavedModel>, findings),
                      [&]() -> Bytes { return binary = tf::graphs_as_binary(text); });
}

// The signatures are decoded too, since a model with broken signatures is not valid.
template <bool IsText>
Document read_saved_model_weights(const ReadContext& context) {
  (IsText ? decode_text : decode_binary)(context.input.bytes(), kSignaturesOf<SavedModel>,
                                         context.findings);
  return tf::read_saved_weights(IsText, context);
}

const JsonValue* signature_map(const JsonValue& reply) {
  const JsonValue* const metadata = reply.find("metadata");
  return metadata != nullptr ? metadata->find("signature_def") : nullptr;
}

bool is_tf_metadata(const JsonValue& reply) { return signature_map(reply) != nullptr; }

Model read_tf_metadata(JsonTree& tree, const JsonValue& reply, Findings& findings) {
  const Decoded decoded =
      decode_json(tree, *signature_map(reply), kSignaturesOf<MetaGraph>, findings);
  Model model = model_of(static_cast<const MetaGraph&>(*decoded.message), nullptr);
  for (const char* const key : {"model_spec", "modelSpec"}) {
    const JsonValue* const spec = reply.find(key);
    const JsonValue* const name = spec != nullptr ? spec->find("name") : nullptr;
    if (name != nullptr) model.name = name->text();
  }
  return model;
}

}  // namespace

constexpr Schema kSavedModel = {
    .name = "saved-model",
    .description = "The variables and constants of a TensorFlow SavedModel; read only",
    .capabilities = {Layout::kNamed, kAllDTypes},
    .extensions = {"saved_model.pb"},
    .is_checkpoint = true,
    .keeps_no_order = true,
    .is_certain = probe_magic<is_saved_model>,
    .is_likely = [](const Input& input,
                    const ReadOptions&) { return is_damaged_model(kSavedModel, input); },
    .file = FileCodec{read_saved_model_weights<false>},
    .model = ModelCodec{.read = read_saved_model, .file_name = "saved_model.pb"},
};

constexpr Schema kSavedModelText = {
    .name = "saved-model:txtpb",
    .description = "a TensorFlow SavedModel",
    .capabilities = {Layout::kNamed, kAllDTypes},
    .extensions = {"saved_model.pbtxt"},
    .is_checkpoint = true,
    .keeps_no_order = true,
    .is_certain = probe_magic<is_saved_model_text>,
    .is_likely = [](const Input& input,
                    const ReadOptions&) { return is_damaged_model(kSavedModelText, input); },
    .file = FileCodec{read_saved_model_weights<true>},
    .model = ModelCodec{.read = read_saved_model_text, .file_name = "saved_model.pbtxt"},
};

constexpr Schema kTfMetadata = {
    .name = "tf-metadata",
    .description = "TF Serving's metadata of a model",
    .fits_json = is_tf_metadata,
    .model = ModelCodec{.read_json = read_tf_metadata},
};

}  // namespace tenvert
