#include "servers/values.h"

#include <fmt/format.h>

#include <cmath>
#include <map>

#include "encoding/json/block.h"
#include "encoding/json/number_reader.h"
#include "servers/coercion.h"
#include "tensor/scalar.h"
#include "tensor/text_builder.h"

namespace tenvert {
namespace {

template <class Visit>
void for_each_token(std::span<const JsonValue> cells, Visit visit) {
  size_t position = 0;
  for (const JsonValue& cell : cells) {
    if (!cell.is_run()) {
      visit(cell, position++);
      continue;
    }
    const Bytes text = cell.run().text;
    for (size_t at = 0; at < text.size(); ++at) {
      const std::string_view word = word_at(text, at);
      if (word.empty()) continue;
      const JsonKind kind = word == "null"                      ? JsonKind::kNull
                            : word == "true" || word == "false" ? JsonKind::kBool
                                                                : JsonKind::kNumber;
      visit(JsonValue(kind, cell.offset() + at, word.data(), word.size()), position++);
      at += word.size();
    }
  }
}

// The values that are not plainly of their dtype. The first of each kind is reported, with a count.
class CoercedValues {
 public:
  void note(const Coercion& coercion, const JsonValue& token, size_t position) {
    ++kinds_.try_emplace({coercion.topic, coercion.rule}, Alike{coercion, token, position})
          .first->second.count;
  }

  // Returns whether the server takes them all.
  bool report(const ServerChecker& checker, const Tensor& values, const Path& path) const {
    bool is_taken = true;
    for (const auto& [key, alike] : kinds_) {
      const auto& [coercion, token, position, count] = alike;
      Deviation deviation = {coercion.rule,
                             {indexed_path(path, values.type())(position), token.offset()},
                             fmt::format("{} as {}", token.describe(), name_of(values.dtype())),
                             coercion.rule == Rule::kValueRange
                                 ? fmt::format("send a value from {}, or use a wider dtype",
                                               describe_range(values.dtype()))
                                 : std::string(coercion.help),
                             is_text(values.dtype())
                                 ? "hands it to the model undecoded"
                                 : "the model sees " + format_scalar(element_at(values, position)),
                             count};
      if (coercion.topic) {
        is_taken = checker.report(*coercion.topic, std::move(deviation)) && is_taken;
      } else {
        checker.error(std::move(deviation));
        is_taken = false;
      }
    }
    return is_taken;
  }

