#include "pipeline/message_source.h"

#include <fmt/format.h>

#include <memory>
#include <utility>

#include "encoding/proto/draft.h"
#include "formats/common/message_io.h"
#include "pipeline/detect_message.h"

namespace tenvert {
namespace {

Entry read_entry(const Schema& schema, Encoding encoding, const SharedBytes& bytes,
                 const ReadContext& context) {
  const MessageCodec& codec = schema.message.value();
  const auto of_values = [&](Bytes wire) -> Entry {
    return {.document = codec.wire->read(wire, context), .schema = &schema, .was_value = true};
  };
  if (codec.wire && encoding == Encoding::kPb) return of_values(bytes.view);
  Decoded decoded = encoding == Encoding::kPb
                        ? decode_in_place(bytes, codec.type, context.findings)
                        : decode_text(bytes.view, codec.type, context.findings);
  if (codec.wire) return of_values(known_fields_as_binary(*decoded.message));
  return read_decoded(schema, std::move(decoded), context);
}

}  // namespace

Entry read_decoded(const Schema& schema, Decoded decoded, const ReadContext& context) {
  Entry entry = {
      .document = read_message(schema, decoded, context), .schema = &schema, .was_message = true};
  if (decoded.is_self_contained) {
    entry.message = std::move(decoded.message);
    entry.borrowed = std::move(decoded.borrowed);
  }
  entry.is_one_row = schema.message_rows() != nullptr;
  return entry;
}

MessageReading start_reading(const Schema& schema, Encoding encoding, const SharedBytes& bytes,
                             const ReadContext& context) {
  MessageReading reading = {&schema, Findings()};
  reading.findings.attempt([&] {
    reading.entry = read_entry(schema, encoding, bytes, context.reporting_to(reading.findings));
  });
  return reading;
}

std::optional<Entry> finish_reading(MessageReading reading, const ReadContext& context,
                                    Access access, bool names_schema) {
  const auto& wire = reading.schema->message.value().wire;
  if (reading.entry && wire && access.rows_as_text == Access::RowsAsText::kNever) {
    const bool is_decoded = reading.findings.attempt(
        [&] { wire->decode(reading.entry->document, context.reporting_to(reading.findings)); });
    if (!is_decoded) reading.entry.reset();
  }
  for (Finding finding : reading.findings.all()) {
    if (names_schema) finding.message += fmt::format(" (read as {})", reading.schema->name);
    context.findings.add(std::move(finding));
  }
  return std::move(reading.entry);
}

void open_message(Encoding encoding, const ReadContext& context, Source& source) {
  const bool is_detected = source.format.schema == nullptr;
  // Detecting the schema already reads the message, so the first read reuses that result.
  const auto first = std::make_shared<std::optional<MessageReading>>();
  if (is_detected) {
    const MessageReading& reading =
        first->emplace(detect_message(encoding, context.input.content, context));
    if (reading.schema == nullptr) {
      if (reading.findings.has(Rule::kAmbiguousFormat)) source.format.encoding = encoding;
      throw DataError(reading.findings.all().at(0));
    }
    source.format.schema = reading.schema;
  }
  source.format.encoding = encoding;
  source.read = [first, &schema = *source.format.schema, encoding, is_detected,
                 &input = context.input, options = context.options](
                    Access access, Findings& findings, const EntryVisitor& visit) {
    yield_entry(std::nullopt, findings, visit, [&](Findings& own) {
      const ReadContext reading = {input, options, own};
      return finish_reading(*first ? *std::exchange(*first, std::nullopt)
                                   : start_reading(schema, encoding, input.content, reading),
                            reading, access, is_detected && encoding == Encoding::kPb);
    });
  };
}

}  // namespace tenvert
