#include "formats/tensorflow/slices.h"

#include <fmt/format.h>
#include <tensorflow/core/framework/types.pb.h>

#include <algorithm>
#include <bit>

#include "formats/common/pieces.h"
#include "formats/common/records.h"

namespace tenvert::tf {
namespace {

// Big-endian, after a 1 bit for each of its bytes, so that keys sort as their numbers do.
void append_ordered(std::string& key, int64_t number) {
  const auto magnitude = static_cast<uint64_t>(number < 0 ? ~number : number);
  const int size = (64 - std::countl_zero(magnitude)) / 7 + 1;
  for (int i = 0; i < size; ++i) {
    const int64_t marks = 0xff00 >> std::clamp(size - 8 * i, 0, 8);
    key += static_cast<char>((number >> std::min(8 * (size - 1 - i), 63)) ^ marks);
  }
}

}  // namespace

Shape read_shape(Bytes encoded) {
  constexpr int kDimField = 2;
  Shape shape;
  for_each_record(encoded, [&](const WireRecord& dim) {
    if (part_number(dim) != kDimField) return;
    shape.push_back(0);
    for_each_record(dim.payload, [&](const WireRecord& size) {
      if (size.number == 1) shape.back() = static_cast<int64_t>(size.varint);
    });
  });
  return shape;
}

Extents read_extents(Bytes encoded) {
  Extents extents;
  for_each_record(encoded, [&](const WireRecord& record) {
    if (part_number(record) != 1) return;
    Extent& extent = extents.emplace_back();
    for_each_record(record.payload, [&](const WireRecord& number) {
      if (number.number == 1) extent.start = static_cast<int64_t>(number.varint);
      if (number.number == 2) extent.length = static_cast<int64_t>(number.varint);
    });
  });
  return extents;
}

std::string slice_key(std::string_view name, const Extents& extents) {
  std::string key(1, '\0');
  for (const char letter : name) {
    key += letter;
    if (letter == '\0' || letter == '\xff') key += static_cast<char>(~letter);
  }
  key += {'\0', '\1', extents.empty() ? '\0' : '\1'};
  if (!extents.empty()) key += static_cast<char>(extents.size());
  for (const Extent& extent : extents) {
    append_ordered(key, extent.start);
    append_ordered(key, extent.length);
  }
  return key;
}

Shape slice_shape(const Extents& extents, const Shape& whole, const Place& place) {
  Shape shape;
  for (size_t axis = 0; axis < whole.size() && extents.size() == whole.size(); ++axis) {
    const auto [start, stated] = extents[axis];
    const int64_t length = stated == Extent::kWholeAxis ? whole[axis] : stated;
    if (start < 0 || length < 0 || length > whole[axis] || start > whole[axis] - length) break;
    shape.push_back(length);
  }
  if (shape.size() != whole.size() || shape.size() != extents.size()) {
    refuse(Rule::kCorrupt, place, "a slice lies outside the shape " + format_shape(whole),
           "save the checkpoint again");
  }
  return shape;
}

Tensor join_slices(const TensorType& type, std::vector<VariableSlice> slices, const Place& place) {
  std::vector<TensorPiece> pieces;
  pieces.reserve(slices.size());
  for (VariableSlice& slice : slices) {
    Shape start;
    for (const Extent& extent : slice.extents) start.push_back(extent.start);
    pieces.push_back({std::move(start), std::move(slice.values)});
  }
  return assembled(
      type, std::move(pieces), place,
      {Rule::kMissingField,
       "the rest may be in other files; restore them all in TensorFlow, and save them as one"});
}

Node undecoded_tensor(uint64_t data_type, Shape shape, const SharedBytes& bytes,
                      const Place& place) {
  const auto number = static_cast<int>(data_type);
  const std::string_view name = tensorflow::DataType_IsValid(number)
                                    ? std::string_view(tensorflow::DataType_Name(number))
                                    : "unknown";
  return {Unreadable({Rule::kUnsupportedDtype, Severity::kError, place,
                      fmt::format("{} values cannot be read", name),
                      "in TensorFlow, save what it holds as ordinary tensors"},
                     {std::move(shape), {name, bytes.view.size()}, Tensor::of_bytes(bytes)})};
}

}  // namespace tenvert::tf
