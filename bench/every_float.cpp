// Prints every finite float32 as tenvert does, and holds the text against the C++ library.

#include <fmt/format.h>

#include <array>
#include <atomic>
#include <bit>
#include <charconv>
#include <cmath>
#include <vector>

#include "encoding/json/number_reader.h"
#include "encoding/json/number_writer.h"
#include "encoding/json/tree.h"

namespace tenvert {
namespace {

bool same_bits(float a, float b) {
  return std::bit_cast<uint32_t>(a) == std::bit_cast<uint32_t>(b);
}

template <class Real>
Real parsed(std::string_view text) {
  Real value = NAN;
  return std::from_chars(text.begin(), text.end(), value).ptr == text.end() ? value : NAN;
}

uint64_t significant_digits(std::string_view text) {
  uint64_t digits = 0;
  for (const char c : text.substr(0, text.find('e'))) {
    if (is_digit(c)) digits = digits * 10 + static_cast<uint64_t>(c - '0');
  }
  while (digits != 0 && digits % 10 == 0) digits /= 10;
  return digits;
}

// Text may be longer than the shortest only where that would not survive a double.
bool is_sound(float value, std::string_view text) {
  std::array<char, 32> room;
  const std::string_view shortest(
      room.data(),
      std::to_chars(room.begin(), room.end(), value, std::chars_format::scientific).ptr);
  if (significant_digits(text) != significant_digits(shortest)) {
    const auto wide = parsed<double>(shortest);
    const bool survives = std::fabs(wide) <= std::numeric_limits<float>::max() &&
                          same_bits(static_cast<float>(wide), value);
    if (survives) return false;
    fmt::print("{} is written as {}\n", shortest, text);
  }
  const auto wide = parsed<double>(text);
  return same_bits(parsed<float>(text), value) && same_bits(static_cast<float>(wide), value) &&
         std::fabs(wide) <= std::numeric_limits<float>::max();
}

size_t count_faults(const std::vector<float>& values, Scratch& scratch) {
  const Tensor tensor(
      TensorType::vector(DType::kFloat32, values.size()),
      SharedBytes{{reinterpret_cast<const char*>(values.data()), values.size() * 4}});
  const std::string text = emit_to_string(
      [&](const Sink& sink) { NumberWriter(tensor, {}).write(0, tensor.shape(), scratch, sink); });
  JsonTree tree(text);
  const JsonValue array = tree.parse(0, text.size()).value;
  std::vector<float> ours(count_elements({&array, 1}));
  read_numbers({&array, 1}, DType::kFloat32, false, text, reinterpret_cast<char*>(ours.data()));

  size_t faults = 0;
  for (size_t i = 0, at = 1; i < values.size(); ++i) {
    const std::string_view token = word_at(text, at);
    at += token.size() + 1;
    if (is_sound(values[i], token) && same_bits(ours.at(i), values[i])) continue;
    if (faults++ == 0) fmt::print("wrong: {:a} is written as {}\n", values[i], token);
  }
  return faults;
}

}  // namespace
}  // namespace tenvert

int main() {
  const tenvert::Chunks patterns = {size_t{1} << 32, size_t{1} << 14};
  std::atomic<size_t> checked = 0;
  std::atomic<size_t> faults = 0;
  tenvert::parallel_for(patterns.count(), [&](size_t chunk, tenvert::Scratch& scratch) {
    std::vector<float> values(patterns.size);
    for (size_t i = 0; i < values.size(); ++i) {
      values[i] = std::bit_cast<float>(static_cast<uint32_t>(patterns.first(chunk) + i));
    }
    if (!std::isfinite(values[0])) return;
    faults += tenvert::count_faults(values, scratch);
    checked += values.size();
  });
  fmt::print("{} values, {} wrong\n", checked.load(), faults.load());
  return faults == 0 ? 0 : 1;
}
