// Memory for values that have been decoded, so that the heap stays bounded however many there are.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "base/bytes.h"

namespace tenvert {

// A buffer that can be written in any order, aligned for any element type.
struct Room {
  std::span<char> bytes;
  std::shared_ptr<const void> owner;

  SharedBytes shared() const { return {{bytes.data(), bytes.size()}, owner}; }
};

// Returns nothing if all such buffers on the heap would take over 40 MiB together.
std::optional<Room> room_on_heap(size_t size);
// Beyond the heap's share, the buffer lies in an unnamed file in TMPDIR, if that folder has space.
Room make_room(size_t size);

}  // namespace tenvert
