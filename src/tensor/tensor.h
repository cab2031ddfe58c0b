#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "base/parallel.h"
#include "base/sink.h"
#include "tensor/shape.h"

namespace tenvert {

// How a file holds a tensor whose elements are decoded from another type, such as "Q4_K".
struct Stored {
  std::string_view type;  // a literal
  size_t nbytes;
};

// An immutable array of row-major, little-endian elements. The elements are either borrowed (from a
// mapped file, a message or a buffer) or computed when read (a transpose, a cast, an inflated zip
// member). Code reads a chunk at a time and cannot tell the two apart, so memory stays bounded.
// Copies share the elements.
class Tensor {
 public:
  // Writes `count` elements, from position `first`, to `out`. Must be safe to call from many
  // threads.
  using Producer = std::function<void(size_t first, size_t count, char* out)>;

  // `content` has exactly the type's storage size.
  Tensor(TensorType type, SharedBytes content);
  // `band` is how many elements to ask for at once, if fewer would cost more each.
  Tensor(TensorType type, Producer producer, size_t band = 0);
  // `owner` keeps the viewed text alive.
  static Tensor of_text(TensorType type, std::vector<std::string_view> elements,
                        std::shared_ptr<const void> owner);
  static Tensor of_text(TensorType type, std::vector<std::string> elements);
  static Tensor of_bytes(SharedBytes bytes);

  const TensorType& type() const { return state_->type; }
  DType dtype() const { return type().dtype(); }
  const Shape& shape() const { return type().shape(); }
  size_t ndim() const { return type().ndim(); }
  size_t count() const { return type().count(); }
  // The size of the values: packed if under 8 bits, and the text itself for strings.
  size_t nbytes() const;
  // Null for an ordinary tensor, and after any view or cast.
  const Stored* stored() const { return state_->stored ? &*state_->stored : nullptr; }
  Tensor stored_as(Stored stored) const {
    return Tensor(State{state_->type, state_->content, state_->producer, state_->band, stored});
  }

  // How many bytes of values the file implies without holding them; 0 after any view or cast.
  size_t implied_bytes() const { return state_->implied_bytes; }
  Tensor implying(size_t bytes) const {
    State state = *state_;
    state.implied_bytes = bytes;
    return Tensor(std::move(state));
  }

  // The elements, aligned for their type: in place if possible, or else in `scratch`.
  Bytes read(size_t first, size_t count, Buffer& scratch) const;
  template <class T>
  std::span<const T> read_as(size_t first, size_t count, Buffer& scratch) const {
    const Bytes bytes = read(first, count, scratch);
    return {reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)};
  }
  void copy_to(size_t first, size_t count, char* out) const;
  // All of the elements, if they lie in memory.
  std::optional<Bytes> in_memory() const;

  // The producer, if the elements are computed by one of this type.
  template <class Kind>
  const Kind* producer() const {
    return state_->producer != nullptr ? state_->producer->target<Kind>() : nullptr;
  }

  // Pieces that suit the processor's cache.
  Chunks chunks() const { return {count(), (size_t{256} << 10) / item_size(dtype())}; }
  void write_to(const Sink& sink) const;
  void for_each_text(const std::function<void(std::string_view)>& visit) const;

  // The same bytes under another type of the same storage size.
  Tensor viewed_as(TensorType type) const;
  Tensor flattened() const { return viewed_as(TensorType::vector(dtype(), count())); }
  // The storage of numbers, all in one place: where it lies already, or else in a spool.
  SharedBytes storage() const;

 private:
  struct State {
    TensorType type;
    SharedBytes content;       // a computed tensor has only an owner
    const Producer* producer;  // which keeps this alive
    size_t band = 0;
    std::optional<Stored> stored;
    size_t implied_bytes = 0;
  };

  explicit Tensor(State state) : state_(std::make_shared<const State>(std::move(state))) {}

  std::shared_ptr<const State> state_;
};

// The first position at which `matches` holds for an element of C++ type T.
template <class T, class Predicate>
std::optional<size_t> find_element(const Tensor& tensor, Predicate matches) {
  const Chunks chunks = tensor.chunks();
  Buffer scratch;
  for (size_t chunk = 0; chunk < chunks.count(); ++chunk) {
    const auto values = tensor.read_as<T>(chunks.first(chunk), chunks.length(chunk), scratch);
    const auto found = std::find_if(values.begin(), values.end(), matches);
    if (found != values.end()) {
      return chunks.first(chunk) + static_cast<size_t>(found - values.begin());
    }
  }
  return std::nullopt;
}

// Equal in dtype, shape and bits.
bool identical(const Tensor& a, const Tensor& b);

}  // namespace tenvert
