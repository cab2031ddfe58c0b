#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace tenvert {

struct YamlScalar {
  std::string_view text;
  std::string_view tag;  // "", "!!int", "!mine"
  bool is_plain;         // neither quoted nor a block
  size_t offset;
};

// As to_json.h describes it. Refuses with value-type.
std::string scalar_as_json(const YamlScalar& scalar);
std::string text_as_json(std::string_view text);
[[noreturn]] void refuse_tag(std::string_view tag, size_t offset);

}  // namespace tenvert
