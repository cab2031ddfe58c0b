#pragma once

#include "encoding/json/value.h"
#include "findings/finding.h"
#include "servers/rules.h"

namespace tenvert {

// A way in which a request departs from the protocol. Servers differ on what they do with it.
struct Deviation {
  Rule rule;  // if it is refused
  Place place;
  std::string what;  // follows "Triton refuses"
  Hint help;
  std::string effect;  // if it is changed: "the model sees 44"
  size_t count = 1;
};

// Turns deviations into findings that name one server, as in "Triton refuses ...".
struct ServerChecker {
  const Server& server;
  Findings& findings;

  // An error, a warning or nothing, as the table in rules.cpp says. Returns whether the server goes
  // on.
  bool report(Topic topic, Deviation deviation) const;
  // For what every server treats alike, so that the table has no row for it. As in Findings,
  // `error` goes on, and `refuse` throws.
  void error(Deviation deviation) const;
  [[noreturn]] void refuse(Deviation deviation) const;
  void warn(Deviation deviation) const;

  // The member that the server's parser keeps of those with this key, even if it is null.
  const JsonValue* find_member(const JsonValue& object, std::string_view key) const;
  // Reports other keys than `known`, and warns of repeated and misspelt ones.
  void check_keys(const JsonValue& object, std::span<const std::string_view> known,
                  const Path& path) const;
  // Returns whether JSON can hold the dtype; `name` is how the request spells it.
  bool check_json_dtype(DType dtype, std::string_view name, const Place& place) const;
};

}  // namespace tenvert
