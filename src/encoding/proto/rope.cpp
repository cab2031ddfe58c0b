#include "encoding/proto/rope.h"

#include <span>

#include "encoding/proto/wire.h"

namespace tenvert {

void Rope::append(size_t size, Emitter emit) {
  // Below this, the bytes take less memory than the means to make them.
  constexpr size_t kSmallestDeferred = 256;
  if (size < kSmallestDeferred) return emit([this](Bytes piece) { append(piece); });
  parts_.push_back({bytes_.size(), std::move(emit)});
  size_ += size;
}

void Rope::append(Rope other) {
  const size_t size = other.size();
  append(size, std::move(other));
}

void Rope::insert_header(int field_number, Position start) {
  std::string header;
  append_length_header(header, field_number, size_ - start.size);
  bytes_.insert(start.bytes, header);
  size_ += header.size();
  for (Part& part : std::span(parts_).subspan(start.parts)) part.at += header.size();
}

void Rope::operator()(const Sink& sink) const {
  size_t written = 0;
  for (const auto& [at, emit] : parts_) {
    sink(Bytes(bytes_).substr(written, at - written));
    written = at;
    emit(sink);
  }
  sink(Bytes(bytes_).substr(written));
}

}  // namespace tenvert
