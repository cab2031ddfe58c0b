#pragma once

#include <hdf5.h>

#include <optional>
#include <utility>

#include "formats/hdf5/records.h"

// libhdf5 itself, which only the child process may call.
namespace tenvert::hdf5 {

// Refuses with libhdf5's own account of its latest failure.
[[noreturn]] void refuse_failed_call();

template <class Result>
Result checked(Result result) {
  if (result < 0) refuse_failed_call();
  return result;
}

// Owns an identifier of any kind.
class Handle {
 public:
  explicit Handle(hid_t id) : id_(checked(id)) {}
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() { H5Idec_ref(id_); }

  operator hid_t() const { return id_; }  // NOLINT(google-explicit-constructor)

 private:
  hid_t id_;
};

// Opens `bytes` through a driver that can reach nothing else, and returns what H5Fopen does. Call
// this function only once in a process.
hid_t open_image(Bytes bytes);
// The size that the file's superblock states, even if it then failed to open.
size_t stated_size();
// Where a contiguous dataset lies; empty if it was never written.
std::optional<Extent> locate_whole(hid_t dataset);
// Where a chunk lies, without its index; empty if it was never written.
std::optional<Extent> locate_chunk(hid_t dataset, const hsize_t* corner);

}  // namespace tenvert::hdf5
