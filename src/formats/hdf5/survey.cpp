#include "formats/hdf5/survey.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/limits.h"
#include "findings/finding.h"
#include "formats/hdf5/item_types.h"

namespace tenvert::hdf5 {
namespace {

constexpr size_t kPieceSize = size_t{1} << 20;
// Each chunk that was never written costs a search of the index.
constexpr size_t kMostGaps = size_t{1} << 20;

constexpr auto kPluginNames =
    std::to_array<std::pair<H5Z_filter_t, std::string_view>>({{305, "LZO"},
                                                              {307, "bzip2"},
                                                              {32000, "LZF"},
                                                              {32001, "Blosc"},
                                                              {32004, "LZ4"},
                                                              {32008, "bitshuffle"},
                                                              {32013, "ZFP"},
                                                              {32015, "zstd"},
                                                              {32017, "SZ"},
                                                              {32026, "Blosc2"}});

[[noreturn]] void refuse_filter(H5Z_filter_t id) {
  const auto* const known =
      std::ranges::find_if(kPluginNames, [&](const auto& row) { return row.first == id; });
  refuse(Rule::kUnread, {},
         fmt::format("it needs the filter {}{}, and tenvert loads no plugin", id,
                     known != kPluginNames.end() ? fmt::format(" ({})", known->second) : ""),
         "load it with h5py and hdf5plugin, and save it with gzip or without compression");
}

std::vector<FilterStep> filters_of(hid_t settings) {
  std::vector<FilterStep> steps;
  for (int i = 0; i < checked(H5Pget_nfilters(settings)); ++i) {
    unsigned first_value = 0;
    size_t values = 1;
    const H5Z_filter_t id = checked(H5Pget_filter2(settings, static_cast<unsigned>(i), nullptr,
                                                   &values, &first_value, 0, nullptr, nullptr));
    steps.push_back({static_cast<Filter>(id), first_value});
  }
  return steps;
}

bool is_undone_by_parent(const FilterStep& step) {
  return step.filter == Filter::kDeflate || step.filter == Filter::kShuffle ||
         step.filter == Filter::kFletcher32 || step.filter == Filter::kLzf;
}

Shape shape_of(hid_t space) {
  if (H5Sget_simple_extent_type(space) == H5S_NULL) return {0};
  std::vector<hsize_t> sizes(static_cast<size_t>(checked(H5Sget_simple_extent_ndims(space))));
  checked(H5Sget_simple_extent_dims(space, sizes.data(), nullptr));
  return {sizes.begin(), sizes.end()};
}

size_t count_of(const Shape& shape) { return TensorType(DType::kUint8, shape).count(); }

size_t size_of(Shape shape, hid_t type) {
  shape.push_back(static_cast<int64_t>(H5Tget_size(type)));
  return count_of(shape);
}

hid_t memory_type(hid_t stored) {
  return is_padded_integer(stored) ? H5Tget_native_type(stored, H5T_DIR_ASCEND) : H5Tcopy(stored);
}

std::string fill_of(hid_t settings, hid_t type) {
  H5D_fill_value_t status = H5D_FILL_VALUE_UNDEFINED;
  H5D_fill_time_t time = H5D_FILL_TIME_NEVER;
  checked(H5Pfill_value_defined(settings, &status));
  checked(H5Pget_fill_time(settings, &time));
  if (status != H5D_FILL_VALUE_USER_DEFINED || time == H5D_FILL_TIME_NEVER) return {};
  std::string fill(H5Tget_size(type), '\0');
  checked(H5Pget_fill_value(settings, type, fill.data()));
  return fill;
}

void for_each_string(const ItemType& item, char* at, const std::function<void(char*)>& visit) {
  if (item.form != ItemType::Form::kVariableText && item.fields.empty()) return;
  for (size_t left = item.shape.empty() ? 1 : count_of(item.shape); left > 0; --left) {
    if (item.fields.empty()) visit(at);
    for (const ItemType& field : item.fields) for_each_string(field, at + field.offset, visit);
    at += item.size;
  }
}

}  // namespace

Survey::Survey(size_t file_size, const Sink& sink)
    : sink_(sink),
      bytes_left_(std::max(kMaxDecompressedBytes, kMaxDecompressedRatio * file_size)),
      gaps_left_(kMostGaps) {}

void Survey::spend(size_t bytes) {
  if (bytes > bytes_left_) {
    refuse(Rule::kLimit, {}, "its values would unpack to over 1 GiB and 200 times the file",
           "check the shape");
  }
  bytes_left_ -= bytes;
}

// Each pointer to a string becomes the string's place in the text.
void Survey::send_items(std::string items, hid_t type, hid_t space, const ItemType& item) {
  if (uses_heap(type)) {
    std::string with_pointers = items;
    std::string text;
    for (size_t at = 0, size = H5Tget_size(type); at < items.size(); at += size) {
      for_each_string(item, &items[at], [&](char* slot) {
        const char* const pointer = load<const char*>(slot);
        const Bytes string = pointer != nullptr ? pointer : "";
        spend(string.size());
        store(slot, text_size_);
        text.append(string).push_back('\0');
        text_size_ += string.size() + 1;
      });
    }
    checked(H5Dvlen_reclaim(type, space, H5P_DEFAULT, with_pointers.data()));
    sink_(encoded({.kind = Record::Kind::kText, .bytes = std::move(text)}));
  }
  sink_(encoded({.kind = Record::Kind::kValues, .bytes = std::move(items)}));
}

// Sends the values in row-major order, in boxes that are whole along every axis after one.
void Survey::send_dataset(hid_t dataset, hid_t type, hid_t space, const Record& record) {
  constexpr size_t kMostStrings = 4096;
  spend(size_of(record.shape, type));
  const Shape& shape = record.shape;
  const size_t size = H5Tget_size(type);
  const size_t most = std::clamp<size_t>(kPieceSize / std::max<size_t>(size, 1), 1,
                                         uses_heap(type) ? kMostStrings : kPieceSize);
  for (size_t first = 0, total = count_of(shape); first < total;) {
    const Shape index = unravel(first, shape);
    const std::vector<hsize_t> corner(index.begin(), index.end());
    std::vector<hsize_t> box(shape.size(), 1);
    hsize_t count = 1;
    for (size_t axis = shape.size(); axis-- > 0;) {
      const auto length = static_cast<hsize_t>(shape[axis]);
      box[axis] = std::min(length - corner[axis], most / count);
      count *= box[axis];
      if (box[axis] < length) break;
    }
    if (!shape.empty()) {
      checked(
          H5Sselect_hyperslab(space, H5S_SELECT_SET, corner.data(), nullptr, box.data(), nullptr));
    }
    const Handle piece(H5Screate_simple(static_cast<int>(box.size()), box.data(), nullptr));
    std::string items(count * size, '\0');
    checked(H5Dread(dataset, type, piece, space, H5P_DEFAULT, items.data()));
    send_items(std::move(items), type, piece, record.type);
    first += count;
  }
}

void Survey::send_chunks(hid_t dataset, hid_t space, hid_t settings, const Record& record) {
  constexpr size_t kSearchesPerRecord = 4096;
  hsize_t left = 0;
  unsigned options = 0;
  checked(H5Dget_num_chunks(dataset, space, &left));
  checked(H5Pget_chunk_opts(settings, &options));
  Shape grid = record.shape;
  for (size_t axis = 0; axis < grid.size(); ++axis)
    grid[axis] = (grid[axis] - 1) / record.chunk[axis] + 1;
  const size_t total = count_of(grid);
  const size_t gaps = left > 0 && left < total ? total - left : 0;
  if (gaps > gaps_left_) {
    refuse(Rule::kLimit, {}, "over 2^20 chunks of partly written datasets were never written",
           "save it with larger chunks");
  }
  gaps_left_ -= gaps;
  std::string extents;
  for (size_t index = 0; left > 0; ++index) {
    if (index == total) refuse_damaged({}, "the index of its chunks is damaged");
    const Shape place = unravel(index, grid);
    std::vector<hsize_t> corner;
    bool is_partial = false;
    for (size_t axis = 0; axis < grid.size(); ++axis) {
      const int64_t start = place[axis] * record.chunk[axis];
      corner.push_back(static_cast<hsize_t>(start));
      is_partial = is_partial || record.chunk[axis] > record.shape[axis] - start;
    }
    if (auto extent = locate_chunk(dataset, corner.data())) {
      extent->index = index;
      if (is_partial && (options & H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS) != 0)
        extent->skipped = UINT64_MAX;
      extents += little_endian(*extent);
      --left;
    }
    if (left == 0 || (index + 1) % kSearchesPerRecord == 0)
      sink_(encoded({.kind = Record::Kind::kExtents, .bytes = std::exchange(extents, {})}));
  }
}

Record Survey::dataset(hid_t dataset) {
  const Handle settings(H5Dget_create_plist(dataset));
  const H5D_layout_t layout = checked(H5Pget_layout(settings));
  if (layout == H5D_VIRTUAL || checked(H5Pget_external_count(settings)) > 0) {
    refuse(Rule::kUnread, {},
           layout == H5D_VIRTUAL
               ? "it is a virtual dataset, whose sources tenvert does not follow"
               : "its values are in external storage, which tenvert does not open",
           "load it with h5py, and save it as an ordinary dataset");
  }
  const Handle type(memory_type(Handle(H5Dget_type(dataset))));
  const Handle space(H5Dget_space(dataset));
  Record record = {.kind = Record::Kind::kSent,
                   .type = describe_type(type),
                   .shape = shape_of(space),
                   .filters = filters_of(settings)};
  text_size_ = 0;
  if (size_of(record.shape, type) == 0 || !record.type.what.empty()) return record;
  if (layout == H5D_COMPACT || uses_heap(type) || is_padded_integer(Handle(H5Dget_type(dataset))) ||
      !std::ranges::all_of(record.filters, is_undone_by_parent)) {
    for (const FilterStep& step : record.filters) {
      const auto id = static_cast<H5Z_filter_t>(step.filter);
      if (id > H5Z_FILTER_SCALEOFFSET) refuse_filter(id);
    }
    send_dataset(dataset, type, space, record);
    return record;
  }
  record.kind = Record::Kind::kChunked;
  record.fill = fill_of(settings, type);
  if (layout == H5D_CHUNKED) {
    std::vector<hsize_t> chunk(record.shape.size());
    const int rank = static_cast<int>(chunk.size());
    if (checked(H5Pget_chunk(settings, rank, chunk.data())) != rank ||
        std::ranges::count(chunk, 0) > 0)
      refuse_damaged({}, "its chunks do not fit its shape");
    record.chunk.assign(chunk.begin(), chunk.end());
    send_chunks(dataset, space, settings, record);
  } else if (const auto whole = locate_whole(dataset)) {
    record.kind = Record::Kind::kContiguous;
    sink_(encoded({.kind = Record::Kind::kExtents, .bytes = little_endian(*whole)}));
  }
  return record;
}

Record Survey::attribute(hid_t attribute) {
  const Handle type(memory_type(Handle(H5Aget_type(attribute))));
  const Handle space(H5Aget_space(attribute));
  Record record = {
      .kind = Record::Kind::kAttribute, .type = describe_type(type), .shape = shape_of(space)};
  text_size_ = 0;
  const size_t size = size_of(record.shape, type);
  if (size == 0 || !record.type.what.empty()) return record;
  spend(size);
  std::string items(size, '\0');
  checked(H5Aread(attribute, type, items.data()));
  send_items(std::move(items), type, space, record.type);
  return record;
}

}  // namespace tenvert::hdf5
