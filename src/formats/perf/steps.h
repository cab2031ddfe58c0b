// The lists of steps in perf_analyzer's file: {"data": [STEP, ...]}, or a list for each sequence.
// "validation_data" has the expected outputs in the same form.
#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "encoding/json/tree.h"
#include "formats/options.h"

namespace tenvert {

inline constexpr std::array<std::string_view, 2> kStepLists = {"data", "validation_data"};

constexpr std::string_view steps_key(Role side) {
  return kStepLists.at(side == Role::kResponse ? 1 : 0);
}

struct StepList {
  std::vector<JsonValue> steps;
  size_t sequences = 0;
};

// The steps of the side that the options name. Refuses a body without any.
StepList list_steps(JsonTree& tree, const JsonValue& body, const ReadOptions& options);

// Reports a fault that Triton would not mind, since perf_analyzer parses the file itself.
void report_for_perf(const Judge& judge, Rule rule, const Place& place, const std::string& what,
                     const Hint& help);

// As StepsCodec::open.
std::vector<JsonValue> open_steps(JsonTree& tree, const JsonValue& body,
                                  const ReadContext& context);

}  // namespace tenvert
