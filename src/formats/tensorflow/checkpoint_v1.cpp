// The empty key lists the variables with their slices, and each slice's key has a TensorProto that
// holds nothing but values.

#include <algorithm>

#include "base/natural_order.h"
#include "formats/common/records.h"
#include "formats/tensorflow/checkpoint.h"
#include "formats/tensorflow/slices.h"
#include "formats/tensorflow/tensor.h"

namespace tenvert::tf {
namespace {

struct ListedVariable {
  explicit ListedVariable(Bytes encoded) {
    enum : uint8_t { kName = 1, kShape, kType, kSlice };
    for_each_record(encoded, [&](const WireRecord& record) {
      if (record.number == kType) data_type = static_cast<tensorflow::DataType>(record.varint);
      if (part_number(record) == kName) name = record.payload;
      if (part_number(record) == kShape) shape = read_shape(record.payload);
      if (part_number(record) == kSlice) slices.push_back(read_extents(record.payload));
    });
  }

  std::string name;
  Shape shape;
  tensorflow::DataType data_type = tensorflow::DT_INVALID;
  std::vector<Extents> slices;
};

Node read_saved_slice(const SharedBytes& saved, const ListedVariable& variable, const Shape& shape,
                      const ReadContext& context) {
  constexpr int kSliceField = 2;
  constexpr int kValuesField = 3;
  const Bytes slice = find_length_record(saved.view, kSliceField).value_or("");
  const Decoded decoded =
      decode_in_place({find_length_record(slice, kValuesField).value_or(""), saved.owner},
                      {prototype_of<tensorflow::TensorProto>, use_of}, context.findings);
  auto& message = static_cast<tensorflow::TensorProto&>(*decoded.message);
  message.set_dtype(variable.data_type);
  message.clear_tensor_shape();
  for (const int64_t size : shape) message.mutable_tensor_shape()->add_dim()->set_size(size);
  Document unused;
  Node node = read_node(decoded, message, variable.name, context, unused);
  if (node.is<Tensor>() && node.get<Tensor>()->implied_bytes() > 0)
    refuse(Rule::kElementCount, {variable.name}, "a slice has too few values for its shape");
  return node;
}

// Takes the slices out of `table`, so that none is read twice.
Node read_listed(const ListedVariable& variable, SortedTable& table, const ReadContext& context) {
  const Place place = {variable.name};
  std::vector<VariableSlice> slices;
  for (const Extents& extents : variable.slices) {
    const Shape shape = slice_shape(extents, variable.shape, place);
    const auto saved = table.extract(slice_key(variable.name, extents));
    if (!saved) refuse(Rule::kMissingField, place, "the file lacks one of the slices");
    Node part = read_saved_slice(saved.mapped(), variable, shape, context);
    if (!part.is<Tensor>()) return part;
    slices.push_back({extents, *part.get<Tensor>()});
  }
  if (slices.empty()) refuse(Rule::kMissingField, place, "the variable has no values");
  const TensorType type(slices[0].values.dtype(), variable.shape, place);
  try {
    return {join_slices(type, std::move(slices), place)};
  } catch (DataError& fault) {
    return {Unreadable(std::move(fault.finding))};
  }
}

}  // namespace

Document read_version_1(const SortedTable& table, const ReadContext& context) {
  SortedTable unread = table;
  const SharedBytes header = unread.extract("").mapped();
  Struct variables;
  for_each_record(find_length_record(header.view, 1).value_or(""), [&](const WireRecord& record) {
    if (part_number(record) != 1) return;
    const ListedVariable variable(record.payload);
    variables.push_back({variable.name, read_listed(variable, unread, context)});
  });
  if (!unread.empty() && !context.findings.has_errors())
    refuse(Rule::kCorrupt, {}, "the file has a slice of no variable", "save the checkpoint again");
  std::ranges::stable_sort(variables, NaturalOrder(), &Member::name);
  return {{std::move(variables)}};
}

}  // namespace tenvert::tf
