#pragma once

#include <span>
#include <string>
#include <vector>

namespace tenvert {

struct NameChange {
  std::string from;
  std::string to;  // equals `from` for a name that must stay
};

// A few values of --rename that, in this order, make every change and no other. No `to` is another
// name's `from`.
std::vector<std::string> rename_rules(std::span<const NameChange> changes);

// Literal text as the REGEX and as the TEXT of a --rename.
std::string as_rename_pattern(std::string_view text);
std::string as_rename_text(std::string_view text);

}  // namespace tenvert
