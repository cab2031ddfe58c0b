#include "base/signals.h"
#include "cli/command.h"
#include "cli/console.h"

int main(int argc, char** argv) {
  tenvert::install_signal_handlers();
  const tenvert::Exit status = tenvert::run({argv + 1, argv + argc});
  tenvert::stop_progress();
  return static_cast<int>(status);
}
