#include <fmt/format.h>

#include <utility>

#include "base/text.h"
#include "encoding/json/block.h"
#include "encoding/json/number_reader.h"
#include "tensor/text_builder.h"

namespace tenvert {
namespace {

constexpr std::string_view kNullHelp =
    "some JSON writers print NaN and Infinity as null; write the value itself";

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
      return make(Rule::kNonstandardJson, kWarning,
                  fmt::format("{} is read as an integer, but the server refuses this form", token),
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

}  // namespace

ElementPath indexed_path(const Path& path, const TensorType& type) {
  return [&](size_t position) { return element_path(path, unravel(position, type.shape())); };
}

bool CellDecoder::decode_numbers(std::span<const JsonValue> cells, DType dtype,
                                 const ElementPath& path_of, bool inferred, char* out) const {
  Remarks remarks;
  try {
    remarks = read_numbers(cells, dtype, dialect_.quoted_numbers, file_, out);
  } catch (DataError& data_error) {
    data_error.finding.place.path = path_of(0).without_index();
    throw;
  }
  bool sound = true;
  for (size_t kind = 0; kind < kRemarkCount; ++kind) {
    const auto remark = static_cast<Remark>(kind);
    const auto& [seen, token] = remarks[remark];
    if (seen.count == 0 || (remark == Remark::kBareNonFinite && dialect_.bare_non_finite) ||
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
  return decode_numbers(cells, type.dtype(), indexed_path(path, type), false, out);
}

std::optional<Tensor> CellDecoder::decode(std::span<const JsonValue> cells, const TensorType& type,
                                          const ElementPath& path_of, bool inferred) const {
  if (is_text(type.dtype())) return decode_text(cells, type, path_of);
  Buffer buffer;
  if (!decode_numbers(cells, type.dtype(), path_of, inferred,
                      buffer.reserve(type.storage_size()))) {
    return std::nullopt;
  }
  return Tensor(type, std::move(buffer).share(type.storage_size()));
}

std::optional<Tensor> CellDecoder::decode_text(std::span<const JsonValue> cells,
                                               const TensorType& type,
                                               const ElementPath& path_of) const {
  TextBuilder<InMemory> text;
  for (const JsonValue& cell : cells) {
    if (const JsonValue* const encoded = base64_member(cell)) {
      text.add(decode_base64(*encoded, path_of(text.count())));
    } else if (cell.is_string()) {
      text.add(cell.text());
    } else {
      findings_.error(Rule::kValueType, {path_of(text.count()), cell.offset()},
                      "expected a string, found " + (cell.is_run() ? "numbers" : cell.describe()));
      return std::nullopt;
    }
  }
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
