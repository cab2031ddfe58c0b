#include "containers/inflater.h"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <deque>
#include <map>
#include <mutex>
#include <new>

#include "base/spool.h"
#include "base/text.h"
#include "findings/finding.h"

namespace tenvert {

constexpr size_t kBlockSize = size_t{256} << 10;
constexpr size_t kCachedBytes = size_t{16} << 20;
constexpr size_t kMostSavedStates = 256;
// More passes than any command makes in order.
constexpr size_t kMostPasses = 6;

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
  std::map<size_t, std::string> cached;  // by block
  std::map<size_t, Stream> saved;        // by block
  std::unique_ptr<Stream> stream;        // just after the block that was inflated last
  size_t blocks_inflated = 0;
  std::optional<SharedBytes> spooled;

  std::string inflate_next(Stream& from) {
    const size_t index = from.next_block();
    // A spare byte after the last block shows whether the data goes on.
    const size_t wanted = blocks.length(index);
    std::string bytes(wanted + (index + 1 == blocks.count() ? 1 : 0), '\0');
    const size_t found = from.read_block(bytes);
    if (found != wanted) {
      refuse(found > wanted ? Rule::kLimit : Rule::kCorrupt, {},
             std::string("the member inflates to ") + (found > wanted ? "more" : "less") +
                 " than the " + counted(blocks.total, "byte") + " that it declares");
    }
    bytes.resize(wanted);
    ++blocks_inflated;
    return bytes;
  }

  // The stream that has come closest to `index` without passing it.
  std::unique_ptr<Stream> take_stream(size_t index) {
    const auto after = saved.upper_bound(index);
    const Stream* const nearest = after == saved.begin() ? nullptr : &std::prev(after)->second;
    if (stream && stream->next_block() <= index &&
        (nearest == nullptr || nearest->next_block() <= stream->next_block())) {
      return std::move(stream);
    }
    stream.reset();
    return nearest != nullptr ? std::make_unique<Stream>(*nearest)
                              : std::make_unique<Stream>(deflated.view);
  }

  void spool() {
    Spool whole;
    for (Stream from(deflated.view); from.next_block() < blocks.count();) {
      whole.append(inflate_next(from));
    }
    spooled = std::move(whole).finish();
    stream.reset();
  }
};

class Inflater::Cache {
 public:
  using Member = std::shared_ptr<DeflatedMember>;

  void copy(const Member& member, size_t first, std::span<char> out) {
    const std::scoped_lock lock(mutex_);
    if (!member->spooled && member->blocks_inflated > kMostPasses * member->blocks.count()) {
      member->spool();
    }
    if (member->spooled) {
      member->spooled->view.copy(out.data(), out.size(), first);
      return;
    }
    while (!out.empty()) {
      const size_t copied =
          block(member, first / kBlockSize).copy(out.data(), out.size(), first % kBlockSize);
      first += copied;
      out = out.subspan(copied);
    }
  }

 private:
  Bytes block(const Member& member, size_t index) {
    if (const auto found = member->cached.find(index); found != member->cached.end()) {
      return found->second;
    }
    std::unique_ptr<Stream> stream = member->take_stream(index);
    while (stream->next_block() <= index) {
      const size_t next = stream->next_block();
      save_now_and_then(member, *stream);
      keep(member, next, member->inflate_next(*stream));
    }
    if (index + 1 < member->blocks.count()) member->stream = std::move(stream);
    return member->cached.at(index);
  }

  void save_now_and_then(const Member& member, const Stream& stream) {
    const size_t index = stream.next_block();
    const size_t spacing = std::max<size_t>(32, member->blocks.count() / 128);
    if (index == 0 || index % spacing != 0 || !member->saved.try_emplace(index, stream).second) {
      return;
    }
    saved_.emplace_back(member, index);
    if (saved_.size() <= kMostSavedStates) return;
    saved_.front().first->saved.erase(saved_.front().second);
    saved_.pop_front();
  }

  void keep(const Member& member, size_t index, std::string bytes) {
    if (member->cached.contains(index)) return;
    for (cached_bytes_ += bytes.size(); cached_bytes_ > kCachedBytes; cached_.pop_front()) {
      const auto& [owner, oldest] = cached_.front();
      cached_bytes_ -= owner->cached.extract(oldest).mapped().size();
    }
    member->cached.emplace(index, std::move(bytes));
    cached_.emplace_back(member, index);
  }

  std::mutex mutex_;
  // Oldest first.
  std::deque<std::pair<Member, size_t>> cached_;
  std::deque<std::pair<Member, size_t>> saved_;
  size_t cached_bytes_ = 0;
};

Inflater::Inflater() : cache_(std::make_shared<Cache>()) {}

Tensor Inflater::inflated(SharedBytes deflated, size_t size) const {
  const auto member =
      std::make_shared<DeflatedMember>(DeflatedMember{std::move(deflated), {size, kBlockSize}});
  return {TensorType::vector(DType::kUint8, size),
          [cache = cache_, member](size_t first, size_t count, char* out) {
            cache->copy(member, first, {out, count});
          }};
}

}  // namespace tenvert
