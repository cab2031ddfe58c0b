#include "formats/tensorflow/tensor.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <google/protobuf/descriptor.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "encoding/proto/reflection.h"
#include "encoding/proto/wire.h"
#include "formats/common/keys.h"
#include "formats/common/stored.h"
#include "formats/tensorflow/tensorflow.h"
#include "tensor/views.h"

namespace tenvert {
namespace tf {
namespace {

using Proto = tensorflow::TensorProto;
constexpr int kContent = Proto::kTensorContentFieldNumber;
constexpr int kInts = Proto::kIntValFieldNumber;
constexpr int kFloat8s = Proto::kFloat8ValFieldNumber;

struct Mapping {
  tensorflow::DataType type;
  DType dtype;
  int field;
  bool quantized = false;
};

// A dtype is written as the first type listed for it.
constexpr std::array kMappings = std::to_array<Mapping>({
    {tensorflow::DT_FLOAT, DType::kFloat32, Proto::kFloatValFieldNumber},
    {tensorflow::DT_DOUBLE, DType::kFloat64, Proto::kDoubleValFieldNumber},
    {tensorflow::DT_HALF, DType::kFloat16, Proto::kHalfValFieldNumber},
    {tensorflow::DT_BFLOAT16, DType::kBfloat16, Proto::kHalfValFieldNumber},
    {tensorflow::DT_COMPLEX64, DType::kComplex64, Proto::kScomplexValFieldNumber},
    {tensorflow::DT_COMPLEX128, DType::kComplex128, Proto::kDcomplexValFieldNumber},
    {tensorflow::DT_BOOL, DType::kBool, Proto::kBoolValFieldNumber},
    {tensorflow::DT_STRING, DType::kBytes, Proto::kStringValFieldNumber},
    {tensorflow::DT_STRING, DType::kString, Proto::kStringValFieldNumber},
    {tensorflow::DT_INT64, DType::kInt64, Proto::kInt64ValFieldNumber},
    {tensorflow::DT_UINT32, DType::kUint32, Proto::kUint32ValFieldNumber},
    {tensorflow::DT_UINT64, DType::kUint64, Proto::kUint64ValFieldNumber},
    {tensorflow::DT_INT32, DType::kInt32, kInts},
    {tensorflow::DT_INT16, DType::kInt16, kInts},
    {tensorflow::DT_UINT16, DType::kUint16, kInts},
    {tensorflow::DT_INT8, DType::kInt8, kInts},
    {tensorflow::DT_UINT8, DType::kUint8, kInts},
    {tensorflow::DT_INT4, DType::kInt4, kInts},
    {tensorflow::DT_UINT4, DType::kUint4, kInts},
    {tensorflow::DT_INT2, DType::kInt2, kInts},
    {tensorflow::DT_UINT2, DType::kUint2, kInts},
    {tensorflow::DT_FLOAT8_E5M2, DType::kFloat8E5m2, kFloat8s},
    {tensorflow::DT_FLOAT8_E4M3FN, DType::kFloat8E4m3fn, kFloat8s},
    {tensorflow::DT_FLOAT8_E4M3FNUZ, DType::kFloat8E4m3fnuz, kFloat8s},
    {tensorflow::DT_FLOAT8_E5M2FNUZ, DType::kFloat8E5m2fnuz, kFloat8s},
    {tensorflow::DT_FLOAT8_E8M0FNU, DType::kFloat8E8m0fnu, kFloat8s},
    {tensorflow::DT_FLOAT4_E2M1FN, DType::kFloat4E2m1fn, kFloat8s},
    {tensorflow::DT_QINT8, DType::kInt8, kInts, true},
    {tensorflow::DT_QUINT8, DType::kUint8, kInts, true},
    {tensorflow::DT_QINT16, DType::kInt16, kInts, true},
    {tensorflow::DT_QUINT16, DType::kUint16, kInts, true},
    {tensorflow::DT_QINT32, DType::kInt32, kInts, true},
});

// From tensor_content to float8_val.
constexpr std::array kValueFields = {4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18};

const Mapping& mapping_for(const Proto& message, const MessageView& view) {
  const auto* const found = std::ranges::find(kMappings, message.dtype(), &Mapping::type);
  if (found != kMappings.end()) return *found;
  const Place place = view.place(Proto::kDtypeFieldNumber);
  if (message.dtype() == tensorflow::DT_INVALID) {
    refuse(Rule::kMissingField, place, "the tensor has no dtype", "add one, such as DT_FLOAT");
  }
  if (!tensorflow::DataType_IsValid(message.dtype())) {
    throw DataError(unknown_dtype(place, std::to_string(message.dtype()),
                                  enum_names(*Proto::descriptor()->field(0))));
  }
  refuse(Rule::kUnsupportedDtype, place,
         fmt::format("{} values cannot be read", tensorflow::DataType_Name(message.dtype())),
         "in TensorFlow, turn them into a tensor of ordinary numbers or strings");
}

TensorType stated_type(const Proto& message, DType dtype, const MessageView& view) {
  const Place place = view.place(Proto::kTensorShapeFieldNumber);
  if (message.tensor_shape().unknown_rank()) {
    refuse(Rule::kBadShape, place, "a tensor with values cannot be of unknown rank",
           "list its dimensions");
  }
  Shape shape;
  for (const auto& dim : message.tensor_shape().dim()) shape.push_back(dim.size());
  return {dtype, std::move(shape), place};
}

// All the lengths as varints, and then all the bytes.
Tensor read_string_content(const TensorType& type, const MessageView& view) {
  const SharedBytes content = view.values(kContent).storage();
  const auto refuse_layout = [&] {
    refuse(Rule::kElementCount, view.place(kContent),
           fmt::format("{} does not hold {}", counted(content.view.size(), "byte"),
                       counted(type.count(), "string")),
           "it takes every length as a varint, and then every string");
  };
  Bytes lengths = content.view;
  Bytes rest = content.view;
  for (size_t i = 0; i < type.count(); ++i) {
    if (!take_varint(rest)) refuse_layout();
  }
  std::vector<std::string_view> elements(type.count());
  for (std::string_view& element : elements) {
    const uint64_t length = take_varint(lengths).value_or(0);
    if (length > rest.size()) refuse_layout();
    element = rest.substr(0, length);
    rest.remove_prefix(length);
  }
  if (!rest.empty()) refuse_layout();
  return Tensor::of_text(type, std::move(elements), content.owner);
}

// TensorFlow repeats the last value to the end of the shape.
Tensor read_typed(const TensorType& type, int field, const MessageView& view) {
  const Tensor given = view.values_as(field, type.dtype());
  if (given.count() >= type.count() || view.nesting() != nullptr) {
    return view.shaped(given, field, type);
  }
  Buffer scratch;
  const bool repeats_text = is_text(type.dtype()) && given.count() > 0;
  const size_t implied = implied_size(
      type, view.place(Proto::kTensorShapeFieldNumber),
      repeats_text ? given.read_as<std::string_view>(given.count() - 1, 1, scratch)[0].size() : 0);
  if (given.count() > 1) {
    view.context().findings.warn(
        Rule::kFilledValues, view.place(field),
        fmt::format("shape {} needs {}, found {}; TensorFlow repeats the last one",
                    format_shape(type.shape()), counted(type.count(), "value"),
                    with_commas(given.count())),
        "write every value, if that is not what you meant");
  }
  return padded(given, type).implying(implied);
}

Node read_values(const Proto& message, const MessageView& view) {
  const int field = view.value_field(kValueFields);
  if (view.damaged()) return {Invalid{}};
  const Mapping& mapping = mapping_for(message, view);
  const TensorType type = stated_type(message, mapping.dtype, view);
  const std::string& type_name = tensorflow::DataType_Name(mapping.type);
  if (mapping.quantized) {
    view.context().findings.warn(Rule::kReinterpreted, view.place(Proto::kDtypeFieldNumber),
                                 fmt::format("{} is read as {}; the message holds no scale",
                                             type_name, name_of(type.dtype())));
  }
  if (field == kContent) {
    return {is_text(type.dtype()) ? read_string_content(type, view) : view.raw_tensor(field, type)};
  }
  view.require_field(field, mapping.field, type_name);
  return {read_typed(type, mapping.field, view)};
}

Document read_tensor(Decoded& decoded, const ReadContext& context) {
  Document document;
  document.root =
      read_node(decoded, static_cast<const Proto&>(*decoded.message), "", context, document);
  return document;
}

bool probe_tensor(const JsonValue& value) {
  const JsonValue* const dtype = value.find("dtype");
  const bool fits = has_any_key(value, {"tensorShape", "tensor_shape"}) ||
                    (dtype != nullptr && dtype->text().starts_with("DT_"));
  return fits && !is_call(value);
}

Draft draft_tensor(const Document& document, const WriteContext& context) {
  Draft draft(std::make_shared<Proto>());
  write_tensor(draft, draft.as<Proto>(), std::get<Tensor>(document.root.value), context.options);
  return draft;
}

}  // namespace

std::optional<DType> dtype_of(tensorflow::DataType type) {
  const auto* const found = std::ranges::find(kMappings, type, &Mapping::type);
  return found == kMappings.end() ? std::nullopt : std::optional(found->dtype);
}

FieldUse use_of(const FieldDescriptor& field) {
  if (field.containing_type() != Proto::descriptor()) return FieldUse::kPlain;
  if (field.number() == Proto::kDtypeFieldNumber) return FieldUse::kDtype;
  if (field.number() == Proto::kTensorShapeFieldNumber) return FieldUse::kShape;
  if (field.message_type() != nullptr) return FieldUse::kOpaque;
  return field.number() >= kContent ? FieldUse::kValues : FieldUse::kPlain;
}

Node read_node(const Decoded& decoded, const Proto& message, const Path& path,
               const ReadContext& context, Document& document) {
  const MessageView view(decoded, message, path, context);
  const auto& dims = message.tensor_shape().dim();
  if (std::any_of(dims.begin(), dims.end(), [](const auto& dim) { return !dim.name().empty(); })) {
    std::vector<std::string_view> names;
    for (const auto& dim : dims) names.emplace_back(dim.name());
    document.add_dropped_field(member_path(path, "tensor_shape.dim.name"),
                               fmt::format("{}", fmt::join(names, ", ")));
  }
  return view.attempt([&] { return read_values(message, view); });
}

void write_tensor(Draft& draft, Proto& message, const Tensor& tensor, const WriteOptions& options) {
  const Mapping& mapping = *std::ranges::find(kMappings, tensor.dtype(), &Mapping::dtype);
  message.set_dtype(mapping.type);
  tensorflow::TensorShapeProto& shape = *message.mutable_tensor_shape();
  for (const int64_t size : tensor.shape()) shape.add_dim()->set_size(size);
  if (is_text(tensor.dtype()) || options.values == Values::kTyped) {
    draft.attach(message, mapping.field, carried_values(tensor));
  } else {
    draft.attach(message, kContent, tensor);
  }
}

}  // namespace tf

constexpr Schema kTf = {
    .name = "tf",
    .description = "TensorFlow TensorProto",
    .capabilities = {Layout::kTensor, tf::kTfDTypes},
    .fits_json = tf::probe_tensor,
    .message = MessageCodec{.type = {prototype_of<tf::Proto>, tf::use_of},
                            .read = tf::read_tensor,
                            .write = tf::draft_tensor,
                            .usual_field = tf::Proto::kTensorShapeFieldNumber,
                            // Read as a Vertex shape, a TensorFlow shape would give findings that
                            // make no sense.
                            .explains_best = true,
                            .text_is_bytes = true},
};

}  // namespace tenvert
