#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/sink.h"
#include "findings/finding.h"
#include "tensor/tensor.h"

namespace tenvert {

struct ZipMember {
  std::string name;
  Tensor bytes;  // borrowed if stored, and inflated on demand if not
  uint32_t checksum;
  Bytes deflated;  // empty if stored
};

// The files of an archive, unverified. Refuses a damaged directory.
std::vector<ZipMember> read_zip(const SharedBytes& archive);

// For members that will be read whole: inflates each once, on all cores, into a temporary file. One
// that is damaged stays as it is, and so do all if they are small or there is no room.
void inflate_ahead(std::span<ZipMember> members);

// Reads the member through. Refuses it unless its size and its checksum are as declared.
void verify(const ZipMember& member);

struct ZipSource {
  std::string name;
  size_t size;
  Emitter emit;
};

void write_zip(const std::vector<ZipSource>& members, bool compress, const Sink& sink);

}  // namespace tenvert
