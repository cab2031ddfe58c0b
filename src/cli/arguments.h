#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ops/compare.h"
#include "report/summary.h"

namespace tenvert {

enum class Exit { kDone = 0, kInvalid = 1, kTrouble = 2 };

// The command line, as it was typed.
struct Arguments {
  using Text = std::optional<std::string>;
  using Texts = std::vector<std::string>;

  Texts operands;
  size_t threads = 0;
  std::string color = "auto";
  bool json = false;
  bool strict = false;

  Text from, dtype, shape;
  Texts select;
  Text slice, reshape, cast;
  bool lossy = false;

  std::string output = "-";
  Text to, values;
  Texts set;
  bool pretty = false;
  bool compress = false;

  Text signature, signature_name, max_size;
  Texts expect;
  Texts ignore;
  std::string report = "text";

  SummaryOptions summary;
  Tolerance tolerance;
  Texts dim;
  uint64_t seed = 0;
};

// Parses the command line, runs the command and reports its Failure.
Exit run(const std::vector<std::string>& words);

Exit convert_command(const Arguments& arguments);
Exit inspect_command(const Arguments& arguments);
Exit validate_command(const Arguments& arguments);
Exit diff_command(const Arguments& arguments);
Exit signature_command(const Arguments& arguments);
Exit sample_command(const Arguments& arguments);
Exit formats_command(const Arguments& arguments);
Exit explain_command(const Arguments& arguments);
Exit completion_command(const Arguments& arguments);

}  // namespace tenvert
