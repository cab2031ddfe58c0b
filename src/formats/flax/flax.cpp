#include "formats/flax/flax.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <limits>
#include <set>

#include "base/text.h"
#include "formats/common/stored.h"
#include "formats/common/trailing.h"
#include "formats/flax/unpack.h"
#include "tensor/views.h"

namespace tenvert {
namespace flax {
namespace {

using Packed = msgpack::object;
using PackedType = msgpack::type::object_type;

void require_form(bool has_it, const Path& path, std::string_view what) {
  if (!has_it)
    refuse(Rule::kCorrupt, {path}, fmt::format("{} is malformed", what), "save it again");
}

std::span<const Packed> items_of(const Packed& value) {
  if (value.type != PackedType::ARRAY) return {};
  return {value.via.array.ptr, value.via.array.size};
}

std::span<const msgpack::object_kv> entries_of(const Packed& value) {
  if (value.type != PackedType::MAP) return {};
  return {value.via.map.ptr, value.via.map.size};
}

// The bytes of a string or of binary data; none for any other value.
Bytes bytes_of(const Packed& value) {
  if (value.type == PackedType::STR) return {value.via.str.ptr, value.via.str.size};
  return value.type == PackedType::BIN ? Bytes(value.via.bin.ptr, value.via.bin.size) : Bytes();
}

bool is_whole(const Packed& value) {
  return value.type == PackedType::POSITIVE_INTEGER || value.type == PackedType::NEGATIVE_INTEGER;
}
bool is_real(const Packed& value) {
  return value.type == PackedType::FLOAT32 || value.type == PackedType::FLOAT64;
}
bool is_plain_number(const Packed& value) { return is_whole(value) || is_real(value); }

// Spells a value as Python prints it.
std::string plain_text(const Packed& value) {
  if (value.type == PackedType::POSITIVE_INTEGER) return std::to_string(value.via.u64);
  if (value.type == PackedType::NEGATIVE_INTEGER) return std::to_string(value.via.i64);
  if (value.type == PackedType::BOOLEAN) return value.via.boolean ? "True" : "False";
  if (value.type == PackedType::NIL) return "None";
  return is_real(value) ? fmt::format("{}", value.via.f64) : std::string(bytes_of(value));
}

Tensor plain_numbers(std::span<const Packed> values, const Path& path) {
  const auto is_huge = [](const Packed& value) {
    return value.type == PackedType::POSITIVE_INTEGER && value.via.i64 < 0;
  };
  const DType dtype = std::ranges::any_of(values, is_real)   ? DType::kFloat64
                      : std::ranges::any_of(values, is_huge) ? DType::kUint64
                                                             : DType::kInt64;
  std::string bytes;
  for (const Packed& value : values) {
    const bool is_negative = value.type == PackedType::NEGATIVE_INTEGER;
    const uint64_t magnitude = !is_whole(value) ? 0
                               : is_negative    ? 0 - value.via.u64
                                                : value.via.u64;
    const bool is_rounded = std::countl_zero(magnitude) + std::countr_zero(magnitude) <
                            64 - std::numeric_limits<double>::digits;
    if (dtype == DType::kFloat64 ? is_rounded : dtype == DType::kUint64 && is_negative)
      refuse(Rule::kLossy, {path}, "no one dtype holds all the numbers of this list",
             "save them as arrays");
    if (dtype == DType::kFloat64) {
      bytes += little_endian(value.as<double>());
    } else {
      bytes += little_endian<int64_t>(is_whole(value) ? value.via.i64 : value.via.boolean ? 1 : 0);
    }
  }
  return {TensorType::vector(dtype, values.size()), SharedBytes::own(std::move(bytes))};
}

const Packed* find_entry(const Packed& map, Bytes key) {
  for (const auto& entry : entries_of(map)) {
    if (bytes_of(entry.key) == key) return &entry.val;
  }
  return nullptr;
}

// Flax writes a tuple as a map from "0", "1" and so on.
std::vector<Packed> numbered_items(const Packed* map, const Path& path) {
  require_form(map != nullptr && map->type == PackedType::MAP, path, "the chunked array");
  std::vector<Packed> items(entries_of(*map).size());
  for (const auto& [key, value] : entries_of(*map)) {
    const uint64_t index = to_integer<uint64_t>(bytes_of(key)).value_or(items.size());
    require_form(index < items.size() && items[index].is_nil(), path, "the chunked array");
    items[index] = value;
  }
  return items;
}

Shape shape_of(std::span<const Packed> sizes, const Path& path) {
  require_form(std::ranges::all_of(sizes, is_whole), path, "the shape");
  Shape shape;
  for (const Packed& size : sizes) shape.push_back(size.via.i64);
  return shape;
}

class TreeReader {
 public:
  explicit TreeReader(const ReadContext& context)
      : context_(context), text_left_((size_t{64} << 20) + context.input.bytes().size()) {}

