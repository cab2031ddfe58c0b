#include "encoding/proto/well_known.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>
#include <google/protobuf/util/field_mask_util.h>
#include <google/protobuf/util/time_util.h>

#include <algorithm>
#include <cstdint>
#include <initializer_list>

#include "base/text.h"
#include "encoding/proto/reflection.h"

namespace tenvert {
namespace {

using google::protobuf::FieldMask;
using google::protobuf::util::FieldMaskUtil;
using google::protobuf::util::TimeUtil;

bool has_fields(const Descriptor& type, std::initializer_list<FieldDescriptor::Type> kinds,
                bool are_repeated = false) {
  int index = 0;
  return static_cast<size_t>(type.field_count()) == kinds.size() &&
         std::ranges::all_of(kinds, [&](FieldDescriptor::Type kind) {
           const FieldDescriptor& field = *type.field(index++);
           return field.number() == index && field.type() == kind &&
                  field.is_repeated() == are_repeated;
         });
}

// A Timestamp or a Duration.
struct SecondsAndNanos {
  int64_t seconds;
  int32_t nanos;

  bool is_timestamp() const {
    return seconds >= TimeUtil::kTimestampMinSeconds && seconds <= TimeUtil::kTimestampMaxSeconds &&
           nanos >= 0 && nanos < kSecond;
  }
  bool is_duration() const {
    return seconds >= TimeUtil::kDurationMinSeconds && seconds <= TimeUtil::kDurationMaxSeconds &&
           nanos > -kSecond && nanos < kSecond && !(seconds < 0 && nanos > 0) &&
           !(seconds > 0 && nanos < 0);
  }
  template <class Concrete>
  std::string text() const {
    Concrete message;
    message.set_seconds(seconds);
    message.set_nanos(nanos);
    return TimeUtil::ToString(message);
  }

