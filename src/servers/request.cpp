#include "servers/request.h"

#include <fmt/format.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "encoding/json/node_writer.h"
#include "models/model_name.h"
#include "servers/parameters.h"

namespace tenvert {
namespace {

std::span<const Member> members_of(const Node* node) {
  const Struct* const members = node != nullptr ? node->get<Struct>() : nullptr;
  return members != nullptr ? std::span(*members) : std::span<const Member>();
}

void check_repeated_names(const ServerChecker& checker, const Request& request) {
  std::set<std::pair<std::string_view, std::string_view>> seen;
  const auto note = [&](std::string_view noun, std::string_view name, const Place& place) {
    if (seen.emplace(noun, name).second) return;
    const Deviation repeated = {Rule::kDuplicateField, place,
                                fmt::format("the {} {} twice", noun, quote(name)),
                                "rename or remove one of them", "the model may see only one"};
    if (checker.server.id == ServerId::kTfServing) return checker.error(repeated);
    checker.report(Topic::kRepeatedName, repeated);
  };
  for (const auto& [name, node] : members_of(&request.document.root)) {
    if (!name.empty()) note("input", name, {name, node.offset});
    if (name.empty() && !node.is<Invalid>() && checker.server.id == ServerId::kTriton)
      checker.error({Rule::kMissingField, {"", node.offset}, "an input without a name", "name it"});
  }
  for (const Field& field : request.document.fields) {
    if (field.kind == FieldKind::kRequestedOutput) note("output", field.text(), {field.name});
  }
}

void check_dtypes_exist(const ServerChecker& checker, const Document& document) {
  for (const auto& [name, node] : members_of(&document.root)) {
    const auto* const tensor = node.get<Tensor>();
    if (tensor == nullptr || checker.server.grpc.dtypes.contains(tensor->dtype())) continue;
    checker.error({Rule::kUnsupportedDtype,
                   {name, node.offset},
                   fmt::format("{} in any encoding", name_of(tensor->dtype())),
                   Hint("send float32 ({})", Option{Flag::kCast, "float32"})});
  }
}

void check_message_parameters(const ServerChecker& checker, const Document& document) {
  for (const Field& field : document.fields) {
    const auto* const node = std::get_if<Node>(&field.value);
    if (node == nullptr) continue;
    const std::string text = nested_text(*node);
    JsonTree tree(text);
    const JsonValue parameters = tree.parse(0, text.size()).value;
    const ParameterOwner owner = field.kind == FieldKind::kParameters ? ParameterOwner::kRequest
                                 : field.kind == FieldKind::kTensorParameters
                                     ? ParameterOwner::kInput
                                     : ParameterOwner::kOutput;
    check_parameters(checker, parameters, owner, field.label(), true);
    if (owner == ParameterOwner::kInput && parameters.find("shared_memory_region") != nullptr) {
      checker.report(Topic::kSharedMemory, {Rule::kServerRejects,
                                            {field.name},
                                            "an input in shared memory",
                                            "send its values in the request"});
    }
  }
}

// The document has the parameter's value, but not the field that held it.
void check_unsigned_parameters(const ServerChecker& checker, const Message& request) {
  const auto field = [](const Message& message, const char* name) {
    return message.GetDescriptor()->FindFieldByName(name);
  };
  const auto& reflection = *request.GetReflection();
  const auto* const parameters = field(request, "parameters");
  for (int i = 0; i < reflection.FieldSize(request, parameters); ++i) {
    const Message& pair = reflection.GetRepeatedMessage(request, parameters, i);
    const std::string key = pair.GetReflection()->GetString(pair, field(pair, "key"));
    const Message& value = pair.GetReflection()->GetMessage(pair, field(pair, "value"));
    if (is_triton_parameter(key) ||
        !value.GetReflection()->HasField(value, field(value, "uint64_param"))) {
      continue;
    }
    checker.error({Rule::kServerRejects,
                   {member_path("parameters", key)},
                   "uint64_param for the parameter " + quote(key),
                   "send int64_param or string_param"});
  }
}

void check_sequence_step(const ServerChecker& checker, const Document& document,
                         const Signature& signature) {
  const auto parameters = members_of(document.parameters());
  const auto id = std::ranges::find(parameters, "sequence_id", &Member::name);
  const std::string text = id != parameters.end() ? nested_text(id->node) : "0";
  if (signature.sequences == Signature::Sequences::kNamed && (text == "0" || text == R"("")")) {
    checker.report(
        Topic::kNoSequence,
        {Rule::kServerRejects,
         {"parameters.sequence_id"},
         "a request to a model with sequence_batching unless it has a sequence_id",
         Hint("add one that is not 0 or empty, as with {}, and sequence_start on its first request",
              Option{Flag::kSet, "parameters.sequence_id=1"})});
  }
  if (!signature.max_batch) return;
  for (const auto& [name, node] : members_of(&document.root)) {
    const size_t rows = node.is<Tensor>() ? row_count(node).value_or(1) : 1;
    if (rows <= 1) continue;
    checker.report(Topic::kNoSequence,
                   {Rule::kShapeMismatch,
                    {name, node.offset},
                    fmt::format("a batch of {} for a model with sequence_batching", rows),
                    "send each step as a request of its own"});
  }
}

void check_tf_signature(const ServerChecker& checker, const Request& request,
                        const Signature& signature) {
  if (!request.document.field(FieldKind::kSignatureName) && request.names_signature &&
      signature.name != kDefaultSignature) {
    checker.report(
        Topic::kNoSignatureName,
        {Rule::kMissingField,
         {"signature_name"},
         fmt::format("to call {} without signature_name, which then means {}",
                     quote(signature.name), kDefaultSignature),
         Hint("add it, as with {}", Option{Flag::kSet, "signature_name=" + signature.name})});
  }
  if (request.schema.name != "tf-classify-request" || signature.either_side) return;
  const auto is_result = [](const TensorSpec& output) {
    return output.name == "classes" || output.name == "scores" || output.name == "outputs";
  };
  const bool takes_examples = signature.inputs.size() == 1 &&
                              signature.inputs[0].name == "inputs" &&
                              signature.inputs[0].takes(DType::kBytes);
  if (takes_examples && std::ranges::all_of(signature.outputs, is_result)) return;
  checker.error(
      {Rule::kServerRejects,
       {},
       "Classify and Regress unless the signature takes the strings 'inputs', and gives "
       "'classes' and 'scores', or 'outputs'",
       Hint("send a Predict request; {} makes one from rows", Option{Flag::kExamples, "NAME"})});
}

}  // namespace

bool supports(const Server& server, const Schema& schema, bool is_grpc) {
  const Transport& transport = is_grpc ? server.grpc : server.rest;
  return std::ranges::count(transport.requests, schema.name) > 0 ||
         std::ranges::count(transport.replies, schema.name) > 0;
}

void require_known_schema(const ServerChecker& checker, const Schema& schema, bool is_grpc,
                          std::optional<size_t> offset) {
  const Server& server = checker.server;
  if (supports(server, schema, is_grpc)) return;
  if (schema.role == Role::kResponse) {
    refuse(Rule::kServerRejects, {"", offset},
           fmt::format("{} never replies with {}", server.title, schema.name),
           Hint("check it with another {}, or with none", Flag::kServer));
  }
  checker.refuse({Rule::kServerRejects,
                  {"", offset},
                  fmt::format("{} as a {}", quote(schema.name), is_grpc ? "gRPC request" : "body"),
                  Hint("it takes {}, which `tenvert convert {}` writes without {}",
                       is_grpc ? server.grpc.requests[0] : server.usual_body,
                       Option{Flag::kServer, server.name}, Flag::kTo)});
}

std::optional<size_t> default_size_limit(const Server& server, const Schema& schema, bool is_grpc) {
  constexpr size_t kDirectPredictLimit = 10'000'000;
  if (schema.name == "vertex-request") return kDirectPredictLimit;
  // perf_analyzer reads this file, and sends each step by itself.
  if (schema.name == "perf-analyzer") return std::nullopt;
  return (is_grpc ? server.grpc : server.rest).limit.bytes;
}

void check_request(const ServerChecker& checker, const Request& request) {
  const Document& document = request.document;
  const ServerId id = checker.server.id;
  if (id == ServerId::kVertex || request.schema.name == "perf-analyzer") return;
  const bool is_oip = request.schema.name == "oip-request";
  if (is_oip || request.is_grpc) check_repeated_names(checker, request);
  if (is_oip) check_dtypes_exist(checker, document);
  if (request.is_grpc && is_oip) check_message_parameters(checker, document);
  if (request.is_grpc && id == ServerId::kTriton && request.message != nullptr)
    check_unsigned_parameters(checker, *request.message);
  if (request.is_grpc && !request.is_warmup && !document.field(FieldKind::kModelName)) {
    const std::string field = is_oip ? "model_name" : "model_spec.name";
    checker.report(Topic::kNoModelName,
                   {Rule::kMissingField,
                    {field},
                    "a gRPC request that names no model",
                    Hint("add it, as with {}", Option{Flag::kSet, fmt::format("{}=NAME", field)})});
  }
  if (request.expected == nullptr) return;
  if (request.is_grpc && !request.is_warmup)
    check_model_name(document, *request.expected, checker.findings);
  const Signature* const signature = request.expected->for_document(document);
  if (signature == nullptr) return;
  if (id == ServerId::kTfServing) check_tf_signature(checker, request, *signature);
  if (signature->sequences != Signature::Sequences::kNone)
    check_sequence_step(checker, document, *signature);
  if (signature->is_decoupled && is_oip && !request.is_grpc) {
    checker.report(Topic::kDecoupled, {Rule::kServerRejects,
                                       {},
                                       "an HTTP /infer body for a decoupled model",
                                       Hint("stream the gRPC message ({}), or use /generate_stream",
                                            Option{Flag::kOutput, "FILE.pb"})});
  }
}

}  // namespace tenvert