  Document read() && {
    Bytes rest = context_.input.bytes();
    const msgpack::object_handle tree = take_value(rest, {});
    document_.root = read_value(tree.get(), {});
    if (!holds_values(document_.root)) {
      refuse(Rule::kUnknownFormat, {}, "this is MessagePack without any of Flax's arrays",
             "load it with its own library, and save the arrays with numpy.savez");
    }
    if (!rest.empty()) {
      note_trailing_bytes(Tensor::of_bytes(shared(rest)), "the tree", "save the file again",
                          document_, context_.findings);
    }
    return std::move(document_);
  }

 private:
  SharedBytes shared(Bytes bytes) const { return {bytes, context_.input.content.owner}; }

  // Empty for what holds no tensor.
  Node read_value(const Packed& value, const Path& path) {
    const size_t length = path.text().size();
    if (length > text_left_) refuse(Rule::kLimit, {}, "the paths of the tree are too long");
    text_left_ -= length;
    if (value.type == PackedType::EXT) return read_extension(value, path);
    if (value.type == PackedType::ARRAY) return read_list(items_of(value), path);
    if (value.type == PackedType::MAP) {
      return find_entry(value, "__msgpack_chunked_array__") != nullptr ? read_chunks(value, path)
                                                                       : read_map(value, path);
    }
    const Bytes text = bytes_of(value);
    if (value.type == PackedType::BIN || !is_utf8(text))
      return {Tensor::of_text({DType::kBytes, {}}, {text}, context_.input.content.owner)};
    if (text.starts_with("PLACEHOLDER://")) {
      return {Unreadable({Rule::kUnread,
                          Severity::kError,
                          {path},
                          "Orbax keeps this array in a store that tenvert does not read",
                          "restore it with orbax.checkpoint, and save it with "
                          "flax.serialization.to_bytes"})};
    }
    const bool is_data = is_plain_number(value) || value.type == PackedType::BOOLEAN;
    add_field(path, plain_text(value),
              is_data ? std::optional(plain_numbers({&value, 1}, path)) : std::nullopt);
    return {};
  }

  void add_field(const Path& path, std::string text, std::optional<Tensor> numbers) {
    document_.fields.push_back(
        {FieldKind::kDropped, path.text(), std::move(text), std::move(numbers)});
  }

  Node read_map(const Packed& map, const Path& path) {
    Struct members;
    std::set<std::string> names;
    for (const auto& [key, value] : entries_of(map)) {
      require_form(key.type == PackedType::STR || key.type == PackedType::BIN || is_whole(key),
                   path, "a key");
      std::string name = plain_text(key);
      const Path at = member_path(path, name);
      if (!names.insert(name).second)
        refuse(Rule::kDuplicateField, {at}, "the key " + quote(name) + " is there twice");
      Node node = read_value(value, at);
      if (!node.is<Empty>()) members.push_back({std::move(name), std::move(node)});
    }
    return members.empty() ? Node() : Node{std::move(members)};
  }

  Node read_list(std::span<const Packed> items, const Path& path) {
    constexpr size_t kMostShown = 16;
    if (!items.empty() && std::ranges::all_of(items, is_plain_number)) {
      std::vector<std::string> texts;
      for (const Packed& item : items.first(std::min(items.size(), kMostShown)))
        texts.push_back(plain_text(item));
      if (items.size() > kMostShown) texts.emplace_back("...");
      add_field(path, fmt::format("[{}]", fmt::join(texts, ", ")), plain_numbers(items, path));
      return {};
    }
    List list;
    for (const Packed& item : items)
      list.items.push_back(read_value(item, item_path(path, list.items.size())));
    return std::ranges::all_of(list.items, &Node::is<Empty>) ? Node() : Node{std::move(list)};
  }

