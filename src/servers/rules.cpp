#include "servers/rules.h"

#include <algorithm>

namespace tenvert {
namespace {

struct Origin {
  std::string_view source;
  Evidence evidence = Evidence::kRead;
};

constexpr Origin kTfBody = {"util/json_tensor.cc FillPredictRequestFromJson"};
constexpr Origin kTfValues = {"util/json_tensor.cc AddValueToTensor"};
constexpr Origin kTfRows = {"util/json_tensor.cc AddInstanceItem"};
constexpr Origin kTfParser = {"util/json_tensor.cc ParseJson"};
constexpr Origin kTfBase64 = {"util/json_tensor.cc JsonDecodeBase64Object"};
constexpr Origin kTfFeatures = {"util/json_tensor.cc AddValueToFeature"};
constexpr Origin kTfReplies = {"util/json_tensor.cc MakeJsonFromTensors"};
constexpr Origin kTfSignatures = {"model_servers/http_rest_api_handler.cc GetInfoMap"};
constexpr Origin kTfRouting = {"model_servers/server_core.cc"};
constexpr Origin kTritonBody = {"src/http_server.cc ParseJsonTritonIO"};
constexpr Origin kTritonValues = {"src/http_server.cc ReadDataFromJson"};
constexpr Origin kTritonParser = {"src/http_server.cc EVBufferToJson"};
constexpr Origin kTritonParameters = {"src/http_server.cc ParseJsonTritonParams"};
constexpr Origin kTritonInfer = {"src/http_server.cc HandleInfer"};
constexpr Origin kTritonGrpc = {"src/grpc/infer_handler.cc"};
constexpr Origin kTritonRegions = {"src/grpc/grpc_utils.h ParseSharedMemoryParams"};
constexpr Origin kTritonNames = {"core: src/infer_request.cc"};
constexpr Origin kTritonSequences = {"core: sequence_batch_scheduler.cc Enqueue"};
constexpr Origin kKserveParser = {"protocol/dataplane.py decode", Evidence::kRun};
constexpr Origin kKserveBody = {"protocol/rest/v2_datamodels.py", Evidence::kRun};
constexpr Origin kKserveValues = {"protocol/infer_type.py InferInput", Evidence::kRun};
constexpr Origin kKserveProto = {"protocol/grpc/grpc_predict_v2.proto InferParameter"};
constexpr Origin kMlserverProto = {"proto/dataplane.proto InferParameter"};
constexpr Origin kMlserverBody = {"types/dataplane.py InferenceRequest", Evidence::kRun};
constexpr Origin kMlserverParser = {"rest/requests.py json", Evidence::kRun};
constexpr Origin kMlserverValues = {"codecs/numpy.py NumpyCodec", Evidence::kRun};
constexpr Origin kMlserverBase64 = {"codecs/base64.py"};
constexpr Origin kVertexProto = {"aiplatform/v1/prediction_service.proto"};
constexpr Origin kVertexBatch = {"the documentation of batch predictions"};

constexpr Origin inferred(Origin origin) { return {origin.source, Evidence::kInferred}; }
constexpr Origin only_read(Origin origin) { return {origin.source, Evidence::kRead}; }
constexpr Behavior takes(Origin by) { return {Answer::kTakes, by.evidence, by.source}; }
constexpr Behavior changes(Origin by) { return {Answer::kChanges, by.evidence, by.source}; }
constexpr Behavior refuses(Origin by) { return {Answer::kRefuses, by.evidence, by.source}; }
constexpr Behavior kNotApplicable;

using enum Scope;
using enum Topic;

// clang-format off
constexpr std::array kServerRules = std::to_array<ServerRule>({
  // TF Serving, Triton, KServe, MLServer, Vertex AI
  {kUnknownKey, "an unknown key at the top",
   {takes(kTfBody), takes(kTritonBody), takes(kKserveBody), takes(kMlserverBody), refuses(inferred(kVertexProto))}, kSentRequests},
  {kUnknownInnerKey, "an unknown key in a tensor or an output",
   {kNotApplicable, takes(kTritonBody), takes(kKserveBody), takes(kMlserverBody)}},
  {kRepeatedKey, "a key twice in one object",
   {changes(kTfBody), changes(kTritonBody), changes(only_read(kKserveParser)), changes(only_read(kMlserverParser)), refuses(inferred(kVertexProto))}},
  {kNullField, "null for an optional key, such as id",
   {refuses(kTfBody), refuses(kTritonBody), takes(kKserveBody), takes(kMlserverBody)}},
  {kNumericName, "a model_version or signature_name that is no string",
   {refuses(kTfSignatures), takes(kTritonBody), takes(only_read(kKserveBody)), takes(only_read(kMlserverBody))}},
  {kTextAfter, "text after the JSON",
   {changes(kTfParser), refuses(kTritonParser), refuses(kKserveParser), refuses(kMlserverParser), refuses(inferred(kVertexProto))}},
  {kSecondBody, "a second body in a .json file",
   {changes(kTfParser), refuses(kTritonParser), refuses(kKserveParser), refuses(kMlserverParser), refuses(inferred(kVertexProto))}},
  {kBareNonFinite, "bare NaN or Infinity in data",
   {kNotApplicable, takes(kTritonParser), takes(kKserveBody), refuses(kMlserverParser)}, kSentRequests},
  {kBareNonFiniteInRows, "bare NaN or Infinity in rows or columns",
   {takes(kTfParser), kNotApplicable, refuses(kKserveParser), kNotApplicable, refuses(inferred(kVertexProto))}, kSentRequests},
  {kShortNonFinite, "bare Inf or -NaN",
   {takes(kTfParser), takes(kTritonParser), refuses(only_read(kKserveParser))}, kSentRequests},
  {kLargeInteger, "an integer beyond 2^53",
   {takes(kTfValues), takes(kTritonValues), takes(only_read(kKserveValues)), takes(only_read(kMlserverValues)), changes(inferred(kVertexProto))}, kSentRequests},
  {kNullFloat, "null as a float",
   {refuses(kTfValues), refuses(kTritonValues), changes(kKserveValues), changes(kMlserverValues), takes(kVertexProto)}, kRepliesToo},
  {kNullInteger, "null as an integer",
   {refuses(kTfValues), refuses(kTritonValues), refuses(kKserveValues), refuses(kMlserverValues), takes(kVertexProto)}},
  {kWholeFloat, "3.0 as an integer",
   {refuses(kTfValues), refuses(kTritonValues), takes(kKserveValues), takes(kMlserverValues), takes(kVertexProto)}},
  {kQuotedNumber, "a number in quotes",
   {refuses(kTfValues), refuses(kTritonValues), changes(kKserveValues), changes(kMlserverValues), takes(kVertexProto)}},
  {kBitAsBool, "0 or 1 as a bool",
   {refuses(kTfValues), refuses(kTritonValues), takes(kKserveValues), takes(kMlserverValues), takes(kVertexProto)}},
  {kOtherAsBool, "any other value as a bool",
   {refuses(kTfValues), refuses(kTritonValues), changes(kKserveValues), changes(kMlserverValues), takes(kVertexProto)}},
  {kOtherAsNumber, "2.5 as an integer, true as a number",
   {refuses(kTfValues), refuses(kTritonValues), changes(kKserveValues), changes(kMlserverValues), takes(kVertexProto)}},
  {kOtherAsText, "a number, bool or null as a string",
   {refuses(kTfValues), refuses(kTritonValues), changes(inferred(kKserveValues)), changes(inferred(kMlserverValues)), takes(kVertexProto)}},
  {kNarrowInteger, "200 as int8",
   {changes(kTfValues), changes(kTritonValues), refuses(kKserveValues), refuses(kMlserverValues), takes(kVertexProto)}},
  {kWideInteger, "2^40 as int32 or narrower",
   {refuses(kTfValues), changes(kTritonValues), refuses(kKserveValues), refuses(kMlserverValues), takes(kVertexProto)}},
  {kNegativeUnsigned, "-1 as uint8",
   {changes(kTfValues), refuses(kTritonValues), refuses(kKserveValues), refuses(kMlserverValues), takes(kVertexProto)}},
  {kFloatOverflow, "1e39 as float32",
   {changes(kTfValues), changes(kTritonValues), changes(inferred(kKserveValues)), changes(inferred(kMlserverValues)), takes(kVertexProto)}},
  {kDoubleOverflow, "1e999 as a float",
   {refuses(kTfParser), refuses(kTritonParser), changes(inferred(kKserveValues)), refuses(only_read(kMlserverParser)), refuses(inferred(kVertexProto))}},
  {kBase64Object, "{\"b64\": ...} as a string",
   {takes(kTfBase64), refuses(kTritonValues), changes(only_read(kKserveValues)), changes(kMlserverBase64), takes(kVertexProto)}, kSentRequests},
  {kUrlSafeBase64, "URL-safe or badly padded base64",
   {refuses(kTfBase64)}},
  {kSpacedBase64, "white space in base64",
   {takes(kTfBase64)}},
  {kNoTensor, "rows or columns that are ragged, or no tensors",
   {refuses(kTfRows), kNotApplicable, takes(only_read(kKserveParser)), kNotApplicable, takes(kVertexProto)}},
  {kNestedRows, "an object in an object, or a list of mixed types",
   {refuses(kTfValues), kNotApplicable, takes(only_read(kKserveParser)), kNotApplicable, takes(kVertexProto)}},
  {kNullInput, "null for a name in rows or columns",
   {refuses(kTfValues), kNotApplicable, takes(only_read(kKserveParser)), kNotApplicable, takes(kVertexProto)}},
  {kExtraColumn, "an extra name in an instance",
   {refuses(kTfRows), kNotApplicable, changes(only_read(kKserveParser)), kNotApplicable, changes(kVertexProto)}},
  {kExtraInput, "an extra name in columnar inputs",
   {changes(kTfBody), kNotApplicable, changes(only_read(kKserveParser))}},
  {kRowsAsLines, "rows as JSON Lines",
   {refuses(kTfBody), kNotApplicable, refuses(only_read(kKserveParser)), kNotApplicable, takes(kVertexBatch)}},
  {kFailedInstance, "an error among a batch job's results",
   {kNotApplicable, kNotApplicable, kNotApplicable, kNotApplicable, refuses(kVertexBatch)}},
  {kMixedFeature, "[1, 2.5], null or 2^63 as a feature", {refuses(kTfFeatures)}},
  {kUnevenFeature, "[1, true] as a feature, or examples of different kinds",
   {takes(kTfFeatures)}},
  {kRaggedData, "ragged data of a tensor",
   {kNotApplicable, takes(kTritonValues), refuses(kKserveValues), refuses(kMlserverValues)}},
  {kBareData, "data that is no array",
   {kNotApplicable, refuses(kTritonBody), refuses(kKserveBody), takes(kMlserverBody)}},
  {kLooseSize, "\"2\" or 2.0 in a shape",
   {kNotApplicable, refuses(kTritonBody), takes(kKserveBody), takes(kMlserverBody)}},
  {kOpenSize, "one -1 in a shape",
   {kNotApplicable, refuses(kTritonBody), takes(kKserveValues), takes(kMlserverValues)}},
  {kLowerCaseDatatype, "the datatype fp32",
   {kNotApplicable, refuses(kTritonValues), takes(kKserveValues), refuses(kMlserverBody)}},
  {kFloat16InJson, "FP16 data in JSON",
   {kNotApplicable, refuses(kTritonValues), refuses(kKserveValues), takes(kMlserverValues)}, kSentRequests},
  {kBfloat16InJson, "BF16 data in JSON",
   {kNotApplicable, refuses(kTritonValues), refuses(kKserveValues), refuses(kMlserverBody)}, kSentRequests},
  {kNoName, "an input whose name is empty",
   {kNotApplicable, refuses(kTritonNames), takes(only_read(kKserveBody)), takes(only_read(kMlserverBody))}},
  {kRepeatedName, "a repeated input or output name",
   {refuses(inferred(kTfRouting)), refuses(kTritonNames), changes(only_read(kKserveBody)), changes(only_read(kMlserverBody))}},
  {kBinaryData, "binary data after the JSON",
   {kNotApplicable, takes(kTritonInfer), takes(only_read(kKserveParser)), refuses(only_read(kMlserverBody))}, kSentRequests},
  {kSharedMemory, "an input in shared memory",
   {kNotApplicable, takes(kTritonParameters), refuses(inferred(kKserveBody)), refuses(inferred(kMlserverBody))}},
  {kUndecodedBase64, "URL-safe or wrapped text for content_type base64",
   {kNotApplicable, kNotApplicable, kNotApplicable, changes(kMlserverBase64)}},
  {kLargeInput, "one decoded input beyond the size limit",
   {kNotApplicable, refuses(kTritonBody)}},
  {kNestedParameter, "a list, object or null as a parameter",
   {kNotApplicable, refuses(kTritonParameters), refuses(kKserveBody), takes(kMlserverBody), takes(kVertexProto)}},
  {kNestedTensorParameter, "a list, object or null as a tensor's parameter",
   {kNotApplicable, takes(kTritonParameters), refuses(kKserveBody), takes(kMlserverBody)}},
  {kReservedParameter, "a reserved parameter of the wrong type",
   {kNotApplicable, refuses(kTritonParameters), kNotApplicable, refuses(kMlserverBody)}},
  {kReservedPrefix, "a parameter that starts with triton_",
   {kNotApplicable, refuses(kTritonParameters)}},
  {kUnsignedParameter, "uint64_param for a parameter that is not Triton's priority",
   {kNotApplicable, refuses(kTritonGrpc), changes(kKserveProto), changes(kMlserverProto)}},
  {kUnsignedTensorParameter, "uint64_param for a tensor's parameter that is not reserved",
   {kNotApplicable, takes(kTritonGrpc), changes(kKserveProto), changes(kMlserverProto)}},
  {kDoubleParameter, "double_param for a parameter",
   {kNotApplicable, takes(kTritonGrpc), changes(kKserveProto), changes(kMlserverProto)}},
  {kIncompleteRegion, "shared memory without its size, or in gRPC without its region",
   {kNotApplicable, refuses(kTritonRegions)}},
  {kSharedOutput, "binary_data or classification in shared memory",
   {kNotApplicable, refuses(kTritonParameters)}},
  {kNoModelName, "a gRPC request without a model name",
   {refuses(kTfRouting), refuses(inferred(kTritonGrpc)), refuses(inferred(kKserveBody)), refuses(inferred(kMlserverBody))}},
  {kOtherModel, "another model's name in a REST body",
   {takes(kTfSignatures), takes(kTritonBody), takes(only_read(kKserveBody)), takes(only_read(kMlserverBody)), takes(kVertexProto)}},
  {kDefaultLeftOut, "REST without an input that has a default", {refuses(kTfBody)}},
  {kNoSignatureName, "no signature_name and no serving_default", {refuses(kTfSignatures)}},
  {kReplyDtype, "asking for JSON of an output that has none",
   {refuses(kTfReplies), refuses(kTritonInfer)}},
  {kRowReply, "instances for outputs that make no rows", {refuses({"util/json_tensor.cc MakeRowFormatJsonFromTensors"})}},
  {kNoSequence, "a sequence step that is batched, or has no id of the model's type", {kNotApplicable, refuses(kTritonSequences)}},
  {kDecoupled, "HTTP /infer for a decoupled model", {kNotApplicable, refuses(kTritonInfer)}},
  {kBadWarmup, "a warm-up with a session run, or over 1,000 records",
   {refuses({"servables/tensorflow/saved_model_warmup.cc"})}, kSentRequests},
  {kBareTable, "columns and data without dataframe_split",
   {kNotApplicable, kNotApplicable, kNotApplicable, refuses(inferred({"mlserver_mlflow/runtime.py"}))}, kSentRequests},
  {kGenerate, "a /generate body",
   {kNotApplicable, takes({"src/http_server.cc ExactMappingInput"})}},
  {kPerfInput, "1 as a float, FP16 as numbers or nested lists, for perf_analyzer",
   {kNotApplicable, refuses({"perf_analyzer: src/data_loader.cc, src/perf_utils.cc"})}, kSentRequests},
});
// clang-format on

static_assert(kServerRules.size() == kTopicCount);
static_assert([] {
  size_t index = 0;
  return std::ranges::all_of(kServerRules, [&](const ServerRule& rule) {
    return static_cast<size_t>(rule.topic) == index++;
  });
}());

constexpr DTypeSet kUsualDTypes = kBasicDTypes | kTextDTypes;
constexpr DTypeSet kWithHalf = kUsualDTypes | DTypeSet{DType::kFloat16};
constexpr size_t kMiB = size_t{1} << 20;
constexpr size_t kLargestMessage = 2048 * kMiB - 1;
constexpr SizeLimit kPredictLimit = {3 * kMiB / 2, Evidence::kRead, "Vertex AI's documentation"};

// clang-format off
constexpr std::array kVertexPredictKeys = std::to_array<BodyKey>({
    {"instances"}, {"parameters"}, {"labels", JsonKind::kObject}, {"endpoint", JsonKind::kString}});
constexpr std::array kVertexExplainKeys = std::to_array<BodyKey>({
    {"instances"}, {"parameters"}, {"endpoint", JsonKind::kString},
    {"deployedModelId", JsonKind::kString}, {"deployed_model_id", JsonKind::kString},
    {"explanationSpecOverride", JsonKind::kObject}, {"explanation_spec_override", JsonKind::kObject}});
// clang-format on
constexpr std::array kVertexMethods =
    std::to_array<RestMethod>({{":predict", kVertexPredictKeys}, {":explain", kVertexExplainKeys}});

using enum Route::Items;

constexpr std::array kServers = std::to_array<Server>({
    {.name = "tf-serving",
     .title = "TF Serving",
     .repository = "tensorflow/serving",
     .usual_body = R"({"instances": [...]} or {"inputs": {NAME: [...]}})",
     .rest = {{"instances", "tf-request", "tf-classify-request"},
              {"predictions", "tf-response", "tf-classify-response", "tf-regress-response"},
              kUsualDTypes - DTypeSet{DType::kUint16}},
     .grpc = {{"tf-request", "tf-classify-request"},
              {"tf-response", "tf-classify-response", "tf-regress-response"},
              kAllDTypes,
              {kLargestMessage, Evidence::kRead, "model_servers/server.cc BuildAndStart"}},
     .routes = {{{"instances", kAny, "instances"},
                 {"inputs", kAny, "tf-request"},
                 {"examples", kAny, "tf-classify-request"}}},
     .columnar_request = "tf-request",
     .tensor_request = "tf-request"},
    {.name = "triton",
     .title = "Triton",
     .repository = "triton-inference-server/server",
     .usual_body = R"({"inputs": [{"name", "shape", "datatype", "data"}]})",
     .rest = {{"oip-request", "perf-analyzer"},
              {"oip-response"},
              kUsualDTypes,
              {64 * kMiB, Evidence::kRead, kTritonParser.source}},
     .grpc = {{"oip-request"},
              {"oip-response"},
              kWithHalf | DTypeSet{DType::kBfloat16},
              {kLargestMessage, Evidence::kRead, "src/common.h"}},
     .routes = {{{"inputs", kObjects, "oip-request"}}},
     .unsigned_parameter = "priority"},
    {.name = "kserve",
     .title = "KServe",
     .repository = "kserve/kserve",
     .usual_body = R"({"inputs": [{"name", "shape", "datatype", "data"}]} or {"instances": [...]})",
     .rest = {{"oip-request", "instances", "tf-request"},
              {"oip-response", "predictions", "tf-response"},
              kUsualDTypes},
     .grpc = {{"oip-request"},
              {"oip-response"},
              kWithHalf,
              {8 * kMiB, Evidence::kRead, "constants/constants.py"}},
     .routes = {{{"inputs", kTensors, "oip-request"}, {"inputs", kAny, "tf-request"}}},
     .keeps_last_key = true},
    {.name = "mlserver",
     .title = "MLServer",
     .repository = "SeldonIO/MLServer",
     .usual_body = R"({"inputs": [{"name", "shape", "datatype", "data"}]})",
     .rest = {{"oip-request", "mlflow"}, {"oip-response"}, kWithHalf},
     .grpc = {{"oip-request"},
              {"oip-response"},
              kWithHalf,
              {4 * kMiB, Evidence::kInferred, "settings.py leaves gRPC's default"}},
     .routes = {{{"inputs", kObjects, "oip-request"}}},
     .keeps_last_key = true},
    {.name = "vertex",
     .title = "Vertex AI",
     .repository = "googleapis/googleapis",
     .usual_body = R"({"instances": [...]})",
     .rest = {{"instances", "vertex-predict-request"},
              {"predictions", "vertex-predict-response"},
              kAllDTypes,
              kPredictLimit},
     .grpc = {{"vertex-predict-request", "vertex-request"},
              {"vertex-predict-response", "vertex-response"},
              kAllDTypes,
              kPredictLimit},
     .methods = kVertexMethods,
     .tensor_request = "vertex-request"},
});

template <class AnswerTo>
Verdicts column_of(const Server& server, AnswerTo answer_to) {
  Verdicts verdicts = {.server = server.title, .keeps_last_key = server.keeps_last_key};
  std::ranges::transform(kServerRules, verdicts.answers.begin(), [&](const ServerRule& rule) {
    return answer_to(rule, server.behavior(rule.topic).answer);
  });
  return verdicts;
}

}  // namespace

const Behavior& Server::behavior(Topic topic) const {
  const auto column = static_cast<size_t>(this - kServers.data());
  return kServerRules.at(static_cast<size_t>(topic)).behaviors.at(column);
}

const Verdicts& Server::verdicts() const {
  static const auto columns = [] {
    std::array<Verdicts, kServerCount> all;
    std::ranges::transform(kServers, all.begin(), [](const Server& server) {
      return column_of(server, [](const ServerRule&, Answer answer) { return answer; });
    });
    return all;
  }();
  return columns.at(static_cast<size_t>(this - kServers.data()));
}

Verdicts Server::verdicts_on_source() const {
  return column_of(*this, [](const ServerRule& rule, Answer answer) {
    // To `convert`, an object of named values is data, and no /generate body.
    const bool is_left_to_output =
        rule.topic == kGenerate || (rule.scope == kSentRequests && answer != Answer::kTakes);
    return is_left_to_output ? Answer::kDoesNotApply : answer;
  });
}

Verdicts Server::verdicts_on_reply() const {
  return column_of(*this, [](const ServerRule& rule, Answer answer) {
    const bool is_taken =
        answer == Answer::kTakes || (answer == Answer::kChanges && rule.scope == kRepliesToo);
    return is_taken ? Answer::kTakes : Answer::kDoesNotApply;
  });
}

std::span<const Server> all_servers() { return kServers; }
std::span<const ServerRule> all_server_rules() { return kServerRules; }

const Server* find_server(std::string_view name) {
  const auto* const found = std::ranges::find(kServers, name, &Server::name);
  return found == kServers.end() ? nullptr : found;
}

}  // namespace tenvert
