#include "formats/detect_json.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "encoding/json/block.h"
#include "formats/oip/oip.h"
#include "formats/onnx/onnx.h"
#include "formats/plain/plain.h"
#include "formats/tensorflow/tensorflow.h"
#include "formats/vertex/vertex.h"

namespace tenvert {
namespace {

bool has_any(const JsonValue& object, std::initializer_list<std::string_view> keys) {
  return std::ranges::any_of(object.members(), [&](const JsonMember& member) {
    return std::ranges::find(keys, member.name()) != keys.end();
  });
}

// Also a misspelt one, so that it gets the nearest name and is not read as a feature.
bool is_vertex_value_key(std::string_view key) {
  constexpr std::array kStems = std::to_array<std::string_view>(
      {"boolval", "stringval", "bytesval", "floatval", "doubleval", "intval", "int64val", "uintval",
       "uint64val", "listval", "structval", "tensorval"});
  std::string plain = lowercase(key);
  std::erase(plain, '_');
  if (plain.ends_with("vals")) plain.pop_back();
  const bool is_own_word = key.ends_with("Val") || key.ends_with("_val");
  return std::ranges::find(kStems, plain) != kStems.end() ||
         (is_own_word && plain.size() > 6 && nearest(plain, kStems));
}

bool has_vertex_keys(const JsonValue& object) {
  return std::ranges::any_of(object.members(), [](const JsonMember& member) {
    return (member.name() == "dtype" && member.value.is_scalar()) ||
           is_vertex_value_key(member.name());
  });
}

bool is_oip_tensor(const JsonValue& object) {
  const JsonValue* const name = object.find("name");
  return has_any(object, {"datatype"}) ||
         (name != nullptr && name->is_string() && has_any(object, {"data", "shape"}));
}

struct CallSchemas {
  std::string_view key;
  const Schema* oip;
  const Schema* vertex;
  const Schema* tf;
};

const Schema* detect_call(const JsonValue& body, const JsonValue& tensors,
                          const CallSchemas& schemas) {
  std::span<const JsonValue> items = tensors.is_object() ? std::span(&tensors, 1) : tensors.items();
  // Some clients nest the list twice.
  if (!items.empty() && !items[0].items().empty() && items[0].items()[0].is_object())
    items = items[0].items();
  // One object with a name and data is TF Serving's two columns.
  if (tensors.is_object() ? has_any(tensors, {"datatype"})
                          : std::ranges::any_of(items, is_oip_tensor))
    return schemas.oip;
  if (std::ranges::any_of(items, has_vertex_keys) || has_any(body, {"endpoint"}))
    return schemas.vertex;
  if (tensors.is_object() || tensors.is_scalar() || tensors.is_run()) return schemas.tf;
  if (items.empty()) {
    if (has_any(body, {"model_name", "modelName", "id"})) return schemas.oip;
    const JsonValue* const parameters = body.find("parameters");
    return parameters != nullptr && has_vertex_keys(*parameters) ? schemas.vertex : schemas.tf;
  }
  if (!items[0].is_object() || base64_member(items[0]) != nullptr) return schemas.tf;
  const bool only_shapes = std::ranges::all_of(items, [](const JsonValue& item) {
    return item.is_object() && item.members().size() == (has_any(item, {"shape"}) ? 1 : 0);
  });
  return only_shapes ? schemas.vertex : nullptr;
}

}  // namespace

const Schema* detect_json(const JsonValue& value) {
  if (value.find("instances") != nullptr) return &kInstances;
  if (value.find("predictions") != nullptr) return &kPredictions;
  for (const CallSchemas& schemas :
       {CallSchemas{"inputs", &kOipRequest, &kVertexRequest, &kTfRequest},
        CallSchemas{"outputs", &kOipResponse, &kVertexResponse, &kTfResponse}}) {
    if (const JsonValue* const tensors = value.find(schemas.key))
      return detect_call(value, *tensors, schemas);
  }
  if (has_any(value, {"dataType", "data_type", "dims"})) return &kOnnx;
  if (has_any(value, {"tensorValue", "tensor_value", "sequenceValue", "sequence_value"}))
    return &kOnnxOptional;
  if (has_any(value, {"elemType", "elem_type", "tensorValues", "tensor_values"}))
    return &kOnnxSequence;
  const JsonValue* const dtype = value.find("dtype");
  if (has_any(value, {"tensorShape", "tensor_shape"}) ||
      (dtype != nullptr && dtype->text().starts_with("DT_"))) {
    return &kTf;
  }
  if (has_vertex_keys(value)) return &kVertex;
  const JsonValue* const parameters = value.find("parameters");
  const bool is_request = has_any(value, {"endpoint"});
  if (parameters != nullptr && has_vertex_keys(*parameters))
    return is_request ? &kVertexRequest : &kVertexResponse;
  return is_request && value.members().size() == 1 ? &kVertexRequest : nullptr;
}

}  // namespace tenvert
