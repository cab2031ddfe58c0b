#include "formats/tensorflow/checkpoint.h"

#include <fmt/format.h>

#include <filesystem>

#include "base/folders.h"
#include "base/text.h"
#include "formats/common/records.h"
#include "formats/tensorflow/tensorflow.h"

namespace tenvert {
namespace tf {
namespace {

// The value of the empty key.
struct TableHeader {
  size_t data_files = 0;
  bool is_big_endian = false;
  bool is_version_1 = false;
};

TableHeader read_table_header(const SortedTable& table) {
  constexpr int kVersionField = 3;
  constexpr int kOldestReaderField = 2;
  const auto found = table.find("");
  if (found == table.end()) {
    refuse(Rule::kUnknownFormat, {}, "this is a LevelDB table, but no TensorFlow checkpoint",
           "load it with its own library, and save the arrays with numpy.savez");
  }
  TableHeader header = {.is_version_1 = found->second.view.starts_with('\n')};
  if (header.is_version_1) return header;
  for_each_record(found->second.view, [&](const WireRecord& record) {
    if (record.number == 1) header.data_files = record.varint;
    if (record.number == 2) header.is_big_endian = record.varint != 0;
    if (part_number(record) != kVersionField) return;
    for_each_record(record.payload, [](const WireRecord& version) {
      if (version.number != kOldestReaderField || version.varint <= 1) return;
      refuse(Rule::kUnknownFormat, {},
             fmt::format("the checkpoint needs a reader of version {}", version.varint),
             "load it with TensorFlow, and save the arrays with numpy.savez");
    });
  });
  return header;
}

// An index that is cut has lost its magic, but starts with the empty key and a bundle's header.
bool starts_like_index(Bytes bytes) {
  constexpr size_t kHeaderEnd = 14;
  return bytes.size() > 4 && bytes.starts_with(Bytes("\0\0", 2)) && bytes[3] == '\x08' &&
         bytes.substr(0, kHeaderEnd).find("\x1a\x02\x08\x01") != Bytes::npos;
}

// A data file may start like anything.
bool is_checkpoint_file(const Input& input, const ReadOptions& options) {
  return is_sorted_table(input.bytes()) || starts_like_index(input.bytes()) ||
         (!options.dtype && index_of_data_file(input.path));
}

bool is_damaged_index(const Input& input, const ReadOptions& /*options*/) {
  return input.path.ends_with(kIndexEnding) && !input.bytes().empty() &&
         is_file(std::filesystem::path(input.path).replace_extension(".data-00000-of-00001")) &&
         !input.bytes().starts_with(kLfsPointer);
}

}  // namespace

Document read_checkpoint(const ReadContext& context) {
  if (const auto index = index_of_data_file(context.input.path)) {
    refuse(Rule::kUnknownFormat, {},
           "this is a data file of a TensorFlow checkpoint, which has no names or shapes",
           "name its index, " + quote(*index));
  }
  const SortedTable table = read_sorted_table(context.input.content, context.options.verify);
  const TableHeader header = read_table_header(table);
  return header.is_version_1 ? read_version_1(table, context)
                             : read_bundle(table, header.data_files, header.is_big_endian, context);
}

}  // namespace tf

constexpr Schema kTfCheckpoint = {
    .name = "tf-checkpoint",
    .description = "A TensorFlow checkpoint, by its index, its prefix or its folder; read only",
    .capabilities = {Layout::kNamed, kAllDTypes},
    .extensions = {tf::kIndexEnding},
    .is_checkpoint = true,
    .keeps_no_order = true,
    .is_certain = tf::is_checkpoint_file,
    .is_likely = tf::is_damaged_index,
    .file = FileCodec{tf::read_checkpoint},
};

}  // namespace tenvert
