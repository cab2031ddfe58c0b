#pragma once

#include <map>
#include <optional>
#include <string>

#include "containers/zip.h"
#include "encoding/pickle/pickle.h"

namespace tenvert::torch {

// A pickle's reference to a storage.
struct StorageId {
  Bytes key;
  Bytes type;                  // as "FloatStorage"
  std::optional<DType> dtype;  // empty for a type that we lack
  size_t item_size;
  size_t count;
  // Old files may refer to only a window of a storage, which is counted in elements.
  size_t window_offset;
  size_t window_count;
};

// Returns nothing for an id that names no storage. Refuses a malformed id.
std::optional<StorageId> as_storage_id(const pickle::Value& id);

// The bytes of a file's storages, by key.
class Storages {
 public:
  // A member's checksum is tested when the member is first wanted.
  void add(Bytes key, ZipMember member, bool has_checksum);

  // A tensor that is pickled without torch.save has its storage within, as a whole legacy file.
  StorageId add_embedded(const SharedBytes& file);

  // The id's window. Refuses a storage that is missing, damaged or too short. With `in_place`,
  // deflated bytes are spooled, since they will be read out of order.
  Tensor bytes_of(const StorageId& id, bool in_place);
  size_t total_bytes() const;

  bool is_big_endian = false;

 private:
  struct Entry {
    ZipMember member;
    bool is_unverified;
    std::optional<Finding> fault;
  };

  std::map<std::string, Entry, std::less<>> entries_;
  struct Embedded {
    StorageId id;
    std::shared_ptr<const void> texts;  // which the id views
  };
  std::map<const char*, Embedded> embedded_;  // by where the file starts
};

}  // namespace tenvert::torch
