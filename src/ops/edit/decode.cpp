#include "ops/edit/decode.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/spool.h"
#include "base/text.h"
#include "base/usage_error.h"
#include "findings/finding.h"
#include "ops/select.h"
#include "tensor/views.h"

namespace tenvert {
namespace {

// JSON has no bytes, so servers put base64 into OIP's BYTES. Binary numbers hardly ever look like
// base64, unless they are few.
bool may_be_base64(Bytes element, DType dtype) {
  constexpr size_t kTellingLength = 16;
  if (element.size() < kTellingLength && !element.ends_with('=')) return false;
  const auto bytes = base64_decode(element);
  return bytes && bytes->size() % item_size(dtype) == 0;
}

void require_plain_bytes(const Tensor& tensor, DType dtype, const Place& place) {
  const auto is_binary = [&](Bytes element) { return !may_be_base64(element, dtype); };
  if (tensor.count() == 0 || find_element<Bytes>(tensor, is_binary)) return;
  const std::string limit = place.path.empty() ? "" : escaped_glob(place.path.text()) + "=";
  refuse(Rule::kAmbiguousFormat, place,
         "these bytes spell base64, so --decode could read them in two ways",
         Hint("put {} before it to read base64, or {} to take the bytes as they are",
              Option{Flag::kCast, limit + "string"}, Option{Flag::kCast, limit + "bytes"}));
}

// The bytes of all the elements, one after another.
SharedBytes joined_bytes(const Tensor& tensor, DType dtype, const Place& place) {
  Spool spool;
  size_t position = 0;
  size_t first_size = 0;
  const auto here = [&]() -> Place {
    return {element_path(place.path, unravel(position, tensor.shape())), place.offset};
  };
  tensor.for_each_text([&](Bytes element) {
    std::optional<std::string> decoded;
    if (tensor.dtype() == DType::kString) {
      decoded = base64_decode(element);
      if (!decoded) {
        refuse(Rule::kValueType, here(), "expected base64, found " + quote(element, 40),
               Hint("base64 has no spaces or line breaks; to take the text's own bytes, put {} "
                    "before {}",
                    Option{Flag::kCast, "bytes"}, Flag::kDecode));
      }
      element = *decoded;
    }
    if (element.size() % item_size(dtype) != 0) {
      refuse(Rule::kElementCount, here(),
             fmt::format("the element has {}, and each {} takes {}",
                         counted(element.size(), "byte"), name_of(dtype), item_size(dtype)),
             "name the dtype that the values were written in");
    }
    if (position == 0) first_size = element.size();
    if (element.size() != first_size) {
      refuse(Rule::kRagged, here(),
             fmt::format("the element has {}, but the first has {}",
                         counted(element.size(), "byte"), with_commas(first_size)),
             Hint("pick elements of one length with {} before {}", Flag::kSlice, Flag::kDecode));
    }
    if (dtype == DType::kBool && element.find_first_not_of(Bytes("\0\1", 2)) != Bytes::npos) {
      refuse(Rule::kValueRange, here(), "the element has a byte that is neither 0 nor 1",
             Hint("read it with {}", Option{Flag::kDecode, "uint8"}));
    }
    spool.append(element);
    ++position;
  });
  return std::move(spool).finish();
}

}  // namespace

Decode Decode::parse(std::string_view text) {
  const DType dtype = parse_dtype(text);
  if (!is_text(dtype)) return {dtype};
  throw UsageError("--decode takes a dtype of numbers, found " + quote(text),
                   Hint("for the bytes of base64, use {}", Option{Flag::kDecode, "uint8"}));
}

Tensor Decode::apply(const Tensor& tensor, bool is_cast_to_bytes, const Place& place) const {
  if (!is_text(tensor.dtype())) {
    refuse(Rule::kUnsupportedDtype, place,
           "--decode is for bytes and base64 text, and this is " + tensor.type().describe(),
           Hint("pick the encoded tensors with {}, or limit the edit, as in {}", Flag::kSelect,
                Option{Flag::kDecode, fmt::format("GLOB={}", name_of(dtype))}));
  }
  if (tensor.dtype() == DType::kBytes && !is_cast_to_bytes)
    require_plain_bytes(tensor, dtype, place);
  SharedBytes bytes = joined_bytes(tensor, dtype, place);
  const unsigned bits = dtype == DType::kBool ? 8 : info(dtype).bits;
  Shape shape = tensor.shape();
  shape.push_back(
      static_cast<int64_t>(bytes.view.size() / std::max<size_t>(tensor.count(), 1) * 8 / bits));
  TensorType type(dtype, std::move(shape), place);
  if (bits < 8) return unpacked(Tensor::of_bytes(std::move(bytes)), std::move(type));
  return {std::move(type), std::move(bytes)};
}

}  // namespace tenvert
