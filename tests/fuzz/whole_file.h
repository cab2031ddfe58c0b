#pragma once

#include "formats/schema.h"
#include "pipeline/source.h"

namespace tenvert::fuzz {

// Exactly as large as the bytes, so that a read past them is caught.
Input exact_input(Bytes bytes);

// All that some bytes hold, for the fuzz targets and the tests.
struct WholeFile {
  WholeFile(Bytes bytes, const ReadOptions& options);

  Input input;
  Findings findings;
  Source source;  // it refers to `input`, and so must not be used after a move
  Format format;
  std::optional<Model> model;
  std::vector<Entry> entries;
  Node tree;

  std::vector<Leaf> tensors() const;
};

// The schema in each encoding that can be written.
std::vector<Format> written_formats(const Schema& schema);
// Whether a reader needs no --dtype to get the dtypes that were written.
bool states_dtypes(Format format);
// What is written as a PNG is a picture of the values, and `message` needs a .proto file.
bool holds_values(const Schema& schema);
// A table is flat, a blob is one element, and a step has no scalars.
bool keeps_shapes(const Schema& schema);

}  // namespace tenvert::fuzz
