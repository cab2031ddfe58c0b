#include "formats/common/stored.h"

#include <fmt/format.h>

#include <limits>
#include <utility>

#include "base/limits.h"
#include "base/text.h"
#include "tensor/prefixed_text.h"

namespace tenvert {
namespace {

constexpr size_t kPrefixSize = sizeof(uint32_t);

std::string count_help(const Shape& shape, size_t needed, size_t found) {
  if (found == 0) return "add the values";
  Shape fitting = {static_cast<int64_t>(found)};
  if (shape.size() > 1 && needed > 0) {
    const size_t row = needed / static_cast<size_t>(shape[0]);
    if (found % row == 0) {
      fitting = shape;
      fitting[0] = static_cast<int64_t>(found / row);
    }
  }
  const size_t gap = std::max(found, needed) - std::min(found, needed);
  return fmt::format("{} the {}{} value{}, or change the shape to {}{}",
                     found < needed ? "add" : "remove", gap == 1 ? "" : with_commas(gap) + " ",
                     found < needed ? "missing" : "extra", gap == 1 ? "" : "s",
                     format_shape(fitting),
                     found == 2 * needed ? "; a decimal comma would split each value in two" : "");
}

// This loop vectorizes, unlike a search that stops at the first stray bit.
bool has_stray_bits(const Tensor& bytes, uint8_t allowed) {
  const Chunks chunks = bytes.chunks();
  Buffer scratch;
  uint64_t seen = 0;
  for (size_t chunk = 0; chunk < chunks.count(); ++chunk) {
    Bytes piece = bytes.read(chunks.first(chunk), chunks.length(chunk), scratch);
    for (; piece.size() >= 8; piece.remove_prefix(8)) seen |= load<uint64_t>(piece.data());
    for (const char byte : piece) seen |= static_cast<uint8_t>(byte);
  }
  return (seen & ~(allowed * 0x0101010101010101ULL)) != 0;
}

Bytes take_prefixed(Bytes& rest) {
  const Bytes element = rest.substr(kPrefixSize, load<uint32_t>(rest.data()));
  rest.remove_prefix(kPrefixSize + element.size());
  return element;
}

}  // namespace

Tensor checked_elements(const Tensor& bytes, const TensorType& type, const Place& place,
                        const ReadOptions& options) {
  Tensor tensor = bytes.viewed_as(type);
  const DType dtype = type.dtype();
  const unsigned bits = dtype == DType::kBool ? 1 : info(dtype).bits;
  const auto mask = static_cast<uint8_t>((1U << std::min(bits, 8U)) - 1);
  if (bits >= 8 || !options.verify || !has_stray_bits(tensor, mask)) return tensor;

  const auto is_stray = [&](uint8_t byte) {
    const bool sign_extended = kind_of(dtype) == Kind::kSigned && (byte | mask >> 1) == 0xff;
    return byte > mask && !sign_extended;
  };
  if (const auto at = find_element<uint8_t>(tensor, is_stray)) {
    Buffer scratch;
    refuse(Rule::kValueRange, place,
           fmt::format("the byte {} at index {} is not a value of {}",
                       tensor.read_as<uint8_t>(*at, 1, scratch)[0],
                       format_shape(unravel(*at, type.shape())), name_of(dtype)),
           "the bytes are probably of another dtype, such as uint8");
  }
  return {type, [tensor, mask](size_t first, size_t count, char* out) {
            tensor.copy_to(first, count, out);
            for (char& byte : std::span(out, count)) byte = static_cast<char>(byte & mask);
          }};
}

Node cut_tensor(const Place& place, std::string message, const TensorType& type, Stored stored,
                const ReadOptions& options) {
  Finding fault = {Rule::kTruncated, Severity::kError, place, std::move(message),
                   "copy or download the file again"};
  if (options.verify) throw DataError(std::move(fault));
  return {Unreadable(std::move(fault), {type.shape(), stored, std::nullopt, type.dtype()})};
}

void require_byte_count(const TensorType& type, size_t needed, size_t found, const Place& place) {
  if (needed == found) return;
  const size_t size = item_size(type.dtype());
  const bool whole = found % size == 0 && needed == type.storage_size();
  refuse(Rule::kElementCount, place,
         fmt::format("{} needs {}, found {}", type.describe(), counted(needed, "byte"),
                     with_commas(found)),
         whole ? fmt::format("these bytes hold {}; check the shape and the dtype",
                             counted(found / size, "value"))
               : "check the shape and the dtype");
}

void require_value_count(const TensorType& type, size_t needed, size_t found, const Place& place) {
  if (needed == found) return;
  refuse(Rule::kElementCount, place,
         fmt::format("shape {} needs {}, found {}", format_shape(type.shape()),
                     counted(needed, "value"), with_commas(found)),
         needed == type.count() ? count_help(type.shape(), needed, found) : "");
}

void apply_stated_shape(Node& root, const ReadOptions& options) {
  auto* const tensor = root.get<Tensor>();
  if (tensor == nullptr || !options.shape) return;
  const TensorType type(tensor->dtype(), *options.shape);
  require_value_count(type, type.count(), tensor->count(), {"", root.offset});
  *tensor = tensor->viewed_as(type);
}

size_t implied_size(const TensorType& type, const Place& place, size_t string_length) {
  const size_t each = std::max(item_size(type.dtype()), string_length);
  if (type.count() <= kMaxImpliedBytes / each) return type.count() * each;
  refuse(Rule::kLimit, place,
         type.describe() + " would take over 2 GiB, which the file does not hold",
         "check the shape");
}

Tensor read_length_prefixed(const SharedBytes& bytes, DType dtype,
                            const std::optional<Shape>& shape, const Place& place) {
  size_t count = 0;
  for (Bytes rest = bytes.view; !rest.empty(); ++count) {
    if (rest.size() < kPrefixSize || load<uint32_t>(rest.data()) > rest.size() - kPrefixSize) {
      refuse(Rule::kElementCount, place,
             fmt::format("string {} runs past the end of the data", count),
             "each string is a 4-byte little-endian length and then its bytes");
    }
    if (const Bytes text = take_prefixed(rest); dtype == DType::kString && !is_utf8(text)) {
      refuse(Rule::kValueType, place, fmt::format("string {} is not UTF-8", count),
             Hint("read it with {}", Option{Flag::kDtype, "bytes"}));
    }
  }
  TensorType type(dtype, shape.value_or(Shape{static_cast<int64_t>(count)}), place);
  require_value_count(type, type.count(), count, place);
  return prefixed_text<take_prefixed>(bytes, std::move(type));
}

Tensor read_block(const SharedBytes& block, const TensorType& type, const Place& place,
                  const ReadOptions& options) {
  if (is_text(type.dtype())) return read_length_prefixed(block, type.dtype(), type.shape(), place);
  require_byte_count(type, type.storage_size(), block.view.size(), place);
  return checked_elements(Tensor::of_bytes(block), type, place, options);
}

void check_length_prefixed(const Tensor& text, const Place& place) {
  if (find_element<std::string_view>(text, [](std::string_view element) {
        return element.size() > std::numeric_limits<uint32_t>::max();
      })) {
    refuse(Rule::kLimit, place, "a string of 4 GiB or more does not fit a 4-byte length");
  }
}

void write_length_prefixed(const Tensor& text, const Sink& sink) {
  text.for_each_text([&](std::string_view element) {
    sink(little_endian(static_cast<uint32_t>(element.size())));
    sink(element);
  });
}

Tensor as_string_if_utf8(const Tensor& text) {
  const bool binary = find_element<std::string_view>(text, std::not_fn(is_utf8)).has_value();
  return text.viewed_as({binary ? DType::kBytes : DType::kString, text.shape()});
}

}  // namespace tenvert
