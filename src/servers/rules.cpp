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
constexpr Origin kTritonNames = {"core: src/infer_request.cc"};
constexpr Origin kTritonSequences = {"core: sequence_batch_scheduler.cc Enqueue"};
constexpr Origin kKserveParser = {"protocol/dataplane.py decode", Evidence::kRun};
constexpr Origin kKserveBody = {"protocol/rest/v2_datamodels.py", Evidence::kRun};
constexpr Origin kKserveValues = {"protocol/infer_type.py InferInput", Evidence::kRun};
constexpr Origin kMlserverBody = {"types/dataplane.py InferenceRequest", Evidence::kRun};
constexpr Origin kMlserverParser = {"rest/requests.py json", Evidence::kRun};
constexpr Origin kMlserverValues = {"codecs/numpy.py NumpyCodec", Evidence::kRun};
constexpr Origin kMlserverBase64 = {"codecs/base64.py"};
constexpr Origin kVertexProto = {"aiplatform/v1/prediction_service.proto"};

constexpr Origin inferred(Origin origin) { return {origin.source, Evidence::kInferred}; }
constexpr Origin only_read(Origin origin) { return {origin.source, Evidence::kRead}; }
constexpr Behavior takes(Origin by) { return {Answer::kTakes, by.evidence, by.source}; }
constexpr Behavior changes(Origin by) { return {Answer::kChanges, by.evidence, by.source}; }
constexpr Behavior refuses(Origin by) { return {Answer::kRefuses, by.evidence, by.source}; }
constexpr Behavior kNotApplicable;

using enum Topic;

// clang-format off
constexpr std::array kServerRules = std::to_array<ServerRule>({
  // TF Serving, Triton, KServe, MLServer, Vertex AI
  {kUnknownKey, "an unknown key at the top",
   {takes(kTfBody), takes(kTritonBody), takes(kKserveBody), takes(kMlserverBody), refuses(inferred(kVertexProto))}},
  {kExtraColumn, "an extra name in an instance",
   {refuses(kTfRows), kNotApplicable, takes(only_read(kKserveParser)), kNotApplicable, takes(kVertexProto)}},
  {kExtraInput, "an extra name in columnar inputs",
   {changes(kTfBody), kNotApplicable, takes(only_read(kKserveParser))}},
  {kRagged, "ragged values of a tensor",
   {refuses(kTfRows), takes(kTritonValues), refuses(kKserveValues), refuses(kMlserverValues), takes(kVertexProto)}},
  {kBareNonFinite, "bare NaN or Infinity in data",
   {kNotApplicable, takes(kTritonParser), takes(kKserveBody), refuses(kMlserverParser)}},
  {kBareNonFiniteInRows, "bare NaN or Infinity in rows or columns",
   {takes(kTfParser), kNotApplicable, refuses(kKserveParser), kNotApplicable, refuses(inferred(kVertexProto))}},
  {kNullFloat, "null as a float",
   {refuses(kTfValues), refuses(kTritonValues), changes(kKserveValues), changes(kMlserverValues), takes(kVertexProto)}},
  {kNullInteger, "null as an integer",
   {refuses(kTfValues), refuses(kTritonValues), refuses(kKserveValues), refuses(kMlserverValues), takes(kVertexProto)}},
  {kNullField, "null as id, parameters or outputs",
   {kNotApplicable, refuses(kTritonBody), takes(kKserveBody), takes(kMlserverBody)}},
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
  {kFloatOverflow, "1e39 as float32",
   {changes(kTfValues), changes(kTritonValues), changes(inferred(kKserveValues)), changes(inferred(kMlserverValues)), takes(kVertexProto)}},
  {kLargeInteger, "an integer beyond 2^53",
   {takes(kTfValues), takes(kTritonValues), takes(only_read(kKserveValues)), takes(only_read(kMlserverValues)), changes(inferred(kVertexProto))}},
  {kLooseSize, "\"2\" or 2.0 in a shape",
   {kNotApplicable, refuses(kTritonBody), takes(kKserveBody), takes(kMlserverBody)}},
  {kOpenSize, "one -1 in a shape",
   {kNotApplicable, refuses(kTritonBody), takes(kKserveValues), takes(kMlserverValues)}},
  {kLowerCaseDatatype, "the datatype fp32",
   {kNotApplicable, refuses(kTritonValues), takes(kKserveValues), refuses(kMlserverBody)}},
  {kBareData, "data that is no array",
   {kNotApplicable, refuses(kTritonBody), refuses(kKserveBody), takes(kMlserverBody)}},
  {kRepeatedName, "a repeated input or output name",
   {changes(kTfBody), refuses(kTritonNames), changes(only_read(kKserveBody)), changes(only_read(kMlserverBody))}},
  {kTextAfter, "text after the JSON",
   {changes(kTfParser), refuses(kTritonParser), refuses(kKserveParser), refuses(kMlserverParser), refuses(inferred(kVertexProto))}},
  {kBase64Object, "{\"b64\": ...} as a string",
   {takes(kTfBase64), refuses(kTritonValues), changes(only_read(kKserveValues)), changes(kMlserverBase64), takes(kVertexProto)}},
  {kUrlSafeBase64, "URL-safe or badly padded base64",
   {refuses(kTfBase64), kNotApplicable, kNotApplicable, changes(kMlserverBase64)}},
  {kBinaryData, "binary data after the JSON",
   {kNotApplicable, takes(kTritonInfer), takes(only_read(kKserveParser)), refuses(only_read(kMlserverBody))}},
  {kSharedMemory, "an input in shared memory",
   {kNotApplicable, takes(kTritonParameters), refuses(inferred(kKserveBody)), refuses(inferred(kMlserverBody))}},
  {kNestedParameter, "a list, object or null as a parameter",
   {kNotApplicable, refuses(kTritonParameters), refuses(kKserveBody), takes(kMlserverBody), takes(kVertexProto)}},
  {kReservedParameter, "a reserved parameter of the wrong type",
   {kNotApplicable, refuses(kTritonParameters), kNotApplicable, refuses(kMlserverBody)}},
  {kNoModelName, "a gRPC request without a model name",
   {refuses(kTfRouting), refuses(inferred(kTritonGrpc)), refuses(inferred(kKserveBody)), refuses(inferred(kMlserverBody))}},
  {kDefaultLeftOut, "REST without an input that has a default", {refuses(kTfBody)}},
  {kNoSignatureName, "no signature_name and no serving_default", {refuses(kTfSignatures)}},
  {kMixedFeature, "[1, 2.5] or null as a feature", {refuses(kTfFeatures)}},
  {kNoSequence, "a sequence step without an id, or batched", {kNotApplicable, refuses(kTritonSequences)}},
  {kDecoupled, "HTTP /infer for a decoupled model", {kNotApplicable, refuses(kTritonInfer)}},
  {kPerfInteger, "1 as a float, for perf_analyzer", {kNotApplicable, refuses({"perf_analyzer: src/perf_utils.cc"})}},
  {kRaggedReply, "ragged predictions in a reply",
   {refuses(kTfReplies), kNotApplicable, takes(only_read(kKserveParser)), kNotApplicable, takes(kVertexProto)}},
});
// clang-format on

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