 private:
  struct Alike {
    Coercion coercion;
    JsonValue token;
    size_t position;
    size_t count = 0;
  };
  std::map<std::pair<std::optional<Topic>, Rule>, Alike> kinds_;
};

// As Abseil does: white space and missing padding pass.
std::optional<std::string> decode_standard_base64(std::string_view encoded) {
  std::string text(encoded);
  std::erase_if(text, is_space);
  const size_t length = text.find_last_not_of('=') + 1;
  const bool is_padded_well = length == text.size() || text.size() == (length + 3) / 4 * 4;
  if (!is_padded_well || text.find_first_of("-_") != std::string::npos) return std::nullopt;
  return base64_decode(text);
}

Tensor read_strings(const ServerChecker& checker, std::span<const JsonValue> cells,
                    const TensorType& type, CoercedValues& coerced) {
  const bool decodes = checker.server.behavior(Topic::kBase64Object).answer == Answer::kTakes;
  TextBuilder<InMemory> text;
  for_each_token(cells, [&](const JsonValue& token, size_t position) {
    const JsonValue* const encoded = base64_member(token);
    if (encoded != nullptr && decodes) {
      const auto bytes = decode_standard_base64(encoded->text());
      if (!bytes) {
        coerced.note(
            {Topic::kUrlSafeBase64, "send base64 with + and /, no prefix and no surplus ="},
            *encoded, position);
      }
      return text.add(bytes.value_or(""));
    }
    if (encoded != nullptr) {
      coerced.note(
          {Topic::kBase64Object, "send a plain string, or other bytes in a binary encoding"}, token,
          position);
    } else if (!token.is_string()) {
      coerced.note({Topic::kOtherAsText, "send a string, in quotes"}, token, position);
    }
    text.add(token.text());
  });
  return std::move(text).finish(type);
}

Tensor read_reals(const ServerChecker& checker, Bytes file, std::span<const JsonValue> cells,
                  const TensorType& type, CoercedValues& coerced) {
  Buffer buffer;
  char* const out = buffer.reserve(type.storage_size());
  Remarks remarks = read_numbers(cells, type.dtype(), false, file, out);
  // Each parser's view of NaN is checked on the whole text.
  if (is_float(type.dtype())) remarks.entries[static_cast<size_t>(Remark::kBareNonFinite)] = {};
  if (std::ranges::any_of(remarks.entries, [](const auto& each) { return each.seen.count > 0; })) {
    const size_t size = item_size(type.dtype());
    for_each_token(cells, [&](const JsonValue& token, size_t position) {
      if (const auto coercion = coerce(checker.server, token, type.dtype(), out + position * size))
        coerced.note(*coercion, token, position);
    });
  }
  return {type, std::move(buffer).share(type.storage_size())};
}

void check_bare_number(const ServerChecker& checker, std::string_view word, size_t at,
                       Topic non_finite) {
  const auto read_double = [&](double& value) {
    return convert_token(word, false, DType::kFloat64, reinterpret_cast<char*>(&value));
  };
  double value = 0;
  const bool is_strict = checker.server.refuses(non_finite);
  if (word.find_first_of("NI") != std::string_view::npos) {
    const Deviation bare = {
        Rule::kServerRejects,
        {"", at},
        fmt::format("a bare {} in this JSON", word),
        is_strict
            ? Hint("send a finite number, or the gRPC message of {}",
                   Option{Flag::kTo, checker.server.id == ServerId::kVertex ? "vertex-request:pb"
                                                                            : "oip-request:pb"})
            : "write NaN, Infinity or -Infinity"};
    const bool is_short = word.ends_with("Inf") || word == "-NaN";
    if (checker.report(non_finite, bare) && is_short) checker.error(bare);
  } else if (const auto remark = read_double(value); remark == Remark::kOutOfRange && is_strict) {
    checker.error({Rule::kValueRange, {"", at}, quote(word) + ", which no double holds"});
  } else if (remark == Remark::kRoundedInteger) {
    checker.report(Topic::kLargeInteger, {Rule::kLossy,
                                          {"", at},
                                          "the integer " + quote(word),
                                          "send it as a string, or use :rawPredict",
                                          fmt::format("the model sees {:.0f}", value)});
  }
}

}  // namespace

std::optional<Tensor> read_as_server(const ServerChecker& checker, const JsonTree& tree,
                                     std::span<const JsonValue> cells, const TensorType& type,
                                     const Path& path) {
  CoercedValues coerced;
  const Tensor values = is_text(type.dtype())
                            ? read_strings(checker, cells, type, coerced)
                            : read_reals(checker, tree.text(), cells, type, coerced);
  return coerced.report(checker, values, path) ? std::optional(values) : std::nullopt;
}

size_t check_bare_numbers(const ServerChecker& checker, Bytes text, size_t begin,
                          Topic non_finite) {
  constexpr size_t kExactDigits = 15;
  size_t depth = 0;
  size_t at = begin;
  do {
    const char c = text[at];
    if (is_word_character(c)) {
      const size_t start = at;
      bool has_point = false;
      bool has_letter = false;
      for (; at < text.size() && is_word_character(text[at]); ++at) {
        has_point = has_point || text[at] == '.';
        has_letter = has_letter || text[at] > '9';
      }
      const std::string_view word = text.substr(start, at - start);
      if ((has_letter || (!has_point && word.size() > kExactDigits)) && is_number_token(word))
        check_bare_number(checker, word, start, non_finite);
      continue;
    }
    if (c == '"') {
      for (++at; at < text.size() && text[at] != '"'; ++at) at += text[at] == '\\' ? 1U : 0U;
    }
    if (c == '[' || c == '{') ++depth;
    if (c == ']' || c == '}') --depth;
    ++at;
  } while (depth > 0 && at < text.size());
  return at;
}

}  // namespace tenvert
