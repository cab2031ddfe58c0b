// Memory for values that have been decoded, so that the heap stays bounded however many there are.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "base/bytes.h"

namespace tenvert {

// Bytes that can be written in any order, aligned for any element type.
struct Room {
  std::span<char> bytes;
  std::shared_ptr<const void> owner;

  SharedBytes shared() const { return {{bytes.data(), bytes.size()}, owner}; }
};

// Empty once all rooms on the heap would take over 40 MiB together.
std::optional<Room> room_on_heap(size_t size);
// Past that, it lies in an unnamed file in TMPDIR, or on the heap if that folder has no space.
Room make_room(size_t size);

}  // namespace tenvert
