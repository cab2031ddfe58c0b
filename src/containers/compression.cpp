#include "containers/compression.h"

#define ZLIB_CONST
#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <functional>
#include <new>
#include <utility>

#include "base/limits.h"
#include "base/parallel.h"
#include "base/spool.h"
#include "base/text.h"
#include "containers/archive_reader.h"
#include "findings/finding.h"

namespace tenvert {
namespace {

constexpr size_t kStepSize = size_t{256} << 10;

// Gives `step` the next piece of `input` and all of `out`, and returns its status and its output.
template <class Step>
std::pair<int, Bytes> advance(z_stream& state, Bytes& input, std::string& out, Step step) {
  const auto offered = static_cast<uInt>(std::min(input.size(), kStepSize));
  state.next_in = reinterpret_cast<const Bytef*>(input.data());
  state.avail_in = offered;
  state.next_out = reinterpret_cast<Bytef*>(out.data());
  state.avail_out = static_cast<uInt>(out.size());
  const int status = step();
  input.remove_prefix(offered - state.avail_in);
  return {status, Bytes(out).substr(0, out.size() - state.avail_out)};
}

// Reads both the gzip and the zlib wrapper.
struct Decompressor {
  z_stream state{};

  Decompressor() {
    constexpr int kEitherHeader = 32;
    if (inflateInit2(&state, MAX_WBITS + kEitherHeader) != Z_OK) throw std::bad_alloc();
  }
  Decompressor(const Decompressor&) = delete;
  Decompressor& operator=(const Decompressor&) = delete;
  ~Decompressor() { inflateEnd(&state); }

