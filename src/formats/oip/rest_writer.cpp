#include <fmt/format.h>

#include "base/text.h"
#include "encoding/json/array_writer.h"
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

void write_parameters(JsonWriter& json, const std::string* text) {
  if (text != nullptr) json.key("parameters").raw(*text);
}

void write_tensor(JsonWriter& json, const ParameterTexts& texts, const Leaf& leaf) {
  json.object([&] {
    json.key("name").string(leaf.place.path);
    json.key("shape").shape(leaf.tensor.shape());
    json.key("datatype").string(datatype_of(leaf.tensor.dtype()));
    write_parameters(json, texts.find(Meaning::kTensorParameters, leaf.place.path));
    ArrayWriter(leaf.tensor, {.space_after_comma = json.spaced()}, TextStyle::kString)
        .write_flat(json.key("data"));
  });
}

void write_requested_outputs(JsonWriter& json, const ParameterTexts& texts,
                             const Document& document) {
  if (!document.field(Meaning::kRequestedOutput)) return;
  json.key("outputs").array([&] {
    for (const Field& field : document.fields) {
      if (field.meaning != Meaning::kRequestedOutput) continue;
      json.object([&] {
        json.key("name").string(field.value);
        write_parameters(json, texts.find(Meaning::kOutputParameters, field.value));
      });
    }
  });
}

}  // namespace

JsonBody write_rest(const Document& document, const WriteContext& context) {
  for (const Leaf& leaf : leaves(document.root)) require_utf8(leaf);
  warn_of_refused_dtypes(document.root, kRawOnlyDTypes, "Triton", context.findings);
  return [document, &schema = context.schema](JsonWriter& json) {
    const ParameterTexts texts(document);
    json.object([&] {
      for (const auto [key, meaning] : schema.slots)
        write_text_member(json, key, document, meaning);
      write_json_member(json, "parameters", document, Meaning::kParameters);
      json.key(schema.role == Role::kRequest ? "inputs" : "outputs").array([&] {
        for (const Leaf& leaf : leaves(document.root)) write_tensor(json, texts, leaf);
      });
      write_requested_outputs(json, texts, document);
      write_other_members(json, document);
    });
  };
}

}  // namespace tenvert::oip
