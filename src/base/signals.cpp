#include "base/signals.h"

#include <unistd.h>

#include <atomic>
#include <tuple>

namespace tenvert {
namespace {

std::atomic<const char*> file_to_remove{nullptr};

void remove_file() {
  if (const char* const path = file_to_remove.load()) ::unlink(path);
}

void on_termination(int signal) {
  remove_file();
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void on_bus_error(int /*signal*/) {
  static std::atomic_flag reported;
  // Several threads can touch the lost pages at once; the first one ends the process.
  while (reported.test_and_set()) ::pause();
  remove_file();
  for (const std::string_view part : {{"tenvert: error: "}, kInputShrank, {"\n"}}) {
    std::ignore = ::write(STDERR_FILENO, part.data(), part.size());
  }
  ::_exit(2);
}

}  // namespace

void install_signal_handlers() {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGBUS, on_bus_error);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGXCPU}) {
    // What the caller ignores, as nohup does, stays ignored.
    if (std::signal(signal, on_termination) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

void remove_on_signal(const char* path) { file_to_remove = path; }

SignalsBlocked::SignalsBlocked() {
  sigset_t all;
  sigfillset(&all);
  ::pthread_sigmask(SIG_BLOCK, &all, &previous_);
}

SignalsBlocked::~SignalsBlocked() { ::pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

}  // namespace tenvert