  Node undecodable(std::string_view what, Shape shape, Bytes bytes, const Path& path) const {
    return {
        Unreadable({Rule::kUnsupportedDtype,
                    Severity::kError,
                    {path},
                    fmt::format("{} cannot be decoded", what)},
                   {std::move(shape), {"unknown", bytes.size()}, Tensor::of_bytes(shared(bytes))})};
  }

  Node read_extension(const Packed& value, const Path& path) const {
    const int8_t type = value.via.ext.type();
    const Bytes whole(value.via.ext.data(), value.via.ext.size);
    if (type < kArrayExtension || type > kScalarExtension)
      return undecodable(fmt::format("MessagePack's extension type {}", type), {}, whole, path);
    Bytes rest = whole;
    const msgpack::object_handle content = take_value(rest, {path});
    const std::span<const Packed> parts = items_of(content.get());
    if (type == kComplexExtension) {
      require_form(rest.empty() && parts.size() == 2 && std::ranges::all_of(parts, is_real), path,
                   "the complex number");
      return {plain_numbers(parts, path).viewed_as({DType::kComplex128, {}})};
    }
    require_form(rest.empty() && parts.size() == 3 && parts[0].type == PackedType::ARRAY, path,
                 "the array");
    const Shape shape = shape_of(items_of(parts[0]), path);
    const Bytes name = bytes_of(parts[1]);
    const bool is_time = name.starts_with("datetime64[") || name.starts_with("timedelta64[");
    const auto dtype = is_time ? DType::kInt64 : find_dtype(name);
    if (!dtype || is_text(*dtype))
      return undecodable("the dtype " + quote(name), shape, whole, path);
    if (is_time)
      context_.findings.warn(Rule::kReinterpreted, {path}, quote(name) + " is read as int64");
    return {.value = read_block(shared(bytes_of(parts[2])), {*dtype, shape, {path}}, {path},
                                context_.options),
            .unit = is_time ? std::make_shared<const std::string>(name) : nullptr};
  }

  // An array of over 1 GiB is stored flat, in pieces.
  Node read_chunks(const Packed& map, const Path& path) const {
    require_form(entries_of(map).size() == 3, path, "the chunked array");
    const Shape shape = shape_of(numbered_items(find_entry(map, "shape"), path), path);
    std::vector<Tensor> chunks;
    Node node;
    for (const Packed& chunk : numbered_items(find_entry(map, "chunks"), path)) {
      require_form(chunk.type == PackedType::EXT, path, "a chunk");
      node = read_extension(chunk, path);
      // The bytes of one chunk do not stand for the array.
      if (node.is<Unreadable>()) return {Unreadable(*node.get<Unreadable>()->why)};
      chunks.push_back(node.get<Tensor>()->flattened());
      require_form(chunks.back().dtype() == chunks[0].dtype(), path, "a chunk");
    }
    require_form(!chunks.empty(), path, "the chunked array");
    const Tensor flat = concatenated(std::move(chunks));
    const TensorType type(flat.dtype(), shape, {path});
    require_value_count(type, type.count(), flat.count(), {path});
    node.value = flat.viewed_as(type);
    return node;
  }

  const ReadContext& context_;
  Document document_;
  size_t text_left_;
};

// Goes by the file's name and the start of a map or a list, so that damage is reported as damage.
bool is_named_msgpack(const Input& input, const ReadOptions& /*options*/) {
  const Bytes bytes = input.bytes();
  return kFlax.is_named_like(input.path) && !bytes.empty() &&
         ((bytes[0] & 0xe0) == 0x80 || (bytes[0] & 0xfc) == 0xdc);
}

}  // namespace
}  // namespace flax

constexpr Schema kFlax = {
    .name = "flax",
    .description = "The arrays in Flax's msgpack; read only",
    .capabilities = {Layout::kNamed, kAllDTypes},
    .extensions = {".msgpack"},
    .is_searched_for = true,
    .is_checkpoint = true,
    .is_certain = probe_magic<flax::has_arrays>,
    .is_likely = flax::is_named_msgpack,
    .file = FileCodec{[](const ReadContext& context) { return flax::TreeReader(context).read(); }},
};

}  // namespace tenvert
