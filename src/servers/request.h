// What a server asks of a request that has been read, beyond what its reader has judged.
#pragma once

#include <optional>

#include "document/signature.h"
#include "formats/schema.h"
#include "servers/rules.h"

namespace tenvert {

// Whether the schema is one of the server's requests or replies.
bool supports(const Server& server, const Schema& schema, bool is_grpc);
// Refuses any other schema.
void require_known_schema(const Server& server, const Schema& schema, bool is_grpc,
                          std::optional<size_t> offset);

// In bytes. Empty if none is known.
std::optional<size_t> default_size_limit(const Server& server, const Schema& schema, bool is_grpc);

struct Request {
  const Document& document;
  const Schema& schema;
  const Expectation* expected;
  bool names_signature;  // the model's signatures are called by name
  bool is_grpc;
  bool is_warmup;
  bool is_lines;           // the rows are the lines of a file
  const Message* message;  // null if not at hand

  // The only plain JSON that a server takes is the body of Triton's /generate.
  bool is_generate() const { return schema.role == Role::kData; }
  // Null without a model to check against.
  const Signature* signature() const {
    return expected != nullptr ? expected->for_document(document) : nullptr;
  }
};

void check_request(const Server& server, const Request& request, Findings& findings);

// The parts of the check for the Open Inference Protocol, and for JSON that states no dtypes.
void check_oip_request(const Server& server, const Request& request, Findings& findings);
void check_bare_body(const Server& server, const Request& request, Findings& findings);

// Whether the reply to rows can fail for the shapes of the model's outputs.
bool may_refuse_rows(const Server& server, const Signature& signature);
// Reports the tensors whose dtype the server does not take as bare values.
void check_json_dtypes(const Server& server, const Document& document, Findings& findings);
// Takes out the inputs that the model lacks, if the server lets a REST body have them.
void drop_extra_names(const Server& server, const Schema& schema, const Signature& signature,
                      Document& request, Findings& findings);

}  // namespace tenvert
