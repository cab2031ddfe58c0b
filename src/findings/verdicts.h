// A reader states how its input departs from the schema, and a column of verdicts says whether that
// is an error, a warning or nothing.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "findings/finding.h"
#include "findings/topic.h"

namespace tenvert {

// kDoesNotApply leaves the verdict to the schema.
enum class Answer : uint8_t { kDoesNotApply, kTakes, kChanges, kRefuses };

struct Departure {
  std::optional<Topic> topic;  // unset if every server refuses the input
  Rule rule;
  Place place;
  std::string what;  // follows "Triton refuses"; if empty, `fault` is used
  Hint help;
  std::string fault;   // the schema's objection, if it has one: "expected an integer, found 2.5"
  std::string effect;  // if a server changes it: "the model sees 2"
  size_t count = 1;
};

// One server's answers. Without a server it is the strict column, in which the schema decides all.
struct Verdicts {
  std::string_view server;  // the server's name in messages
  std::array<Answer, kTopicCount> answers{};
  bool keeps_last_key = false;  // when an object repeats a key

  // The values are to be written, so a value that the server would change is an error.
  bool forbids_changed_values = false;

  bool is_strict() const { return server.empty(); }
  Answer answer(Topic topic) const { return answers.at(static_cast<size_t>(topic)); }
  // What the server itself does. Without a server, both methods return false.
  bool takes(Topic topic) const { return answer(topic) == Answer::kTakes; }
  bool refuses(Topic topic) const { return answer(topic) == Answer::kRefuses; }
};

inline constexpr Verdicts kStrictVerdicts;

// Turns departures into findings. What the server takes and the schema does not is a warning.
struct Judge {
  const Verdicts& verdicts;
  Findings& findings;

  // These methods add the finding, if there is one, and return false for an error.
  bool report(const Departure& departure) const;
  bool report(std::optional<Topic> topic, Rule rule, const Place& place, const std::string& what,
              const Hint& help = {}, const std::string& fault = {},
              const std::string& effect = {}) const;
  bool report(Topic topic, const Finding& fault, const std::string& what = {},
              const std::string& effect = {}) const;

  // Like report(), but throws an error.
  void require(std::optional<Topic> topic, Rule rule, const Place& place, const std::string& what,
               const Hint& help, const std::string& fault = {}) const;
};

}  // namespace tenvert
