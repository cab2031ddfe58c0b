#include <fmt/format.h>

#include "base/text.h"
#include "encoding/proto/draft.h"
#include "encoding/proto/wire.h"
#include "formats/message_io.h"
#include "formats/tensorflow/records.h"
#include "formats/tensorflow/tensor.h"
#include "formats/tensorflow/tensorflow.h"
#include "tf_serving.pb.h"

namespace tenvert {
namespace {

constexpr size_t kMostWarmupRecords = 1000;

void warn_of_record_count(size_t records, Findings& findings) {
  if (records <= kMostWarmupRecords) return;
  findings.warn(
      Rule::kLimit, {},
      fmt::format("TF Serving takes at most 1,000 warm-up records, found {}", with_commas(records)),
      "keep a sample of the requests");
}

// Empty for a log of another call.
std::optional<Document> read_log(Bytes record, const ReadContext& context) {
  Decoded decoded = decode_binary(record, pb::tf::PredictionLog::default_instance(),
                                  UnknownFields::kReport, context.findings);
  auto& log = static_cast<pb::tf::PredictionLog&>(*decoded.message);
  if (!log.predict_log().has_request()) {
    context.findings.warn(Rule::kUnknownField, {},
                          "the record holds no Predict request, and is left out",
                          "a record is a PredictionLog with predict_log.request set");
    return std::nullopt;
  }
  decoded.message = {decoded.message, log.mutable_predict_log()->mutable_request()};
  Document document = read_message(kTfRequest, decoded, context);
  if (log.has_log_metadata()) document.fields.push_back({Meaning::kPrivate, "log_metadata", ""});
  if (log.predict_log().has_response())
    document.fields.push_back({Meaning::kPrivate, "response", ""});
  return document;
}

Contents read_warmup(const ReadContext& context) {
  Contents contents;
  size_t records = 0;
  for (Bytes rest = context.input.bytes(); !rest.empty(); ++records) {
    Findings findings;
    Bytes record;
    if (!findings.attempt([&] { record = tf::take_record(rest, context.options.verify); }))
      rest = {};
    contents.stream = contents.stream || !rest.empty();
    findings.attempt([&] {
      if (findings.has_errors()) return;
      if (auto document = read_log(record, {context.input, context.options, findings})) {
        contents.documents.push_back(std::move(*document));
      }
    });
    context.findings.merge(findings, contents.prefix(records));
  }
  if (contents.documents.empty() && !context.findings.has_errors()) {
    refuse(Rule::kUnknownFormat, {}, "this TFRecord file holds no logged Predict requests",
           "only warm-up files are read, not files of tf.Example");
  }
  warn_of_record_count(records, context.findings);
  return contents;
}

std::string as_field(int number, const std::string& message) {
  std::string field;
  append_length_record(field, number, message);
  return field;
}

Emitter write_warmup(const Contents& contents, const WriteContext& context) {
  warn_of_record_count(contents.documents.size(), context.findings);
  std::vector<Emitter> requests;
  for (const Document& document : contents.documents) {
    const WriteContext as_request = {kTfRequest, Encoding::kPb, context.options, context.findings};
    requests.push_back(draft_message(document, as_request).binary(context.findings));
  }
  return [requests = std::move(requests)](const Sink& sink) {
    for (const Emitter& request : requests) {
      const std::string log =
          as_field(pb::tf::PredictLog::kRequestFieldNumber, emit_to_string(request));
      tf::write_record(as_field(pb::tf::PredictionLog::kPredictLogFieldNumber, log), sink);
    }
  };
}

}  // namespace

constexpr Schema kTfWarmup = {
    .name = "tf-warmup",
    .description = "TF Serving's warm-up file: a TFRecord of logged requests",
    .role = Role::kRequest,
    .capacity = {Holds::kNamed, tf::kTfDTypes},
    .file = FileCodec{tf::starts_with_record, read_warmup, write_warmup,
                      "tf_serving_warmup_requests", &kTfRequest},
};

}  // namespace tenvert
