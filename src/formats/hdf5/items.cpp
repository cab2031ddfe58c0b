#include "formats/hdf5/items.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "formats/common/stored.h"
#include "tensor/views.h"

namespace tenvert::hdf5 {
namespace {

Bytes text_of_item(Bytes item, ItemType::Form form, Bytes text) {
  switch (form) {
    case ItemType::Form::kVariableText:
      text.remove_prefix(std::min(load<size_t>(item.data()), text.size()));
      return text.substr(0, text.find('\0'));
    case ItemType::Form::kZeroEnded:
      return item.substr(0, item.find('\0'));
    case ItemType::Form::kSpacePadded:
      item = item.substr(0, item.find_last_not_of(' ') + 1);
      [[fallthrough]];
    case ItemType::Form::kZeroPadded:
      return item.substr(0, item.find_last_not_of('\0') + 1);
    default:
      return item;
  }
}

Tensor text_items(const Tensor& bytes, const SharedBytes& text, const ItemType& item,
                  TensorType type) {
  const Tensor strings(std::move(type), [items = bytes.storage(), text, size = item.size,
                                         form = item.form](size_t first, size_t count, char* out) {
    for (size_t i = 0; i < count; ++i) {
      store(out + i * sizeof(Bytes),
            text_of_item(items.view.substr((first + i) * size, size), form, text.view));
    }
  });
  return item.form == ItemType::Form::kOpaque ? strings : as_string_if_utf8(strings);
}

bool has_sound_size(const ItemType& type) {
  if (type.form == ItemType::Form::kNumber)
    return type.dtype < DType::kString && type.size == item_size(type.dtype);
  return type.form == ItemType::Form::kVariableText ? type.size == sizeof(size_t) : type.size > 0;
}

}  // namespace

size_t array_size(const ItemType& type, const Shape& shape, const Place& place) {
  const auto count = [&](const Shape& sizes) {
    return static_cast<int64_t>(TensorType(DType::kUint8, sizes, place).count());
  };
  return static_cast<size_t>(
      count({count(shape), count(type.shape), static_cast<int64_t>(type.size)}));
}

Node unsupported_items(const ItemType& type, const Shape& shape, const Path& path) {
  return {
      Unreadable({Rule::kUnsupportedDtype,
                  Severity::kError,
                  {path},
                  "it holds " + type.what + ", for which there is no dtype",
                  "load it with h5py, and save it as numbers or strings"},
                 {shape, {type.form == ItemType::Form::kReference ? "reference" : "other", 0}})};
}

std::string enum_text(const ItemType& type) {
  return fmt::format("enum[{}]", fmt::join(type.labels, ", "));
}

Node node_of_items(const Tensor& bytes, const SharedBytes& text, const ItemType& type, Shape shape,
                   const Path& path, const ReadOptions& options) {
  if (!type.what.empty()) return unsupported_items(type, shape, path);
  const Place place = {path};
  if (!has_sound_size(type) || bytes.count() != array_size(type, shape, place))
    refuse_damaged(place, "the size of its type does not fit its values");
  shape.insert(shape.end(), type.shape.begin(), type.shape.end());
  if (type.form == ItemType::Form::kNumber) {
    const TensorType numbers(type.dtype, std::move(shape), place);
    const Tensor stored = checked_elements(bytes, numbers, place, options);
    return {.value = type.is_big_endian && type.size > 1 ? byte_swapped(stored) : stored,
            .unit = type.labels.empty() ? nullptr
                                        : std::make_shared<const std::string>(enum_text(type))};
  }
  if (type.form != ItemType::Form::kCompound)
    return {text_items(bytes, text, type, {DType::kBytes, std::move(shape), place})};
  Struct members;
  std::set<std::string_view> names;
  for (const ItemType& field : type.fields) {
    const size_t size = array_size(field, {}, place);
    if (field.offset > type.size || size > type.size - field.offset ||
        !names.insert(field.name).second)
      refuse_damaged(place, "the field " + quote(field.name) + " does not fit its compound type");
    const Tensor column = strided_view(
        bytes, {static_cast<int64_t>(bytes.count() / type.size), static_cast<int64_t>(size)},
        {static_cast<int64_t>(field.offset), {static_cast<int64_t>(type.size), 1}});
    members.push_back({field.name, node_of_items(column.flattened(), text, field, shape,
                                                 member_path(path, field.name), options)});
  }
  return {std::move(members)};
}

}  // namespace tenvert::hdf5
