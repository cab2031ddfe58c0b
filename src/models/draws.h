// The random choices of a sample. A choice depends only on its position, and not on the threads.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace tenvert {

// SplitMix64's finalizer.
inline uint64_t scramble(uint64_t state) {
  state += 0x9e3779b97f4a7c15;
  state = (state ^ (state >> 30)) * 0xbf58476d1ce4e5b9;
  state = (state ^ (state >> 27)) * 0x94d049bb133111eb;
  return state ^ (state >> 31);
}

// For each element of a tensor, which of its possible values it takes.
struct Draws {
  uint64_t at(size_t position) const {
    return position < leading.size() ? leading[position] : scramble(seed + position) % choices;
  }

  uint64_t seed;
  uint64_t choices;
  std::vector<uint64_t> leading;
};

// Makes the requests of a series differ, without remembering any. A request's first elements spell
// its number, a digit each, and each digit is shifted by a hash of those before it.
class RequestDraws {
 public:
  // `number` is below 2^32.
  explicit RequestDraws(uint64_t number) : number_(number) {}

  // The draws for the request's next tensor.
  Draws next(uint64_t seed, size_t count, uint64_t choices);
  // After the request's last tensor: whether the elements were too few to spell the number.
  bool repeats_an_earlier() const { return place_ <= number_; }

 private:
  uint64_t number_;
  uint64_t place_ = 1;  // the value of the next digit
};

}  // namespace tenvert
