#include "base/room.h"

#include <algorithm>
#include <atomic>
#include <mutex>

#include "base/spool.h"

namespace tenvert {
namespace {

// This limit leaves room within 64 MiB for the buffers and the stacks of the threads.
constexpr size_t kMostInRooms = size_t{40} << 20;
// Smaller buffers cost no more than the tensors that hold them.
constexpr size_t kSmallestCounted = 1024;

std::atomic<size_t> held_in_rooms = 0;

class HeapRoom {
 public:
  explicit HeapRoom(size_t size) : bytes_(buffer_.reserve(size), size) {
    held_in_rooms += counted();
  }
  HeapRoom(const HeapRoom&) = delete;
  HeapRoom& operator=(const HeapRoom&) = delete;
  ~HeapRoom() { held_in_rooms -= counted(); }

  static Room make(size_t size) {
    const auto owner = std::make_shared<const HeapRoom>(size);
    return {owner->bytes_, owner};
  }

 private:
  size_t counted() const { return bytes_.size() < kSmallestCounted ? 0 : bytes_.size(); }

  Buffer buffer_;
  std::span<char> bytes_;
};

// Small rooms share a file, since a process may have only so many mappings.
std::optional<Room> room_in_file(size_t size) {
  constexpr size_t kSharedFileSize = size_t{16} << 20;
  constexpr size_t kAlignment = 64;
  if (size > kSharedFileSize / 4) return open_scratch_file(size);
  static std::mutex mutex;
  static std::optional<Room> spare;
  const std::scoped_lock lock(mutex);
  if (!spare || spare->bytes.size() < size) spare = open_scratch_file(kSharedFileSize);
  if (!spare) return std::nullopt;
  Room room = {spare->bytes.first(size), spare->owner};
  spare->bytes = spare->bytes.subspan((size + kAlignment - 1) / kAlignment * kAlignment);
  return room;
}

}  // namespace

std::optional<Room> room_on_heap(size_t size) {
  if (size >= kSmallestCounted && held_in_rooms + size > kMostInRooms) return std::nullopt;
  return HeapRoom::make(size);
}

Room make_room(size_t size) {
  std::optional<Room> room = room_on_heap(size);
  if (!room) room = room_in_file(size);
  return room ? *room : HeapRoom::make(size);
}

}  // namespace tenvert
