#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "encoding/proto/decoded.h"
#include "encoding/proto/text_walker.h"
#include "formats/common/model_probe.h"
#include "formats/oip/oip.h"
#include "formats/oip/parts.h"
#include "triton_config.pb.h"

namespace tenvert {
namespace {

using pb::triton::Config;

DType as_signature_dtype(DType dtype) { return is_text(dtype) ? DType::kString : dtype; }

std::vector<Dimension> dimensions(std::span<const int64_t> sizes, const Place& place) {
  if (std::ranges::any_of(sizes, [](int64_t size) { return size < kAnySize; })) {
    refuse(Rule::kBadShape, place, format_shape(sizes) + " has a negative size",
           "-1 means any size");
  }
  return {sizes.begin(), sizes.end()};
}

bool is_oip_metadata(const JsonValue& reply) {
  const JsonValue* const inputs = reply.find("inputs");
  const auto has_data = [](const JsonValue& tensor) { return tensor.find("data") != nullptr; };
  return inputs != nullptr && std::ranges::none_of(inputs->items(), has_data) &&
         (reply.find("platform") != nullptr || reply.find("versions") != nullptr ||
          (reply.find("name") != nullptr && reply.find("outputs") != nullptr));
}

std::vector<TensorSpec> read_metadata_side(JsonTree& tree, const JsonValue& reply,
                                           const std::string& key) {
  std::vector<TensorSpec> specs;
  const JsonValue* const tensors = reply.find(key);
  if (tensors == nullptr) return specs;
  for (const JsonValue& tensor : read_array(tree, *tensors, key)) {
    const Place place = {item_path(key, specs.size()), tensor.offset()};
    const auto member = [&](std::string_view name) {
      return required_member(tensor, name, place.path);
    };
    specs.push_back({read_string(member("name"), place.path),
                     as_signature_dtype(dtype_named(
                         oip::kDatatypes, read_string(member("datatype"), place.path), place)),
                     dimensions(read_integers(tree, member("shape"), place.path), place)});
  }
  return specs;
}

std::vector<Signature> read_oip_metadata(JsonTree& tree, const JsonValue& reply,
                                         Findings& /*findings*/) {
  const JsonValue* const name = reply.find("name");
  return {{name != nullptr ? read_string(*name, "name") : "",
           read_metadata_side(tree, reply, "inputs"), read_metadata_side(tree, reply, "outputs")}};
}

TensorSpec spec_of_port(const pb::triton::Port& port, bool batched) {
  const Place place = {port.name(), std::nullopt};
  if (port.data_type() < 1 || port.data_type() > std::ssize(oip::kDatatypes)) {
    refuse(Rule::kMissingField, place, quote(port.name()) + " has no data_type",
           "add one, such as TYPE_FP32");
  }
  Shape sizes(port.dims().begin(), port.dims().end());
  if (batched && !port.is_shape_tensor()) sizes.insert(sizes.begin(), kAnySize);
  return {port.name(),
          as_signature_dtype(oip::kDatatypes.at(static_cast<size_t>(port.data_type()) - 1).dtype),
          dimensions(sizes, place), port.optional()};
}

std::vector<Signature> config_signatures(const Decoded& decoded) {
  const auto& config = static_cast<const Config&>(*decoded.message);
  if (config.input().empty() && config.output().empty()) {
    refuse(Rule::kMissingField, {},
           "the config lists no inputs, and leaves them for Triton to derive",
           "use the model file itself, or the reply of GET /v2/models/NAME/config");
  }
  const bool batched = config.max_batch_size() > 0;
  Signature signature = {config.name()};
  if (batched) signature.max_batch = config.max_batch_size();
  for (const auto& port : config.input()) signature.inputs.push_back(spec_of_port(port, batched));
  for (const auto& port : config.output()) signature.outputs.push_back(spec_of_port(port, batched));
  return {signature};
}

bool is_triton_config(Bytes text) {
  if (!looks_like_text_proto(text)) return false;
  bool found = false;
  // A tensor of ONNX has a name too, but none of the other fields.
  walk_text(text.substr(0, size_t{64} << 10), *Config::descriptor(),
            {.known_field = [&](const FieldDescriptor& field) {
              found = found || field.number() != Config::kNameFieldNumber;
            }});
  return found;
}

std::vector<Signature> read_triton_config(Bytes text, Findings& findings) {
  return config_signatures(
      decode_text(text, Config::default_instance(), UnknownFields::kSkip, findings));
}

bool is_triton_config_json(const JsonValue& reply) {
  return reply.find("input") != nullptr &&
         (reply.find("max_batch_size") != nullptr || reply.find("maxBatchSize") != nullptr ||
          reply.find("backend") != nullptr || reply.find("platform") != nullptr);
}

std::vector<Signature> read_triton_config_json(JsonTree& tree, const JsonValue& reply,
                                               Findings& findings) {
  return config_signatures(
      decode_json(tree, reply, Config::default_instance(), UnknownFields::kSkip, findings));
}

}  // namespace

constexpr Schema kOipMetadata = {
    .name = "oip-metadata",
    .description = "an inference server's metadata of a model",
    .probe_json = probe_certain<is_oip_metadata>,
    .model = ModelCodec{.read_json = read_oip_metadata},
};

constexpr Schema kTritonConfig = {
    .name = "triton-config",
    .description = "a Triton model configuration",
    .extensions = {"config.pbtxt"},
    .probe_file =
        [](const Input& input, const ReadOptions&) {
          return probe_model(kTritonConfig, is_triton_config, input);
        },
    .probe_json = probe_certain<is_triton_config_json>,
    .model = ModelCodec{read_triton_config, read_triton_config_json, "config.pbtxt"},
};

}  // namespace tenvert
