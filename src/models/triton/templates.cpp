#include "models/triton/templates.h"

#include <algorithm>

#include "base/text.h"

namespace tenvert {
namespace {

// The template that `text` starts with; empty if there is none.
std::string_view leading_template(std::string_view text) {
  constexpr size_t kLongest = 200;
  if (!text.starts_with("${")) return {};
  const size_t end = text.substr(0, kLongest).find_first_of("{}\"\n", 2);
  return end != std::string_view::npos && end > 2 && text[end] == '}' ? text.substr(0, end + 1)
                                                                      : std::string_view();
}

}  // namespace

UnfilledTemplates find_templates(Bytes config_text) {
  UnfilledTemplates found;
  char open_quote = 0;
  for (size_t i = 0; i < config_text.size(); ++i) {
    const char c = config_text[i];
    if (const std::string_view name = leading_template(config_text.substr(i)); !name.empty()) {
      found.all.error(
          Rule::kBadModel, {{}, i}, "the template " + quote(name) + " is not filled in",
          "put its value there, or check the config that your script makes of this one");
      found.breaks_syntax = found.breaks_syntax || open_quote == 0;
      i += name.size() - 1;
    } else if (open_quote != 0) {
      if (c == '\\') ++i;
      if (c == open_quote || c == '\n') open_quote = 0;
    } else if (c == '"' || c == '\'') {
      open_quote = c;
    } else if (c == '#') {
      i = std::min(config_text.find('\n', i), config_text.size());
    }
  }
  return found;
}

bool has_template(std::string_view value) {
  return !leading_template(value.substr(std::min(value.find("${"), value.size()))).empty();
}

}  // namespace tenvert
