// The rules that need no JSON text, and so hold for REST and gRPC alike.
#pragma once

#include "formats/schema.h"
#include "servers/checker.h"

namespace tenvert {

// Whether the schema is one of the server's requests or replies.
bool supports(const Server& server, const Schema& schema, bool is_grpc);
// Refuses any other schema.
void require_known_schema(const ServerChecker& checker, const Schema& schema, bool is_grpc,
                          std::optional<size_t> offset);

// In bytes. Empty if none is known.
std::optional<size_t> default_size_limit(const Server& server, const Schema& schema, bool is_grpc);

struct Request {
  const Document& document;
  const Schema& schema;
  const Expectation* expected;
  bool names_signature;  // its model is one whose signatures are called by name
  bool is_grpc;
  bool is_warmup;
  const Message* message;  // if it is at hand
};

void check_request(const ServerChecker& checker, const Request& request);

}  // namespace tenvert
