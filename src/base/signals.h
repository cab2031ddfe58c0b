#pragma once

#include <csignal>
#include <string_view>

namespace tenvert {

inline constexpr std::string_view kInputShrank = "an input file shrank while it was being read";

// Makes a closed pipe and a file size limit ordinary write errors, and a mapped input that
// shrinks a message with exit status 2.
void install_signal_handlers();

// Names the one file that a fatal signal removes first, or none.
void remove_on_signal(const char* path);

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
