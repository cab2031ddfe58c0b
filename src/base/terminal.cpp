#include "base/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

namespace tenvert {

bool is_terminal(int fd) { return ::isatty(fd) != 0; }

std::optional<size_t> terminal_width(int fd) {
  winsize window{};
  if (::ioctl(fd, TIOCGWINSZ, &window) != 0 || window.ws_col == 0) return std::nullopt;
  return window.ws_col;
}

}  // namespace tenvert
