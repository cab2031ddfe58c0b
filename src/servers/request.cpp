#include "servers/request.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "models/model_name.h"
#include "servers/parameters.h"

namespace tenvert {
namespace {

void check_routing(const Judge& judge, const Request& request) {
  const bool is_routed_by_name = request.is_grpc && !request.is_warmup;
  const auto slot =
      std::ranges::find(request.schema.slots, FieldKind::kModelName, &FieldSlot::kind);
  if (is_routed_by_name && slot != request.schema.slots.end() &&
      !request.document.field(FieldKind::kModelName)) {
    judge.report(
        Topic::kNoModelName, Rule::kMissingField, {slot->name},
        "a gRPC request that names no model",
        Hint("add it, as with {}", Option{Flag::kSet, fmt::format("{}=NAME", slot->name)}));
  }
  if (request.expected == nullptr) return;
  Findings other_model;
  check_model_name(request.document, *request.expected,
                   is_routed_by_name ? judge.findings : other_model);
  for (const Finding& fault : other_model.all()) judge.report(Topic::kOtherModel, fault);
  const Signature* const signature = request.signature();
  if (signature == nullptr || !request.names_signature || signature->name == kDefaultSignature ||
      request.document.field(FieldKind::kSignatureName)) {
    return;
  }
  judge.report(Topic::kNoSignatureName, Rule::kMissingField, {"signature_name"},
               fmt::format("to call {} without signature_name, which then means {}",
                           quote(signature->name), kDefaultSignature),
               Hint("add it, as with {}", Option{Flag::kSet, "signature_name=" + signature->name}));
}

void check_examples_signature(const Judge& judge, const Signature& signature) {
  const auto is_result = [](const TensorSpec& output) {
    return output.name == "classes" || output.name == "scores" || output.name == "outputs";
  };
  const bool takes_examples = signature.inputs.size() == 1 &&
                              signature.inputs[0].name == "inputs" &&
                              signature.inputs[0].takes(DType::kBytes);
  if (signature.either_side ||
      (takes_examples && std::ranges::all_of(signature.outputs, is_result)))
    return;
  judge.report(
      std::nullopt, Rule::kServerRejects, {},
      "Classify and Regress unless the signature takes the strings 'inputs', and gives "
      "'classes' and 'scores', or 'outputs'",
      Hint("send a Predict request; {} makes one from rows", Option{Flag::kExamples, "NAME"}));
}

void check_sequence_id(const Judge& judge, const Request& request, const Signature& signature) {
  const Place place = {member_path("parameters", "sequence_id")};
  const bool needs_id = signature.sequences == Signature::Sequences::kNamed;
  if (request.is_generate()) {
    if (!needs_id) return;
    judge.report(
        Topic::kNoSequence, Rule::kServerRejects, place,
        "a /generate body for a model with sequence_batching",
        "sequence_id sets no sequence there; send the Open Inference Protocol's request to /infer");
    return;
  }
  const std::string id = request_parameter(request.document, "sequence_id");
  const bool takes_strings = signature.sequence_ids == Signature::SequenceIds::kStrings;
  const Option example(Flag::kSet,
                       takes_strings ? "parameters.sequence_id=a" : "parameters.sequence_id=1");
  if (id.empty() || id == "0" || id == R"("")") {
    if (!needs_id) return;
    judge.report(
        Topic::kNoSequence, Rule::kServerRejects, place,
        "a request to a model with sequence_batching unless it has a sequence_id",
        Hint("add one that is not 0 or empty, as with {}, and sequence_start on its first request",
             example));
  } else if (signature.sequence_ids != Signature::SequenceIds::kAny &&
             id.starts_with('"') != takes_strings) {
    judge.report(Topic::kNoSequence, Rule::kServerRejects, place,
                 fmt::format("the sequence_id {}, since the model's CORRID control takes {}", id,
                             takes_strings ? "a string" : "an integer"),
                 Hint("send one of that type, as with {}", example));
  }
}

void check_sequence_step(const Judge& judge, const Document& document, const Signature& signature) {
  if (!signature.max_batch) return;
  for_each_terminal(document.root, {}, [&](const Node& node, const Path& path) {
    const size_t rows = node.is<Tensor>() ? row_count(node).value_or(1) : 1;
    if (rows <= 1) return;
    judge.report(Topic::kNoSequence, Rule::kShapeMismatch, {path, node.offset},
                 fmt::format("a batch of {} for a model with sequence_batching", rows),
                 Hint("send each step as a request of its own, as `tenvert convert {}` makes them",
                      Option{Flag::kBatchSize, "1"}));
  });
}

}  // namespace

bool supports(const Server& server, const Schema& schema, bool is_grpc) {
  const Transport& transport = is_grpc ? server.grpc : server.rest;
  return std::ranges::count(transport.requests, schema.name) > 0 ||
         std::ranges::count(transport.replies, schema.name) > 0;
}

void require_known_schema(const Server& server, const Schema& schema, bool is_grpc,
                          std::optional<size_t> offset) {
  if (supports(server, schema, is_grpc)) return;
  if (schema.role == Role::kResponse) {
    refuse(Rule::kServerRejects, {"", offset},
           fmt::format("{} never replies with {}", server.title, schema.name),
           Hint("check it with another {}, or with none", Flag::kServer));
  }
  refuse(Rule::kServerRejects, {"", offset},
         fmt::format("{} refuses {} as a {}", server.title, quote(schema.name),
                     is_grpc ? "gRPC request" : "body"),
         Hint("it takes {}, which `tenvert convert {}` writes without {}",
              is_grpc ? server.grpc.requests[0] : server.usual_body,
              Option{Flag::kServer, server.name}, Flag::kTo));
}

std::optional<size_t> default_size_limit(const Server& server, const Schema& schema, bool is_grpc) {
  constexpr size_t kDirectPredictLimit = 10'000'000;
  if (schema.name == "vertex-request") return kDirectPredictLimit;
  // perf_analyzer reads this file, and sends each step by itself.
  if (schema.steps() != nullptr) return std::nullopt;
  return (is_grpc ? server.grpc : server.rest).limit.bytes;
}

void check_request(const Server& server, const Request& request, Findings& findings) {
  const Schema& schema = request.schema;
  if (schema.steps() != nullptr) return;
  const Judge judge = server.judge(findings);
  if (schema.name == "oip-request") {
    check_oip_request(server, request, findings);
  } else if (!request.is_grpc && !schema.holds_examples) {
    check_bare_body(server, request, findings);
  }
  if (request.is_generate())
    check_parameters(server, request.document, Endpoint::kGenerate, findings);
  check_routing(judge, request);
  const Signature* const signature = request.signature();
  if (signature == nullptr) return;
  if (schema.holds_examples) check_examples_signature(judge, *signature);
  if (signature->sequences == Signature::Sequences::kNone) return;
  check_sequence_id(judge, request, *signature);
  check_sequence_step(judge, request.document, *signature);
}

}  // namespace tenvert
