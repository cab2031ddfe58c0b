// The row bodies of Vertex :predict, TF Serving and KServe v1, where each instance is one entry of
// a batch.
#pragma once

#include "formats/schema.h"

namespace tenvert {

inline constexpr DTypeSet kPlainDTypes = kAllDTypes - kComplexDTypes;

constexpr std::string_view rows_key(Role role) {
  return role == Role::kRequest ? "instances" : "predictions";
}

Document read_batch(Role role, JsonTree& tree, const JsonValue& body, const ReadContext& context);
Document read_batch_as_text(Role role, JsonTree& tree, const JsonValue& body,
                            const ReadContext& context);
Document read_batch_lines(Role role, JsonTree& tree, const JsonBatches& lines,
                          const ReadContext& context);
JsonBody write_batch(const Document& document, const WriteContext& context);

template <Role Side>
constexpr JsonCodec batch_codec() {
  return {
      .read = [](JsonTree& tree, const JsonValue& body,
                 const ReadContext& context) { return read_batch(Side, tree, body, context); },
      .write = write_batch,
      .rows = RowsCodec{rows_key(Side),
                        [](JsonTree& tree, const JsonBatches& lines, const ReadContext& context) {
                          return read_batch_lines(Side, tree, lines, context);
                        },
                        [](JsonTree& tree, const JsonValue& body, const ReadContext& context) {
                          return read_batch_as_text(Side, tree, body, context);
                        }}};
}

}  // namespace tenvert
