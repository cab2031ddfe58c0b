#include "pipeline/list_writer.h"

#include <fmt/format.h>

#include "base/spool.h"
#include "base/text.h"
#include "containers/grpc.h"
#include "containers/tfrecord.h"
#include "encoding/json/writer.h"
#include "encoding/proto/delimited.h"
#include "formats/table.h"
#include "ops/merge.h"
#include "pipeline/document_encoder.h"
#include "pipeline/read_back.h"

namespace tenvert {
namespace {

JsonLayout layout_of(const Target& target) {
  const bool is_pretty = target.options.pretty && target.format.encoding != Encoding::kJsonl;
  return is_pretty ? JsonLayout::kPretty : JsonLayout::kCompact;
}

// A format that holds one document takes a list as a tree, unless that document is a call.
class SingleWriter : public ListWriter {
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
             Hint("pick one, as in {}, or write jsonl or tf-warmup", Option{Flag::kSelect, "[0]"}));
    }
    others_.insert(others_.begin(), std::move(first_.document));
    // The documents' fields go as a whole or not at all, and their loss is reported later.
    Findings conflicts;
    Document list = as_one_list(std::move(others_), conflicts);
    if (!target_.format.schema->capabilities.fields.empty()) findings.merge(conflicts);
    return encode({std::move(list)}, target_, findings);
  }

 private:
  const Target& target_;
  size_t count_ = 0;
  Entry first_;
  std::vector<Document> others_;
};

// An array of documents, or a line for each.
class JsonListWriter : public ListWriter {
 public:
  explicit JsonListWriter(const Target& target)
      : target_(target),
        as_array_(target.format.encoding == Encoding::kJson),
        sink_(spool_.sink()),
        json_(sink_, layout_of(target)) {
    if (as_array_) json_.open('[');
  }

