#pragma once

#include <memory>

#include "base/sink.h"
#include "ops/adapt.h"
#include "pipeline/source.h"

namespace tenvert {

// A complete format, and how to write it.
struct Target {
  Format format;
  WriteOptions options;
  Adaptation adaptation;
  // For a log; by default, the call that each request came from or suits.
  const LogCodec::Call* logged_call = nullptr;
  // Where the inputs or the outputs make no rows, TF Serving's columns are written instead.
  bool may_write_columns = false;
};

// Whether one file of the format can hold several requests.
bool holds_several_calls(Format format);

// Takes documents one at a time, and writes nothing until all have passed their checks. A single
// document is encoded as it is written, and the documents of a list wait in a spool.
class ListWriter {
 public:
  static std::unique_ptr<ListWriter> make(const Target& target, bool is_list);
  virtual ~ListWriter() = default;

  // These methods refuse what the format cannot hold.
  virtual void add(Entry entry, Findings& findings) = 0;
  virtual Emitter finish(Findings& findings) = 0;
};

// A file of one document.
Emitter encode(Entry entry, const Target& target, Findings& findings);

}  // namespace tenvert
