#pragma once

#include "formats/schema.h"

namespace tenvert::tf {

enum class GraphFile : uint8_t { kGraph, kMetaGraph, kSavedModel };

struct GraphContents {
  Struct constants;
  // A digest of everything else in the file: a few words that change when the rest changes.
  Field summary;
  bool has_variables = false;
};

// Reads a binary file, whose values stay in place, or a text file.
GraphContents read_constants(GraphFile kind, bool is_text, const ReadContext& context);

// A SavedModel's variables, and then its constants.
Document read_saved_weights(bool is_text, const ReadContext& context);

}  // namespace tenvert::tf
