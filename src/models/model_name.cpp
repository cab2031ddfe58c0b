#include "models/model_name.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace tenvert {

void check_model_name(const Document& document, const Expectation& expected, Findings& findings) {
  const auto field = std::ranges::find(document.fields, FieldKind::kModelName, &Field::kind);
  if (document.role != Role::kRequest || field == document.fields.end() ||
      expected.model_name.empty() || field->text() == expected.model_name) {
    return;
  }
  findings.error(Rule::kWrongModel, {field->name},
                 fmt::format("the request is for the model {}, and this one is {}",
                             quote(field->text()), quote(expected.model_name)),
                 "correct the name, or check it against that model");
}

}  // namespace tenvert
