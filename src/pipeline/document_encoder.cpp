#include "pipeline/document_encoder.h"

#include <fmt/format.h>
#include <google/protobuf/message.h>

#include "base/text.h"
#include "encoding/json/node_writer.h"
#include "encoding/proto/whole_message.h"
#include "formats/common/message_io.h"
#include "formats/table.h"
#include "pipeline/json_read_back.h"

namespace tenvert {

DocumentEncoder::DocumentEncoder(Entry entry, const Target& target, Format format,
                                 Findings& findings)
    : entry_(std::move(entry)),
      how_(target.adaptation),
      context_{*format.schema, format.encoding.value(), target.options,
               findings,       entry_.has_bare_numbers, target.adaptation.expected},
      schema_(*format.schema),
      findings_(findings) {
  how_.target = name_of(format);
  how_.role = schema_.role;
  how_.takes_ragged_rows = schema_.takes_ragged_rows;
  how_.same_schema = entry_.schema != nullptr && entry_.schema->shares_fields_with(schema_);
  how_.takes_json = schema_.rows() != nullptr;
  how_.takes_any_column = schema_.is_table && schema_.role == Role::kRequest &&
                          mlflow_signature(how_.expected) != nullptr;
}

Emitter DocumentEncoder::file() {
  return schema_.file.value().write(adapted(schema_.capabilities), context_);
}

Emitter DocumentEncoder::message() {
  if (!splits_into_messages())
    return context_.encoding == Encoding::kTxtpb ? text() : Emitter(binary());
  const RowEncoder rows = row_messages();
  if (rows.count > 1) {
    refuse(Rule::kSeveralTensors, {},
           fmt::format("{} holds one row, and there are {}", how_.target, with_commas(rows.count)),
           Hint("write a .tfrecord file, or pick a row with {}", Option{Flag::kSlice, ":1"}));
  }
  Draft only(decode_binary(rows.encode(0), schema_.message.value().type, findings_).message);
  return context_.encoding == Encoding::kTxtpb ? std::move(only).text(findings_)
                                               : Emitter(std::move(only).binary(findings_));
}

RowEncoder DocumentEncoder::row_messages() {
  const Node columns = adapted(schema_.capabilities).root;
  if (!holds_values(columns))
    refuse(Rule::kEmptyInput, {}, "there is no value to write as " + how_.target);
  return schema_.message_rows()->write(columns, findings_);
}

std::vector<JsonBody> DocumentEncoder::json() {
  const bool is_body =
      schema_.json && (context_.encoding != Encoding::kProtojson || schema_.message.value().wire);
  if (is_body) {
    const Document document = adapted(schema_.capabilities_in(Encoding::kJson));
    if (context_.encoding == Encoding::kProtojson) {
      // The reader of this JSON makes a message of it, and so loses what the message would lose.
      Findings losses({Rule::kRagged, Rule::kNonstandardJson});
      schema_.message.value().wire.value().write(
          document, {schema_, Encoding::kPb, context_.options, losses});
      findings_.merge(losses);
    }
    if (!entry_.index) check_body_reads_back(document, context_);
    return {schema_.json->write(document, context_)};
  }
  if (!splits_into_messages()) return {draft().json(findings_)};
  // Each row's message is parsed only as it is written.
  const auto rows = std::make_shared<const RowEncoder>(row_messages());
  std::vector<JsonBody> bodies;
  for (size_t row = 0; row < rows->count; ++row) {
    bodies.emplace_back([rows, row, &type = schema_.message.value().type](JsonWriter& json) {
      Findings none;
      Draft(decode_binary(rows->encode(row), type, none).message).json(none)(json);
    });
  }
  return bodies;
}

JsonBody DocumentEncoder::steps() {
  Capabilities steps_only = schema_.capabilities;
  steps_only.fields = {};
  return schema_.steps()->write(adapted(steps_only), context_);
}

Emitter DocumentEncoder::row_lines() {
  Capabilities rows_only = schema_.capabilities;
  rows_only.fields = {};
  Node root = adapted(rows_only).root;
  check_rows(root, findings_);
  Emitter lines = [root = std::move(root)](const Sink& sink) { write_row_lines(sink, root); };
  check_lines_read_back(lines, {&schema_, Encoding::kJsonl}, findings_);
  return lines;
}

Emitter DocumentEncoder::json_with_payload() {
  return schema_.json.value().write_with_payload(adapted(schema_.capabilities_in(Encoding::kJson)),
                                                 context_);
}

Document DocumentEncoder::adapted(const Capabilities& capabilities) {
  Document& document = entry_.document;
  const bool writes_text =
      schema_.json ? is_json(context_.encoding) : schema_.file && schema_.file->is_text;
  if (entry_.was_message && entry_.schema->message.value().text_is_bytes && writes_text) {
    bytes_to_text(document.root, document.name);
  }
  how_.spells_out_rows = schema_.is_table || (writes_text && schema_.states_no_dtypes);
  // A lone Example is one row to a format of rows.
  const bool wants_rows = capabilities.layout == Layout::kRows &&
                          schema_.message_rows() == nullptr && schema_.role != Role::kData;
  if (entry_.is_one_row && wants_rows) document.root = as_one_row(std::move(document.root));
  return adapt(std::move(document), capabilities, how_, findings_);
}

bool DocumentEncoder::splits_into_messages() const {
  if (schema_.message_rows() == nullptr || entry_.is_one_row) return false;
  const Schema* const from = entry_.schema;
  return is_framed(context_.encoding) || context_.encoding == Encoding::kJsonl ||
         (from != nullptr && (from->capabilities.layout == Layout::kRows || from->is_table));
}

Rope DocumentEncoder::binary() {
  const auto& wire = schema_.message.value().wire;
  return wire ? wire->write(adapted(schema_.capabilities), context_) : draft().binary(findings_);
}

Emitter DocumentEncoder::text() {
  const MessageCodec& codec = schema_.message.value();
  return codec.wire ? binary_as_text(binary(), codec.type) : draft().text(findings_);
}

// Within one schema the very message that was read is written, so nothing is added or dropped.
Draft DocumentEncoder::transcoded() {
  const bool is_pb = context_.encoding == Encoding::kPb || is_framed(context_.encoding);
  if (!is_pb && !unknown_records(*entry_.message).empty()) {
    entry_.document.fields.push_back({FieldKind::kEnvelope, "the fields that only pb keeps"});
  }
  drop_fields(
      entry_.document, [](const Field& field) { return field.kind != FieldKind::kEnvelope; }, how_,
      findings_);
  return Draft(entry_.message, std::move(entry_.borrowed));
}

Draft DocumentEncoder::draft() {
  const MessageCodec& codec = schema_.message.value();
  const bool transcodes = entry_.schema == &schema_ && entry_.message && !context_.options.values;
  if (!transcodes) entry_.document = adapted(schema_.capabilities);
  Draft draft = transcodes ? transcoded() : codec.write(entry_.document, context_);
  if (schema_.is_users()) {
    codec.set_fields(entry_.document, context_, draft);
    return draft;
  }
  write_slots(draft.as<Message>(), entry_.document, context_);
  if (draft.is_empty())
    refuse(Rule::kEmptyInput, {}, "there is nothing to write as " + how_.target);
  return draft;
}

}  // namespace tenvert
