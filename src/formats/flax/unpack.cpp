#include "formats/flax/unpack.h"

#include <fmt/format.h>

#include "base/text.h"
#include "findings/finding.h"

namespace tenvert::flax {
namespace {

constexpr size_t kMostPackedValues = size_t{1} << 22;
constexpr size_t kDeepestPacking = 256;

// `bytes` start at the extension's type. An array is a list of three, with the shape first.
bool is_array_extension(Bytes bytes) {
  return bytes.size() >= 3 && (bytes[0] == kArrayExtension || bytes[0] == kScalarExtension) &&
         bytes[1] == '\x93' && ((bytes[2] & 0xf0) == 0x90 || bytes[2] == '\xdc');
}

// A visitor of msgpack hides the methods of its base, which are not virtual.
// NOLINTBEGIN(bugprone-derived-method-shadowing-base-method)

// The unpacker allocates by the counts that it meets, so this visitor checks the counts first.
struct Bounds : msgpack::null_visitor {
  bool start_array(uint32_t /*count*/) { return ++depth <= kDeepestPacking; }
  bool start_map(uint32_t count) { return start_array(count); }
  bool end_array() { return depth-- > 0; }
  bool end_map() { return end_array(); }
  bool start_array_item() { return ++values <= kMostPackedValues; }
  bool start_map_value() { return start_array_item(); }
  void insufficient_bytes(size_t /*parsed*/, size_t /*at*/) { is_cut = true; }

  size_t depth = 0;
  size_t values = 0;
  bool is_cut = false;
};

// Stops at the first array, or at a key that is no string.
struct ArraySearch : Bounds {
  bool visit_ext(const char* data, uint32_t size) {
    is_found = is_array_extension({data, size});
    return !is_found;
  }
  bool visit_str(const char* data, uint32_t size) {
    // The parser gives an empty string no place.
    if (size > 0) text_end = data + size;
    has_text = true;
    return true;
  }
  bool start_map_key() {
    has_text = false;
    return true;
  }
  bool end_map_key() const { return has_text; }

  const char* text_end = nullptr;
  bool has_text = false;
  bool is_found = false;
};

// NOLINTEND(bugprone-derived-method-shadowing-base-method)

}  // namespace

bool has_arrays(Bytes bytes) {
  // Text, and so most files, start with what would be a lone number.
  if (bytes.empty() || static_cast<uint8_t>(bytes[0]) <= 0x80) return false;
  ArraySearch search;
  search.text_end = bytes.data();
  msgpack::parse(bytes.data(), bytes.size(), search);
  if (!search.is_cut) return search.is_found;
  // An extension starts with 0xc7, 0xc8 or 0xc9, and a length of 1, 2 or 4 bytes.
  const Bytes rest = bytes.substr(static_cast<size_t>(search.text_end - bytes.data()));
  const size_t width = rest.empty() ? Bytes::npos : Bytes("\xc7\xc8\xc9").find(rest[0]);
  return width != Bytes::npos &&
         is_array_extension(rest.substr(std::min(rest.size(), 1 + (size_t{1} << width))));
}

msgpack::object_handle take_value(Bytes& bytes, const Place& place) {
  Bounds bounds;
  if (!msgpack::parse(bytes.data(), bytes.size(), bounds)) {
    if (bounds.depth > kDeepestPacking)
      refuse(Rule::kLimit, place, fmt::format("values are nested over {} deep", kDeepestPacking));
    if (bounds.values > kMostPackedValues)
      refuse(Rule::kLimit, place, "there are over " + counted(kMostPackedValues, "value"));
    if (bounds.is_cut) {
      refuse(Rule::kTruncated, place,
             "the MessagePack ends within a value, after " + counted(bytes.size(), "byte"),
             "copy or download the file again");
    }
    refuse(Rule::kCorrupt, place, "the MessagePack is malformed", "save the file again");
  }
  size_t end = 0;
  msgpack::object_handle value =
      msgpack::unpack(bytes.data(), bytes.size(), end,
                      [](msgpack::type::object_type, size_t, void*) { return true; });
  bytes.remove_prefix(end);
  return value;
}

}  // namespace tenvert::flax
