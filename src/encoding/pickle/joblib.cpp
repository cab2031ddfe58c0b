#include "encoding/pickle/joblib.h"

#include "base/limits.h"
#include "base/text.h"

namespace tenvert::pickle {

std::optional<InlineArray> inline_array(const Value& state) {
  constexpr size_t kMostEntries = 32;
  if (state.items.size() > kMostEntries) return std::nullopt;
  const Value& dtype = state.find("dtype");
  const Value& shape = state.find("shape");
  if (!dtype.is(Value::Type::kObject) || shape.items.size() > kMaxRank) return std::nullopt;
  const Value& details = dtype[Value::kState];
  constexpr int64_t kHasObjects = 1;
  if (name_of(dtype) != "numpy.dtype" || (details[7].number & kHasObjects) != 0)
    return InlineArray{.is_pickled = true};

  // Only a dtype without a fixed size states its size. Other dtypes have it in their code, as in
  // 'f8'.
  const Bytes code = dtype[Value::kArguments][0].text;
  std::optional<uint64_t> size = static_cast<uint64_t>(details[5].number);
  if (details[5].number < 0) size = to_integer<uint64_t>(code.substr(code.empty() ? 0 : 1, 3));
  if (!size) return std::nullopt;
  size_t total = *size;
  for (size_t axis = 0; axis < shape.items.size(); ++axis) {
    if (shape[axis].number < 0 || __builtin_mul_overflow(total, shape[axis].number, &total))
      return std::nullopt;
  }
  return InlineArray{false, state.find("numpy_array_alignment_bytes").is(Value::Type::kInteger),
                     total};
}

}  // namespace tenvert::pickle
