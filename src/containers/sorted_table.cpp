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

// The library makes room for as much as a compressed block says that it holds.
bool overstates_its_size(Bytes block) {
  constexpr size_t kBestSnappyRatio = 22;
  const size_t size = block.size() - kBlockTrailerSize;
  size_t stated = 0;
  return block[size] == leveldb::kSnappyCompression &&
         snappy::GetUncompressedLength(block.data(), size, &stated) &&
         stated / kBestSnappyRatio > size;
}

class TableFile : public leveldb::RandomAccessFile {
 public:
  explicit TableFile(Bytes file) : file_(file), left_(file.size()) {}

  // No two blocks of a sound table overlap, so together they are no larger than the file.
  leveldb::Status Read(uint64_t offset, size_t size, leveldb::Slice* result,
                       char* /*scratch*/) const override {
    if (size < kBlockTrailerSize || size > left_ || offset > file_.size() - size)
      return leveldb::Status::Corruption("a block lies outside the file");
    if (overstates_its_size(file_.substr(offset, size)))
      return leveldb::Status::Corruption("a compressed block states too large a size");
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
  google::protobuf::io::CodedInputStream stream(
      reinterpret_cast<const uint8_t*>(file.data() + footer), kTableFooterSize);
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