  static constexpr int32_t kSecond = 1'000'000'000;
};

// Takes ".25" off the front of `text`. Returns nothing for a fraction that nanoseconds do not hold.
std::optional<int32_t> take_nanos(std::string_view& text) {
  if (!text.starts_with('.')) return 0;
  text.remove_prefix(1);
  std::string digits(take_digits(text));
  if (digits.empty() || digits.size() > 9) return std::nullopt;
  digits.resize(9, '0');
  return static_cast<int32_t>(to_integer<int64_t>(digits).value());
}

// TimeUtil would take spaces and a second sign, and overflow.
std::optional<SecondsAndNanos> parse_duration(std::string_view text) {
  const int sign = text.starts_with('-') ? -1 : 1;
  if (sign < 0) text.remove_prefix(1);
  const auto seconds = to_integer<int64_t>(take_digits(text));
  const auto nanos = take_nanos(text);
  if (!seconds || !nanos || text != "s") return std::nullopt;
  const SecondsAndNanos span = {sign * *seconds, sign * *nanos};
  return span.is_duration() ? std::optional(span) : std::nullopt;
}

bool is_date_and_time(std::string_view text) {
  constexpr std::string_view kPattern = "9999-99-99T99:99:99";
  const auto fits = [](char c, char wanted) { return wanted == '9' ? is_digit(c) : c == wanted; };
  return std::ranges::equal(text, kPattern, fits) && !text.starts_with("0000");
}

// Takes "Z" or "+05:30" off the end of `text`, and returns it in seconds.
std::optional<int64_t> take_zone(std::string_view& text) {
  const size_t start = text.find_last_of("Z+-");
  if (start == std::string_view::npos) return std::nullopt;
  const std::string_view zone = text.substr(start);
  text.remove_suffix(zone.size());
  if (zone == "Z") return 0;
  if (zone.size() != 6 || zone[0] == 'Z' || zone[3] != ':') return std::nullopt;
  const auto hours = to_integer<int64_t>(zone.substr(1, 2));
  const auto minutes = to_integer<int64_t>(zone.substr(4));
  if (!hours || !minutes || *hours > 23 || *minutes > 59) return std::nullopt;
  return (zone[0] == '-' ? -60 : 60) * (*hours * 60 + *minutes);
}

// TimeUtil would cut a long fraction, stop at a NUL, and abort where the zone leads out of range.
std::optional<SecondsAndNanos> parse_timestamp(std::string_view text) {
  const auto zone = take_zone(text);
  const std::string_view local = text.substr(0, text.find('.'));
  text.remove_prefix(local.size());
  const auto nanos = take_nanos(text);
  google::protobuf::Timestamp parsed;
  if (!zone || !nanos || !text.empty() || !is_date_and_time(local) ||
      !TimeUtil::FromString(std::string(local) + "Z", &parsed)) {
    return std::nullopt;
  }
  const SecondsAndNanos time = {parsed.seconds() - *zone, *nanos};
  return time.is_timestamp() ? std::optional(time) : std::nullopt;
}

// FieldMaskUtil would drop an empty path.
std::optional<FieldMask> parse_field_mask(std::string_view text) {
  FieldMask mask;
  const bool is_whole = FieldMaskUtil::FromJsonString(std::string(text), &mask) &&
                        (text.empty() || mask.paths_size() == std::ranges::count(text, ',') + 1);
  return is_whole ? std::optional(mask) : std::nullopt;
}

std::optional<std::string> field_mask_string(const Tensor& paths) {
  FieldMask mask;
  paths.for_each_text([&](std::string_view path) { mask.add_paths(std::string(path)); });
  std::string text;
  if (!FieldMaskUtil::ToJsonString(mask, &text)) return std::nullopt;
  const auto again = parse_field_mask(text);
  if (!again || !std::ranges::equal(again->paths(), mask.paths())) return std::nullopt;
  return text;
}

}  // namespace

JsonForm json_form(const Descriptor& type) {
  using enum FieldDescriptor::Type;
  const auto form_if = [](bool fits, JsonForm form) { return fits ? form : JsonForm::kObject; };
  switch (type.well_known_type()) {
    case Descriptor::WELLKNOWNTYPE_UNSPECIFIED:
      return JsonForm::kObject;
    case Descriptor::WELLKNOWNTYPE_ANY:
      return form_if(has_fields(type, {TYPE_STRING, TYPE_BYTES}), JsonForm::kAny);
    case Descriptor::WELLKNOWNTYPE_FIELDMASK:
      return form_if(has_fields(type, {TYPE_STRING}, true), JsonForm::kString);
    case Descriptor::WELLKNOWNTYPE_DURATION:
    case Descriptor::WELLKNOWNTYPE_TIMESTAMP:
      return form_if(has_fields(type, {TYPE_INT64, TYPE_INT32}), JsonForm::kString);
    case Descriptor::WELLKNOWNTYPE_VALUE:
      return form_if(has_fields(type, {TYPE_ENUM, TYPE_DOUBLE, TYPE_STRING, TYPE_BOOL, TYPE_MESSAGE,
                                       TYPE_MESSAGE}),
                     JsonForm::kValue);
    case Descriptor::WELLKNOWNTYPE_LISTVALUE:
    case Descriptor::WELLKNOWNTYPE_STRUCT:
      return form_if(has_fields(type, {TYPE_MESSAGE}, true), JsonForm::kCollection);
    default:
      return form_if(type.field_count() == 1 && !type.field(0)->is_repeated() &&
                         type.field(0)->message_type() == nullptr,
                     JsonForm::kWrapper);
  }
}

bool is_null_value(const FieldDescriptor& field) {
  return field.enum_type() != nullptr &&
         field.enum_type()->full_name() == "google.protobuf.NullValue";
}

std::optional<std::string> well_known_string(const Message& message, const Attachments& attached) {
  const Descriptor& type = *message.GetDescriptor();
  if (type.well_known_type() == Descriptor::WELLKNOWNTYPE_FIELDMASK)
    return field_mask_string(field_content(message, *type.field(0), attached));
  const SecondsAndNanos time = {static_cast<int64_t>(number_bits(message, *type.field(0))),
                                static_cast<int32_t>(number_bits(message, *type.field(1)))};
  if (type.well_known_type() == Descriptor::WELLKNOWNTYPE_DURATION) {
    if (time.is_duration()) return time.text<google::protobuf::Duration>();
  } else if (time.is_timestamp()) {
    return time.text<google::protobuf::Timestamp>();
  }
  return std::nullopt;
}

bool parse_well_known(std::string_view text, Message& message) {
  const Descriptor& type = *message.GetDescriptor();
  const auto& reflection = *message.GetReflection();
  if (type.well_known_type() == Descriptor::WELLKNOWNTYPE_FIELDMASK) {
    const auto mask = parse_field_mask(text);
    if (!mask) return false;
    for (const std::string& path : mask->paths())
      reflection.AddString(&message, type.field(0), path);
    return true;
  }
  const auto time = type.well_known_type() == Descriptor::WELLKNOWNTYPE_DURATION
                        ? parse_duration(text)
                        : parse_timestamp(text);
  if (!time) return false;
  reflection.SetInt64(&message, type.field(0), time->seconds);
  reflection.SetInt32(&message, type.field(1), time->nanos);
  return true;
}

std::string_view well_known_help(const Descriptor& type) {
  switch (type.well_known_type()) {
    case Descriptor::WELLKNOWNTYPE_FIELDMASK:
      return R"(a FieldMask is like "userId,item.sku" in JSON, for the paths user_id and item.sku)";
    case Descriptor::WELLKNOWNTYPE_DURATION:
      return R"(a Duration is like "1.5s" in JSON: up to 10,000 years, to the nanosecond)";
    default:
      return R"(a Timestamp is like "2026-01-02T03:04:05.25Z" in JSON: in the years 1 to 9999, )"
             "to the nanosecond";
  }
}

}  // namespace tenvert
