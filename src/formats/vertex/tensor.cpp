#include "formats/vertex/tensor.h"

#include <fmt/format.h>
#include <google/protobuf/descriptor.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/text.h"
#include "encoding/proto/maps.h"
#include "encoding/proto/reflection.h"
#include "formats/common/stored.h"

namespace tenvert::vertex {
namespace {

using Proto = v1::Tensor;

struct Mapping {
  Proto::DataType type;
  DType dtype;
  int field;
};

// Without a dtype, a field holds the first dtype that is listed for the field.
constexpr std::array kMappings = std::to_array<Mapping>({
    {Proto::BOOL, DType::kBool, Proto::kBoolValFieldNumber},
    {Proto::FLOAT, DType::kFloat32, Proto::kFloatValFieldNumber},
    {Proto::DOUBLE, DType::kFloat64, Proto::kDoubleValFieldNumber},
    {Proto::INT32, DType::kInt32, Proto::kIntValFieldNumber},
    {Proto::INT16, DType::kInt16, Proto::kIntValFieldNumber},
    {Proto::INT8, DType::kInt8, Proto::kIntValFieldNumber},
    {Proto::INT64, DType::kInt64, Proto::kInt64ValFieldNumber},
    {Proto::UINT32, DType::kUint32, Proto::kUintValFieldNumber},
    {Proto::UINT16, DType::kUint16, Proto::kUintValFieldNumber},
    {Proto::UINT8, DType::kUint8, Proto::kUintValFieldNumber},
    {Proto::UINT64, DType::kUint64, Proto::kUint64ValFieldNumber},
    {Proto::STRING, DType::kString, Proto::kStringValFieldNumber},
    {Proto::STRING, DType::kBytes, Proto::kBytesValFieldNumber},
});

constexpr std::array<int, 12> kValueFields = {
    Proto::kBoolValFieldNumber,   Proto::kFloatValFieldNumber,  Proto::kDoubleValFieldNumber,
    Proto::kIntValFieldNumber,    Proto::kInt64ValFieldNumber,  Proto::kUintValFieldNumber,
    Proto::kUint64ValFieldNumber, Proto::kListValFieldNumber,   Proto::kStructValFieldNumber,
    Proto::kTensorValFieldNumber, Proto::kStringValFieldNumber, Proto::kBytesValFieldNumber,
};

// Null if neither the dtype nor the field says what the values are.
const Mapping* mapping_for(const Proto& message, int field, const MessageView& view) {
  const Mapping* of_dtype = nullptr;
  const bool stated = message.dtype() != Proto::DATA_TYPE_UNSPECIFIED;
  for (const Mapping& mapping : kMappings) {
    if (stated && mapping.type != message.dtype()) continue;
    if (mapping.field == field) return &mapping;
    if (stated && of_dtype == nullptr) of_dtype = &mapping;
  }
  if (stated && of_dtype == nullptr) {
    throw DataError(unknown_dtype(view.place(Proto::kDtypeFieldNumber),
                                  std::to_string(message.dtype()),
                                  enum_names(*Proto::descriptor()->field(0))));
  }
  return of_dtype;
}

TensorType stated_type(const Proto& message, DType dtype, const MessageView& view) {
  return {dtype,
          {message.shape().begin(), message.shape().end()},
          view.place(Proto::kShapeFieldNumber)};
}

// One value is a scalar, and more are a vector.
TensorType implied_type(const Proto& message, DType dtype, size_t count, int field,
                        const MessageView& view) {
  if (count <= 1) return {dtype, {}};
  if (message.dtype() != Proto::DATA_TYPE_UNSPECIFIED && !view.damaged()) {
    view.context().findings.warn(
        Rule::kShapeMissing, view.place(field),
        fmt::format("there are {} but no shape", counted(count, "value")),
        fmt::format("they are read as a vector; add the shape [{}]", count));
  }
  return TensorType::vector(dtype, count);
}

Node read_raw(const Proto& message, const Mapping* mapping, const MessageView& view) {
  constexpr int kField = Proto::kTensorValFieldNumber;
  const Tensor bytes = view.values(kField);
  if (mapping == nullptr || is_text(mapping->dtype)) {
    stated_type(message, DType::kUint8, view);
    view.context().findings.warn(Rule::kReinterpreted, view.place(kField),
                                 fmt::format("{} has no numeric dtype, so its {} stay opaque",
                                             view.name(kField), counted(bytes.count(), "byte")),
                                 "add a dtype and a shape to read them as values");
    return {Opaque{bytes}};
  }
  const size_t count = bytes.count() / item_size(mapping->dtype);
  return {view.raw_tensor(kField, message.shape().empty()
                                      ? implied_type(message, mapping->dtype, count, kField, view)
                                      : stated_type(message, mapping->dtype, view))};
}

Node read_values(Proto& message, int field, const MessageView& view) {
  const Mapping* const mapping = mapping_for(message, field, view);
  if (view.damaged() && (field == 0 || mapping == nullptr)) return {Invalid{}};
  if (field == Proto::kTensorValFieldNumber) return read_raw(message, mapping, view);
  if (mapping == nullptr) {
    if (message.shape().empty()) return {Empty{}};
    const TensorType type = stated_type(message, DType::kUint8, view);
    require_value_count(type, type.count(), 0, view.place(Proto::kShapeFieldNumber));
    return {Empty{}};
  }
  if (message.shape().empty() && view.nesting() != nullptr) {
    message.mutable_shape()->Add(view.nesting()->begin(), view.nesting()->end());
  }
  const auto type = [&] {
    if (!message.shape().empty()) return stated_type(message, mapping->dtype, view);
    const size_t count = view.values(mapping->field).count();
    return implied_type(message, mapping->dtype, count, mapping->field, view);
  }();
  view.require_field(field, mapping->field, Proto::DataType_Name(mapping->type));
  Tensor tensor = view.typed_tensor(mapping->field, type);
  return view.damaged() ? Node{Invalid{}} : Node{std::move(tensor)};
}

Node read_nested(const Decoded& decoded, Proto& message, int field, const MessageView& view,
                 Document& document) {
  const ReadContext& context = view.context();
  context.findings.attempt([&] {
    if (const Mapping* const mapping = mapping_for(message, field, view)) {
      view.require_field(field, mapping->field, Proto::DataType_Name(mapping->type));
    }
    if (message.shape().empty()) return;
    const TensorType type = stated_type(message, DType::kUint8, view);
    if (type.ndim() > 1)
      document.add_dropped_field(view.place(Proto::kShapeFieldNumber).path,
                                 format_shape(type.shape()));
    if (field != Proto::kListValFieldNumber) return;
    require_value_count(type, type.count(), static_cast<size_t>(message.list_val_size()),
                        view.place(field));
  });
  if (field == Proto::kListValFieldNumber) {
    List list;
    for (Proto& item : *message.mutable_list_val()) {
      const Path path = item_path(view.path(), list.items.size());
      list.items.push_back(read_node(decoded, item, path, context, document));
    }
    return {std::move(list)};
  }
  Struct members;
  for (const auto& [name, member] : map_entries<Proto>(message, field)) {
    members.push_back(
        {name, read_node(decoded, member, member_path(view.path(), name), context, document)});
  }
  return {std::move(members)};
}

}  // namespace

FieldUse use_of(const FieldDescriptor& field) {
  if (field.containing_type() != Proto::descriptor()) return FieldUse::kPlain;
  switch (field.number()) {
    case Proto::kDtypeFieldNumber:
      return FieldUse::kDtype;
    case Proto::kShapeFieldNumber:
      return FieldUse::kShape;
    case Proto::kListValFieldNumber:
    case Proto::kStructValFieldNumber:
      return FieldUse::kItems;
    default:
      return FieldUse::kValues;
  }
}

Node read_node(const Decoded& decoded, Proto& message, const Path& path, const ReadContext& context,
               Document& document) {
  const MessageView view(decoded, message, path, context);
  return view.attempt([&] {
    const int field = view.value_field(kValueFields);
    const bool nested =
        field == Proto::kListValFieldNumber || field == Proto::kStructValFieldNumber;
    if (nested) return read_nested(decoded, message, field, view, document);
    Node node = read_values(message, field, view);
    if (!node.is<Tensor>() && !node.is<Invalid>() && !message.shape().empty()) {
      document.add_dropped_field(
          view.place(Proto::kShapeFieldNumber).path,
          format_shape(Shape(message.shape().begin(), message.shape().end())));
    }
    return node;
  });
}

void write_node(Draft& draft, Proto& message, const Node& node, const WriteContext& context) {
  if (const auto* const items = node.items()) {
    for (const Node& item : *items) write_node(draft, *message.add_list_val(), item, context);
  } else if (const auto* const members = node.get<Struct>()) {
    std::set<std::string_view> names;
    for (const Member& member : *members) {
      if (!names.insert(member.name).second)
        refuse(Rule::kDuplicateField, {member.name},
               "two tensors are both named " + quote(member.name));
      write_node(draft, add_map_entry<Proto>(message, Proto::kStructValFieldNumber, member.name),
                 member.node, context);
    }
  } else if (const auto* const tensor = node.get<Tensor>()) {
    const Mapping& mapping = *std::ranges::find(kMappings, tensor->dtype(), &Mapping::dtype);
    message.set_dtype(mapping.type);
    message.mutable_shape()->Add(tensor->shape().begin(), tensor->shape().end());
    const bool raw = context.options.values == Values::kRaw && !is_text(tensor->dtype());
    draft.attach(message, raw ? Proto::kTensorValFieldNumber : mapping.field, *tensor);
  }
}

}  // namespace tenvert::vertex
