// How TF Serving's calls name their model.
#pragma once

#include <array>

#include "formats/common/body.h"
#include "formats/schema.h"

namespace tenvert::tf {

inline constexpr std::array kPredictSlots = {
    FieldSlot{"model_spec.name", FieldKind::kModelName},
    FieldSlot{"model_spec.version", FieldKind::kModelVersion, true},
    FieldSlot{"model_spec.signature_name", FieldKind::kSignatureName},
    FieldSlot{"model_spec.version_label", FieldKind::kVersionLabel},
    FieldSlot{"output_filter", FieldKind::kRequestedOutput},
};
inline constexpr std::span<const FieldSlot> kSpecSlots = std::span(kPredictSlots).first(4);
inline constexpr EnumSet<FieldKind> kSpecFieldKinds = {
    FieldKind::kModelName, FieldKind::kModelVersion, FieldKind::kSignatureName,
    FieldKind::kVersionLabel};

// The FieldUse of the fields of TF Serving's calls, and of their logs.
FieldUse use_in_call(const FieldDescriptor& field);

// The members signature_name and model_spec of a REST body.
void read_model_spec(const JsonValue& body, Document& document, const ReadContext& context);
void write_model_spec(JsonWriter& json, const Document& document);

}  // namespace tenvert::tf
