// The IQ types pick each four or eight elements from a grid, which is a subset of a lattice.
#pragma once

#include <array>
#include <cstdint>

#include "formats/gguf/grid_gaps.h"

namespace tenvert::gguf {

// Read as digits, lowest first, the points of a grid are rising numbers from 0. `gaps` has the
// step to each next one: a to z are 1 to 26, A to Z are 27 to 52, and + adds 52 to what follows.
template <size_t Points, size_t Width, size_t Base>
consteval auto grid_of(std::string_view gaps, std::array<int8_t, Base> levels) {
  std::array<std::array<int8_t, Width>, Points> grid{};
  size_t number = 0;
  size_t points = 0;
  const auto add_point = [&] {
    size_t digits = number;
    for (int8_t& element : grid[points++]) {
      element = levels[digits % Base];
      digits /= Base;
    }
  };
  add_point();
  for (const char gap : gaps) {
    number += static_cast<size_t>(gap == '+' ? 52 : gap >= 'a' ? gap - 'a' + 1 : gap - 'A' + 27);
    if (gap != '+') add_point();
  }
  return grid;
}

inline constexpr std::array<int8_t, 3> kIq2Levels = {8, 25, 43};

inline constexpr auto kIq1Grid = grid_of<2048, 8, 3>(kIq1Gaps, {-1, 0, 1});
inline constexpr auto kIq2XxsGrid = grid_of<256, 8>(kIq2XxsGaps, kIq2Levels);
inline constexpr auto kIq2XsGrid = grid_of<512, 8>(kIq2XsGaps, kIq2Levels);
inline constexpr auto kIq2SGrid = grid_of<1024, 8>(kIq2SGaps, kIq2Levels);
inline constexpr auto kIq3XxsGrid =
    grid_of<256, 4, 8>(kIq3XxsGaps, {4, 12, 20, 28, 36, 44, 52, 62});
inline constexpr auto kIq3SGrid = grid_of<512, 4, 8>(kIq3SGaps, {1, 3, 5, 7, 9, 11, 13, 15});

}  // namespace tenvert::gguf
