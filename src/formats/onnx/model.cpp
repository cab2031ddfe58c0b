#include <google/protobuf/descriptor.h>
#include <onnx/onnx.pb.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/text.h"
#include "encoding/proto/wire.h"
#include "formats/common/model_probe.h"
#include "formats/onnx/onnx.h"
#include "formats/onnx/tensor.h"

namespace tenvert {
namespace {

using ::onnx::GraphProto;
using ::onnx::ModelProto;
using ::onnx::TensorProto;
using ::onnx::TypeProto;

// Keeps a model's graph without its nodes, and only the name of a tensor.
FieldUse use_in_signature(const FieldDescriptor& field) {
  const Descriptor* const owner = field.containing_type();
  const int number = field.number();
  const bool is_skipped =
      (owner == ModelProto::descriptor() && number != ModelProto::kGraphFieldNumber) ||
      (owner == GraphProto::descriptor() && number == GraphProto::kNodeFieldNumber) ||
      (owner == TensorProto::descriptor() && number != TensorProto::kNameFieldNumber);
  return is_skipped ? FieldUse::kSkipped : FieldUse::kPlain;
}

template <class Part>
constexpr MessageType kSignatureOf = {prototype_of<Part>, use_in_signature, UnknownFields::kSkip};

// Exporters write such words for "any size", and do not mean that all those sizes are one.
bool names_a_size(std::string_view word) {
  constexpr auto kPlaceholders = std::to_array<std::string_view>(
      {"none", "null", "unk", "unknown", "any", "dynamic", "dyn", "undefined"});
  const std::string name = lowercase(trim(word));
  return name.find_first_not_of("?*_-.") != std::string::npos &&
         to_integer<int64_t>(name).value_or(1) > 0 && std::ranges::count(kPlaceholders, name) == 0;
}

template <class DenseOrSparse>
void describe_tensor(const DenseOrSparse& type, TensorSpec& spec) {
  spec.dtype = onnx::dtype_of(type.elem_type());
  if (!type.has_shape()) return;
  spec.shape.emplace();
  for (const auto& dim : type.shape().dim()) {
    if (names_a_size(dim.dim_param())) {
      spec.shape->emplace_back(dim.dim_param());
    } else {
      spec.shape->emplace_back(dim.has_dim_value() ? std::max(dim.dim_value(), kAnySize)
                                                   : kAnySize);
    }
  }
}

void describe_type(const TypeProto& type, TensorSpec& spec) {
  const auto add_kind = [&](std::string_view kind) {
    spec.kind.append(spec.kind.empty() ? "" : " of ").append(kind);
  };
  if (type.has_tensor_type()) {
    describe_tensor(type.tensor_type(), spec);
  } else if (type.has_optional_type()) {
    spec.optional = spec.optional || spec.kind.empty();
    describe_type(type.optional_type().elem_type(), spec);
  } else if (type.has_sequence_type()) {
    add_kind("sequence");
    describe_type(type.sequence_type().elem_type(), spec);
  } else if (type.has_sparse_tensor_type()) {
    add_kind("sparse");
    describe_tensor(type.sparse_tensor_type(), spec);
  } else if (type.has_map_type() || type.has_opaque_type()) {
    add_kind(type.has_map_type() ? "map" : "opaque");
  }
}

TensorSpec spec_of_value(const ::onnx::ValueInfoProto& value) {
  TensorSpec spec = {value.name()};
  describe_type(value.type(), spec);
  return spec;
}

Model read_onnx_model(Bytes bytes, Findings& findings) {
  const Decoded decoded = decode_binary(bytes, kSignatureOf<ModelProto>, findings);
  const auto& model = static_cast<const ModelProto&>(*decoded.message);
  if (!model.has_graph()) return {};
  const GraphProto& graph = model.graph();
  std::set<std::string_view> defaults;
  for (const auto& initializer : graph.initializer()) defaults.insert(initializer.name());
  for (const auto& sparse : graph.sparse_initializer()) defaults.insert(sparse.values().name());
  Signature signature = {graph.name()};
  for (const ::onnx::ValueInfoProto& input : graph.input()) {
    signature.inputs.push_back(spec_of_value(input));
    if (defaults.contains(input.name())) signature.inputs.back().optional = true;
  }
  for (const ::onnx::ValueInfoProto& output : graph.output())
    signature.outputs.push_back(spec_of_value(output));
  return {.signatures = {signature}};
}

// A tensor's int64_data has the graph's number too, so the graph must have a named output, or
// else a name and a named initializer.
bool is_onnx_model(Bytes bytes) {
  if (!bytes.starts_with('\x08')) return false;
  WireReader reader(bytes);
  while (const auto record = reader.next()) {
    if (record->number == 2 && record->type != WireType::kLength) return false;
    if (record->number != ModelProto::kGraphFieldNumber) continue;
    bool found = false;
    Findings findings;
    findings.attempt([&] {
      const Decoded decoded = decode_binary(record->payload, kSignatureOf<GraphProto>, findings);
      const auto& graph = static_cast<const GraphProto&>(*decoded.message);
      const auto& outputs = graph.output();
      found = outputs.empty() ? graph.has_name() && !graph.initializer().empty() &&
                                    !graph.initializer(0).name().empty()
                              : !outputs[0].name().empty() && outputs[0].has_type();
    });
    return found;
  }
  return false;
}

}  // namespace

constexpr Schema kOnnxModel = {
    .name = "onnx-model",
    .description = "The initializers and constants of an ONNX model; read only",
    .capabilities = {Layout::kNamed, kAllDTypes},
    .extensions = {".onnx"},
    .is_searched_for = true,
    .is_checkpoint = true,
    .is_certain = probe_magic<is_onnx_model>,
    .is_likely = [](const Input& input,
                    const ReadOptions&) { return is_damaged_model(kOnnxModel, input); },
    .file = FileCodec{onnx::read_weights},
    .model = ModelCodec{.read = read_onnx_model, .file_name = "model.onnx"},
};

}  // namespace tenvert
