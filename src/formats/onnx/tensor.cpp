#include "formats/onnx/tensor.h"

#include <fmt/format.h>
#include <google/protobuf/descriptor.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "formats/common/keys.h"
#include "formats/common/stored.h"
#include "formats/onnx/onnx.h"
#include "tensor/convert.h"
#include "tensor/views.h"

namespace tenvert {
namespace onnx {
namespace {

using Proto = ::onnx::TensorProto;
constexpr int kRawData = Proto::kRawDataFieldNumber;
constexpr int kInt32s = Proto::kInt32DataFieldNumber;

struct Mapping {
  std::string_view name;
  DType dtype;
  int field;
};

// A data_type is the position in this list, from 1.
constexpr std::array kMappings = std::to_array<Mapping>({
    {"FLOAT", DType::kFloat32, Proto::kFloatDataFieldNumber},
    {"UINT8", DType::kUint8, kInt32s},
    {"INT8", DType::kInt8, kInt32s},
    {"UINT16", DType::kUint16, kInt32s},
    {"INT16", DType::kInt16, kInt32s},
    {"INT32", DType::kInt32, kInt32s},
    {"INT64", DType::kInt64, Proto::kInt64DataFieldNumber},
    {"STRING", DType::kString, Proto::kStringDataFieldNumber},
    {"BOOL", DType::kBool, kInt32s},
    {"FLOAT16", DType::kFloat16, kInt32s},
    {"DOUBLE", DType::kFloat64, Proto::kDoubleDataFieldNumber},
    {"UINT32", DType::kUint32, Proto::kUint64DataFieldNumber},
    {"UINT64", DType::kUint64, Proto::kUint64DataFieldNumber},
    {"COMPLEX64", DType::kComplex64, Proto::kFloatDataFieldNumber},
    {"COMPLEX128", DType::kComplex128, Proto::kDoubleDataFieldNumber},
    {"BFLOAT16", DType::kBfloat16, kInt32s},
    {"FLOAT8E4M3FN", DType::kFloat8E4m3fn, kInt32s},
    {"FLOAT8E4M3FNUZ", DType::kFloat8E4m3fnuz, kInt32s},
    {"FLOAT8E5M2", DType::kFloat8E5m2, kInt32s},
    {"FLOAT8E5M2FNUZ", DType::kFloat8E5m2fnuz, kInt32s},
    {"UINT4", DType::kUint4, kInt32s},
    {"INT4", DType::kInt4, kInt32s},
    {"FLOAT4E2M1", DType::kFloat4E2m1fn, kInt32s},
    {"FLOAT8E8M0", DType::kFloat8E8m0fnu, kInt32s},
    {"UINT2", DType::kUint2, kInt32s},
    {"INT2", DType::kInt2, kInt32s},
});

constexpr std::array<int, 7> kValueFields = {
    Proto::kFloatDataFieldNumber, kInt32s,  Proto::kStringDataFieldNumber,
    Proto::kInt64DataFieldNumber, kRawData, Proto::kDoubleDataFieldNumber,
    Proto::kUint64DataFieldNumber};

bool is_packed(DType dtype) { return !is_text(dtype) && info(dtype).bits < 8; }

size_t stored_size(const TensorType& type) {
  if (!is_packed(type.dtype())) return type.storage_size();
  const size_t per_byte = 8 / info(type.dtype()).bits;
  return (type.count() + per_byte - 1) / per_byte;
}

const Mapping& mapping_for(const Proto& message, const MessageView& view) {
  const Place place = view.place(Proto::kDataTypeFieldNumber);
  if (message.data_type() == 0) {
    refuse(Rule::kMissingField, place, "the tensor has no data type", "add one; float32 is 1");
  }
  if (!dtype_of(message.data_type())) {
    refuse(Rule::kUnknownDtype, place, fmt::format("ONNX has no data type {}", message.data_type()),
           fmt::format("they run from 1 to {}; float32 is 1", kMappings.size()));
  }
  return kMappings.at(static_cast<size_t>(message.data_type() - 1));
}

TensorType type_of(const Proto& message, const MessageView& view) {
  return {mapping_for(message, view).dtype,
          {message.dims().begin(), message.dims().end()},
          view.place(Proto::kDimsFieldNumber)};
}

Tensor read_stored(const Tensor& bytes, const TensorType& type, const Place& place,
                   const ReadOptions& options) {
  if (is_text(type.dtype())) {
    refuse(Rule::kWrongField, place, "strings cannot be raw data", "put them in string_data");
  }
  require_byte_count(type, stored_size(type), bytes.count(), place);
  return is_packed(type.dtype()) ? unpacked(bytes, type)
                                 : checked_elements(bytes, type, place, options);
}

Tensor read_typed(const TensorType& type, int field, const MessageView& view) {
  if (is_packed(type.dtype())) {
    return read_stored(view.values_as(field, DType::kUint8), type, view.place(field),
                       view.context().options);
  }
  const Tensor tensor = view.typed_tensor(field, type);
  return is_text(type.dtype()) ? as_string_if_utf8(tensor) : tensor;
}

Tensor read_values(const Proto& message, const MessageView& view) {
  const Mapping& mapping = mapping_for(message, view);
  const TensorType type = type_of(message, view);
  if (message.has_segment()) {
    refuse(Rule::kElementCount, view.place(Proto::kSegmentFieldNumber),
           "this is only a segment of a larger tensor", "join the segments first");
  }
  const int field = view.value_field(kValueFields);
  const ReadOptions& options = view.context().options;
  if (message.data_location() == Proto::EXTERNAL) {
    if (field != 0 && !(field == kRawData && view.values(field).count() == 0)) {
      refuse(Rule::kWrongField, view.place(field),
             "the values are external, so " + view.name(field) + " must be empty");
    }
    return read_stored(Tensor::of_bytes(read_external_data(message, view)), type,
                       view.place(Proto::kExternalDataFieldNumber), options);
  }
  if (field == kRawData) return read_stored(view.values(field), type, view.place(field), options);
  view.require_field(field, mapping.field, mapping.name);
  return read_typed(type, mapping.field, view);
}

Document read_tensor(Decoded& decoded, const ReadContext& context) {
  const auto& message = static_cast<const Proto&>(*decoded.message);
  Document document;
  document.name = message.name();
  document.root = read_node(decoded, message, document.name, context);
  if (!message.doc_string().empty()) {
    document.fields.push_back({FieldKind::kDocString, "doc_string", message.doc_string()});
  }
  for (const ::onnx::StringStringEntryProto& property : message.metadata_props()) {
    document.fields.push_back({FieldKind::kMetadata, property.key(), property.value()});
  }
  return document;
}

bool probe_tensor(const JsonValue& value) {
  return has_any_key(value, {"dataType", "data_type", "dims"}) && !is_call(value);
}

Draft draft_tensor(const Document& document, const WriteContext& context) {
  Draft draft(std::make_shared<Proto>());
  auto& message = draft.as<Proto>();
  write_tensor(draft, message, std::get<Tensor>(document.root.value), context.options);
  if (!document.name.empty()) message.set_name(document.name);
  for (const Field& field : document.fields) {
    if (field.kind == FieldKind::kDocString) message.set_doc_string(field.text());
    if (field.kind != FieldKind::kMetadata) continue;
    ::onnx::StringStringEntryProto& property = *message.add_metadata_props();
    property.set_key(field.name);
    property.set_value(field.text());
  }
  return draft;
}

}  // namespace

std::optional<DType> dtype_of(int data_type) {
  if (data_type < 1 || data_type > std::ssize(kMappings)) return std::nullopt;
  return kMappings.at(static_cast<size_t>(data_type - 1)).dtype;
}

FieldUse use_of(const FieldDescriptor& field) {
  if (field.containing_type() != Proto::descriptor()) return FieldUse::kPlain;
  if (field.number() == Proto::kDataTypeFieldNumber) return FieldUse::kDtype;
  if (field.number() == Proto::kDimsFieldNumber) return FieldUse::kShape;
  return is_value_field(field.number()) ? FieldUse::kValues : FieldUse::kPlain;
}

Node read_node(Decoded& decoded, const Proto& message, const Path& path,
               const ReadContext& context) {
  const MessageView view(decoded, message, path, context);
  if (message.data_location() == Proto::EXTERNAL) decoded.is_self_contained = false;
  return view.attempt(
      [&] { return view.damaged() ? Node{Invalid{}} : Node{read_values(message, view)}; });
}

Tensor read_in_place(SharedBytes values, int field, const Proto& message, const MessageView& view) {
  return read_stored(Tensor::of_bytes(std::move(values)), type_of(message, view), view.place(field),
                     view.context().options);
}

bool is_value_field(int field) { return std::ranges::count(kValueFields, field) > 0; }

void write_tensor(Draft& draft, Proto& message, const Tensor& tensor, const WriteOptions& options) {
  const DType dtype = is_text(tensor.dtype()) ? DType::kString : tensor.dtype();
  const auto* const mapping = std::ranges::find(kMappings, dtype, &Mapping::dtype);
  message.set_data_type(static_cast<int>(mapping - kMappings.begin()) + 1);
  message.mutable_dims()->Add(tensor.shape().begin(), tensor.shape().end());
  const Tensor stored = is_packed(dtype) ? packed(tensor) : tensor;
  if (is_text(dtype) || options.values == Values::kTyped) {
    draft.attach(message, mapping->field,
                 dtype == DType::kBool ? as_native(stored) : carried_values(stored));
  } else {
    draft.attach(message, kRawData, stored);
  }
}

}  // namespace onnx

constexpr Schema kOnnx = {
    .name = "onnx",
    .description = "ONNX TensorProto",
    .capabilities = {Layout::kNamedTensor,
                     kAllDTypes,
                     {FieldKind::kMetadata, FieldKind::kDocString}},
    .fits_json = onnx::probe_tensor,
    .message =
        MessageCodec{
            {prototype_of<onnx::Proto>, onnx::use_of}, onnx::read_tensor, onnx::draft_tensor},
};

}  // namespace tenvert
