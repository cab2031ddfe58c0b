#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/folders.h"
#include "base/natural_order.h"
#include "base/text.h"
#include "containers/crc32c.h"
#include "formats/common/records.h"
#include "formats/common/stored.h"
#include "formats/tensorflow/checkpoint.h"
#include "formats/tensorflow/slices.h"
#include "formats/tensorflow/tensor.h"
#include "tensor/views.h"

namespace tenvert::tf {
namespace {

constexpr std::string_view kObjectGraphKey = "_CHECKPOINTABLE_OBJECT_GRAPH";
constexpr std::string_view kCopyAgain = "copy or save the checkpoint again";

// What the index says about a variable, or about one of its slices.
struct BundleEntry {
  explicit BundleEntry(Bytes encoded) {
    enum : uint8_t { kType = 1, kShape, kFile, kOffset, kSize, kChecksum, kSlice };
    for_each_record(encoded, [&](const WireRecord& record) {
      if (record.number == kType) data_type = record.varint;
      if (record.number == kFile) file = record.varint;
      if (record.number == kOffset) offset = record.varint;
      if (record.number == kSize) size = record.varint;
      if (record.number == kChecksum && record.type == WireType::kFixed32)
        checksum = load<uint32_t>(record.payload.data());
      if (part_number(record) == kShape) shape = read_shape(record.payload);
      if (part_number(record) == kSlice) slices.push_back(read_extents(record.payload));
    });
  }

  uint64_t data_type = 0;
  Shape shape;
  uint64_t file = 0;
  uint64_t offset = 0;
  uint64_t size = 0;
  uint32_t checksum = 0;
  std::vector<Extents> slices;
};

Finding wrong_checksum(const Place& place) {
  return {Rule::kCorrupt, Severity::kError, place, "the checksum of the values is wrong",
          "the data file is damaged, or belongs to another index; " + std::string(kCopyAgain)};
}

// The lengths as varints, a checksum of them, and then the text.
Tensor read_bundled_text(const SharedBytes& bytes, const TensorType& type, const Place& place,
                         std::optional<uint32_t> checksum) {
  const auto require = [&](bool is_sound) {
    if (is_sound) return;
    refuse(Rule::kCorrupt, place, "the lengths of the strings do not agree with their bytes",
           kCopyAgain);
  };
  Bytes rest = bytes.view;
  for (size_t i = 0; i < type.count(); ++i) require(take_varint(rest).has_value());
  require(rest.size() >= sizeof(uint32_t));
  const Bytes after_lengths = rest;
  rest.remove_prefix(sizeof(uint32_t));
  Bytes lengths = bytes.view;
  std::string plain_lengths;  // the checksum covers these lengths, not the varints
  std::vector<Bytes> elements(type.count());
  for (Bytes& element : elements) {
    const uint64_t length = take_varint(lengths).value_or(0);
    require(length <= rest.size());
    element = rest.substr(0, length);
    rest.remove_prefix(length);
    plain_lengths.append(little_endian(length), 0, length > UINT32_MAX ? 8 : 4);
  }
  require(rest.empty());
  if (checksum &&
      *checksum != mask_crc32c(joined_crc32c(crc32c(plain_lengths), crc32c(after_lengths),
                                             after_lengths.size())))
    throw DataError(wrong_checksum(place));
  return Tensor::of_text(type, std::move(elements), bytes.owner);
}

class BundleReader {
 public:
  BundleReader(const SortedTable& table, size_t data_files, bool is_big_endian,
               const ReadContext& context)
      : table_(table), file_count_(data_files), is_big_endian_(is_big_endian), context_(context) {}

  Document read() && {
    size_t slice_keys = 0;
    for (const auto& [key, value] : table_) {
      if (key.starts_with('\0')) ++slice_keys;
      if (!key.empty() && !key.starts_with('\0'))
        variables_.push_back({key, read_variable(key, BundleEntry(value.view))});
    }
    if (slice_keys > listed_slices_)
      refuse(Rule::kCorrupt, {}, "the index has a slice of no variable", kCopyAgain);
    verify_checksums();
    Document document;
    const auto graph = std::ranges::find(variables_, kObjectGraphKey, &Member::name);
    if (graph != variables_.end() && describe_objects(graph->node, document))
      variables_.erase(graph);
    std::ranges::stable_sort(variables_, NaturalOrder(), &Member::name);
    document.root = {std::move(variables_)};
    return document;
  }

 private:
  struct DataFile {
    std::string name;
    std::optional<SharedBytes> content;
    size_t used = 0;
  };
  struct Expected {
    size_t variable;
    uint32_t checksum;
  };

  static bool describe_objects(const Node& graph, Document& document) {
    const Tensor* const text = graph.get<Tensor>();
    if (text == nullptr || !is_text(text->dtype()) || text->count() != 1) return false;
    text->for_each_text([&](Bytes encoded) {
      size_t objects = 0;
      for (WireReader reader(encoded); reader.next();) ++objects;
      document.add_dropped_field(
          std::string(kObjectGraphKey),
          fmt::format("{}, digest {:08x}", counted(objects, "object"), crc32c(encoded)));
    });
    return true;
  }

