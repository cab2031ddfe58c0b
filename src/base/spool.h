#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "base/descriptor.h"
#include "base/room.h"
#include "base/sink.h"

namespace tenvert {

// Gathers any number of bytes in bounded memory. All spools together hold a few MiB; the rest goes
// to an unnamed file in TMPDIR, which is then mapped like any input.
class Spool {
 public:
  Spool();
  // A spool that is expected to grow large uses its file from the start.
  explicit Spool(size_t expected_size);

  // Throws UsageError if the disk is full.
  void append(Bytes piece);
  Sink sink() {
    return [this](Bytes piece) { append(piece); };
  }
  size_t size() const { return size_; }
  SharedBytes finish() &&;

 private:
  struct Held;

  void flush();

  std::shared_ptr<Held> held_;
  FileDescriptor file_;
  size_t size_ = 0;
  bool has_tried_file_ = false;
};

// A buffer in an unnamed file in TMPDIR. Empty unless that folder has plenty of free space.
std::optional<Room> open_scratch_file(size_t size);

inline Emitter emitter_of(SharedBytes bytes) {
  return [bytes = std::move(bytes)](const Sink& sink) { sink(bytes.view); };
}

}  // namespace tenvert
