#include "formats/onnx/model_tensors.h"

#include <onnx/onnx.pb.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "formats/common/stored.h"
#include "formats/onnx/tensor.h"
#include "tensor/convert.h"

namespace tenvert::onnx {
namespace {

using ::onnx::AttributeProto;
using ::onnx::SparseTensorProto;
using ::onnx::TensorProto;

template <class Part>
constexpr MessageType kKnownFieldsOf = {.prototype = prototype_of<Part>,
                                        .unknown = UnknownFields::kSkip};

// The one record that holds all of a tensor's values as plain bytes, if there is such a record.
std::optional<WireRecord> find_plain_values(Bytes tensor) {
  std::optional<WireRecord> found;
  size_t value_records = 0;
  uint64_t data_type = 0;
  bool is_special = false;
  for_each_record(tensor, [&](const WireRecord& record) {
    if (record.number == TensorProto::kDataTypeFieldNumber) data_type = record.varint;
    is_special = is_special || record.number == TensorProto::kSegmentFieldNumber ||
                 (record.number == TensorProto::kDataLocationFieldNumber && record.varint != 0);
    if (!is_value_field(record.number)) return;
    ++value_records;
    found = record;
  });
  if (!found || value_records > 1 || is_special || found->type != WireType::kLength)
    return std::nullopt;
  const auto dtype = dtype_of(static_cast<int>(data_type));
  const bool is_plain =
      found->number == TensorProto::kRawDataFieldNumber ||
      (found->number == TensorProto::kFloatDataFieldNumber && dtype == DType::kFloat32) ||
      (found->number == TensorProto::kDoubleDataFieldNumber && dtype == DType::kFloat64);
  return is_plain ? found : std::nullopt;
}

Node decode_dense(Bytes tensor, const std::string& name, const ReadContext& context) {
  const auto values = find_plain_values(tensor);
  std::string rest;
  if (values) {
    const auto at = static_cast<size_t>(values->whole.data() - tensor.data());
    tensor = rest.append(tensor.substr(0, at)).append(tensor.substr(at + values->whole.size()));
  }
  Decoded decoded = decode_binary(tensor, kKnownFieldsOf<TensorProto>, context.findings);
  const auto& message = static_cast<const TensorProto&>(*decoded.message);
  if (!values) return read_node(decoded, message, name, context);
  return {read_in_place({values->payload, context.input.content.owner}, values->number, message,
                        MessageView(decoded, message, name, context))};
}

Node guarded(const std::string& name, const ReadContext& context,
             const std::function<Node(const ReadContext&)>& read) {
  Findings own;
  Node node;
  own.attempt([&] { node = read(context.reporting_to(own)); });
  for (Finding finding : own.all()) {
    if (finding.place.path.empty()) finding.place.path = name;
    if (finding.severity == Severity::kError) return {Unreadable(std::move(finding))};
    context.findings.add(std::move(finding));
  }
  return node;
}

// The indices are positions, or a row of coordinates for each value. ONNX wants them to ascend.
std::vector<size_t> sparse_positions(const Tensor& indices, size_t count, const TensorType& type) {
  const Shape limits =
      indices.ndim() == 1 ? Shape{static_cast<int64_t>(type.count())} : type.shape();
  if (indices.dtype() != DType::kInt64 || indices.count() != count * limits.size())
    refuse(Rule::kElementCount, {}, "a sparse tensor needs an int64 index for each of its values");
  Buffer scratch;
  const auto all = indices.read_as<int64_t>(0, indices.count(), scratch);
  std::vector<size_t> positions;
  for (size_t i = 0; i < count; ++i) {
    size_t position = 0;
    bool is_inside = true;
    for (size_t axis = 0; axis < limits.size(); ++axis) {
      const int64_t index = all[i * limits.size() + axis];
      is_inside = is_inside && index >= 0 && index < limits[axis];
      position = position * static_cast<size_t>(limits[axis]) + static_cast<size_t>(index);
    }
    if (!is_inside || (i > 0 && position <= positions.back()))
      refuse(Rule::kCorrupt, {}, "the indices of a sparse tensor must ascend within its shape");
    positions.push_back(position);
  }
  return positions;
}

Node decode_sparse(Bytes sparse, const std::string& name, const ReadContext& context) {
  std::string dims;
  for_each_record(sparse, [&](const WireRecord& record) {
    if (record.number == SparseTensorProto::kDimsFieldNumber) dims += record.whole;
  });
  const Decoded decoded = decode_binary(dims, kKnownFieldsOf<SparseTensorProto>, context.findings);
  const auto& shape = static_cast<const SparseTensorProto&>(*decoded.message).dims();
  const auto part = [&](int field) {
    return decode_dense(find_length_record(sparse, field).value_or(""), name, context);
  };
  const Node given = part(SparseTensorProto::kValuesFieldNumber);
  if (!given.is<Tensor>()) return {Invalid{}};
  const Tensor values = *given.get<Tensor>();
  const TensorType type(values.dtype(), {shape.begin(), shape.end()}, {name});
  const size_t implied = implied_size(type, {name});
  const auto positions = std::make_shared<std::vector<size_t>>();
  if (values.count() > 0) {
    const Node indices = part(SparseTensorProto::kIndicesFieldNumber);
    if (!indices.is<Tensor>()) return {Invalid{}};
    *positions = sparse_positions(*indices.get<Tensor>(), values.count(), type);
  }
  const Tensor dense(type, [values, positions](size_t first, size_t count, char* out) {
    const size_t size = item_size(values.dtype());
    const Bytes no_text = "";
    if (!is_text(values.dtype())) std::memset(out, 0, count * size);
    for (size_t i = 0; is_text(values.dtype()) && i < count; ++i) store(out + i * size, no_text);
    for (auto at = std::ranges::lower_bound(*positions, first);
         at != positions->end() && *at < first + count; ++at) {
      values.copy_to(static_cast<size_t>(at - positions->begin()), 1, out + (*at - first) * size);
    }
  });
  return {dense.implying(implied)};
}

template <class T>
Tensor scalar_of(DType dtype, T value) {
  return {TensorType(dtype, {}),
          SharedBytes::own({reinterpret_cast<const char*>(&value), sizeof value})};
}

// An empty list has no record, so only the attribute's type tells of it.
Node decode_plain_attribute(Bytes attribute, const ReadContext& context) {
  const Decoded decoded =
      decode_binary(attribute, kKnownFieldsOf<AttributeProto>, context.findings);
  const auto& stated = static_cast<const AttributeProto&>(*decoded.message);
  const auto list = [&](int field) {
    return MessageView(decoded, stated, {}, context).values(field);
  };
  const auto is = [&](bool is_set, AttributeProto::AttributeType type) {
    return stated.has_type() ? stated.type() == type : is_set;
  };
  if (is(stated.has_f(), AttributeProto::FLOAT)) return {scalar_of(DType::kFloat32, stated.f())};
  if (is(stated.has_i(), AttributeProto::INT)) return {scalar_of(DType::kInt64, stated.i())};
  if (is(stated.has_s(), AttributeProto::STRING))
    return {as_string_if_utf8(Tensor::of_text({DType::kBytes, {}}, {stated.s()}, decoded.message))};
  if (is(stated.floats_size() > 0, AttributeProto::FLOATS))
    return {list(AttributeProto::kFloatsFieldNumber)};
  if (is(stated.ints_size() > 0, AttributeProto::INTS))
    return {list(AttributeProto::kIntsFieldNumber)};
  if (is(stated.strings_size() > 0, AttributeProto::STRINGS))
    return {as_string_if_utf8(list(AttributeProto::kStringsFieldNumber))};
  return {Empty{}};
}

}  // namespace

Node read_dense(Bytes tensor, const std::string& name, const ReadContext& context) {
  return guarded(name, context,
                 [&](const ReadContext& own) { return decode_dense(tensor, name, own); });
}

Node read_sparse(Bytes sparse, const std::string& name, const ReadContext& context) {
  return guarded(name, context,
                 [&](const ReadContext& own) { return decode_sparse(sparse, name, own); });
}

Node read_plain_attribute(Bytes attribute, const std::string& name, const ReadContext& context) {
  return guarded(name, context,
                 [&](const ReadContext& own) { return decode_plain_attribute(attribute, own); });
}

}  // namespace tenvert::onnx
