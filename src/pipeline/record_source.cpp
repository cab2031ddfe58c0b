#include "pipeline/record_source.h"

#include "containers/compression.h"
#include "containers/grpc.h"
#include "containers/tfrecord.h"
#include "encoding/proto/delimited.h"
#include "pipeline/detect_message.h"
#include "pipeline/message_source.h"
#include "pipeline/row_batches.h"

namespace tenvert {
namespace {

// Takes messages off the front of a file. Nothing can be found after a damaged one.
class Records {
 public:
  Records(Encoding framing, SharedBytes file, bool verify)
      : framing_(framing), rest_(std::move(file)), size_(rest_.view.size()), verify_(verify) {}

  bool at_end() const { return rest_.view.empty(); }
  size_t bytes_left() const { return rest_.view.size(); }

  SharedBytes take() {
    try {
      if (framing_ == Encoding::kTfrecord) return {take_record(rest_.view, verify_), rest_.owner};
      if (framing_ == Encoding::kDelimited) return {take_delimited(rest_.view), rest_.owner};
      SharedBytes message = take_frame(rest_);
      taken_ += message.view.size();
      check_expansion(size_ - bytes_left(), taken_);
      return message;
    } catch (const DataError&) {
      rest_ = {};
      throw;
    }
  }

 private:
  Encoding framing_;
  SharedBytes rest_;
  size_t size_;
  size_t taken_ = 0;
  bool verify_;
};

using Owners = std::vector<std::shared_ptr<const void>>;
using MessageReader = std::function<std::optional<Entry>(const SharedBytes&, const ReadContext&)>;

bool has_several(Encoding framing, const Input& input) {
  Records records(framing, input.content, false);
  return Findings().attempt([&] { records.take(); }) && !records.at_end();
}

// Yields an entry for each message, and returns their number.
size_t read_each(Encoding framing, const ReadContext& context, const MessageReader& read,
                 const EntryVisitor& visit) {
  const size_t size = context.input.bytes().size();
  const bool is_list = has_several(framing, context.input);
  const SeriesProgress progress(size);
  size_t count = 0;
  for (Records records(framing, context.input.content, context.options.verify); !records.at_end();
       ++count) {
    yield_entry(is_list ? std::optional(count) : std::nullopt, context.findings, visit,
                [&](Findings& own) { return read(records.take(), context.reporting_to(own)); });
    progress.report(size - records.bytes_left());
  }
  return count;
}

// For a schema whose messages are rows.
void read_rows(const Schema& schema, Encoding framing, const ReadContext& context, Access access,
               const EntryVisitor& visit) {
  Records records(framing, context.input.content, context.options.verify);
  RowBatches batches(schema, access, context.findings, visit);
  while (!records.at_end()) {
    const auto owners = std::make_shared<Owners>(1, context.input.content.owner);
    std::vector<Bytes> messages;
    for (size_t size = 0; !records.at_end() && !batches.is_full(messages.size(), size);) {
      try {
        const SharedBytes message = records.take();
        if (message.owner != owners->front()) owners->push_back(message.owner);
        messages.push_back(message.view);
        size += messages.back().size();
      } catch (DataError& data_error) {
        data_error.finding.place.path = item_path("", batches.rows() + messages.size());
        context.findings.add(std::move(data_error.finding));
      }
    }
    batches.add(messages, owners);
  }
}

// The records that hold nothing to read, such as the logs of other calls.
std::vector<Unread> skipped_records(const LogCodec& log, const ReadContext& context) {
  std::vector<Unread> skipped;
  Findings reported_later;
  for (Records records(Encoding::kTfrecord, context.input.content, false); !records.at_end();) {
    reported_later.attempt([&] {
      const SharedBytes record = records.take();
      if (log.unwrap(record, context.reporting_to(reported_later))) return;
      skipped.push_back(
          {Unread::Kind::kBytes, "other records", "a record of another call", {}, [record] {
             return SharedBytes(record);
           }});
    });
  }
  return skipped;
}

void read_log(const LogCodec& log, const ReadContext& context, const EntryVisitor& visit) {
  bool holds_any = false;
  const auto read = [&](const SharedBytes& record, const ReadContext& own) -> std::optional<Entry> {
    auto logged = log.unwrap(record, own);
    if (!logged) return std::nullopt;
    if (!std::exchange(holds_any, true))
      std::ranges::move(skipped_records(log, own), std::back_inserter(logged->unread));
    std::optional<Entry> entry = finish_reading(
        start_reading(*logged->schema, Encoding::kPb, {logged->message, record.owner}, own), own,
        {}, false);
    if (!entry) return entry;
    entry->logged_call = logged->call;
    std::ranges::move(logged->envelope, std::back_inserter(entry->document.fields));
    std::ranges::move(logged->unread, std::back_inserter(entry->document.unread));
    return entry;
  };
  const size_t records = read_each(Encoding::kTfrecord, context, read, visit);
  const bool wants_responses = context.options.side == Role::kResponse;
  if (context.options.verdicts.refuses(Topic::kBadWarmup) && !wants_responses) {
    // TF Serving loads a model whose log has nothing to run, but not one whose log is too long.
    Findings excess;
    log.check_count(records, excess);
    for (const Finding& each : excess.all())
      context.findings.error(each.rule, each.place, each.message, each.help);
    return;
  }
  if (!holds_any && !context.findings.has_errors()) {
    context.findings.error(wants_responses ? Rule::kMissingField : Rule::kUnknownFormat, {},
                           wants_responses ? "the log holds no responses"
                                           : "this TFRecord file holds no logged requests");
  }
  log.check_count(records, context.findings);
}

}  // namespace

void open_framed(Encoding framing, const ReadContext& context, Source& source) {
  source.format.encoding = framing;
  const bool is_detected = source.format.schema == nullptr;
  if (is_detected) {
    // One small message may fit several schemas, or none, so the first unambiguous message decides.
    constexpr int kMessagesTried = 16;
    Records records(framing, context.input.content, context.options.verify);
    Findings faults;
    for (int i = 0; source.format.schema == nullptr && i < kMessagesTried && !records.at_end();
         ++i) {
      faults.attempt([&] {
        const MessageReading reading = detect_message(Encoding::kPb, records.take(), context);
        source.format.schema = reading.schema;
        faults.merge(reading.findings);
      });
    }
    if (source.format.schema == nullptr) throw DataError(faults.all().at(0));
  }
  const Schema& schema = *source.format.schema;
  source.is_list = schema.message_rows() == nullptr && has_several(framing, context.input);
  source.read = [&schema, framing, is_detected, &input = context.input, options = context.options](
                    Access access, Findings& findings, const EntryVisitor& visit) {
    if (schema.message_rows() != nullptr)
      return read_rows(schema, framing, {input, options, findings}, access, visit);
    read_each(
        framing, {input, options, findings},
        [&](const SharedBytes& message, const ReadContext& own) {
          return finish_reading(start_reading(schema, Encoding::kPb, message, own), own, access,
                                is_detected);
        },
        visit);
  };
}

void open_log(const Schema& schema, const ReadContext& context, Source& source) {
  source.is_list =
      !context.input.bytes().empty() && has_several(Encoding::kTfrecord, context.input);
  source.read = [&log = schema.log.value(), &input = context.input, options = context.options](
                    Access, Findings& findings, const EntryVisitor& visit) {
    read_log(log, {input, options, findings}, visit);
  };
}

}  // namespace tenvert
