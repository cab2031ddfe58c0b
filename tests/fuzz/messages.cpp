// The dynamic path: messages of .proto files that have every kind of field.

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "encoding/json/tree.h"
#include "encoding/json/writer.h"
#include "encoding/proto/decoded.h"
#include "encoding/proto/draft.h"
#include "formats/table.h"
#include "fuzz/harnesses.h"

namespace tenvert::fuzz {
namespace {

constexpr std::array kMessageEncodings = {Encoding::kPb, Encoding::kJson, Encoding::kTxtpb};

// The first is of every_field.proto, and the second of every_field2.proto.
constexpr auto kSeedMessages = std::to_array<std::string_view>({
    R"({"oneFloat": -0.0, "oneSint64": "-3", "oneBytes": "/w==", "colours": ["RED", 9],
        "manyDouble": [0.5, "NaN"], "unpackedSfixed32": [1, -2], "byInt64": {"-1": 0.5},
        "byBool": {"true": 1}, "byString": {"k": {"chosenNull": null}}, "maybeInt": 0,
        "other-name": "é", "lineItems": [{"sku": "a", "unitVector": [1, 0]}],
        "dense": {"shape": [2], "values": [1, 2]},
        "details": [{"@type": "type.googleapis.com/every.Every", "chosenText": "x"},
                    {"@type": "type.googleapis.com/google.protobuf.Duration", "value": "-1.5s"}],
        "madeAt": "2026-01-02T03:04:05.25+01:00", "mask": "a.bC,d", "nothing": {},
        "extra": {"tags": ["x", null, 1.5, {"on": true}]}, "lists": [[1, 2]], "wrappedInt64": "7"})",
    R"({"oneInt32": 0, "colour": "DARK", "packedColours": ["RED"], "manyBool": [true],
        "levels": {"a": "HIGH"}, "byNumber": {"-1": {"sku": ""}}, "chosenNumber": 1,
        "header": {"id": 1, "inner": {"oneString": "a"}}, "line": [{"amounts": [0.5]}],
        "any": {"@type": "type.googleapis.com/every2.Item", "sku": "a"},
        "[every2.extra_floats]": [1.5], "[every2.extragroup]": {"flag": true},
        "[every2.Scope.others]": [{"[every2.extra_number]": "-1"}]})",
});

const std::shared_ptr<const Schema>& users_schema(size_t variant) {
  static const std::array schemas = {
      load_message({{TESTDATA "/messages/every_field.proto"}, {}, "every.Every"}),
      load_message({{TESTDATA "/messages/every_field2.proto"}, {}, "every2.Every"})};
  return schemas.at(variant / kMessageEncodings.size() % schemas.size());
}

Encoding users_encoding(size_t variant) {
  return kMessageEncodings.at(variant % kMessageEncodings.size());
}

// Returns nothing if the encoding cannot hold the message.
std::optional<std::string> encode_message(const Decoded& decoded, Encoding encoding) {
  Draft draft(decoded.message, decoded.borrowed);
  Findings findings;
  std::string bytes;
  findings.attempt([&] {
    if (encoding == Encoding::kJson) {
      const JsonBody body = std::move(draft).json(findings);
      bytes = json_text(body);
    } else if (encoding == Encoding::kPb) {
      const Rope rope = std::move(draft).binary(findings);
      bytes = emit_to_string(rope);
    } else {
      bytes = emit_to_string(std::move(draft).text(findings));
    }
  });
  return findings.has_errors() ? std::nullopt : std::optional(bytes);
}

std::string transcode(Bytes bytes, const MessageType& type, Encoding from, Encoding to) {
  Findings findings;
  JsonTree tree(bytes);
  std::optional<std::string> written;
  findings.attempt([&] {
    written =
        encode_message(from == Encoding::kJson
                           ? decode_json(tree, tree.parse(0, bytes.size()).value, type, findings)
                       : from == Encoding::kPb ? decode_in_place({bytes}, type, findings)
                                               : decode_text(bytes, type, findings),
                       to);
  });
  require(written && !findings.has_errors(), "a message that was written can be read", bytes);
  return written.value_or("");
}

}  // namespace

bool read_users_message(Case input) {
  const auto& schema = users_schema(input.variant);
  const WholeFile file(input.body,
                       {.from = {schema.get(), users_encoding(input.variant)}, .message = schema});
  report_findings(input, file.findings, file.input);
  if (file.findings.has_errors()) return false;
  const MessageType& type = schema->message.value().type;
  const Encoding to = users_encoding(input.choose(kMessageEncodings.size()));
  for (const Entry& entry : file.entries) {
    const auto written = encode_message({entry.message, entry.borrowed}, to);
    if (!written) continue;
    // The first writing may sort a map, or drop an unknown field or the payload of a NaN.
    const std::string binary = transcode(*written, type, to, Encoding::kPb);
    const std::string again = transcode(binary, type, Encoding::kPb, to);
    require(transcode(again, type, to, Encoding::kPb) == binary, "a message reads back the same",
            again);
  }
  return true;
}

std::vector<Sample> users_message_samples() {
  std::vector<Sample> samples;
  for (size_t variant = 0; variant < kSeedMessages.size() * kMessageEncodings.size(); ++variant) {
    samples.push_back({"every." + std::to_string(variant),
                       transcode(kSeedMessages.at(variant / kMessageEncodings.size()),
                                 users_schema(variant)->message.value().type, Encoding::kJson,
                                 users_encoding(variant))});
  }
  return samples;
}

}  // namespace tenvert::fuzz
