#pragma once

#include "formats/schema.h"

namespace tenvert::tf {

enum class GraphFile : uint8_t { kGraph, kMetaGraph, kSavedModel };

struct GraphContents {
  Struct constants;
  // All else that the file has, in a few words that change when it does.
  Field summary;
  bool has_variables = false;
};

// Of a binary file, whose values stay in place, or of one in text.
GraphContents read_constants(GraphFile kind, bool is_text, const ReadContext& context);

// A SavedModel's variables, and then its constants.
Document read_saved_weights(bool is_text, const ReadContext& context);

}  // namespace tenvert::tf
