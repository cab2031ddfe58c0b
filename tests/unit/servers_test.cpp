#include <fmt/format.h>

#include "servers/parameters.h"
#include "servers/request.h"
#include "servers/rules.h"
#include "support/helpers.h"

namespace tenvert::test {
namespace {

const Server& server_named(std::string_view name) {
  const Server* const server = find_server(name);
  if (server == nullptr) throw std::invalid_argument(std::string(name));
  return *server;
}

const Schema& schema_named(std::string_view name) { return *parse_format(name).schema; }

// What Triton says of a request with these parameters.
std::string on_parameters(std::string_view parameters, Endpoint endpoint = Endpoint::kInfer) {
  const std::string body = fmt::format(
      R"({{"inputs": [{{"name": "x", "datatype": "INT8", "shape": [1], "data": [1]}}],
           "parameters": {{{}}}}})",
      parameters);
  const Outcome outcome = read(body);
  Findings findings;
  check_parameters(server_named("triton"), outcome.entries.at(0).document, endpoint, findings);
  return said(findings);
}

// The finding on a null among floats, for a server that gives this answer.
std::string on_null_float(Answer answer) {
  Verdicts verdicts = {.server = "A server"};
  verdicts.answers.at(static_cast<size_t>(Topic::kNullFloat)) = answer;
  Findings findings;
  Judge{verdicts, findings}.report(Topic::kNullFloat, Rule::kValueType, {"x"}, "null");
  return said(findings);
}

}  // namespace

TEST_CASE("the table of servers has a row for each topic, and a source for each answer") {
  REQUIRE(all_server_rules().size() == kTopicCount);
  size_t position = 0;
  for (const ServerRule& rule : all_server_rules()) {
    CAPTURE(rule.text);
    CHECK(static_cast<size_t>(rule.topic) == position++);
    for (const Behavior& behavior : rule.behaviors)
      CHECK((behavior.answer == Answer::kDoesNotApply || !behavior.source.empty()));
  }
}

TEST_CASE("a server is found by its exact name, and supports the requests that it writes") {
  for (const Server& server : all_servers()) {
    CAPTURE(server.name);
    CHECK(find_server(server.name) == &server);
    CHECK(supports(server, schema_named(server.rest.requests[0]), false));
    CHECK(supports(server, schema_named(server.grpc.requests[0]), true));
  }
  CHECK(find_server("trito") == nullptr);
}

TEST_CASE("a server refuses another's protocol") {
  const auto sent_to = [](std::string_view server, std::string_view schema) {
    return error_of(
        [&] { require_known_schema(server_named(server), schema_named(schema), true, {}); });
  };
  CHECK(sent_to("triton", "oip-request") == "");
  CHECK(sent_to("triton", "tf-request") == "server-rejects");
  CHECK(sent_to("tf-serving", "oip-response") == "server-rejects");
}

TEST_CASE("a server's answer decides what a departure from the schema becomes") {
  CHECK(on_null_float(Answer::kDoesNotApply) == "error[value-type] x");
  CHECK(on_null_float(Answer::kRefuses) == "error[value-type] x");
  CHECK(on_null_float(Answer::kTakes) == "warning[value-type] x");
  CHECK(on_null_float(Answer::kChanges) == "warning[server-changes] x");
}

TEST_CASE("Triton's reserved parameters have types, except on /generate") {
  CHECK(on_parameters(R"("priority": 1, "sequence_id": "a", "own": -1)") == "");
  CHECK(on_parameters(R"("priority": -1)") == "error[value-type] parameters.priority");
  CHECK(on_parameters(R"("priority": -1)", Endpoint::kGenerate) == "");
  CHECK(on_parameters(R"("own": [1])") == "error[server-rejects] parameters.own");
  CHECK(on_parameters(R"("triton_own": 1)") == "error[server-rejects] parameters.triton_own");
}

TEST_CASE("the 128 bytes of a sequence_id are counted without its escapes") {
  const auto with_length = [](size_t length) {
    return on_parameters(R"("sequence_id": "\n)" + std::string(length - 1, 'a') + '"');
  };
  CHECK(with_length(128) == "");
  CHECK(with_length(129) == "error[value-type] parameters.sequence_id");
}

}  // namespace tenvert::test