  void add(Entry entry, Findings& findings) override {
    for (const JsonBody& body :
         DocumentEncoder(std::move(entry), target_, target_.format, findings).json()) {
      body(json_);
      if (!as_array_) json_.end_line();
    }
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

// One object, whose list has the steps of all the documents.
class StepsWriter : public ListWriter {
 public:
  explicit StepsWriter(const Target& target)
      : target_(target), sink_(spool_.sink()), json_(sink_, layout_of(target)) {
    json_.open('{');
    json_.key(target.format.schema->steps()->key).open('[');
  }

  void add(Entry entry, Findings& findings) override {
    DocumentEncoder(std::move(entry), target_, target_.format, findings).steps()(json_);
  }

  Emitter finish(Findings& /*findings*/) override {
    json_.close(']');
    json_.close('}');
    json_.end_line();
    json_.flush();
    return emitter_of(std::move(spool_).finish());
  }

 private:
  const Target& target_;
  Spool spool_;
  const Sink sink_;
  JsonWriter json_;
};

void write_framed(Encoding framing, size_t size, const Emitter& message, const Sink& sink) {
  if (framing == Encoding::kGrpc) return write_frame(size, message, sink);
  if (framing == Encoding::kDelimited) return write_delimited(size, message, sink);
  write_record(size, message, sink);
}

Emitter framed(Rope message, Encoding framing) {
  const size_t size = message.size();
  return std::bind_front(write_framed, framing, size, Emitter(std::move(message)));
}

Emitter framed(RowEncoder messages, Encoding framing) {
  return [messages = std::move(messages), framing](const Sink& sink) {
    const Chunks batches = {
        messages.count,
        std::clamp<size_t>(
            (size_t{256} << 10) / (messages.count > 1 ? messages.encode(0).size() + 1 : 1), 1,
            1024)};
    parallel_ordered(batches.count(), [&](size_t batch, Scratch&) -> OrderedStep {
      std::string bytes = emit_to_string([&](const Sink& to) {
        for (size_t i = 0; i < batches.length(batch); ++i) {
          const std::string row = messages.encode(batches.first(batch) + i);
          write_framed(
              framing, row.size(), [&](const Sink& inner) { inner(row); }, to);
        }
      });
      return [&sink, bytes = std::move(bytes)] { sink(bytes); };
    });
  };
}

Emitter encode_messages(Entry entry, const Target& target, Findings& findings) {
  const Encoding encoding = target.format.encoding.value();
  // A file of messages is detected by its first ones.
  const bool reads_back = entry.index.value_or(0) == 0 && entry.first_row == 0 &&
                          may_go_undetected(entry.document, target.format);
  DocumentEncoder encoder(std::move(entry), target, target.format, findings);
  Emitter output = !is_framed(encoding)             ? encoder.message()
                   : encoder.splits_into_messages() ? framed(encoder.row_messages(), encoding)
                                                    : framed(encoder.binary(), encoding);
  if (reads_back && !findings.has_errors() && !findings.has(Rule::kAmbiguousFormat))
    warn_unless_detected(output, target.format, findings);
  return output;
}

class FramedListWriter : public ListWriter {
 public:
  explicit FramedListWriter(const Target& target) : target_(target) {}

  void add(Entry entry, Findings& findings) override {
    encode(std::move(entry), target_, findings)(spool_.sink());
  }
  Emitter finish(Findings& findings) override {
    const SharedBytes output = std::move(spool_).finish();
    if (!findings.has(Rule::kAmbiguousFormat))
      warn_unless_framing_shows(output, target_.format, findings);
    return emitter_of(output);
  }

 private:
  const Target& target_;
  Spool spool_;
};

class LogWriter : public ListWriter {
 public:
  explicit LogWriter(const Target& target)
      : target_(target), log_(target.format.schema->log.value()) {}

  void add(Entry entry, Findings& findings) override {
    const LogCodec::Call& call = call_for(entry);
    DocumentEncoder request(std::move(entry), target_, {call.request, Encoding::kPb}, findings);
    framed(log_.wrap(call, request.binary()), Encoding::kTfrecord)(spool_.sink());
    ++records_;
  }

  Emitter finish(Findings& findings) override {
    log_.check_count(records_, findings);
    return emitter_of(std::move(spool_).finish());
  }

 private:
  const LogCodec::Call& call_for(const Entry& entry) const {
    if (target_.logged_call != nullptr) return *target_.logged_call;
    if (entry.logged_call != nullptr) return *entry.logged_call;
    const auto own = std::ranges::find(log_.calls, entry.schema, &LogCodec::Call::request);
    return own != log_.calls.end() ? *own : log_.calls[0];
  }

  const Target& target_;
  const LogCodec& log_;
  Spool spool_;
  size_t records_ = 0;
};

}  // namespace

bool holds_several_calls(Format format) {
  return format.encoding == Encoding::kJsonl || is_framed(format.encoding.value()) ||
         (format.schema != nullptr && format.schema->log);
}

std::unique_ptr<ListWriter> ListWriter::make(const Target& target, bool is_list) {
  if (target.format.schema->log) return std::make_unique<LogWriter>(target);
  const Encoding encoding = target.format.encoding.value();
  if (is_list && target.format.schema->steps() != nullptr)
    return std::make_unique<StepsWriter>(target);
  if (is_list && is_framed(encoding)) return std::make_unique<FramedListWriter>(target);
  if (is_list && (is_json(encoding) || encoding == Encoding::kProtojson))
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
  if (encoding == Encoding::kPb || encoding == Encoding::kTxtpb || is_framed(encoding.value()))
    return encode_messages(std::move(entry), target, findings);
  DocumentEncoder encoder(std::move(entry), target, target.format, findings);
  if (schema->file) return encoder.file();
  if (encoding == Encoding::kBinary) return encoder.json_with_payload();
  if (encoding == Encoding::kJsonl && schema->rows() != nullptr) return encoder.row_lines();
  return [bodies = encoder.json(), layout = layout_of(target),
          may_be_array = encoding == Encoding::kJson](const Sink& sink) {
    JsonWriter json(sink, layout);
    const bool is_array = may_be_array && bodies.size() > 1;
    if (is_array) json.open('[');
    for (const JsonBody& body : bodies) {
      if (!is_array && &body != bodies.data()) json.end_line();
      body(json);
    }
    if (is_array) json.close(']');
    json.end_line();
    json.flush();
  };
}

}  // namespace tenvert
