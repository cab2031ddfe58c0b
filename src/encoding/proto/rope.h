#pragma once

#include <string>
#include <vector>

#include "base/sink.h"

namespace tenvert {

// A binary message whose bulky parts are made only as it is written. Their sizes are known before,
// since each record starts with its length. It is an Emitter.
class Rope {
 public:
  Rope() = default;
  explicit Rope(std::string bytes) : bytes_(std::move(bytes)), size_(bytes_.size()) {}

  void append(Bytes bytes) {
    bytes_ += bytes;
    size_ += bytes.size();
  }
  // `emit` writes exactly `size` bytes.
  void append(size_t size, Emitter emit);
  void append(Rope other);

  // A length record of whatever `body` appends.
  template <class Body>
  void append_record(int field_number, Body body) {
    const Position start = {bytes_.size(), parts_.size(), size_};
    body();
    insert_header(field_number, start);
  }

  size_t size() const { return size_; }
  void operator()(const Sink& sink) const;

 private:
  struct Part {
    size_t at;  // within bytes_
    Emitter emit;
  };
  struct Position {
    size_t bytes;
    size_t parts;
    size_t size;
  };

  void insert_header(int field_number, Position start);

  std::string bytes_;
  std::vector<Part> parts_;
  size_t size_ = 0;
};

}  // namespace tenvert
