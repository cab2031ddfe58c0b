#include <fmt/format.h>

#include "base/text.h"
#include "encoding/json/array_writer.h"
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
           "write the gRPC message instead (-o FILE.pb)");
  }
}

void write_tensor(JsonWriter& json, const ParameterIndex& index, const Leaf& leaf) {
  json.object([&] {
    json.key("name").string(leaf.place.path);
    json.key("shape").shape(leaf.tensor.shape());
    json.key("datatype").string(datatype_of(leaf.tensor.dtype()));
    write_parameters_member(json, index.find(Meaning::kTensorParameters, leaf.place.path));
    ArrayWriter(leaf.tensor, {.space_after_comma = json.spaced()}, TextStyle::kString)
        .write_flat(json.key("data"));
  });
}

void write_requested_outputs(JsonWriter& json, const ParameterIndex& index,
                             const Document& document) {
  if (!document.field(Meaning::kRequestedOutput)) return;
  json.key("outputs").array([&] {
    for (const Field& field : document.fields) {
      if (field.meaning != Meaning::kRequestedOutput) continue;
      json.object([&] {
        json.key("name").string(field.text());
        write_parameters_member(json, index.find(Meaning::kOutputParameters, field.text()));
      });
    }
  });
}

}  // namespace

JsonBody write_rest(const Document& document, const WriteContext& context) {
  for (const Leaf& leaf : named_tensors(document)) require_utf8(leaf);
  warn_of_refused_dtypes(document.root, kRawOnlyDTypes, "Triton", context.findings);
  return [document, &schema = context.schema,
          index = ParameterIndex(document, context.findings)](JsonWriter& json) {
    json.object([&] {
      for (const auto [key, meaning, is_number] : schema.slots)
        write_text_member(json, key, document, meaning);
      write_parameters_member(json, index.find(Meaning::kParameters, "parameters"));
      json.key(tensors_key(schema.role)).array([&] {
        for (const Leaf& leaf : leaves(document.root)) write_tensor(json, index, leaf);
      });
      write_requested_outputs(json, index, document);
      write_other_members(json, document);
    });
  };
}

}  // namespace tenvert::oip
