// What the replies of Classify and Regress share.
#pragma once

#include "formats/tensorflow/model_spec.h"

namespace tenvert::tf {

inline constexpr EnumSet<FieldKind> kResultBodyFields =
    kSpecFieldKinds | EnumSet{FieldKind::kJsonMember};

Tensor float_vector(const std::vector<float>& values);

// Reads everything in the body but the results.
Document read_routing_of_results(JsonTree& tree, const JsonValue& body, const ReadContext& context);
JsonBody results_body(const Document& document, std::function<void(JsonWriter&)> results);

bool is_result_protojson(const JsonValue& body);
// `list` is the message's repeated field, and `fits` says whether the results of a REST body are of
// this kind.
bool probe_results(const JsonValue& body, std::string_view list,
                   bool (*fits)(const JsonValue& results));

}  // namespace tenvert::tf
