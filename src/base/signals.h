#pragma once

#include <csignal>
#include <deque>
#include <string>
#include <string_view>

namespace tenvert {

inline constexpr std::string_view kInputShrank = "an input file shrank while it was being read";

// Turns a closed pipe and a file size limit into ordinary write errors. If a mapped input shrinks,
// the program prints a message and exits with status 2.
void install_signal_handlers();

// Removes files and empty folders, the latest first, on destruction or on a fatal signal. Only one
// instance may exist at a time.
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

// Blocks signals for the lifetime of the object.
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
