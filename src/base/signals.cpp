#include "base/signals.h"

#include <unistd.h>

#include <atomic>
#include <tuple>
#include <utility>

namespace tenvert {
namespace {

std::atomic<const Leftovers::Item*> latest_leftover{nullptr};

void remove_leftovers() {
  for (const auto* item = latest_leftover.load(); item != nullptr; item = item->earlier) {
    if (::unlink(item->path.c_str()) != 0) ::rmdir(item->path.c_str());
  }
}

void on_termination(int signal) {
  remove_leftovers();
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void on_bus_error(int /*signal*/) {
  static std::atomic_flag reported;
  // Several threads can touch the lost pages at once; the first one ends the process.
  while (reported.test_and_set()) ::pause();
  remove_leftovers();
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

Leftovers::~Leftovers() {
  remove_leftovers();
  latest_leftover = nullptr;
}

void Leftovers::add(std::string path) {
  latest_leftover = &items_.emplace_back(Item{std::move(path), latest_leftover.load()});
}

void Leftovers::keep_all() {
  latest_leftover = nullptr;
  items_.clear();
}

SignalsBlocked::SignalsBlocked() {
  sigset_t all;
  sigfillset(&all);
  ::pthread_sigmask(SIG_BLOCK, &all, &previous_);
}

SignalsBlocked::~SignalsBlocked() { ::pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

}  // namespace tenvert
