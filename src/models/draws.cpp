#include "models/draws.h"

#include <algorithm>

namespace tenvert {

Draws RequestDraws::next(uint64_t seed, size_t count, uint64_t choices) {
  const auto shifted = [&] {
    const uint64_t spelled = number_ % place_;
    return spelled == 0 ? seed : seed + scramble(spelled);
  };
  // A prime step spreads a digit's values over all the choices, and still meets none twice.
  constexpr uint64_t kPrime = 2654435761;
  const uint64_t step = choices % kPrime == 0 ? 1 : kPrime;
  std::vector<uint64_t> leading;
  while (leading.size() < count && choices > 1 && place_ <= number_) {
    const uint64_t start = scramble(shifted() + leading.size()) % choices;
    const uint64_t offset = number_ / place_ % choices * step % choices;
    leading.push_back(offset < choices - start ? start + offset : offset - (choices - start));
    place_ *= std::min(choices, number_ + 1);
  }
  return {shifted(), choices, std::move(leading)};
}

}  // namespace tenvert