constexpr std::array kServers = std::to_array<Server>({
    {ServerId::kTfServing,
     "tf-serving",
     "TF Serving",
     "tensorflow/serving",
     R"({"instances": [...]} or {"inputs": {NAME: [...]}})",
     {{"instances", "tf-request", "tf-classify-request"},
      {"predictions", "tf-response", "tf-classify-response", "tf-regress-response"},
      kUsualDTypes - DTypeSet{DType::kUint16}},
     {{"tf-request", "tf-classify-request"},
      {"tf-response", "tf-classify-response", "tf-regress-response"},
      kAllDTypes,
      {kLargestMessage, Evidence::kRead, "model_servers/server.cc BuildAndStart"}}},
    {ServerId::kTriton,
     "triton",
     "Triton",
     "triton-inference-server/server",
     R"({"inputs": [{"name", "shape", "datatype", "data"}]})",
     {{"oip-request", "perf-analyzer"},
      {"oip-response"},
      kUsualDTypes,
      {64 * kMiB, Evidence::kRead, kTritonParser.source}},
     {{"oip-request"},
      {"oip-response"},
      kWithHalf | DTypeSet{DType::kBfloat16},
      {kLargestMessage, Evidence::kRead, "src/common.h"}}},
    {ServerId::kKserve,
     "kserve",
     "KServe",
     "kserve/kserve",
     R"({"inputs": [{"name", "shape", "datatype", "data"}]} or {"instances": [...]})",
     {{"oip-request", "instances", "tf-request"},
      {"oip-response", "predictions", "tf-response"},
      kUsualDTypes},
     {{"oip-request"},
      {"oip-response"},
      kWithHalf,
      {8 * kMiB, Evidence::kRead, "constants/constants.py"}}},
    {ServerId::kMlserver,
     "mlserver",
     "MLServer",
     "SeldonIO/MLServer",
     R"({"inputs": [{"name", "shape", "datatype", "data"}]})",
     {{"oip-request", "mlflow"}, {"oip-response"}, kWithHalf},
     {{"oip-request"},
      {"oip-response"},
      kWithHalf,
      {4 * kMiB, Evidence::kInferred, "settings.py leaves gRPC's default"}}},
    {ServerId::kVertex,
     "vertex",
     "Vertex AI",
     "googleapis/googleapis",
     R"({"instances": [...]})",
     {{"instances", "vertex-predict-request"},
      {"predictions", "vertex-predict-response"},
      kAllDTypes,
      kPredictLimit},
     {{"vertex-predict-request", "vertex-request"},
      {"vertex-predict-response", "vertex-response"},
      kAllDTypes,
      kPredictLimit}},
});

}  // namespace

const Behavior& Server::behavior(Topic topic) const {
  return kServerRules.at(static_cast<size_t>(topic)).behaviors.at(static_cast<size_t>(id));
}

std::span<const Server> all_servers() { return kServers; }
std::span<const ServerRule> all_server_rules() { return kServerRules; }

const Server* find_server(std::string_view name) {
  const auto* const found = std::ranges::find(kServers, name, &Server::name);
  return found == kServers.end() ? nullptr : found;
}

}  // namespace tenvert
