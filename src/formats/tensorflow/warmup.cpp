#include <fmt/format.h>

#include "base/text.h"
#include "containers/tfrecord.h"
#include "encoding/proto/survey.h"
#include "encoding/proto/wire.h"
#include "formats/tensorflow/tensor.h"
#include "formats/tensorflow/tensorflow.h"
#include "tf_serving.pb.h"

namespace tenvert {
namespace {

using pb::tf::PredictionLog;
using pb::tf::PredictLog;

constexpr std::string_view kWarmupName = "tf_serving_warmup_requests";

// TF Serving reads a file of that name as records, whatever else it may be.
Match probe_warmup(const Input& input, const ReadOptions& /*options*/) {
  if (starts_with_record(input.bytes())) return Match::kCertain;
  return input.path.ends_with(kWarmupName) ? Match::kLikely : Match::kNone;
}

void check_warmup_count(size_t records, Findings& findings) {
  constexpr size_t kMostRecords = 1000;
  if (records <= kMostRecords) return;
  findings.warn(
      Rule::kLimit, {},
      fmt::format("TF Serving takes at most 1,000 warm-up records, found {}", with_commas(records)),
      "keep a sample of the requests");
}

std::optional<LogCodec::Logged> unwrap_log(Bytes record, const ReadContext& context) {
  const WireSurvey survey = survey_wire(record, *PredictionLog::descriptor());
  if (survey.fault) throw Refusal(*survey.fault);
  for (const Finding& finding : survey.unknown_fields) context.findings.add(finding);
  const Bytes call = find_length_record(record, PredictionLog::kPredictLogFieldNumber).value_or("");
  const auto request = find_length_record(call, PredictLog::kRequestFieldNumber);
  if (!request) {
    context.findings.warn(Rule::kUnknownField, {},
                          "the record holds no Predict request, and is left out",
                          "a record is a PredictionLog with predict_log.request set");
    return std::nullopt;
  }
  LogCodec::Logged logged = {&kTfRequest, *request};
  if (find_length_record(record, PredictionLog::kLogMetadataFieldNumber)) {
    logged.envelope.push_back({Meaning::kEnvelope, "log_metadata"});
  }
  if (find_length_record(call, PredictLog::kResponseFieldNumber)) {
    logged.envelope.push_back({Meaning::kEnvelope, "response"});
  }
  return logged;
}

std::string wrap_log(const Schema& /*schema*/, Bytes request) {
  std::string call;
  append_length_record(call, PredictLog::kRequestFieldNumber, request);
  std::string log;
  append_length_record(log, PredictionLog::kPredictLogFieldNumber, call);
  return log;
}

}  // namespace

constexpr Schema kTfWarmup = {
    .name = "tf-warmup",
    .description = "TF Serving's warm-up file: a TFRecord of logged requests",
    .role = Role::kRequest,
    .capacity = {Layout::kNamed, tf::kTfDTypes},
    .extensions = {kWarmupName},
    .is_searched_for = true,
    .probe_file = probe_warmup,
    .log = LogCodec{&kTfRequest, unwrap_log, wrap_log, check_warmup_count},
};

}  // namespace tenvert
