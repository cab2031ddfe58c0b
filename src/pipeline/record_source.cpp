#include "pipeline/record_source.h"

#include "containers/tfrecord.h"
#include "pipeline/message_source.h"

namespace tenvert {
namespace {

void read_log(const LogCodec& log, bool is_list, const ReadContext& context,
              const EntryVisitor& visit) {
  const Bytes bytes = context.input.bytes();
  const SeriesProgress progress(bytes.size());
  size_t records = 0;
  bool holds_any = false;
  for (Bytes rest = bytes; !rest.empty(); ++records) {
    const auto read = [&](Findings& own) -> std::optional<Entry> {
      // Nothing can be found after a damaged record.
      Bytes after = std::exchange(rest, {});
      const Bytes record = take_record(after, context.options.verify);
      rest = after;
      auto logged = log.unwrap(record, context.reporting_to(own));
      if (!logged) return std::nullopt;
      holds_any = true;
      Entry entry =
          read_encoded(*logged->schema, Encoding::kPb, logged->message, context.reporting_to(own));
      std::ranges::move(logged->envelope, std::back_inserter(entry.document.fields));
      return entry;
    };
    yield_entry(is_list ? std::optional(records) : std::nullopt, context.findings, visit, read);
    progress.report(bytes.size() - rest.size());
  }
  if (!holds_any && !context.findings.has_errors()) {
    context.findings.error(Rule::kUnknownFormat, {}, "this TFRecord file holds no logged requests");
  }
  log.check_count(records, context.findings);
}

}  // namespace

void open_log(const Schema& schema, const ReadContext& context, Source& source) {
  Bytes rest = context.input.bytes();
  source.is_list = Findings().attempt([&] { take_record(rest, false); }) && !rest.empty();
  source.read = [&log = schema.log.value(), is_list = source.is_list, &input = context.input](
                    const ReadOptions& options, Findings& findings, const EntryVisitor& visit) {
    read_log(log, is_list, {input, options, findings}, visit);
  };
}

}  // namespace tenvert