  std::pair<int, Bytes> next(Bytes& input, std::string& out) {
    return advance(state, input, out, [&] { return inflate(&state, Z_NO_FLUSH); });
  }
};

[[noreturn]] void refuse_cut_stream(size_t position) {
  refuse(Rule::kTruncated, {},
         fmt::format("the compressed data ends too early, after {}", counted(position, "byte")),
         "copy or download the file again");
}

[[noreturn]] void refuse_damaged_stream(size_t position, std::string_view cause) {
  refuse(Rule::kCorrupt, {},
         fmt::format("the compressed data is damaged before byte {}: {}", with_commas(position),
                     cause),
         "copy or download the file again");
}

// Called with each piece, and the number of compressed bytes that have been read so far.
using PieceTaker = std::function<void(size_t position, Bytes piece)>;

void inflate_pieces(Bytes stream, const PieceTaker& take) {
  Decompressor decompressor;
  std::string out(kStepSize, '\0');
  for (Bytes rest = stream;;) {
    const auto [status, piece] = decompressor.next(rest, out);
    const size_t position = stream.size() - rest.size();
    take(position, piece);
    if (status == Z_STREAM_END) {
      // Tape archivers pad with zeros.
      if (rest.find_first_not_of('\0') == Bytes::npos) return;
      inflateReset(&decompressor.state);
    } else if (status == Z_BUF_ERROR) {
      refuse_cut_stream(position);
    } else if (status != Z_OK) {
      const char* const cause = decompressor.state.msg;
      refuse_damaged_stream(position, cause != nullptr ? cause : "it needs a dictionary");
    }
  }
}

// The compressions that libarchive undoes.
struct Filter {
  int (*support)(archive*);
  bool (*has_magic)(Bytes);
};

constexpr std::array<Filter, 5> kFilters = {{
    // LZMA has no magic. These are its usual settings, a dictionary of 64 KiB or more, a size that
    // is unknown or under 1 TiB, and the zero with which its data starts.
    {archive_read_support_filter_lzma,
     [](Bytes bytes) {
       if (bytes.size() < 14 || !bytes.starts_with(Bytes("]\0\0", 3))) return false;
       const auto size = load<uint64_t>(bytes.data() + 5);
       return std::has_single_bit(load<uint32_t>(bytes.data() + 1)) &&
              (size == UINT64_MAX || (size > 0 && size >> 40 == 0)) && bytes[13] == 0;
     }},
    // pzstd starts with a frame that is to be skipped.
    {archive_read_support_filter_zstd,
     [](Bytes bytes) {
       return bytes.starts_with("\x28\xb5\x2f\xfd") || bytes.starts_with("P*M\x18");
     }},
    {archive_read_support_filter_xz, [](Bytes bytes) { return bytes.starts_with("\3757zXZ"); }},
    {archive_read_support_filter_bzip2,
     [](Bytes bytes) {
       return bytes.starts_with("BZh") && bytes.size() > 4 && bytes.substr(4).starts_with("1AY&SY");
     }},
    {archive_read_support_filter_lz4,
     [](Bytes bytes) { return bytes.starts_with("\4\"M\x18") || bytes.starts_with("\2!L\x18"); }},
}};

const Filter* filter_for(Bytes stream) {
  const auto* const found = std::ranges::find_if(
      kFilters, [&](const Filter& filter) { return filter.has_magic(stream); });
  return found != kFilters.end() ? found : nullptr;
}

void unfilter_pieces(const Filter& filter, Bytes stream, const PieceTaker& take) {
  const ArchiveReader reader;
  filter.support(reader.get());
  archive_read_support_format_raw(reader.get());
  archive_read_support_format_empty(reader.get());
  int status = archive_read_open_memory(reader.get(), stream.data(), stream.size());
  archive_entry* entry = nullptr;
  if (status == ARCHIVE_OK) {
    // The filter declines a stream that ends within its first header.
    if (archive_filter_code(reader.get(), 0) == ARCHIVE_FILTER_NONE)
      refuse_cut_stream(stream.size());
    status = archive_read_next_header(reader.get(), &entry);
  }
  const auto position = [&] {
    const la_int64_t consumed = archive_filter_bytes(reader.get(), -1);
    return consumed > 0 ? static_cast<size_t>(consumed) : stream.size();
  };
  while (status == ARCHIVE_OK) {
    const void* piece = nullptr;
    size_t size = 0;
    la_int64_t offset = 0;
    status = archive_read_data_block(reader.get(), &piece, &size, &offset);
    if (status == ARCHIVE_OK) take(position(), {static_cast<const char*>(piece), size});
  }
  if (status == ARCHIVE_EOF) {
    // bzip2 and LZ4 stop silently at trailing bytes that are no further stream.
    if (stream.find_first_not_of('\0', position()) == Bytes::npos) return;
    refuse_damaged_stream(position() + 1, "other data follows it");
  }
  const std::string cause = lowercase(reader.error());
  const auto says = [&](const char* words) { return cause.find(words) != std::string::npos; };
  if (says("truncated") || says("no progress")) refuse_cut_stream(stream.size());
  if (archive_errno(reader.get()) == ENOMEM) throw std::bad_alloc();
  if (says("too much memory"))
    refuse(Rule::kLimit, {}, "the zstd data needs a window of over 128 MiB",
           "unpack it first, with zstd -d --long=31");
  refuse_damaged_stream(position(), reader.error());
}

void for_each_piece(Bytes stream, const PieceTaker& take) {
  const Filter* const filter = filter_for(stream);
  filter != nullptr ? unfilter_pieces(*filter, stream, take) : inflate_pieces(stream, take);
}

// Checks the size without keeping the data. gzip ends with the size of its last member, modulo 4
// GiB, which is enough to refuse most streams at once. Other streams must be inflated and counted.
void check_inflated_size(Bytes stream) {
  constexpr size_t kBestDeflateRatio = 1032;
  const size_t most = stream.size() * kBestDeflateRatio;
  if (most <= kMaxDecompressedBytes && filter_for(stream) == nullptr) return;
  const size_t declared = load<uint32_t>(stream.data() + stream.size() - sizeof(uint32_t));
  if (is_gzip(stream) && declared <= most) check_expansion(stream.size(), declared);
  size_t size = 0;
  for_each_piece(stream, [&](size_t position, Bytes piece) {
    check_expansion(position, size += piece.size());
  });
}

}  // namespace

bool is_gzip(Bytes bytes) { return bytes.starts_with("\x1f\x8b\x08"); }

bool is_compressed(Bytes bytes) { return is_gzip(bytes) || filter_for(bytes) != nullptr; }

std::string peek_zlib(Bytes bytes, size_t size) {
  if (bytes.size() < 2 || (bytes[0] & 0x8f) != Z_DEFLATED ||
      __builtin_bswap16(load<uint16_t>(bytes.data())) % 31 != 0)
    return {};
  std::string out(size, '\0');
  return std::string(Decompressor().next(bytes, out).second);
}

void check_expansion(size_t compressed, size_t expanded) {
  const size_t limit = std::max(kMaxDecompressedBytes, compressed * kMaxDecompressedRatio);
  if (expanded <= limit) return;
  refuse(
      Rule::kLimit, {},
      fmt::format("{} of compressed data hold over {}", human_size(compressed), human_size(limit)),
      "if you trust the file, unpack it first");
}

SharedBytes decompress(Bytes stream) {
  const SeriesProgress progress(stream.size());
  Spool spool;
  bool is_measured = false;
  for_each_piece(stream, [&](size_t position, Bytes piece) {
    spool.append(piece);
    progress.report(position);
    // Few real files compress so well, and only such a file can exceed the limit.
    constexpr size_t kSampleSize = size_t{4} << 20;
    if (spool.size() > std::max(kSampleSize, position * kMaxDecompressedRatio) &&
        !std::exchange(is_measured, true))
      check_inflated_size(stream);
  });
  return std::move(spool).finish();
}

Emitter gzipped(Emitter emit) {
  return [emit = std::move(emit)](const Sink& sink) {
    constexpr int kGzipHeader = 16;
    constexpr int kMemoryLevel = 8;
    z_stream state{};
    if (deflateInit2(&state, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + kGzipHeader,
                     kMemoryLevel, Z_DEFAULT_STRATEGY) != Z_OK) {
      throw std::bad_alloc();
    }
    const std::unique_ptr<z_stream, int (*)(z_stream*)> ends(&state, deflateEnd);
    std::string out(kStepSize, '\0');
    const auto compress = [&](Bytes& input, int flush) {
      const auto [status, piece] =
          advance(state, input, out, [&] { return deflate(&state, flush); });
      sink(piece);
      return status;
    };
    emit([&](Bytes piece) {
      while (!piece.empty()) compress(piece, Z_NO_FLUSH);
    });
    for (Bytes nothing; compress(nothing, Z_FINISH) != Z_STREAM_END;) {
    }
  };
}

}  // namespace tenvert
