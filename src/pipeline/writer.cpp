#include "pipeline/writer.h"

#include <fmt/format.h>
#include <google/protobuf/message.h>

#include "base/spool.h"
#include "base/text.h"
#include "containers/tfrecord.h"
#include "encoding/json/node_writer.h"
#include "encoding/proto/draft.h"
#include "encoding/proto/reflection.h"
#include "formats/common/message_io.h"
#include "formats/table.h"
#include "ops/merge.h"

namespace tenvert {
namespace {

// One document on its way to one schema and encoding.
class Encoder {
 public:
  Encoder(Entry entry, const Target& target, Format format, Findings& findings)
      : entry_(std::move(entry)),
        how_(target.adaptation),
        context_{*format.schema, format.encoding.value(), target.options, findings},
        schema_(*format.schema),
        findings_(findings) {
    how_.target = name_of(format);
    how_.role = schema_.role;
    how_.same_schema = entry_.schema == format.schema;
  }

  Emitter file() { return schema_.file.value().write(adapted(schema_.capacity), context_); }

  Emitter message() {
    return context_.encoding == Encoding::kPb ? draft().binary(findings_) : draft().text(findings_);
  }

  JsonBody json() {
    if (!schema_.json) return draft().json(findings_);
    return schema_.json->write(adapted(schema_.capacity_in(context_.encoding)), context_);
  }

  Emitter row_lines() {
    Capacity rows_only = schema_.capacity;
    rows_only.fields = {};
    Node root = adapted(rows_only).root;
    check_rows(root);
    return [root = std::move(root)](const Sink& sink) { write_row_lines(sink, root); };
  }

 private:
  Document adapted(const Capacity& capacity) {
    if (entry_.was_message && entry_.schema->message.value().text_is_bytes && schema_.json &&
        is_json(context_.encoding)) {
      bytes_to_text(entry_.document);
    }
    return adapt(std::move(entry_.document), capacity, how_, findings_);
  }

  // Within one schema the very message that was read is written, so nothing is added or dropped.
  Draft transcoded() {
    if (context_.encoding != Encoding::kPb && has_unknown_fields(*entry_.message)) {
      entry_.document.fields.push_back({Meaning::kEnvelope, "the fields that only pb keeps"});
    }
    drop_fields(
        entry_.document, [](const Field& field) { return field.meaning != Meaning::kEnvelope; },
        how_, findings_);
    return Draft(entry_.message);
  }

  Draft draft() {
    const bool transcodes = how_.same_schema && entry_.message && !context_.options.values;
    if (!transcodes) entry_.document = adapted(schema_.capacity);
    Draft draft =
        transcodes ? transcoded() : schema_.message.value().write(entry_.document, context_);
    write_slots(draft.as<Message>(), entry_.document, context_);
    if (draft.is_empty())
      refuse(Rule::kEmptyInput, {}, "there is nothing to write as " + how_.target);
    return draft;
  }

  Entry entry_;
  Adaptation how_;
  const WriteContext context_;
  const Schema& schema_;
  Findings& findings_;
};

JsonLayout layout_of(const Target& target) {
  const bool is_pretty = target.options.pretty && target.format.encoding != Encoding::kJsonl;
  return is_pretty ? JsonLayout::kPretty : JsonLayout::kCompact;
}

// A format that holds one document takes a list as a tree, unless that document is a call.
class SingleWriter : public Writer {
 public:
  explicit SingleWriter(const Target& target) : target_(target) {}

  void add(Entry entry, Findings& /*findings*/) override {
    if (++count_ == 1) {
      first_ = std::move(entry);
    } else if (target_.format.schema->role == Role::kData) {
      others_.push_back(std::move(entry.document));
    }
  }

  Emitter finish(Findings& findings) override {
    if (count_ == 1) return encode(std::move(first_), target_, findings);
    if (others_.empty()) {
      refuse(Rule::kSeveralTensors, {},
             fmt::format("{} holds one message, and there are {}", name_of(target_.format),
                         with_commas(count_)),
             "pick one, as in --select '[0]', or write jsonl or tf-warmup");
    }
    others_.insert(others_.begin(), std::move(first_.document));
    // Their fields go as a whole or not at all, and that is reported later.
    Findings conflicts;
    Document list = as_one_list(std::move(others_), conflicts);
    if (!target_.format.schema->capacity.fields.empty()) findings.merge(conflicts);
    return encode({std::move(list)}, target_, findings);
  }

 private:
  const Target& target_;
  size_t count_ = 0;
  Entry first_;
  std::vector<Document> others_;
};

// An array of documents, or a line for each.
class JsonListWriter : public Writer {
 public:
  explicit JsonListWriter(const Target& target)
      : target_(target),
        as_array_(target.format.encoding != Encoding::kJsonl),
        sink_(spool_.sink()),
        json_(sink_, layout_of(target)) {
    if (as_array_) json_.open('[');
  }

  void add(Entry entry, Findings& findings) override {
    Encoder(std::move(entry), target_, target_.format, findings).json()(json_);
    if (!as_array_) json_.end_line();
  }

  Emitter finish(Findings& /*findings*/) override {
    if (as_array_) {
      json_.close(']');
      json_.end_line();
    }
    json_.flush();
    return emitter_of(std::move(spool_).finish());
  }

 private:
  const Target& target_;
  const bool as_array_;
  Spool spool_;
  const Sink sink_;
  JsonWriter json_;
};

class LogWriter : public Writer {
 public:
  explicit LogWriter(const Target& target)
      : target_(target), log_(target.format.schema->log.value()) {}

  void add(Entry entry, Findings& findings) override {
    const Emitter message =
        Encoder(std::move(entry), target_, {log_.usual, Encoding::kPb}, findings).message();
    write_record(log_.wrap(*log_.usual, emit_to_string(message)), spool_.sink());
    ++records_;
  }

  Emitter finish(Findings& findings) override {
    log_.check_count(records_, findings);
    return emitter_of(std::move(spool_).finish());
  }

 private:
  const Target& target_;
  const LogCodec& log_;
  Spool spool_;
  size_t records_ = 0;
};

}  // namespace

bool holds_several_calls(Format format) {
  return format.encoding == Encoding::kJsonl || format.schema->log;
}

std::unique_ptr<Writer> Writer::make(const Target& target, bool is_list) {
  if (target.format.schema->log) return std::make_unique<LogWriter>(target);
  if (is_list && is_json(target.format.encoding.value()))
    return std::make_unique<JsonListWriter>(target);
  return std::make_unique<SingleWriter>(target);
}

Emitter encode(Entry entry, const Target& target, Findings& findings) {
  const auto& [schema, encoding] = target.format;
  if (schema->log) {
    LogWriter writer(target);
    writer.add(std::move(entry), findings);
    return writer.finish(findings);
  }
  Encoder encoder(std::move(entry), target, target.format, findings);
  if (schema->file) return encoder.file();
  if (!is_json(encoding.value())) return encoder.message();
  if (encoding == Encoding::kJsonl && schema->rows() != nullptr) return encoder.row_lines();
  return [body = encoder.json(), layout = layout_of(target)](const Sink& sink) {
    JsonWriter json(sink, layout);
    body(json);
    json.end_line();
    json.flush();
  };
}

}  // namespace tenvert
