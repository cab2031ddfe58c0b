#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/room.h"
#include "base/text.h"
#include "encoding/json/block.h"
#include "encoding/json/number_reader.h"
#include "encoding/json/writer.h"
#include "tensor/scalar.h"
#include "tensor/text_builder.h"

namespace tenvert {
namespace {

constexpr std::string_view kNullHelp =
    "some JSON writers print NaN and Infinity as null; write the value itself";

constexpr std::array kCoercibleRemarks = {Remark::kNull,     Remark::kWrongType,
                                          Remark::kFraction, Remark::kOutOfRange,
                                          Remark::kQuoted,   Remark::kWholeFloat};

Hint out_of_range_help(DType dtype, bool inferred) {
  if (dtype == DType::kFloat64) return "correct the value; no dtype is wider";
  return inferred ? Hint("name a dtype that holds it with {}, such as float64", Flag::kDtype)
                  : "correct the value, or use a wider dtype";
}

Finding describe_remark(Remark remark, const std::string& token, DType dtype, bool inferred) {
  const auto make = [](Rule rule, Severity severity, std::string message, Hint help) {
    return Finding{rule, severity, {}, std::move(message), std::move(help)};
  };
  const std::string_view wanted = dtype == DType::kBool ? "true or false"
                                  : is_float(dtype)     ? "a number"
                                                        : "an integer";
  using enum Severity;
  switch (remark) {
    case Remark::kNull:
      return make(Rule::kValueType, kError, fmt::format("expected {}, found null", wanted),
                  kNullHelp);
    case Remark::kWrongType:
      return make(Rule::kValueType, kError, fmt::format("expected {}, found {}", wanted, token),
                  token.find(',') != std::string::npos
                      ? "JSON has no decimal comma, and no commas between digits"
                      : "");
    case Remark::kQuoted:
      return make(Rule::kValueType, kError, fmt::format("expected {}, found {}", wanted, token),
                  "leave out the quotes");
    case Remark::kFraction:
      return make(Rule::kValueType, kError,
                  fmt::format("{} needs an integer, found {}", name_of(dtype), token),
                  "round the value, or use a float dtype");
    case Remark::kOutOfRange:
      return make(Rule::kValueRange, kError,
                  fmt::format("{} is outside the range of {} ({})", token, name_of(dtype),
                              describe_range(dtype)),
                  out_of_range_help(dtype, inferred));
    case Remark::kBareNonFinite:
      return make(Rule::kNonstandardJson, kWarning,
                  fmt::format("a bare {} is not standard JSON", token),
                  "strict parsers refuse it; ProtoJSON has it in quotes");
    case Remark::kWholeFloat:
      return make(
          Rule::kNonstandardJson, kWarning,
          fmt::format("{} is read as an integer, but TF Serving and Triton refuse this form",
                      token),
          "write it without a point or an exponent");
    case Remark::kRoundedInteger:
      return make(
          Rule::kLossy, kError,
          fmt::format("{} would be rounded, since the fractions beside it make it float64", token),
          Hint("keep integers in a tensor of their own, or accept this with {}",
               Option{Flag::kDtype, "float64"}));
  }
  __builtin_unreachable();
}

// What the schema says of one value that is not plainly a number of its dtype.
Finding describe_token(const JsonValue& token, DType dtype, bool inferred) {
  std::array<char, 8> unused{};
  const auto remark = convert_token(token.text(), token.is_string(), dtype, unused.data());
  return describe_remark(remark.value_or(Remark::kQuoted), token.describe(), dtype, inferred);
}

// Decodes as Abseil does: white space and missing padding pass.
std::string decode_leniently(const JsonValue& encoded, const Path& path, size_t position,
                             Coercions& coercions) {
  const auto note = [&](Topic topic) {
    coercions.note({topic, Rule::kValueType, encoded, position});
  };
  if (is_url_safe(encoded.text())) note(Topic::kUrlSafeBase64);
  if (auto bytes = base64_decode(encoded.text())) return std::move(*bytes);
  std::string text(encoded.text());
  std::erase_if(text, is_space);
  note(Topic::kSpacedBase64);
  return decode_base64({JsonKind::kString, encoded.offset(), text.data(), text.size()}, path);
}

// What the schema says, and what a server makes, of one value that is not plainly a string.
Departure text_departure(const Coerced& values) {
  const std::string found = values.token.describe();
  switch (values.topic.value()) {
    case Topic::kOtherAsText:
      return {.what = found + " as a string",
              .help = "send a string, in quotes",
              .fault = "expected a string, found " + found,
              .effect = "hands it to the model as it is"};
    case Topic::kBase64Object:
      return {.what = R"({"b64": ...} as a string)",
              .help = "send a plain string, or other bytes in a binary encoding",
              .effect = "hands it to the model undecoded"};
    default:
      return {.what = found + " as base64",
              .help = "send base64 with + and /, without spaces or line breaks",
              .fault = "expected base64, found " + found};
  }
}

}  // namespace

ElementPath indexed_path(const Path& path, const TensorType& type) {
  return [&](size_t position) { return element_path(path, unravel(position, type.shape())); };
}

bool CellDecoder::judge(const Coerced& values, Departure departure,
                        const ElementPath& path_of) const {
  departure.topic = values.topic;
  departure.rule = values.rule;
  departure.place = {path_of(values.position), values.token.offset()};
  departure.count = values.count;
  return Judge{*dialect_.verdicts, findings_}.report(departure);
}

bool CellDecoder::judge_numbers(std::span<const JsonValue> cells, DType dtype,
                                const ElementPath& path_of, bool inferred, char* out) const {
  const Coercions coercions = coerce(cells, dtype, out);
  bool sound = true;
  for (const Coerced& values : coercions.kinds()) {
    Finding fault = describe_token(values.token, dtype, inferred);
    const Tensor element({dtype, {}},
                         SharedBytes{{out + values.position * item_size(dtype), item_size(dtype)}});
    Departure departure = {.help = std::move(fault.help),
                           .fault = std::move(fault.message),
                           .effect = "the model sees " + format_scalar(element_at(element, 0))};
    // The server need not have the dtype that is inferred here.
    if (!inferred || values.topic)
      departure.what = fmt::format("{} as {}", values.token.describe(), name_of(dtype));
    if (values.rule != Rule::kValueRange && !is_float(dtype))
      departure.help = dtype == DType::kBool ? "send true or false"
                                             : "send an integer, with no quotes, point or exponent";
    sound &= judge(values, std::move(departure), path_of);
  }
  return sound;
}

Remarks CellDecoder::parse(std::span<const JsonValue> cells, DType dtype,
                           const ElementPath& path_of, char* out) const {
  try {
    return read_numbers(cells, dtype, dialect_.quoted_numbers, file_.view, out);
  } catch (DataError& data_error) {
    data_error.finding.place.path = path_of(0).without_index();
    throw;
  }
}

// A server may take what the schema does not, so it must be known what each such value becomes.
bool CellDecoder::needs_coercion(const Remarks& remarks) const {
  const auto is_seen = [&](Remark remark) { return remarks[remark].seen.count > 0; };
  return !dialect_.verdicts->is_strict() && std::ranges::any_of(kCoercibleRemarks, is_seen);
}

// Only a coercion needs `out`.
bool CellDecoder::report(const Remarks& remarks, std::span<const JsonValue> cells, DType dtype,
                         const ElementPath& path_of, bool inferred, char* out) const {
  const bool is_judged = needs_coercion(remarks);
  bool sound = !is_judged || judge_numbers(cells, dtype, path_of, inferred, out);
  for (size_t kind = 0; kind < kRemarkCount; ++kind) {
    const auto remark = static_cast<Remark>(kind);
    const auto& [seen, token] = remarks[remark];
    if (seen.count == 0 || (is_judged && std::ranges::count(kCoercibleRemarks, remark) > 0) ||
        (remark == Remark::kBareNonFinite && dialect_.bare_non_finite) ||
        (remark == Remark::kWholeFloat && dialect_.whole_floats) ||
        (remark == Remark::kRoundedInteger && !inferred)) {
      continue;
    }
    Finding finding = describe_remark(remark, token.describe(), dtype, inferred);
    finding.place = {path_of(seen.first), token.offset()};
    finding.count = seen.count;
    sound = sound && finding.severity != Severity::kError;
    findings_.add(std::move(finding));
  }
  return sound;
}

bool CellDecoder::decode_into(std::span<const JsonValue> cells, const TensorType& type,
                              const Path& path, char* out) const {
  const ElementPath path_of = indexed_path(path, type);
  return report(parse(cells, type.dtype(), path_of, out), cells, type.dtype(), path_of, false, out);
}

CellDecoder::Numbers CellDecoder::decode_numbers(std::span<const JsonValue> cells,
                                                 const TensorType& type, const ElementPath& path_of,
                                                 bool inferred) const {
  const DType dtype = type.dtype();
  std::optional<Room> room = room_on_heap(type.storage_size());
  if (!room && file_.owner && cells.size() == 1 && cells[0].is_run()) {
    const Remarks remarks = parse(cells, dtype, path_of, nullptr);
    if (!needs_coercion(remarks)) {
      return {run_view(cells[0].run(), type, dialect_.quoted_numbers, file_),
              report(remarks, cells, dtype, path_of, inferred, nullptr)};
    }
  }
  if (!room) room = make_room(type.storage_size());
  char* const out = room->bytes.data();
  const bool is_sound =
      report(parse(cells, dtype, path_of, out), cells, dtype, path_of, inferred, out);
  return {{type, room->shared()}, is_sound};
}

std::optional<Tensor> CellDecoder::decode(std::span<const JsonValue> cells, const TensorType& type,
                                          const ElementPath& path_of, bool inferred) const {
  if (is_text(type.dtype())) return decode_text(cells, type, path_of);
  auto [tensor, is_sound] = decode_numbers(cells, type, path_of, inferred);
  return is_sound ? std::optional(std::move(tensor)) : std::nullopt;
}

std::optional<Tensor> CellDecoder::decode_text(std::span<const JsonValue> cells,
                                               const TensorType& type,
                                               const ElementPath& path_of) const {
  TextBuilder<InMemory> text;
  Coercions coercions;
  for_each_token(cells, [&](const JsonValue& token, size_t position) {
    if (token.is_string()) return text.add(token.text());
    const JsonValue* const encoded = base64_member(token);
    coercions.note({encoded != nullptr ? Topic::kBase64Object : Topic::kOtherAsText,
                    Rule::kValueType, token, position});
    if (token.is_scalar()) return text.add(token.text());
    text.add(encoded != nullptr ? decode_leniently(*encoded, path_of(position), position, coercions)
                                : json_text([&](JsonWriter& json) { json.copy(token); }));
  });
  bool sound = true;
  for (const Coerced& values : coercions.kinds())
    sound &= judge(values, text_departure(values), path_of);
  if (!sound) return std::nullopt;
  return std::move(text).finish(type);
}

std::string decode_base64(const JsonValue& text, const Path& path) {
  auto bytes = base64_decode(text.text());
  if (!bytes) {
    refuse(Rule::kValueType, {path, text.offset()}, "expected base64, found " + text.describe(),
           "encode the bytes as base64, without spaces or line breaks");
  }
  return std::move(*bytes);
}

}  // namespace tenvert
