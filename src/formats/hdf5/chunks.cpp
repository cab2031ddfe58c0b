#include "formats/hdf5/chunks.h"

#include <algorithm>
#include <deque>
#include <mutex>

#include "formats/hdf5/filters.h"
#include "tensor/views.h"

namespace tenvert::hdf5 {
namespace {

constexpr size_t kSmallestBand = size_t{256} << 10;
constexpr size_t kMostCachedBytes = size_t{16} << 20;
constexpr size_t kFewestCached = 2;
// Statistics and comparisons go through a tensor a few times.
constexpr size_t kMostPasses = 4;

size_t volume_of(const Shape& shape) { return TensorType(DType::kUint8, shape).count(); }

// `first` is the place of `out` among the dataset's bytes.
void write_fill(Bytes fill, size_t first, std::span<char> out) {
  if (fill.find_first_not_of(fill.substr(0, 1)) == Bytes::npos) {
    std::ranges::fill(out, fill.empty() ? '\0' : fill[0]);
    return;
  }
  size_t done = std::min(fill.size(), out.size());
  for (size_t i = 0; i < done; ++i) out[i] = fill[(first + i) % fill.size()];
  for (; done < out.size(); done *= 2)
    std::memcpy(&out[done], out.data(), std::min(done, out.size() - done));
}

SharedBytes decoded_chunk(const ChunkGrid& grid, const Extent& extent, size_t size) {
  return unfiltered(grid.file.slice(extent.offset, extent.size), grid.filters, extent.skipped, size,
                    grid.place);
}

// Copies a box between two row-major arrays.
struct BoxCopy {
  Shape sizes;
  const std::vector<int64_t>& from_steps;
  const std::vector<int64_t>& to_steps;

  void run(const char* from, char* to, size_t axis = 0) const {
    if (from_steps[axis] == to_steps[axis] && is_whole_after(axis)) {
      std::memcpy(to, from, static_cast<size_t>(sizes[axis] * to_steps[axis]));
      return;
    }
    for (int64_t i = 0; i < sizes[axis]; ++i)
      run(from + i * from_steps[axis], to + i * to_steps[axis], axis + 1);
  }

  bool is_whole_after(size_t axis) const {
    int64_t size = 1;
    for (size_t later = axis + 1; later < sizes.size(); ++later) size *= sizes[later];
    return size == to_steps[axis];
  }
};

}  // namespace

// Whole rows of chunks, decoded into row-major order by the first thread that needs them.
struct Band {
  size_t first = 0;
  size_t size = 0;
  std::mutex decoding;
  std::optional<Room> room;
};

struct ChunkDecoder::Cache {
  std::mutex mutex;
  std::deque<std::shared_ptr<Band>> bands;
  size_t bytes = 0;

  void keep(std::shared_ptr<Band> band) {
    const std::scoped_lock lock(mutex);
    bytes += band->size;
    bands.push_back(std::move(band));
    for (; bytes > kMostCachedBytes && bands.size() > kFewestCached; bands.pop_front())
      bytes -= bands.front()->size;
  }
};

class ChunkDecoder::Bands {
 public:
  Bands(ChunkGrid grid, std::shared_ptr<Cache> cache)
      : grid_(std::move(grid)),
        cache_(std::move(cache)),
        size_(volume_of(grid_.shape)),
        chunk_size_(volume_of(grid_.chunk)),
        steps_(row_major_steps(grid_.shape, 1)),
        chunk_steps_(row_major_steps(grid_.chunk, 1)) {
    for (size_t axis = 0; axis < grid_.shape.size(); ++axis)
      counts_.push_back((grid_.shape[axis] - 1) / grid_.chunk[axis] + 1);
    chunks_per_row_ = volume_of(counts_) / static_cast<size_t>(counts_[0]);
    row_size_ = static_cast<size_t>(std::min(grid_.chunk[0], grid_.shape[0]) * steps_[0]);
    bands_ = {size_, Chunks{kSmallestBand, row_size_}.count() * row_size_};
    cached_.resize(bands_.count());
  }

  size_t size() const { return size_; }

