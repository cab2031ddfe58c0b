#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tenvert::numpy {

// The Python literals that a .npy header is made of. Nothing is evaluated.
struct Literal {
  enum class Type { kBool, kInteger, kString, kTuple, kList, kDict };

  Type type;
  int64_t number = 0;
  std::string text;
  std::vector<Literal> items;  // a dict's alternate between key and value
};

// `text` is UTF-8. Refuses with `corrupt`.
Literal parse_literal(std::string_view text);

}  // namespace tenvert::numpy
