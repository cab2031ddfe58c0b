#pragma once

#include "formats/schema.h"
#include "pipeline/source.h"

namespace tenvert::fuzz {

// All that some bytes hold, for the fuzz targets and the tests.
struct WholeFile {
  WholeFile(Bytes bytes, const ReadOptions& options);

  Input input;
  Findings findings;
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

}  // namespace tenvert::fuzz
