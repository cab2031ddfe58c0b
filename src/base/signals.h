#pragma once

#include <csignal>
#include <deque>
#include <string>
#include <string_view>

namespace tenvert {

inline constexpr std::string_view kInputShrank = "an input file shrank while it was being read";

// Makes a closed pipe and a file size limit ordinary write errors, and a mapped input that
// shrinks a message with exit status 2.
void install_signal_handlers();

// Files and empty folders that are removed, the latest first, when this ends or a fatal signal
// comes. Only one may exist at a time.
class Leftovers {
 public:
  struct Item {
    std::string path;
    const Item* earlier;
  };

  Leftovers() = default;
  Leftovers(const Leftovers&) = delete;
  Leftovers& operator=(const Leftovers&) = delete;
  ~Leftovers();

  void add(std::string path);
  void keep_all();

 private:
  std::deque<Item> items_;
};

// Holds signals back while it lives.
class SignalsBlocked {
 public:
  SignalsBlocked();
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;
  ~SignalsBlocked();

 private:
  sigset_t previous_{};
};

}  // namespace tenvert
