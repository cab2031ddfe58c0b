#include "encoding/proto/json_checks.h"

#include <fmt/format.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include <bit>
#include <cmath>
#include <functional>
#include <string_view>

#include "encoding/proto/any.h"
#include "encoding/proto/reflection.h"
#include "encoding/proto/well_known.h"
#include "encoding/proto/whole_message.h"

namespace tenvert {
namespace {

constexpr std::string_view kOtherEncodings = "write pb or txtpb, which hold it";

class JsonChecker {
 public:
  JsonChecker(const Message& outermost, Findings& findings)
      : outermost_(outermost), findings_(findings) {}

  void prepare(Message& message, const Attachments& attached, const Path& path, size_t depth) {
    const auto check = [&](const Message& inner, const std::function<Path()>& at, size_t below) {
      const Descriptor& type = *inner.GetDescriptor();
      const JsonForm form = json_form(type);
      if (form == JsonForm::kValue) check_value(inner, attached, at);
      if (form == JsonForm::kAny) check_any(inner, attached, at(), below);
      if (form == JsonForm::kString && !well_known_string(inner, attached)) {
        refuse(Rule::kValueRange, {at()},
               fmt::format("JSON has no form for this {}", std::string_view(type.name())),
               well_known_help(type));
      }
    };
    normalize(
        message, attached, findings_,
        {.order = MapOrder::kAsGiven, .path = path, .depth = depth, .check_well_known = check});
  }

 private:
  void check_value(const Message& value, const Attachments& attached,
                   const std::function<Path()>& path) {
    const FieldDescriptor& number = *value.GetDescriptor()->field(1);
    if (!std::isfinite(std::bit_cast<double>(number_bits(value, number)))) {
      refuse(Rule::kValueRange, {path()},
             "in JSON, the number of a Value cannot be " + number_text(value, number),
             kOtherEncodings);
    }
    if (!value.GetReflection()->HasField(value, &number) &&
        present_fields(value, attached).empty()) {
      findings_.error(Rule::kLossy, {path()}, "a Value of no kind would become null in JSON",
                      kOtherEncodings);
    }
  }

  void check_any(const Message& any, const Attachments& attached, const Path& path, size_t depth) {
    if (present_fields(any, attached).empty()) return;
    // The reader of the Any, or else the pass below, reports the rest.
    Findings repeated;
    const Path inner = member_path(path, "value");
    Decoded payload;
    try {
      payload = unpack_any(any, attached, outermost_, repeated);
    } catch (DataError& fault) {
      fault.finding.place.path = joined_path(inner, fault.finding.place.path);
      throw;
    }
    if (!unknown_records(*payload.message).empty())
      findings_.warn(Rule::kLossy, {path}, "the unknown fields within the Any are dropped",
                     "write pb or txtpb, which keep them");
    prepare(*payload.message, payload.borrowed, inner, depth + 1);
  }

  const Message& outermost_;
  Findings& findings_;
};

}  // namespace

void prepare_for_json(Message& message, const Attachments& attached, Findings& findings) {
  JsonChecker(message, findings).prepare(message, attached, {}, 0);
}

}  // namespace tenvert
