#include "containers/sorted_table.h"

#include <google/protobuf/io/coded_stream.h>
#include <leveldb/env.h>
#include <leveldb/iterator.h>
#include <leveldb/options.h>
#include <leveldb/table.h>
#include <snappy.h>

#include <array>
#include <new>

#include "findings/finding.h"

namespace tenvert {
namespace {

constexpr Bytes kTableMagic = "\x57\xfb\x80\x8b\x24\x75\x47\xdb";
constexpr size_t kTableFooterSize = 48;
constexpr size_t kBlockTrailerSize = 5;

[[noreturn]] void refuse_table(const std::string& cause) {
  refuse(Rule::kCorrupt, {}, "the table of keys is damaged: " + cause,
         "copy or save the file again");
}

google::protobuf::io::CodedInputStream varint_stream(Bytes few) {
  return google::protobuf::io::CodedInputStream(reinterpret_cast<const uint8_t*>(few.data()),
                                                static_cast<int>(few.size()));
}

// A block holds entries, the offsets of those with whole keys, and the number of these offsets.
// The library adds an entry's lengths in 32 bits, and reads past the block if the sum wraps.
bool entries_fill(Bytes block) {
  constexpr size_t kWord = sizeof(uint32_t);
  constexpr size_t kLongestEntryHeader = 15;
  if (block.size() < kWord) return false;
  const size_t restarts = load<uint32_t>(block.data() + block.size() - kWord);
  if (restarts == 0 || restarts >= block.size() / kWord) return false;
  Bytes entries = block.substr(0, block.size() - (restarts + 1) * kWord);
  if (load<uint32_t>(block.data() + entries.size()) != 0) return false;
  while (!entries.empty()) {
    auto header = varint_stream(entries.substr(0, kLongestEntryHeader));
    uint32_t shared = 0;
    uint32_t key = 0;
    uint32_t value = 0;
    if (!header.ReadVarint32(&shared) || !header.ReadVarint32(&key) || !header.ReadVarint32(&value))
      return false;
    const size_t size = static_cast<size_t>(header.CurrentPosition()) + key + value;
    if (size > entries.size()) return false;
    entries.remove_prefix(size);
  }
  return true;
}

// The library trusts the sizes that a block states. It refuses other compressions by itself.
bool states_true_sizes(Bytes stored) {
  constexpr size_t kBestSnappyRatio = 22;
  const Bytes block = stored.substr(0, stored.size() - kBlockTrailerSize);
  const char compression = stored[block.size()];
  if (compression == leveldb::kNoCompression) return entries_fill(block);
  if (compression != leveldb::kSnappyCompression) return true;
  size_t stated = 0;
  std::string content;
  return snappy::GetUncompressedLength(block.data(), block.size(), &stated) &&
         stated / kBestSnappyRatio <= block.size() &&
         snappy::Uncompress(block.data(), block.size(), &content) && entries_fill(content);
}

class TableFile : public leveldb::RandomAccessFile {
 public:
  explicit TableFile(Bytes file) : file_(file), left_(file.size()) {}

  // No two blocks of a sound table overlap, so together they are no larger than the file.
  leveldb::Status Read(uint64_t offset, size_t size, leveldb::Slice* result,
                       char* /*scratch*/) const override {
    if (size < kBlockTrailerSize || size > left_ || offset > file_.size() - size)
      return leveldb::Status::Corruption("a block lies outside the file");
    if (!states_true_sizes(file_.substr(offset, size)))
      return leveldb::Status::Corruption("a block does not hold what it states");
    left_ -= size;
    *result = {file_.data() + offset, size};
    return leveldb::Status::OK();
  }

 private:
  Bytes file_;
  mutable size_t left_;
};

SortedTable read_table_rows(leveldb::Iterator& row, const SharedBytes& file) {
  // Keys share prefixes and blocks may be compressed, but no real table expands by this factor.
  constexpr size_t kMostGrowth = 512;
  SortedTable rows;
  size_t total = 0;
  for (row.SeekToFirst(); row.Valid(); row.Next()) {
    const Bytes key(row.key().data(), row.key().size());
    const Bytes value(row.value().data(), row.value().size());
    total += key.size() + value.size();
    if (total / kMostGrowth > file.view.size()) refuse_table("its keys are far larger than it");
    if (!rows.empty() && key <= rows.rbegin()->first) refuse_table("its keys are out of order");
    const bool is_in_place = !std::less()(value.data(), file.view.data()) &&
                             std::less()(value.data(), file.view.data() + file.view.size());
    rows.emplace_hint(
        rows.end(), key,
        is_in_place ? SharedBytes{value, file.owner} : SharedBytes::own(std::string(value)));
  }
  if (!row.status().ok()) refuse_table(row.status().ToString());
  return rows;
}

}  // namespace

bool is_sorted_table(Bytes file) {
  if (file.size() < kTableFooterSize + kBlockTrailerSize || !file.ends_with(kTableMagic))
    return false;
  const size_t footer = file.size() - kTableFooterSize;
  auto stream = varint_stream(file.substr(footer));
  // The offset and the size of two blocks. The second is the index, which comes last.
  std::array<uint64_t, 4> numbers{};
  for (uint64_t& number : numbers) {
    if (!stream.ReadVarint64(&number) || number > footer) return false;
  }
  return numbers[2] + numbers[3] + kBlockTrailerSize == footer;
}

SortedTable read_sorted_table(const SharedBytes& file, bool verify) {
  if (!file.view.ends_with(kTableMagic)) {
    refuse(Rule::kTruncated, {}, "the file ends before the footer of its table of keys",
           "copy or save the file again");
  }
  if (!is_sorted_table(file.view)) refuse_table("its footer does not point to its index");
  TableFile source(file.view);
  leveldb::Options options;
  options.paranoid_checks = true;
  leveldb::Table* opened = nullptr;
  try {
    const leveldb::Status status =
        leveldb::Table::Open(options, &source, file.view.size(), &opened);
    const std::unique_ptr<leveldb::Table> table(opened);
    if (!status.ok()) refuse_table(status.ToString());
    leveldb::ReadOptions reading;
    reading.verify_checksums = verify;
    const std::unique_ptr<leveldb::Iterator> row(table->NewIterator(reading));
    return read_table_rows(*row, file);
  } catch (const std::bad_alloc&) {
    // The library makes room for a block before it asks whether the file has one of that size.
    refuse(Rule::kLimit, {}, "a block of the table of keys does not fit in memory",
           "the file is probably damaged; copy or save it again");
  }
}

}  // namespace tenvert
