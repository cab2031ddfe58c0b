// Reads a REST body as one server does, so that the document holds what its model would get.
#pragma once

#include "formats/schema.h"
#include "servers/checker.h"

namespace tenvert {

// The name of the schema that the server takes a value for; empty to keep the one detected.
std::string_view schema_for_server(const JsonValue& value, const Schema& detected,
                                   const ReadOptions& options);

// For the server of the options. Empty where the server reads the body as the schema's own reader
// does.
std::optional<Document> read_body_as_server(const Schema& schema, JsonTree& tree,
                                            const JsonValue& value, const ReadContext& context);

// The rows of a batch job.
Document read_lines_as_server(const Schema& schema, JsonTree& tree, const JsonBatches& lines,
                              const ReadContext& context);

// Checks whatever follows a body that ends at `end`.
void check_text_after(const ServerChecker& checker, Bytes text, size_t end);

// What the readers of each kind of body share.
struct Body {
  ServerChecker checker;
  JsonTree& tree;
  const JsonValue& value;
  const ReadContext& context;

  // Null without a model to check against.
  const Signature* signature(const Document& document) const {
    const Expectation* const expected = context.options.expected;
    return expected != nullptr ? expected->for_document(document) : nullptr;
  }
};

Document read_oip_body(const Body& body, Role role);
Document read_generate_body(const Body& body, Role role);
Document read_tf_predict_body(const Body& body);
// What perf_analyzer asks beyond a signature.
void check_perf_steps(const Body& body);
// Returns whether TF Serving makes Examples of it.
bool check_examples_body(const Body& body);

}  // namespace tenvert
