#include <fmt/format.h>

#include "base/text.h"
#include "encoding/json/array_writer.h"
#include "encoding/json/node_writer.h"
#include "formats/oip/parameters.h"
#include "formats/oip/parts.h"

namespace tenvert::oip {
namespace {

void require_utf8(const Leaf& leaf) {
  if (!is_text(leaf.tensor.dtype())) return;
  if (const auto at = find_element<std::string_view>(leaf.tensor, std::not_fn(is_utf8))) {
    refuse(Rule::kLossy, leaf.place,
           fmt::format("the bytes at index {} are not UTF-8, and this JSON has no base64",
                       format_shape(unravel(*at, leaf.tensor.shape()))),
           Hint("write Triton's binary body ({}) or the gRPC message ({})",
                Option{Flag::kTo, "binary"}, Option{Flag::kOutput, "FILE.pb"}));
  }
}

// With a block, the values follow the JSON.
void write_tensor(JsonWriter& json, const ParameterIndex& index, const Leaf& leaf,
                  const Tensor* block) {
  json.object([&] {
    json.key("name").string(leaf.place.path.text());
    json.key("shape").shape(leaf.tensor.shape());
    json.key("datatype").string(datatype_of(leaf.tensor.dtype()));
    const Node* const parameters = index.find(FieldKind::kTensorParameters, leaf.place.path.text());
    if (block != nullptr) {
      Struct members = parameters != nullptr ? *parameters->get<Struct>() : Struct();
      members.push_back({std::string(kBinarySize), {JsonText{std::to_string(block->nbytes())}}});
      return write_nested(json.key("parameters"), {std::move(members)});
    }
    write_parameters_member(json, parameters);
    ArrayWriter(leaf.tensor, {.space_after_comma = json.spaced()}, TextStyle::kString)
        .write_flat(json.key("data"));
  });
}

void write_requested_outputs(JsonWriter& json, const ParameterIndex& index,
                             const Document& document) {
  if (!document.field(FieldKind::kRequestedOutput)) return;
  json.key("outputs").array([&] {
    for (const Field& field : document.fields) {
      if (field.kind != FieldKind::kRequestedOutput) continue;
      json.object([&] {
        json.key("name").string(field.text());
        write_parameters_member(json, index.find(FieldKind::kOutputParameters, field.text()));
      });
    }
  });
}

JsonBody body_of(const Document& document, const WriteContext& context,
                 std::vector<Tensor> blocks) {
  return [document, &schema = context.schema, index = ParameterIndex(document, context.findings),
          tensors = named_tensors(document), blocks = std::move(blocks)](JsonWriter& json) {
    json.object([&] {
      for (const FieldSlot& slot : schema.slots)
        write_text_member(json, slot.name, document, slot.kind);
      write_parameters_member(json, index.find(FieldKind::kParameters, "parameters"));
      json.key(tensors_key(schema.role)).array([&] {
        for (size_t i = 0; i < tensors.size(); ++i)
          write_tensor(json, index, tensors[i], blocks.empty() ? nullptr : &blocks[i]);
      });
      write_requested_outputs(json, index, document);
      write_other_members(json, document);
    });
  };
}

}  // namespace

JsonBody write_rest(const Document& document, const WriteContext& context) {
  std::ranges::for_each(leaves(document.root), require_utf8);
  if (!context.options.is_for_server)
    warn_of_refused_dtypes(document.root, kRawOnlyDTypes, "Triton", context.findings);
  return body_of(document, context, {});
}

Emitter write_binary_body(const Document& document, const WriteContext& context) {
  std::vector<Tensor> blocks;
  for (const auto& [place, tensor] : leaves(document.root))
    blocks.push_back(as_block(tensor, place));
  std::string header = json_text(body_of(document, context, blocks));
  if (context.options.on_header_length) context.options.on_header_length(header.size());
  return [header = std::move(header), blocks = std::move(blocks)](const Sink& sink) {
    sink(header);
    for (const Tensor& block : blocks) block.write_to(sink);
  };
}

}  // namespace tenvert::oip
