#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "encoding/json/number_token.h"
#include "servers/body.h"

namespace tenvert {
namespace {

void check_step(const Body& body, const JsonValue& step, const SpecIndex& inputs) {
  for (const JsonMember& input : step.members()) {
    const TensorSpec* const spec = inputs.find(input.name());
    const JsonValue* const content =
        input.value.is_array() ? &input.value : input.value.find("content");
    if (spec == nullptr || !spec->dtype || !is_float(*spec->dtype) || content == nullptr ||
        !content->is_array()) {
      continue;
    }
    const auto values = body.tree.expand(*content).items();
    const auto whole = std::ranges::find_if(values, [](const JsonValue& value) {
      return value.kind() == JsonKind::kNumber && is_integer_token(value.text());
    });
    if (is_small_float(*spec->dtype)) {
      body.checker.findings.error(
          Rule::kUnsupportedDtype, {spec->name, content->offset()},
          fmt::format("Triton's perf_analyzer refuses {} as numbers", name_of(*spec->dtype)),
          R"(send its bytes, as {"b64": ...})");
    } else if (whole != values.end()) {
      body.checker.findings.error(Rule::kValueType, {spec->name, whole->offset()},
                                  fmt::format("Triton's perf_analyzer refuses {} as {}",
                                              whole->text(), name_of(*spec->dtype)),
                                  fmt::format("write it with a point, as {}.0", whole->text()));
    }
  }
}

}  // namespace

void check_perf_steps(const Body& body) {
  const Signature* const signature = body.signature({});
  const JsonValue* const data = body.value.find("data");
  if (signature == nullptr || data == nullptr) return;
  const SpecIndex inputs(*signature, Role::kRequest);
  for (const JsonValue& item : data->items()) {
    for (const JsonValue& step : item.is_array() ? item.items() : std::span(&item, 1))
      check_step(body, step, inputs);
  }
}

}  // namespace tenvert
