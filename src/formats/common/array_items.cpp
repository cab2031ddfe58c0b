#include "formats/common/array_items.h"

#include <fmt/format.h>
#include <utf8/checked.h>

#include <algorithm>
#include <iterator>

#include "formats/common/stored.h"
#include "tensor/text_builder.h"

namespace tenvert {
namespace {

size_t offset_of(size_t position, const Shape& shape, const Strides& strides) {
  auto offset = static_cast<size_t>(strides.offset);
  for (size_t axis = shape.size(); axis-- > 0;) {
    const auto size = static_cast<size_t>(shape[axis]);
    offset += position % size * static_cast<size_t>(strides.steps[axis]);
    position /= size;
  }
  return offset;
}

std::string decode_utf32(Bytes item, bool big_endian) {
  std::u32string codes(item.size() / sizeof(char32_t), 0);
  for (size_t i = 0; i < codes.size(); ++i) {
    const auto code = load<uint32_t>(item.data() + i * sizeof(char32_t));
    codes[i] = big_endian ? __builtin_bswap32(code) : code;
  }
  codes.erase(codes.find_last_not_of(U'\0') + 1);
  std::string text;
  utf8::utf32to8(codes.begin(), codes.end(), std::back_inserter(text));
  return text;
}

// Text is padded with NULs to the size of an item.
Tensor read_text(const SharedBytes& data, const ItemLayout& layout, const TensorType& type,
                 const Strides& strides, const Path& path) {
  if (layout.size == 0) {
    return padded(Tensor::of_text(TensorType::vector(type.dtype(), 0), {}), type)
        .implying(implied_size(type, {path}));
  }
  const auto item = [data, size = layout.size, shape = type.shape(), strides](size_t position) {
    return data.view.substr(offset_of(position, shape, strides), size);
  };
  if (type.dtype() == DType::kBytes) {
    return {type, [item](size_t first, size_t count, char* out) {
              for (size_t i = 0; i < count; ++i) {
                const Bytes text = item(first + i);
                store(out + i * sizeof(Bytes), text.substr(0, text.find_last_not_of('\0') + 1));
              }
            }};
  }
  TextBuilder<Spool> elements;
  try {
    while (elements.count() < type.count()) {
      elements.add(decode_utf32(item(elements.count()), layout.big_endian));
    }
  } catch (const utf8::invalid_code_point& invalid) {
    refuse(Rule::kValueRange, {path},
           fmt::format("the string at {} holds U+{:X}, which is no Unicode character",
                       format_shape(unravel(elements.count(), type.shape())),
                       static_cast<uint32_t>(invalid.code_point())));
  }
  return std::move(elements).finish(type);
}

}  // namespace

Tensor in_host_order(const Tensor& stored, const ItemLayout& layout, const Path& path,
                     const ReadOptions& options) {
  return checked_elements(layout.big_endian ? byte_swapped(stored) : stored, stored.type(), {path},
                          options);
}

void require_addressable(Shape shape, int64_t item_bytes, const Place& place) {
  std::ranges::replace(shape, 0, 1);
  const size_t items = TensorType(DType::kUint8, std::move(shape), place).count();
  std::ignore = TensorType(DType::kUint8, {static_cast<int64_t>(items), item_bytes}, place);
}

Node read_items(const SharedBytes& data, const ItemLayout& layout, const Shape& shape,
                const Strides& strides, const Path& path, const ReadOptions& options) {
  if (layout.dtype) {
    const TensorType type(*layout.dtype, shape, {path});
    if (is_text(type.dtype())) return {read_text(data, layout, type, strides, path)};
    return {.value = in_host_order(strided_view(data, type, strides), layout, path, options),
            .unit = layout.unit};
  }
  Struct members;
  for (const ItemLayout& field : layout.fields) {
    Shape field_shape = shape;
    Strides within = {strides.offset + static_cast<int64_t>(field.offset), strides.steps};
    std::ranges::copy(field.shape, std::back_inserter(field_shape));
    const Path field_path = member_path(path, field.name);
    const auto item_bytes = static_cast<int64_t>(field.size);
    require_addressable(field_shape, item_bytes, {field_path});
    std::ranges::copy(row_major_steps(field.shape, item_bytes), std::back_inserter(within.steps));
    members.push_back(
        {field.name, read_items(data, field, field_shape, within, field_path, options)});
  }
  return {std::move(members)};
}

}  // namespace tenvert
