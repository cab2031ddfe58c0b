#include "models/expect.h"

#include "base/text.h"
#include "base/usage_error.h"

namespace tenvert {
namespace {

Dimension parse_dimension(std::string_view text) {
  if (text == "?" || text == "*" || text == "None") return kAnySize;
  if (const auto size = to_integer<int64_t>(text); size && *size >= kAnySize) return *size;
  if (text.empty() || is_digit(text[0]) || text[0] == '-' || text[0] == '.' || !is_utf8(text)) {
    throw UsageError(quote(text) + " is not a size",
                     "a size is a number, -1 for any, or a name such as seq");
  }
  return std::string(text);
}

}  // namespace

TensorSpec parse_expectation(std::string_view text) {
  text = trim(text);
  // Names may hold colons and brackets, as in x:0.
  const size_t bracket = text.ends_with(']') ? text.rfind('[') : text.size();
  const std::string_view head = text.substr(0, bracket);
  const size_t colon = head.rfind(':');
  const std::string_view dtype = trim(head.substr(colon + 1));
  if (dtype.empty() || dtype.find_first_of("[]") != std::string_view::npos) {
    throw UsageError("--expect takes [NAME:]DTYPE[DIMS], found " + quote(text),
                     "write it as in 'image:float32[-1,224,224,3]'");
  }
  TensorSpec spec = {
      std::string(colon == std::string_view::npos ? "" : trim(head.substr(0, colon))),
      parse_dtype(dtype)};
  if (bracket >= text.size() || text.substr(bracket) == "[...]") return spec;
  spec.shape.emplace();
  for (const std::string_view size : split_list(text.substr(bracket)))
    spec.shape->push_back(parse_dimension(size));
  return spec;
}

}  // namespace tenvert
