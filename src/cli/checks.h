#pragma once

#include "cli/arguments.h"
#include "formats/options.h"

namespace tenvert {

// What --signature, --expect and --max-size ask of a request.
class Checks {
 public:
  // Throws Failure, also for a model that cannot be read.
  explicit Checks(const Arguments& arguments);

  const Expectation* expected() const { return expected_ ? &*expected_ : nullptr; }

  void check_tensors(const Contents& contents, Findings& findings) const;
  // `size` gives that of the whole in `format`; each document of a stream is measured alone.
  void check_size(const Contents& contents, Format format, const std::function<size_t()>& size,
                  Findings& findings) const;

 private:
  std::optional<Expectation> expected_;
  std::optional<size_t> max_size_;
};

// "1.5MiB", "10 MB" or "2000". Throws Failure.
size_t parse_size(std::string_view text);

}  // namespace tenvert
