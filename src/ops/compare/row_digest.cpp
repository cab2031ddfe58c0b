#include "ops/compare/row_digest.h"

#include <array>
#include <atomic>
#include <utility>

#include "tensor/convert.h"

namespace tenvert {
namespace {

uint64_t hash_after(uint64_t earlier, Bytes bytes) {
  const std::hash<std::string_view> hash;
  const std::array<uint64_t, 2> both = {earlier, hash(bytes)};
  return hash({reinterpret_cast<const char*>(both.data()), sizeof both});
}

uint64_t hash_elements(uint64_t hash, Bytes elements, DType dtype) {
  if (!is_text(dtype)) return hash_after(hash, elements);
  for (size_t at = 0; at < elements.size(); at += sizeof(std::string_view))
    hash = hash_after(hash, load<std::string_view>(&elements[at]));
  return hash;
}

uint64_t row_digest(const Tensor& tensor) {
  const size_t width = tensor.ndim() < 2 ? 1 : static_cast<size_t>(tensor.shape().back());
  const size_t size = item_size(tensor.dtype());
  const size_t piece = tensor.chunks().size;
  // A task has whole rows: several that it reads at once, or one that it reads in pieces.
  const Chunks tasks = {tensor.count(), std::max<size_t>(piece / width, 1) * width};
  std::atomic<uint64_t> digest = 0;
  parallel_for(tasks.count(), [&](size_t task, Scratch& scratch) {
    const Chunks pieces = {tasks.length(task), piece};
    uint64_t sum = 0;
    for (size_t i = 0; i < pieces.count(); ++i) {
      const Bytes bytes =
          tensor.read(tasks.first(task) + pieces.first(i), pieces.length(i), scratch.input);
      const uint64_t earlier = std::exchange(sum, 0);
      for (size_t at = 0; at < bytes.size(); at += width * size)
        sum += hash_elements(earlier, bytes.substr(at, width * size), tensor.dtype());
    }
    digest += sum;
  });
  return digest;
}

}  // namespace

bool has_same_rows(const Tensor& a, const Tensor& b) {
  if (a.dtype() == b.dtype() || is_text(a.dtype())) return row_digest(a) == row_digest(b);
  const DType common =
      is_complex(a.dtype()) || is_complex(b.dtype()) ? DType::kComplex128 : DType::kFloat64;
  const auto survives = [&](const Tensor& tensor) {
    return find_changes(tensor, common).changed.count == 0;
  };
  return row_digest(converted(a, common)) == row_digest(converted(b, common)) && survives(a) &&
         survives(b);
}

}  // namespace tenvert