  DataFile& data_file(uint64_t number, const Place& place) {
    if (number >= file_count_) {
      refuse(Rule::kCorrupt, place,
             fmt::format("the values are in data file {}, but the checkpoint has {}", number,
                         counted(file_count_, "data file")),
             kCopyAgain);
    }
    const auto [found, is_new] = files_.try_emplace(number);
    DataFile& file = found->second;
    if (!is_new) return file;
    const bool is_piped = context_.input.path == "-";
    std::string_view prefix = is_piped ? "" : without_compression(context_.input.path);
    if (prefix.ends_with(kIndexEnding)) prefix.remove_suffix(kIndexEnding.size());
    const std::filesystem::path path =
        fmt::format("{}.data-{:05}-of-{:05}", prefix, number, file_count_);
    file.name = quote(path.filename().string());
    if (!is_piped && is_file(path)) file.content = open_input(path).content;
    if (!file.content && context_.options.verify) {
      refuse(Rule::kMissingField, {}, fmt::format("the data file {} is missing", file.name),
             is_piped ? "name the index instead of piping it" : "copy it beside the index");
    }
    if (file.content && file.content->view.starts_with(kLfsPointer))
      refuse(Rule::kUnknownFormat, {}, file.name + " is a Git LFS pointer", "run git lfs pull");
    return file;
  }

  Node read_variable(const std::string& name, const BundleEntry& entry) {
    const Place place = {name};
    const auto dtype = dtype_of(static_cast<tensorflow::DataType>(entry.data_type));
    const TensorType type(dtype.value_or(DType::kUint8), entry.shape, place);
    listed_slices_ += entry.slices.size();
    if (entry.slices.empty()) return read_entry(entry, type, dtype.has_value(), place);
    std::vector<VariableSlice> slices;
    for (const Extents& extents : entry.slices) {
      const Shape shape = slice_shape(extents, type.shape(), place);
      const auto found = table_.find(slice_key(name, extents));
      if (found == table_.end())
        refuse(Rule::kMissingField, place, "the index lacks one of the slices", kCopyAgain);
      const BundleEntry slice(found->second.view);
      if (slice.data_type != entry.data_type || slice.shape != shape)
        refuse(Rule::kCorrupt, place, "a slice is not of the dtype and shape listed", kCopyAgain);
      Node part = read_entry(slice, {type.dtype(), shape, place}, dtype.has_value(), place);
      if (const auto* const unreadable = part.get<Unreadable>()) {
        const Stored whole = {unreadable->description ? unreadable->description->stored.type : "",
                              type.storage_size()};
        return {Unreadable(*unreadable->why, {type.shape(), whole, std::nullopt, dtype})};
      }
      slices.push_back({extents, *part.get<Tensor>()});
    }
    return {join_slices(type, std::move(slices), place)};
  }

  Node read_entry(const BundleEntry& entry, const TensorType& type, bool has_dtype,
                  const Place& place) {
    const bool is_plain = has_dtype && !is_text(type.dtype());
    if (is_plain) require_byte_count(type, type.storage_size(), entry.size, place);
    DataFile& file = data_file(entry.file, place);
    const size_t size = file.content ? file.content->view.size() : 0;
    if (!file.content || entry.offset > size || entry.size > size - entry.offset) {
      return cut_tensor(place,
                        file.content
                            ? fmt::format("{} has {}, too few for {} at offset {}", file.name,
                                          counted(size, "byte"), with_commas(entry.size),
                                          with_commas(entry.offset))
                            : fmt::format("the data file {} is missing", file.name),
                        type, {name_of(type.dtype()), entry.size}, context_.options);
    }
    file.used += entry.size;
    if (file.used > size)
      refuse(Rule::kCorrupt, place, "the variables overlap in " + file.name, kCopyAgain);
    const SharedBytes bytes = file.content->slice(entry.offset, entry.size);
    if (!has_dtype || (!is_plain && is_big_endian_))
      return undecoded_tensor(entry.data_type, type.shape(), bytes, place);
    const auto checksum = context_.options.verify ? std::optional(entry.checksum) : std::nullopt;
    if (is_plain && checksum) {
      unverified_.push_back(bytes.view);
      expected_.push_back({variables_.size(), *checksum});
    }
    try {
      if (!is_plain) return {read_bundled_text(bytes, type, place, checksum)};
      const Tensor values =
          checked_elements(Tensor::of_bytes(bytes), type, place, context_.options);
      return {is_big_endian_ ? byte_swapped(values) : values};
    } catch (DataError& fault) {
      return {Unreadable(std::move(fault.finding))};
    }
  }

  // A damaged variable does not keep the others from being read.
  void verify_checksums() {
    const std::vector<uint32_t> found = crc32c_of_each(unverified_);
    for (size_t i = 0; i < found.size(); ++i) {
      if (mask_crc32c(found[i]) == expected_[i].checksum) continue;
      Member& variable = variables_[expected_[i].variable];
      variable.node = {Unreadable(wrong_checksum({variable.name}))};
    }
  }

  const SortedTable& table_;
  const size_t file_count_;
  const bool is_big_endian_;
  const ReadContext& context_;
  std::map<uint64_t, DataFile> files_;
  Struct variables_;
  size_t listed_slices_ = 0;
  std::vector<Bytes> unverified_;
  std::vector<Expected> expected_;  // for each of those
};

}  // namespace

Document read_bundle(const SortedTable& table, size_t data_files, bool is_big_endian,
                     const ReadContext& context) {
  return BundleReader(table, data_files, is_big_endian, context).read();
}

}  // namespace tenvert::tf
