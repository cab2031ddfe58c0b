// A sparse tensor is a tree with a level for each axis, and one more for each axis of its blocks. A
// dense level has every index, and a sparse level lists the indices that it has.

#include <algorithm>
#include <numeric>

#include "formats/common/stored.h"
#include "formats/tflite/fields.h"
#include "formats/tflite/tensors.h"
#include "tensor/views.h"

namespace tenvert::tflite {
namespace {

struct SparseLevel {
  int64_t size;
  int64_t step;  // through the dense tensor
};

void require_sound_indices(bool are_sound, const Place& place) {
  if (are_sound) return;
  refuse(Rule::kCorrupt, place, "the indices of the sparse tensor do not fit its shape",
         "convert the model again");
}

std::vector<SparseLevel> levels_of(const FlatTable& sparsity, std::span<const FlatTable> tables,
                                   const Shape& shape, const Place& place) {
  const std::vector<int64_t> order = sparsity.integers<int32_t>(SparsityField::kOrder);
  const std::vector<int64_t> block_axes = sparsity.integers<int32_t>(SparsityField::kBlockAxes);
  std::vector<int64_t> each(shape.size() + block_axes.size());
  std::iota(each.begin(), each.end(), 0);
  require_sound_indices(block_axes.size() <= shape.size() && tables.size() == each.size() &&
                            std::ranges::is_permutation(order, each),
                        place);
  const std::vector<int64_t> steps = row_major_steps(shape, 1);
  std::vector<SparseLevel> axes;
  for (size_t axis = 0; axis < shape.size(); ++axis) axes.push_back({shape[axis], steps[axis]});
  for (const int64_t blocked : block_axes) {
    const auto level = std::ranges::find(order, std::ssize(axes)) - order.begin();
    const int64_t size = tables[static_cast<size_t>(level)].number<int32_t>(LevelField::kSize);
    const auto axis = static_cast<size_t>(blocked);
    require_sound_indices(
        axis < shape.size() && size > 0 && size <= axes[axis].size && axes[axis].size % size == 0,
        place);
    const int64_t step = axes[axis].step;
    axes[axis] = {axes[axis].size / size, step * size};
    axes.push_back({size, step});
  }
  std::vector<SparseLevel> levels;
  levels.reserve(order.size());
  for (const int64_t axis : order) levels.push_back(axes[static_cast<size_t>(axis)]);
  return levels;
}

// The field before a union says which table it holds.
std::vector<int64_t> index_vector(const FlatTable& level, int field) {
  const auto table = level.table(field);
  if (!table) return {};
  switch (level.number<uint8_t>(field - 1)) {
    case 1:
      return table->integers<int32_t>(0);
    case 2:
      return table->integers<uint16_t>(0);
    case 3:
      return table->integers<uint8_t>(0);
    default:
      return {};
  }
}

// Where the children of all the `parents` start in the dense tensor.
std::vector<int64_t> descend(std::span<const int64_t> parents, const FlatTable& table,
                             SparseLevel level, const Place& place) {
  std::vector<int64_t> children;
  if (table.number<uint8_t>(LevelField::kIsSparse) == 0) {
    require_sound_indices(table.number<int32_t>(LevelField::kSize) == level.size, place);
    table.spend(parents.size() * static_cast<size_t>(level.size));
    for (const int64_t parent : parents) {
      for (int64_t i = 0; i < level.size; ++i) children.push_back(parent + i * level.step);
    }
    return children;
  }
  const std::vector<int64_t> segments = index_vector(table, LevelField::kSegments);
  const std::vector<int64_t> indices = index_vector(table, LevelField::kIndices);
  require_sound_indices(segments.size() == parents.size() + 1 && segments[0] == 0 &&
                            std::ranges::is_sorted(segments) &&
                            segments.back() == std::ssize(indices),
                        place);
  for (size_t parent = 0; parent < parents.size(); ++parent) {
    for (int64_t i = segments[parent]; i < segments[parent + 1]; ++i) {
      const int64_t index = indices[static_cast<size_t>(i)];
      require_sound_indices(index >= 0 && index < level.size, place);
      children.push_back(parents[parent] + index * level.step);
    }
  }
  return children;
}

}  // namespace

Tensor densified(const FlatTable& sparsity, const SharedBytes& values, const TensorType& type,
                 const Place& place) {
  if (is_text(type.dtype()) || info(type.dtype()).bits < 8 || type.dtype() == DType::kBool) {
    refuse(Rule::kUnsupportedDtype, place, "a sparse " + type.describe() + " cannot be decoded",
           "convert the model without sparsity");
  }
  const size_t implied = implied_size(type, place);
  require_sound_indices(type.count() > 0, place);
  const std::vector<FlatTable> tables = sparsity.tables(SparsityField::kLevels);
  const std::vector<SparseLevel> levels = levels_of(sparsity, tables, type.shape(), place);
  std::vector<int64_t> positions = {0};
  for (size_t i = 0; i < levels.size(); ++i)
    positions = descend(positions, tables[i], levels[i], place);
  const size_t size = item_size(type.dtype());
  require_byte_count(type, positions.size() * size, values.view.size(), place);

  // Each value's position in the dense tensor, and its position among the stored values.
  using Entry = std::pair<uint32_t, uint32_t>;
  std::vector<Entry> entries;
  entries.reserve(positions.size());
  for (const int64_t position : positions)
    entries.emplace_back(static_cast<uint32_t>(position), static_cast<uint32_t>(entries.size()));
  std::ranges::sort(entries);
  auto produce = [entries = std::move(entries), values, size](size_t first, size_t count,
                                                              char* out) {
    std::fill_n(out, count * size, '\0');
    for (auto entry = std::ranges::lower_bound(entries, first, {}, &Entry::first);
         entry != entries.end() && entry->first < first + count; ++entry)
      std::copy_n(&values.view[entry->second * size], size, out + (entry->first - first) * size);
  };
  return Tensor(type, std::move(produce)).implying(implied);
}

}  // namespace tenvert::tflite
