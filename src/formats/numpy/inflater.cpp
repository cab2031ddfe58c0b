#include "formats/numpy/inflater.h"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <list>
#include <map>
#include <mutex>
#include <new>

#include "base/text.h"
#include "findings/finding.h"

namespace tenvert::numpy {

constexpr size_t kBlockSize = size_t{1} << 20;
constexpr size_t kCachedBlocks = 16;

// A position in deflated data.
class Stream {
 public:
  explicit Stream(Bytes deflated) : rest_(deflated) {
    if (inflateInit2(&state_, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  }
  Stream(const Stream& other) : rest_(other.rest_), next_block_(other.next_block_) {
    if (inflateCopy(&state_, const_cast<z_stream*>(&other.state_)) != Z_OK) throw std::bad_alloc();
  }
  Stream& operator=(const Stream&) = delete;
  ~Stream() { inflateEnd(&state_); }

  size_t next_block() const { return next_block_; }

  // Fills `out` as far as the data goes, and returns how far that is.
  size_t read_block(std::span<char> out) {
    ++next_block_;
    state_.next_out = reinterpret_cast<Bytef*>(out.data());
    state_.avail_out = static_cast<uInt>(out.size());
    for (int status = Z_OK; status != Z_STREAM_END && state_.avail_out > 0;) {
      const auto offered = static_cast<uInt>(std::min(rest_.size(), kBlockSize));
      state_.next_in = reinterpret_cast<const Bytef*>(rest_.data());
      state_.avail_in = offered;
      status = inflate(&state_, Z_NO_FLUSH);
      rest_.remove_prefix(offered - state_.avail_in);
      if (status != Z_OK && status != Z_STREAM_END) {
        refuse(Rule::kCorrupt, {}, "the compressed data is damaged", "copy or save the file again");
      }
    }
    return out.size() - state_.avail_out;
  }

 private:
  z_stream state_{};
  Bytes rest_;
  size_t next_block_ = 0;
};

struct DeflatedMember {
  SharedBytes deflated;
  Chunks blocks;
  std::map<size_t, Stream> saved;  // by block
};

class Inflater::Cache {
 public:
  void copy(const std::shared_ptr<DeflatedMember>& member, size_t first, std::span<char> out) {
    const std::scoped_lock lock(mutex_);
    while (!out.empty()) {
      const size_t copied =
          block(member, first / kBlockSize).copy(out.data(), out.size(), first % kBlockSize);
      first += copied;
      out = out.subspan(copied);
    }
  }

 private:
  struct Block {
    std::shared_ptr<DeflatedMember> member;
    size_t index;
    std::string bytes;
  };

  Bytes block(const std::shared_ptr<DeflatedMember>& member, size_t index) {
    for (const Block& cached : recent_) {
      if (cached.member == member && cached.index == index) return cached.bytes;
    }
    std::unique_ptr<Stream> stream = seek(member, index);
    while (stream->next_block() <= index) inflate_block(member, *stream);
    stream_ = std::move(stream);
    return recent_.front().bytes;
  }

  // The stream that has come closest to `index` without passing it.
  std::unique_ptr<Stream> seek(const std::shared_ptr<DeflatedMember>& member, size_t index) {
    const auto after = member->saved.upper_bound(index);
    const Stream* const saved =
        after == member->saved.begin() ? nullptr : &std::prev(after)->second;
    if (stream_ && recent_.front().member == member && stream_->next_block() <= index &&
        (saved == nullptr || saved->next_block() <= stream_->next_block())) {
      return std::move(stream_);
    }
    stream_.reset();
    return saved != nullptr ? std::make_unique<Stream>(*saved)
                            : std::make_unique<Stream>(member->deflated.view);
  }

  void inflate_block(const std::shared_ptr<DeflatedMember>& member, Stream& stream) {
    const size_t index = stream.next_block();
    const Chunks& blocks = member->blocks;
    const size_t blocks_between_saves = std::max<size_t>(8, blocks.count() / 128);
    if (index > 0 && index % blocks_between_saves == 0) member->saved.try_emplace(index, stream);

    // A spare byte after the last block shows whether the data goes on.
    const size_t wanted = blocks.length(index);
    std::string bytes(wanted + (index + 1 == blocks.count() ? 1 : 0), '\0');
    const size_t found = stream.read_block(bytes);
    if (found != wanted) {
      refuse(found > wanted ? Rule::kLimit : Rule::kCorrupt, {},
             std::string("the member inflates to ") + (found > wanted ? "more" : "less") +
                 " than the " + counted(blocks.total, "byte") + " that it declares");
    }
    bytes.resize(wanted);
    recent_.push_front({member, index, std::move(bytes)});
    if (recent_.size() > kCachedBlocks) recent_.pop_back();
  }

  std::mutex mutex_;
  std::list<Block> recent_;
  std::unique_ptr<Stream> stream_;  // just after the most recent block
};

Inflater::Inflater() : cache_(std::make_shared<Cache>()) {}

Tensor Inflater::inflated(SharedBytes deflated, size_t size) const {
  const auto member =
      std::make_shared<DeflatedMember>(DeflatedMember{std::move(deflated), {size, kBlockSize}, {}});
  return {TensorType::vector(DType::kUint8, size),
          [cache = cache_, member](size_t first, size_t count, char* out) {
            cache->copy(member, first, {out, count});
          }};
}

}  // namespace tenvert::numpy
