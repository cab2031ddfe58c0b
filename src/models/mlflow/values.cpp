#include "models/mlflow/values.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "base/text.h"
#include "encoding/json/number_token.h"
#include "models/mlflow/dates.h"

namespace tenvert::mlflow {
namespace {

bool is_number_value(const JsonValue& value) { return value.kind() == JsonKind::kNumber; }
bool is_integer_value(const JsonValue& value) {
  return is_number_value(value) && is_integer_token(value.text());
}
bool is_bit(const JsonValue& value) { return value.text() == "0" || value.text() == "1"; }

}  // namespace

void ValueCheck::mismatch(const JsonValue& value, const ColumnType& type, const Path& path,
                          Hint help) const {
  findings_.error(Rule::kValueType, {path, value.offset()},
                  fmt::format("expected {}, found {}", type.describe(), value.describe()),
                  std::move(help));
}

void ValueCheck::check(const JsonValue& value, const ColumnType& type, bool optional,
                       const Path& path) const {
  using enum ColumnType::Kind;
  const bool holds_any = (type.kind == kArray || type.kind == kMap) && type.parts[0].kind == kAny;
  if (type.kind == kAny || (value.is_null() && (optional || holds_any))) return;
  if (type.is_scalar()) return check_scalar(value, type, casts_, path);
  if (type.kind == kArray ? !value.is_array() : !value.is_object())
    return mismatch(value, type, path);
  if (type.kind == kArray) return check_array(value, type.parts[0], optional, path);
  if (type.kind == kMap) {
    for (const JsonMember& member : value.members())
      check(member.value, type.parts[0], optional, member_path(path, member.name()));
  } else if (!optional || !value.members().empty()) {
    check_object(value, type, path);
  }
}

void ValueCheck::check_array(const JsonValue& array, const ColumnType& item, bool optional,
                             const Path& path) const {
  // An embedding need not be taken apart.
  if (item.kind == ColumnType::Kind::kDouble && array.is_run() && array.run().shape.size() == 1 &&
      array.run().has_fractions && !array.run().has_quotes && array.run().literals == 0)
    return;
  const auto items = tree_.expand(array).items();
  if (item.is_scalar()) return check_series(items, item, path);
  for (size_t i = 0; i < items.size(); ++i) check(items[i], item, optional, item_path(path, i));
}

void ValueCheck::check_series(std::span<const JsonValue> values, const ColumnType& type,
                              const Path& path) const {
  using enum ColumnType::Kind;
  // One fraction or null makes doubles of the integers beside it.
  const bool casts =
      casts_ || (type.kind == kDouble && !std::ranges::all_of(values, is_integer_value));
  const bool takes_null = type.kind != kLong && type.kind != kInteger;
  for (size_t i = 0; i < values.size(); ++i) {
    if (!values[i].is_null() || !takes_null)
      check_scalar(values[i], type, casts, item_path(path, i));
  }
}

void ValueCheck::check_object(const JsonValue& object, const ColumnType& type,
                              const Path& path) const {
  std::vector<bool> is_given(type.parts.size());
  for (const JsonMember& member : object.members()) {
    const Path at = member_path(path, member.name());
    if (const ColumnType* const property = type.property(member.name())) {
      is_given[static_cast<size_t>(property - type.parts.data())] = true;
      check(member.value, *property, property->optional, at);
      continue;
    }
    findings_.error(Rule::kUnexpectedInput, {at, member.key.offset()},
                    "the signature has no property " + quote(member.name()) + " here", [&] {
                      std::vector<std::string_view> names;
                      for (const ColumnType& part : type.parts) names.push_back(part.name);
                      return suggest(member.name(), names, "it has");
                    });
  }
  for (size_t i = 0; i < type.parts.size(); ++i) {
    const ColumnType& part = type.parts[i];
    if (is_given[i] || part.optional) continue;
    findings_.error(Rule::kMissingInput, {path, object.offset()},
                    "the property " + quote(part.name) + " is missing",
                    "add it as " + part.describe());
  }
}

void ValueCheck::check_scalar(const JsonValue& value, const ColumnType& type, bool casts,
                              const Path& path) const {
  using enum ColumnType::Kind;
  const DType dtype = type.dtype().value();
  const bool fits = dtype == DType::kBool ? value.kind() == JsonKind::kBool
                    : is_text(dtype)      ? value.is_string()
                    : is_float(dtype)     ? is_number_value(value)
                                          : is_integer_value(value);
  if (!fits) return mismatch(value, type, path);
  const Place place = {path, value.offset()};
  if (type.kind == kLong && !to_integer<int64_t>(value.text()))
    findings_.error(Rule::kValueRange, place, value.describe() + " is outside the range of long");
  if (type.kind == kDatetime) check_date(value.text(), Parser::kPandas, place, findings_);
  if (casts) return;
  if (type.kind == kDouble && is_integer_value(value) && !is_bit(value)) {
    mismatch(value, type, path,
             fmt::format("write {}.0, since MLflow does not cast it here", value.text()));
  } else if (type.kind == kFloat || type.kind == kInteger) {
    findings_.error(
        Rule::kDtypeMismatch, place,
        fmt::format("MLflow reads this number in 64 bits, and does not cast it to {} here",
                    name_of(type.kind)),
        fmt::format("no JSON fits; log the model with {} in its place",
                    name_of(type.kind == kFloat ? kDouble : kLong)));
  } else if (type.kind == kBinary || type.kind == kDatetime) {
    findings_.warn(Rule::kServerRejects, place,
                   fmt::format("with pandas 3, MLflow refuses text as {} here", name_of(type.kind)),
                   "log the model with string in its place");
  }
}

void ValueCheck::check_parameter(const JsonValue& value, const ColumnType& type,
                                 const Path& path) const {
  if (type.kind == ColumnType::Kind::kObject) return check(value, type, false, path);
  if (type.kind == ColumnType::Kind::kArray) {
    if (!value.is_array()) return mismatch(value, type, path);
    size_t index = 0;
    for (const JsonValue& item : tree_.expand(value).items())
      check_parameter(item, type.parts[0], item_path(path, index++));
  } else if (type.kind == ColumnType::Kind::kDatetime && value.is_string()) {
    check_date(value.text(), Parser::kNumpy, {path, value.offset()}, findings_);
  } else if (type.is_scalar() && !value.is_null()) {
    check_scalar(value, type, true, path);
  }
}

}  // namespace tenvert::mlflow
