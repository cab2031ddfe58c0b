// What the lenient parsers of servers make of values that are not plainly of their dtype. Servers
// in Python convert as NumPy does, and servers in C++ keep the low bits of an integer.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "encoding/json/value.h"
#include "findings/rule.h"
#include "findings/topic.h"
#include "tensor/dtype.h"

namespace tenvert {

// The values that depart from their dtype in one way: the first such value, and their count.
struct Coerced {
  std::optional<Topic> topic;  // unset if no server accepts such values
  Rule rule;
  JsonValue token;
  size_t position;
  size_t count = 1;
};

class Coercions {
 public:
  void note(const Coerced& value);
  std::span<const Coerced> kinds() const { return kinds_; }

 private:
  std::vector<Coerced> kinds_;
};

// Visits the elements of scalars, objects and runs without quotes.
void for_each_token(std::span<const JsonValue> cells,
                    const std::function<void(const JsonValue&, size_t position)>& visit);

// Writes to `out` the elements that a server would make of `cells`. For real and bool dtypes.
Coercions coerce(std::span<const JsonValue> cells, DType dtype, char* out);

}  // namespace tenvert
