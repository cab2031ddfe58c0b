#include "tensor/tensor.h"

#include <cstdint>
#include <stdexcept>
#include <utility>

#include "base/spool.h"

namespace tenvert {
namespace {

void require_size(const TensorType& type, size_t size) {
  if (size != type.storage_size()) throw std::logic_error("wrong size for " + type.describe());
}

}  // namespace

Tensor::Tensor(TensorType type, SharedBytes content)
    : Tensor(State{std::move(type), std::move(content), nullptr}) {
  require_size(state_->type, state_->content.view.size());
}

Tensor::Tensor(TensorType type, Producer producer, size_t band) {
  const auto kept = std::make_shared<const Producer>(std::move(producer));
  state_ = std::make_shared<const State>(State{std::move(type), {{}, kept}, kept.get(), band});
}

Tensor Tensor::of_bytes(SharedBytes bytes) {
  TensorType type = TensorType::vector(DType::kUint8, bytes.view.size());
  return {std::move(type), std::move(bytes)};
}

Tensor Tensor::of_text(TensorType type, std::vector<std::string_view> elements,
                       std::shared_ptr<const void> owner) {
  const auto kept = std::make_shared<std::pair<decltype(elements), decltype(owner)>>(
      std::move(elements), std::move(owner));
  const std::span views(kept->first);
  return {std::move(type),
          SharedBytes{{reinterpret_cast<const char*>(views.data()), views.size_bytes()}, kept}};
}

Tensor Tensor::of_text(TensorType type, std::vector<std::string> elements) {
  const auto kept = std::make_shared<const std::vector<std::string>>(std::move(elements));
  return of_text(std::move(type), {kept->begin(), kept->end()}, kept);
}

size_t Tensor::nbytes() const {
  const unsigned bits = info(dtype()).bits;
  if (bits >= 8) return state_->type.storage_size();
  if (bits > 0) return Chunks{count(), 8 / bits}.count();
  size_t total = 0;
  for_each_text([&](std::string_view text) { total += text.size(); });
  return total;
}

Bytes Tensor::read(size_t first, size_t count, Buffer& scratch) const {
  const size_t size = item_size(dtype());
  const auto address = reinterpret_cast<uintptr_t>(state_->content.view.data());
  if (in_memory() && (address & (std::min<size_t>(size, 8) - 1)) == 0) {
    return state_->content.view.substr(first * size, count * size);
  }
  char* const out = scratch.reserve(count * size);
  copy_to(first, count, out);
  return {out, count * size};
}

void Tensor::copy_to(size_t first, size_t count, char* out) const {
  if (count == 0) return;
  if (!in_memory()) return (*state_->producer)(first, count, out);
  const size_t size = item_size(dtype());
  state_->content.view.copy(out, count * size, first * size);
}

std::optional<Bytes> Tensor::in_memory() const {
  return state_->producer != nullptr ? std::nullopt : std::optional(state_->content.view);
}

void Tensor::write_to(const Sink& sink) const {
  const Chunks pieces = {count(), std::clamp(state_->band, chunks().size * 4, chunks().size * 16)};
  if (in_memory() && pieces.count() < 256) return sink(state_->content.view);
  const size_t size = item_size(dtype());
  parallel_write(
      pieces.count(),
      [&](size_t piece, Scratch& scratch) {
        if (!in_memory()) return read(pieces.first(piece), pieces.length(piece), scratch.input);
        return state_->content.view.substr(pieces.first(piece) * size, pieces.length(piece) * size);
      },
      sink);
}

void Tensor::for_each_text(const std::function<void(std::string_view)>& visit) const {
  find_element<std::string_view>(*this, [&](std::string_view text) {
    visit(text);
    return false;
  });
}

Tensor Tensor::viewed_as(TensorType type) const {
  require_size(type, state_->type.storage_size());
  const size_t old_size = item_size(dtype());
  const size_t new_size = item_size(type.dtype());
  if (in_memory() || old_size == new_size) {
    return Tensor(State{std::move(type), state_->content, state_->producer, state_->band});
  }
  return {std::move(type), [base = *this, old_size, new_size](size_t first, size_t n, char* out) {
            const size_t begin = first * new_size / old_size;
            const size_t end = ((first + n) * new_size + old_size - 1) / old_size;
            Buffer scratch;
            base.read(begin, end - begin, scratch)
                .copy(out, n * new_size, first * new_size - begin * old_size);
          }};
}

SharedBytes Tensor::storage() const {
  if (in_memory()) return state_->content;
  Spool spool(type().storage_size());
  write_to(spool.sink());
  return std::move(spool).finish();
}

bool identical(const Tensor& a, const Tensor& b) {
  if (a.type() != b.type()) return false;
  const Chunks chunks = a.chunks();
  Scratch scratch;
  for (size_t chunk = 0; chunk < chunks.count(); ++chunk) {
    const size_t first = chunks.first(chunk);
    const size_t count = chunks.length(chunk);
    const bool same =
        is_text(a.dtype())
            ? std::ranges::equal(a.read_as<std::string_view>(first, count, scratch.input),
                                 b.read_as<std::string_view>(first, count, scratch.output))
            : a.read(first, count, scratch.input) == b.read(first, count, scratch.output);
    if (!same) return false;
  }
  return true;
}

}  // namespace tenvert
