// Whatever is written as a message is detected and read as the same data, or the writer warned.

#include <fmt/format.h>

#include <array>
#include <random>
#include <string>
#include <vector>

#include "encoding/json/writer.h"
#include "support/helpers.h"

namespace tenvert::test {
namespace {

// Prose, control characters, and pieces of other formats.
std::string any_text(std::mt19937_64& random) {
  constexpr auto kPieces = std::to_array<std::string_view>(
      {"Hi!",      "\n",       "\r\n", "\t",      " ",
       "OKab",     "é",        "{",    "[",       "\"",
       ",",        "serve",    "FP32", "a: 1",    "\x08\x01",
       "\x12\x02", "\x0a\x01", "\x1a", "WEBPVP8", "0123456789012345678901234567890123"});
  std::string text;
  for (size_t left = random() % 5; left > 0; --left) {
    text += random() % 4 == 0 ? std::string(1, static_cast<char>(random() % 128))
                              : std::string(kPieces.at(random() % kPieces.size()));
  }
  return json_text([&](JsonWriter& json) { json.string(text); });
}

std::string any_value(std::mt19937_64& random) {
  switch (random() % 6) {
    case 0:
      return std::to_string(random() % 3);
    case 1:
      return fmt::format("[{}.5, 0]", random() % 3);
    case 2:
      return "[" + any_text(random) + "]";
    default:
      return any_text(random);
  }
}

std::string any_body(std::mt19937_64& random) {
  const std::string name = any_text(random);
  const std::string text = any_text(random);
  std::string value = any_value(random);
  switch (random() % 8) {
    case 0:
      return fmt::format(R"({{"instances": [{}], "endpoint": {}}})", value, text);
    case 1:
      return fmt::format(R"({{"instances": [{{{}: {}}}]}})", name, value);
    case 2:
      return fmt::format(R"({{"predictions": [{}], "deployedModelId": {}}})", value, text);
    case 3:
      return fmt::format(R"({{"predictions": [{{{}: {}}}]}})", name, value);
    case 4:
      return fmt::format(R"({{"inputs": {{{}: {}}}, "signature_name": {}}})", name, value, text);
    case 5:
      return fmt::format(R"({{"results": [[[{}, 0.5], [{}, 0.0]]]}})", name, text);
    case 6:
      return fmt::format(R"({{"model_name": {}, "id": {}, "outputs": [{{"name": {},
          "datatype": "BYTES", "shape": [1], "data": [{}]}}]}})",
                         text, name, name, text);
    default:
      return value;
  }
}

// The name of a lone tensor does not count, as in `diff`.
bool have_same_data(const Outcome& a, const Outcome& b) {
  const std::vector<Leaf> left = a.tensors();
  const std::vector<Leaf> right = b.tensors();
  if (left.size() == 1 && right.size() == 1) return identical(left[0].tensor, right[0].tensor);
  return a.held() == b.held();
}

}  // namespace

TEST_CASE("a message with any text in its strings and names is detected, or the writer warned") {
  std::mt19937_64 random(2);
  size_t written = 0;
  size_t warned = 0;
  for (int round = 0; round < 200; ++round) {
    const std::string body = any_body(random);
    const Outcome input = read(body);
    if (input.findings.has_errors()) continue;
    for (const Schema* schema : all_schemas()) {
      if (!schema->message) continue;
      constexpr std::array kEncodings = {Encoding::kPb,       Encoding::kPb,
                                         Encoding::kTxtpb,    Encoding::kGrpc,
                                         Encoding::kTfrecord, Encoding::kDelimited};
      const Format format = {schema, kEncodings.at(random() % kEncodings.size())};
      INFO(body, " as ", name_of(format));
      Findings findings;
      const std::string bytes = write(input.entries.at(0).document, format, findings);
      if (findings.has_errors()) continue;
      ++written;
      const Outcome told = read(bytes, {format});
      CHECK_MESSAGE(!told.findings.has_errors(), told.said());
      const Outcome detected = read(bytes);
      const bool is_same = !detected.findings.has_errors() && have_same_data(detected, told);
      const bool has_warned = findings.has(Rule::kAmbiguousFormat);
      // Whatever their text, these have the bytes of an Example and of a sequence.
      warned +=
          has_warned && schema->name != "tf-sequence-example" && schema->name != "onnx-optional";
      CHECK_MESSAGE((is_same || has_warned), name_of(detected.format), " ", detected.said());
    }
  }
  CHECK(written > 1500);
  CHECK(warned * 100 < written);
}

}  // namespace tenvert::test
