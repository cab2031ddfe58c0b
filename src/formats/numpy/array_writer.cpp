#include <fmt/format.h>
#include <fmt/ranges.h>
#include <utf8/checked.h>

#include <algorithm>
#include <iterator>

#include "base/limits.h"
#include "base/text.h"
#include "formats/numpy/array.h"
#include "formats/numpy/descr.h"

namespace tenvert::numpy {
namespace {

// With a rank of at most 64, version 1.0 always has room.
std::string header_for(std::string_view descr, const Shape& shape) {
  constexpr size_t kPrefixSize = 10;
  constexpr size_t kAlignment = 64;
  constexpr size_t kGrowthDigits = 21;
  std::string dict = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                 descr, fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
  if (!shape.empty()) dict.append(kGrowthDigits - std::to_string(shape[0]).size(), ' ');
  dict.append(kAlignment - (kPrefixSize + dict.size() + 1) % kAlignment, ' ') += '\n';
  return std::string(kMagic) + '\1' + '\0' + little_endian(static_cast<uint16_t>(dict.size())) +
         dict;
}

// In characters for strings, and in bytes for bytes.
size_t longest_element(const Tensor& tensor, const Place& place) {
  size_t longest = 1;
  const auto ends_in_nul = find_element<std::string_view>(tensor, [&](std::string_view text) {
    longest =
        std::max(longest, tensor.dtype() == DType::kString ? count_characters(text) : text.size());
    return text.ends_with('\0');
  });
  if (ends_in_nul) {
    refuse(Rule::kLossy, place,
           fmt::format("the string at {} ends in a NUL byte, which NumPy takes for padding",
                       format_shape(unravel(*ends_in_nul, tensor.shape()))),
           "write a format that stores lengths, such as pb or raw");
  }
  return longest;
}

ArrayFile write_text(const Tensor& tensor, const Place& place) {
  const bool unicode = tensor.dtype() == DType::kString;
  const size_t longest = longest_element(tensor, place);
  const size_t unit = unicode ? sizeof(char32_t) : 1;
  const size_t item = longest * unit;
  if (tensor.count() > (kMaxImpliedBytes + tensor.nbytes() * unit) / item) {
    refuse(Rule::kLimit, place,
           fmt::format("padding every string to {} would add over 2 GiB", counted(item, "byte")),
           "write a format that stores lengths, such as pb or raw");
  }
  const std::string header =
      header_for(fmt::format("{}{}", unicode ? "<U" : "|S", longest), tensor.shape());
  return {header.size() + tensor.count() * item, [=](const Sink& sink) {
            sink(header);
            std::u32string codes;
            std::string padded;
            tensor.for_each_text([&](Bytes text) {
              if (unicode) {
                codes.clear();
                utf8::utf8to32(text.begin(), text.end(), std::back_inserter(codes));
                text = {reinterpret_cast<const char*>(codes.data()), codes.size() * unit};
              }
              padded.assign(text).resize(item);
              sink(padded);
            });
          }};
}

}  // namespace

ArrayFile write_array(const Tensor& tensor, const Place& place) {
  if (is_text(tensor.dtype())) return write_text(tensor, place);
  const std::string header = header_for(descr_of(tensor.dtype()), tensor.shape());
  return {header.size() + tensor.nbytes(), [=](const Sink& sink) {
            sink(header);
            tensor.write_to(sink);
          }};
}

}  // namespace tenvert::numpy
