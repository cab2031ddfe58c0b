#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

namespace tenvert {

// Wrong usage, or a file that cannot be read or written: exit status 2. Bad data is a Finding.
class Failure : public std::runtime_error {
 public:
  explicit Failure(const std::string& message, std::string help = {})
      : std::runtime_error(message), help_(std::move(help)) {}

  static Failure from_errno(std::string_view action, int code, std::string help = {}) {
    return Failure(std::string(action) + ": " + std::generic_category().message(code),
                   std::move(help));
  }

  const std::string& help() const { return help_; }

  // The path, if the cause is that there is no such file.
  std::string missing_file;

 private:
  std::string help_;
};

}  // namespace tenvert
