#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "base/hint.h"

namespace tenvert {

// Wrong usage, or a file that cannot be read or written: exit status 2. Bad data is a Finding.
class UsageError : public std::runtime_error {
 public:
  explicit UsageError(const std::string& message, Hint help = {})
      : std::runtime_error(message), help_(std::move(help)) {}

  static UsageError from_errno(std::string_view action, int code, Hint help = {}) {
    return UsageError(std::string(action) + ": " + std::generic_category().message(code),
                      std::move(help));
  }

  const Hint& help() const { return help_; }

  // The path, if the cause is that there is no such file.
  std::string missing_file;

 private:
  Hint help_;
};

}  // namespace tenvert
