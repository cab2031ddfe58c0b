// What each server does with a request, and the evidence for each answer.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string_view>

#include "encoding/json/value.h"
#include "findings/verdicts.h"
#include "tensor/dtype.h"

namespace tenvert {

inline constexpr size_t kServerCount = 5;

// Whether the server's code was read, or also run, or the answer follows from other facts.
enum class Evidence { kRead, kRun, kInferred };

struct Behavior {
  Answer answer = Answer::kDoesNotApply;
  Evidence evidence = Evidence::kRead;
  std::string_view source;
};

// Which files a row speaks of.
enum class Scope {
  kRequests,
  // Only a request as it is sent. `convert` may mend the fault, so its output is judged instead.
  kSentRequests,
  kRepliesToo,
};

struct ServerRule {
  Topic topic;
  std::string_view text;
  std::array<Behavior, kServerCount> behaviors;  // in the order of all_servers()
  Scope scope = Scope::kRequests;
};

struct SizeLimit {
  std::optional<size_t> bytes;
  Evidence evidence = Evidence::kRead;
  std::string_view source;
};

// One way to reach a server: REST or gRPC.
struct Transport {
  // Schemas by name, with empty names last. The first schema is the one that is written.
  std::array<std::string_view, 3> requests;
  std::array<std::string_view, 4> replies;
  DTypeSet dtypes;
  SizeLimit limit;
};

// The schema that a server takes a body for, where the body itself leaves that in doubt.
struct Route {
  enum class Items { kAny, kObjects, kTensors };

  std::string_view key;
  Items items;  // of the list under that key
  std::string_view schema;
};

struct BodyKey {
  std::string_view name;
  std::optional<JsonKind> kind;  // an object or a string; empty if the schema judges the value
};

// A REST call of a server that refuses unknown keys.
struct RestMethod {
  std::string_view name;
  std::span<const BodyKey> keys;
};

struct Server {
  std::string_view name;
  std::string_view title;
  std::string_view repository;  // where the server's sources are
  std::string_view usual_body;
  Transport rest;
  Transport grpc;
  std::array<Route, 3> routes;  // with the empty ones last
  std::span<const RestMethod> methods;
  std::string_view unsigned_parameter;  // the parameter that is read from a uint64_param
  // The body for inputs or outputs that make no rows. Empty if the server has no such body.
  std::string_view columnar_request;
  std::string_view tensor_request = "oip-request";  // the message that holds any tensor exactly
  bool keeps_last_key = false;                      // when an object repeats a key

  const Behavior& behavior(Topic topic) const;
  bool takes(Topic topic) const { return behavior(topic).answer == Answer::kTakes; }
  bool refuses(Topic topic) const { return behavior(topic).answer == Answer::kRefuses; }
  Judge judge(Findings& findings) const { return {verdicts(), findings}; }
  // The server's column of the table: for a request as it is sent, and for the input of `convert`.
  const Verdicts& verdicts() const;
  Verdicts verdicts_on_source() const;
  // A reply may hold whatever the server would take in a request.
  Verdicts verdicts_on_reply() const;
};

std::span<const Server> all_servers();
std::span<const ServerRule> all_server_rules();
// Null for any other name.
const Server* find_server(std::string_view name);

}  // namespace tenvert
