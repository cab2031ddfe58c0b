#include <tensorflow_serving/apis/prediction_log.pb.h>

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "containers/tfrecord.h"
#include "encoding/proto/survey.h"
#include "encoding/proto/wire.h"
#include "formats/common/message_io.h"
#include "formats/tensorflow/model_spec.h"
#include "formats/tensorflow/tensor.h"
#include "formats/tensorflow/tensorflow.h"

namespace tenvert {
namespace {

using tensorflow::serving::PredictionLog;

constexpr std::string_view kWarmupName = "tf_serving_warmup_requests";
constexpr int kRequestField = 1;
constexpr int kResponseField = 2;
constexpr int kSessionRunField = 5;

// A call's number is that of its field in the log.
constexpr std::array kLoggedCalls = std::to_array<LogCodec::Call>({
    {"predict", PredictionLog::kPredictLogFieldNumber, &kTfRequest, &kTfResponse},
    {"classify", PredictionLog::kClassifyLogFieldNumber, &kTfClassifyRequest, &kTfClassifyResponse},
    {"regress", PredictionLog::kRegressLogFieldNumber, &kTfClassifyRequest, &kTfRegressResponse},
});

const LogCodec::Call* call_in(Bytes record) {
  const auto* const found = std::ranges::find_if(kLoggedCalls, [&](const LogCodec::Call& call) {
    return find_length_record(record, call.number).has_value();
  });
  return found == kLoggedCalls.end() ? nullptr : found;
}

// A bare Classify request parses as a log too, whose request has only a model's name.
bool has_examples(Bytes record, const LogCodec::Call& call) {
  const auto request = find_length_record(find_length_record(record, call.number).value_or(""), 1);
  return !request || find_length_record(*request, 2).has_value();
}

bool is_log(Bytes record) {
  const LogCodec::Call* const call = call_in(record);
  if (call == nullptr) return false;
  const WireSurvey survey =
      survey_wire(record, {prototype_of<PredictionLog>, tf::use_in_call}, Coverage::kSample);
  // No other message has much in field 6, so a Predict log may have flaws.
  const size_t unknown = survey.unknown + survey.corrupt;
  const size_t anomalies = survey.anomalies + survey.odd_enums;
  return call == kLoggedCalls.data()
             ? survey.known > 2 && unknown * 2 < survey.known && anomalies * 2 < survey.known
             : survey.known > 3 && unknown + anomalies == 0 && has_examples(record, *call);
}

// TF Serving reads a file of that name as logs, whatever else it may be.
bool is_named_warmup(const Input& input, const ReadOptions& /*options*/) {
  return kTfWarmup.is_named_like(input.path);
}

bool holds_logs(const Input& input, const ReadOptions& /*options*/) {
  Bytes rest = input.bytes();
  const bool has_records = starts_with_record(rest);
  if (kTfWarmup.is_named_like(input.path)) return has_records;
  // Logs of calls that are not read may come first.
  constexpr int kRecordsTried = 20;
  bool found = false;
  Findings().attempt([&] {
    for (int i = 0; has_records && i < kRecordsTried && !found && !rest.empty(); ++i)
      found = is_log(take_record(rest, false));
  });
  return found;
}

void check_warmup_count(size_t records, Findings& findings) {
  constexpr size_t kMostRecords = 1000;
  if (records <= kMostRecords) return;
  findings.warn(
      Rule::kLimit, {},
      fmt::format("TF Serving takes at most 1,000 warm-up records, found {}", with_commas(records)),
      "keep a sample of the requests");
}

// Checks the fields around the request and the response, which are checked when they are read.
void check_envelope(Bytes message, int last_field, std::string& unknown, Findings& findings) {
  WireReader reader(message);
  std::set<int> seen;
  while (const auto field = reader.next()) {
    if (field->number <= last_field && field->type == WireType::kLength) {
      if (!seen.insert(field->number).second)
        throw DataError(split_message(fmt::format("field {}", field->number)));
      continue;
    }
    unknown += field->whole;
    findings.warn(Rule::kUnknownField, {},
                  fmt::format("a PredictionLog has no such field {}", field->number));
  }
  if (reader.stop() != WireReader::Stop::kEnd)
    refuse(Rule::kCorrupt, {}, "the record is not a protobuf message");
}

std::optional<LogCodec::Logged> unwrap_log(const SharedBytes& log, const ReadContext& context) {
  const Bytes record = log.view;
  std::string unknown;
  check_envelope(record, PredictionLog::kPredictStreamedLogFieldNumber, unknown, context.findings);
  if (context.options.verdicts.refuses(Topic::kBadWarmup) &&
      (find_length_record(record, kSessionRunField) ||
       find_length_record(record, PredictionLog::kPredictStreamedLogFieldNumber))) {
    refuse(Rule::kServerRejects, {}, "TF Serving refuses a session run or a stream as a warm-up",
           "the model would not load; keep Predict, Classify, Regress and MultiInference logs");
  }
  const LogCodec::Call* const call = call_in(record);
  const Bytes halves = call != nullptr ? find_length_record(record, call->number).value_or("") : "";
  check_envelope(halves, kResponseField, unknown, context.findings);
  const bool wants_response = context.options.side == Role::kResponse;
  const auto half = find_length_record(halves, wants_response ? kResponseField : kRequestField);
  if (!half) {
    context.findings.warn(
        Rule::kUnknownField, {},
        fmt::format("the record holds no Predict, Classify or Regress {}, and is left out",
                    wants_response ? "response" : "request"),
        "a record is a PredictionLog, such as one with predict_log.request set");
    return std::nullopt;
  }
  LogCodec::Logged logged = {call, wants_response ? call->response : call->request, *half};
  if (!unknown.empty()) logged.unread.push_back(unknown_fields(SharedBytes::own(unknown)));
  if (const auto metadata = find_length_record(record, PredictionLog::kLogMetadataFieldNumber))
    logged.envelope.push_back({FieldKind::kEnvelope, "log_metadata", base64_encode(*metadata)});
  // A user who asks for the response has chosen to leave the request out.
  if (const auto response = find_length_record(halves, kResponseField);
      response && !wants_response) {
    logged.envelope.push_back({FieldKind::kEnvelope, "response"});
    logged.unread.push_back({Unread::Kind::kBytes,
                             "response",
                             "the logged response",
                             {},
                             [bytes = SharedBytes{*response, log.owner}] { return bytes; }});
  }
  return logged;
}

Rope wrap_log(const LogCodec::Call& call, Rope request) {
  Rope log;
  log.append_record(call.number, [&] {
    log.append_record(kRequestField, [&] { log.append(std::move(request)); });
  });
  return log;
}

}  // namespace

constexpr Schema kTfWarmup = {
    .name = "tf-warmup",
    .description = "TF Serving's warm-up file: a TFRecord of logged requests",
    .role = Role::kRequest,
    .capabilities = {Layout::kNamed, tf::kTfDTypes},
    .extensions = {kWarmupName},
    .is_searched_for = true,
    .is_certain = holds_logs,
    .is_likely = is_named_warmup,
    .log = LogCodec{kLoggedCalls, unwrap_log, wrap_log, check_warmup_count},
};

}  // namespace tenvert