  void copy(size_t first, size_t count, char* out) {
    while (count > 0) {
      const std::shared_ptr<Band> band = band_at(first);
      {
        const std::scoped_lock lock(band->decoding);
        if (!band->room) band->room = decode(band->first, band->size);
      }
      const size_t taken = std::min(count, band->first + band->size - first);
      std::memcpy(out, &band->room->bytes[first - band->first], taken);
      first += taken;
      count -= taken;
      out += taken;
    }
  }

 private:
  std::shared_ptr<Band> band_at(size_t position) {
    const std::scoped_lock lock(mutex_);
    if (whole_) return whole_;
    const size_t index = position / bands_.size;
    if (auto band = cached_[index].lock()) return band;
    auto band = std::make_shared<Band>();
    // A small dataset would stay in memory, and costs little to decode again.
    if (++decodings_ > kMostPasses * bands_.count() && size_ > kMostCachedBytes / 2) {
      band->size = size_;
      return whole_ = band;
    }
    band->first = bands_.first(index);
    band->size = bands_.length(index);
    cached_[index] = band;
    cache_->keep(band);
    return band;
  }

  size_t extents_before_row(size_t row) const {
    size_t low = 0;
    for (size_t high = grid_.extent_count(); low < high;) {
      const size_t middle = (low + high) / 2;
      if (grid_.extent(middle).index < row * chunks_per_row_) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  Room decode(size_t first, size_t size) const {
    const size_t first_row = first / row_size_;
    const size_t rows = Chunks{size, row_size_}.count();
    const size_t begin = extents_before_row(first_row);
    const size_t end = extents_before_row(first_row + rows);
    Room room = room_for(size);
    if (end - begin < rows * chunks_per_row_) write_fill(grid_.fill, first, room.bytes);
    for (size_t i = begin; i < end; ++i) {
      const Extent extent = grid_.extent(i);
      const Shape place = unravel(extent.index, counts_);
      BoxCopy box = {grid_.chunk, chunk_steps_, steps_};
      size_t offset = 0;
      for (size_t axis = 0; axis < place.size(); ++axis) {
        const int64_t start = place[axis] * grid_.chunk[axis];
        box.sizes[axis] = std::min(box.sizes[axis], grid_.shape[axis] - start);
        offset += static_cast<size_t>(start * steps_[axis]);
      }
      box.run(decoded_chunk(grid_, extent, chunk_size_).view.data(), &room.bytes[offset - first]);
    }
    return room;
  }

  ChunkGrid grid_;
  std::shared_ptr<Cache> cache_;
  size_t size_;
  size_t chunk_size_;
  std::vector<int64_t> steps_;
  std::vector<int64_t> chunk_steps_;
  Shape counts_;  // of chunks along each axis
  size_t chunks_per_row_ = 0;
  size_t row_size_ = 0;  // the bytes of a row of chunks
  Chunks bands_ = {};

  std::mutex mutex_;
  std::vector<std::weak_ptr<Band>> cached_;
  size_t decodings_ = 0;
  std::shared_ptr<Band> whole_;
};

ChunkDecoder::ChunkDecoder() : cache_(std::make_shared<Cache>()) {}

Tensor ChunkDecoder::bytes_of(ChunkGrid grid) const {
  const auto bands = std::make_shared<Bands>(std::move(grid), cache_);
  return {TensorType::vector(DType::kUint8, bands->size()),
          [bands](size_t first, size_t count, char* out) { bands->copy(first, count, out); }};
}

void verify_chunks(const ChunkGrid& grid) {
  const size_t size = volume_of(grid.chunk);
  const Chunks tasks = {grid.extent_count(), Chunks{kSmallestBand, size}.count()};
  parallel_for(tasks.count(), [&](size_t task, Scratch&) {
    for (size_t i = 0; i < tasks.length(task); ++i)
      decoded_chunk(grid, grid.extent(tasks.first(task) + i), size);
  });
}

Tensor filled_bytes(std::string fill, size_t size) {
  return {TensorType::vector(DType::kUint8, size),
          [fill = std::move(fill)](size_t first, size_t count, char* out) {
            write_fill(fill, first, {out, count});
          }};
}

}  // namespace tenvert::hdf5
