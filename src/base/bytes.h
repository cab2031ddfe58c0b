#pragma once

#include <bit>
#include <cstddef>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

namespace tenvert {

static_assert(std::endian::native == std::endian::little, "storage is little-endian");

using Bytes = std::string_view;

// A view, and whatever keeps it alive: a mapping, a message or a buffer.
struct SharedBytes {
  Bytes view;
  std::shared_ptr<const void> owner;

  static SharedBytes own(std::string content) {
    auto kept = std::make_shared<const std::string>(std::move(content));
    return {*kept, kept};
  }
  SharedBytes slice(size_t offset, size_t size = Bytes::npos) const {
    return {view.substr(offset, size), owner};
  }
};

// Memory that is never zero-filled, aligned for any element type.
class Buffer {
 public:
  // Makes room for `size` bytes. Growing discards the content.
  char* reserve(size_t size) {
    if (size > capacity_ || !data_) {
      data_.reset();
      data_ = std::make_unique_for_overwrite<char[]>(size);
      capacity_ = size;
    }
    return data_.get();
  }
  SharedBytes share(size_t size) && {
    const Bytes view(data_.get(), size);
    return {view, std::make_shared<Buffer>(std::move(*this))};
  }

 private:
  std::unique_ptr<char[]> data_;
  size_t capacity_ = 0;
};

template <class T>
T load(const char* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
void store(char* to, T value) {
  std::memcpy(to, &value, sizeof value);
}

template <class T>
std::string little_endian(T value) {
  std::string bytes(sizeof value, '\0');
  store(bytes.data(), value);
  return bytes;
}

}  // namespace tenvert
