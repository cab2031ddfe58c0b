#pragma once

#include <cstddef>
#include <optional>

namespace tenvert {

inline constexpr int kStandardOutput = 1;
inline constexpr int kStandardError = 2;

bool is_terminal(int fd);

// In columns. Empty if this is no terminal, or one that does not tell.
std::optional<size_t> terminal_width(int fd);

}  // namespace tenvert
