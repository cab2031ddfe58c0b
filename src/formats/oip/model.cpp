#include <open_inference_grpc.pb.h>

#include <google/protobuf/descriptor.h>

#include <algorithm>

#include "base/text.h"
#include "encoding/proto/decoded.h"
#include "encoding/proto/text_walker.h"
#include "formats/common/keys.h"
#include "formats/oip/oip.h"
#include "formats/oip/parts.h"

namespace tenvert {
namespace {

using Metadata = inference::ModelMetadataResponse;

constexpr MessageType kMetadataReply = {.prototype = prototype_of<Metadata>,
                                        .unknown = UnknownFields::kSkip};

DType signature_dtype(std::string_view datatype, const Place& place) {
  const DType dtype = dtype_named(oip::kDatatypes, datatype, place);
  return is_text(dtype) ? DType::kString : dtype;
}

std::vector<Dimension> dimensions(std::span<const int64_t> sizes, const Place& place) {
  if (std::ranges::any_of(sizes, [](int64_t size) { return size < kAnySize; })) {
    refuse(Rule::kBadShape, place, format_shape(sizes) + " has a negative size",
           "-1 means any size");
  }
  return {sizes.begin(), sizes.end()};
}

// A data set may have a name, inputs and outputs too, but those hold values.
bool lists_ports(const JsonValue* ports) {
  if (ports == nullptr || ports->kind() != JsonKind::kArray) return false;
  const auto first = ports->first_item();
  return !first || has_any_key(*first, {"name", "datatype"});
}

bool is_oip_metadata(const JsonValue& reply) {
  const JsonValue* const inputs = reply.find("inputs");
  const JsonValue* const outputs = reply.find("outputs");
  const auto has_data = [](const JsonValue& tensor) { return tensor.find("data") != nullptr; };
  return (reply.find("platform") != nullptr || reply.find("versions") != nullptr ||
          (reply.find("name") != nullptr && outputs != nullptr)) &&
         lists_ports(inputs) && (outputs == nullptr || lists_ports(outputs)) &&
         std::ranges::none_of(inputs->items(), has_data);
}

// gRPC clients quote the sizes, and leave out the shape of a scalar.
Shape read_metadata_shape(JsonTree& tree, const JsonValue& tensor, const Path& path) {
  if (tensor.members().size() == 2) return {};
  const JsonValue shape = required_member(tensor, "shape", path);
  Shape sizes;
  for (const JsonValue& item : tree.expand(shape).items()) {
    const auto size = to_integer<int64_t>(item.text());
    if (!size) return read_integers(tree, shape, path);
    sizes.push_back(*size);
  }
  return shape.is_array() ? sizes : read_integers(tree, shape, path);
}

std::vector<TensorSpec> read_metadata_side(JsonTree& tree, const JsonValue& reply,
                                           const std::string& key) {
  std::vector<TensorSpec> specs;
  const JsonValue* const tensors = reply.find(key);
  if (tensors == nullptr) return specs;
  for (const JsonValue& tensor : read_array(tree, *tensors, key)) {
    const Place place = {item_path(key, specs.size()), tensor.offset()};
    const auto text = [&](std::string_view name) {
      return read_string(required_member(tensor, name, place.path), place.path);
    };
    specs.push_back({text("name"), signature_dtype(text("datatype"), place),
                     dimensions(read_metadata_shape(tree, tensor, place.path), place)});
  }
  return specs;
}

Model read_oip_metadata(JsonTree& tree, const JsonValue& reply, Findings& /*findings*/) {
  const JsonValue* const stated = reply.find("name");
  const std::string name = stated != nullptr ? read_string(*stated, "name") : "";
  return {.signatures = {{name, read_metadata_side(tree, reply, "inputs"),
                          read_metadata_side(tree, reply, "outputs")}},
          .name = name};
}

// This probe outranks Triton's config, which has a name and a platform too.
bool probe_metadata_text(const Input& input, const ReadOptions& /*options*/) {
  if (!looks_like_text_proto(input.bytes())) return false;
  bool has_platform = false;
  bool has_datatype = false;
  walk_text(input.bytes().substr(0, size_t{64} << 10), kMetadataReply,
            {.known_field = [&](const FieldDescriptor& field) {
              has_platform =
                  has_platform || field.name() == "platform" || field.name() == "versions";
              has_datatype = has_datatype || field.name() == "datatype";
            }});
  return has_platform && has_datatype;
}

Model read_metadata_text(Bytes text, Findings& findings) {
  const Decoded decoded = decode_text(text, kMetadataReply, findings);
  const auto& reply = static_cast<const Metadata&>(*decoded.message);
  const auto specs_of = [&](const auto& ports) {
    std::vector<TensorSpec> specs;
    for (const Metadata::TensorMetadata& port : ports) {
      const Place place = {port.name(), decoded.locate(port, nullptr, std::nullopt)};
      specs.push_back({port.name(), signature_dtype(port.datatype(), place),
                       dimensions(Shape(port.shape().begin(), port.shape().end()), place)});
    }
    return specs;
  };
  return {.signatures = {{reply.name(), specs_of(reply.inputs()), specs_of(reply.outputs())}},
          .name = reply.name()};
}

}  // namespace

constexpr Schema kOipMetadata = {
    .name = "oip-metadata",
    .description = "an inference server's metadata of a model",
    .is_certain = probe_metadata_text,
    .fits_json = is_oip_metadata,
    .model = ModelCodec{read_metadata_text, read_oip_metadata},
};

}  // namespace tenvert
