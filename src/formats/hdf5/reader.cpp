#include "formats/hdf5/reader.h"

#include <fmt/format.h>

#include <map>

#include "base/limits.h"
#include "base/spool.h"
#include "base/text.h"
#include "formats/common/stored.h"
#include "formats/common/trailing.h"
#include "formats/hdf5/chunks.h"
#include "formats/hdf5/items.h"
#include "formats/hdf5/walk.h"
#include "tensor/scalar.h"

namespace tenvert::hdf5 {
namespace {

constexpr Bytes kSuperblockMagic = "\x89HDF\r\n\x1a\n";

// An attribute's values in full, with binary data as base64.
std::string attribute_text(const Tensor& values) {
  std::string text;
  for (size_t i = 0; i < values.count(); ++i) {
    const Scalar element = element_at(values, i);
    std::string item =
        is_text(values.dtype()) ? std::get<std::string>(element) : format_scalar(element);
    if (values.dtype() == DType::kBytes) item = base64_encode(item);
    if (is_text(values.dtype()) && values.ndim() > 0) item = quote(item, item.size());
    size_t block = 1;
    for (size_t axis = values.ndim(); axis-- > 0;) {
      block *= static_cast<size_t>(values.shape()[axis]);
      if (i % block == 0) item.insert(0, 1, '[');
      if ((i + 1) % block == 0) item += ']';
    }
    text.append(i > 0 ? ", " : "").append(item);
  }
  return values.count() == 0 ? "[]" : text;
}

class DocumentBuilder {
 public:
  DocumentBuilder(const SharedBytes& file, const ReadContext& context)
      : file_(file), context_(context), credit_(kMaxDecompressedRatio * file.view.size()) {}

  Document build(Bytes records) && {
    for (Record record; (record = take_record(records)).kind != Record::Kind::kEnd;) add(record);
    // The last header may have lost only its padding, or a part that nothing misses.
    if (cut_ && !shows_cut_) members_.push_back({"(the rest)", unreadable({Rule::kCorrupt})});
    document_.root = {std::move(members_)};
    return std::move(document_);
  }

 private:
  // What came ahead of the record at hand.
  struct Ahead {
    Spool values;
    Spool text;
    Spool extents;
  };
  struct Placed {
    size_t member;
    size_t size;
  };

  void add(Record& record) {
    const auto finding = [&] {
      return Finding{record.rule, Severity::kError, {record.path}, record.bytes, record.help};
    };
    switch (record.kind) {
      case Record::Kind::kValues:
        return ahead_.values.append(record.bytes);
      case Record::Kind::kText:
        return ahead_.text.append(record.bytes);
      case Record::Kind::kExtents:
        return ahead_.extents.append(record.bytes);
      case Record::Kind::kCut:
        cut_ = {Rule::kTruncated,
                Severity::kError,
                {},
                record.bytes,
                "copy or download the file again"};
        if (context_.options.verify) throw DataError(*cut_);
        break;
      case Record::Kind::kFailure:
        throw DataError(cut_.value_or(finding()));
      case Record::Kind::kUnreadable:
        add_member(record, unreadable(finding()), 0);
        break;
      case Record::Kind::kLink:
        document_.fields.push_back({FieldKind::kMetadata, record.path, "link to " + record.bytes});
        break;
      case Record::Kind::kAttribute:
        add_attribute(record);
        break;
      default:
        add_dataset(record);
    }
    ahead_ = {};
  }

  // In a cut file, what seems damaged lies past the end.
  Node unreadable(Finding why) {
    if (!cut_ || why.rule != Rule::kCorrupt) return {Unreadable(std::move(why))};
    shows_cut_ = true;
    return {Unreadable({cut_->rule, cut_->severity, why.place, cut_->message, cut_->help},
                       {{}, {"unknown", 0}})};
  }

  // References, such as NetCDF's to its dimensions, are addresses and so no data.
  void add_attribute(const Record& record) {
    const std::string name = record.path.empty() ? record.bytes : record.path + "@" + record.bytes;
    if (record.type.form == ItemType::Form::kReference) return;
    const Node node = node_of_items(Tensor::of_bytes(std::move(ahead_.values).finish()),
                                    std::move(ahead_.text).finish(), record.type, record.shape,
                                    name, context_.options);
    for_each_terminal(node, name, [&](const Node& part, const Path& path) {
      if (const auto* const values = part.get<Tensor>()) {
        // Binary data may be anything, such as a pickle.
        const bool is_data = values->dtype() == DType::kBytes && values->count() > 0;
        document_.fields.push_back(
            {FieldKind::kMetadata, path.text(),
             attribute_text(*values) + (part.unit ? " of " + *part.unit : ""),
             is_data ? std::optional(*values) : std::nullopt});
        if (record.bytes == "dtype") stated_dtype_ = {record.path, document_.fields.back().text()};
      } else if (const auto* const unread = part.get<Unreadable>()) {
        if (unread->description->stored.type != "reference")
          members_.push_back({path.text(), part});
      }
    });
  }

  // No output has a place for the names of an enum.
  void add_labels(const ItemType& type, const Path& path) {
    if (!type.labels.empty())
      document_.add_dropped_field(member_path(path, "(labels)"), enum_text(type));
    for (const ItemType& field : type.fields) add_labels(field, member_path(path, field.name));
  }

  // Keras writes bfloat16 as opaque bytes, with an attribute that names it.
  void apply_stated_dtype(Record& record) {
    if (record.type.form != ItemType::Form::kOpaque || stated_dtype_.first != record.path) return;
    const auto dtype = find_dtype(stated_dtype_.second);
    if (!dtype || !is_small_float(*dtype) || info(*dtype).bits != 8 * record.type.size) return;
    record.type.form = ItemType::Form::kNumber;
    record.type.dtype = *dtype;
    std::erase_if(document_.fields, [name = record.path + "@dtype"](const Field& field) {
      return field.name == name;
    });
  }

  // Values count as implied if they were never written, or once the file has unpacked to far more
  // than its size, by compression or by links.
  size_t implied_part(size_t size, size_t written, const Place& place) {
    const size_t held = std::min(written, credit_);
    const size_t implied = size - std::min(size, held);
    if (std::max(size, written) - held > kMaxImpliedBytes - implied_) {
      refuse(Rule::kLimit, place, "its values would take over 2 GiB, which the file does not hold",
             "check the shape");
    }
    credit_ -= held;
    implied_ += std::max(size, written) - held;
    return implied;
  }

  void add_member(const Record& record, Node node, size_t size) {
    placed_[record.path] = {members_.size(), size};
    members_.push_back({record.path, std::move(node)});
  }

  void add_dataset(Record& record) {
    const Place place = {record.path};
    Node node;
    size_t size = 0;
    try {
      size_t implied = 0;
      if (record.kind == Record::Kind::kAlias) {
        const auto first = placed_.find(record.bytes);
        if (first == placed_.end()) refuse_damaged(place, "the link's target cannot be read");
        node = members_[first->second.member].node;
        implied = implied_part(first->second.size, first->second.size, place);
      } else if (!record.type.what.empty()) {
        node = unsupported_items(record.type, record.shape, record.path);
      } else {
        apply_stated_dtype(record);
        add_labels(record.type, record.path);
        size = array_size(record.type, record.shape, place);
        const auto bytes = stored_bytes(record, size, implied);
        node = bytes ? node_of_items(*bytes, std::move(ahead_.text).finish(), record.type,
                                     record.shape, record.path, context_.options)
                     : cut_dataset(record, size);
      }
      update_terminals(node, {}, [&](Node& part, const Path&) {
        if (auto* const values = part.get<Tensor>(); values != nullptr && implied > 0)
          *values = values->implying(std::exchange(implied, 0));
      });
    } catch (DataError& error) {
      node = unreadable(std::move(error.finding));
    }
    add_member(record, std::move(node), size);
  }

  Node cut_dataset(const Record& record, size_t size) {
    if (!cut_) refuse_damaged({record.path}, "its values lie outside the file");
    shows_cut_ = true;
    Shape shape = record.shape;
    shape.insert(shape.end(), record.type.shape.begin(), record.type.shape.end());
    return cut_tensor({record.path}, cut_->message, {record.type.dtype, std::move(shape)},
                      {name_of(record.type.dtype), size}, context_.options);
  }

  // Empty if the bytes lie outside the file.
  std::optional<Tensor> stored_bytes(Record& record, size_t size, size_t& implied) {
    const Place place = {record.path};
    if (record.kind == Record::Kind::kSent)
      return Tensor::of_bytes(std::move(ahead_.values).finish());
    ChunkGrid grid = {file_,
                      place,
                      record.shape,
                      record.chunk,
                      std::move(record.filters),
                      std::move(record.fill),
                      std::move(ahead_.extents).finish()};
    const size_t count = grid.extent_count();
    for (size_t i = 0; i < count; ++i) {
      const Extent extent = grid.extent(i);
      if (extent.offset > file_.view.size() || extent.size > file_.view.size() - extent.offset)
        return std::nullopt;
    }
    const auto chunk_size = static_cast<int64_t>(array_size(record.type, record.chunk, place));
    const bool is_contiguous = record.kind == Record::Kind::kContiguous && count == 1;
    const TensorType all_chunks(DType::kUint8, {static_cast<int64_t>(count), chunk_size}, place);
    if (is_contiguous && grid.extent(0).size < size)
      refuse_damaged(place, "its storage is smaller than its shape needs");
    implied = implied_part(size, is_contiguous ? size : all_chunks.count(), place);
    if (is_contiguous) return Tensor::of_bytes(file_.slice(grid.extent(0).offset, size));
    if (count == 0) return filled_bytes(std::move(grid.fill), size);
    const auto item_bytes = static_cast<int64_t>(array_size(record.type, {}, place));
    grid.shape.push_back(item_bytes);
    grid.chunk.push_back(item_bytes);
    if (context_.options.verify) verify_chunks(grid);
    return decoder_.bytes_of(std::move(grid));
  }

  const SharedBytes& file_;
  const ReadContext& context_;
  size_t credit_;  // how much more the file may unpack to
  size_t implied_ = 0;
  Ahead ahead_;
  ChunkDecoder decoder_;
  std::pair<std::string, std::string> stated_dtype_;  // a dataset's path, and its `dtype`
  std::optional<Finding> cut_;
  bool shows_cut_ = false;
  std::map<std::string, Placed> placed_;
  Struct members_;
  Document document_;
};

// The length that the superblock states, from its own start. A file that is still being written,
// or whose addresses are not of the usual 8 bytes, is taken whole.
size_t stated_length(Bytes superblock) {
  const char version = superblock[8];
  const bool is_new = version >= 2;
  const size_t base_at = is_new ? 12 : version == 1 ? 28 : 24;
  const size_t end_at = base_at + 2 * sizeof(uint64_t);
  if (superblock[is_new ? 9 : 13] != 8 || (is_new && superblock[11] != 0) ||
      superblock.size() < end_at + sizeof(uint64_t))
    return superblock.size();
  return std::min<size_t>(
      load<uint64_t>(&superblock[end_at]) - load<uint64_t>(&superblock[base_at]),
      superblock.size());
}

}  // namespace

std::optional<size_t> find_superblock(Bytes file, size_t most) {
  constexpr size_t kSmallestUserBlock = 512;
  for (size_t at = 0; at < file.size() && at <= most; at = std::max(2 * at, kSmallestUserBlock)) {
    if (file.substr(at).starts_with(kSuperblockMagic)) return at;
  }
  return std::nullopt;
}

Document read_file(const SharedBytes& file, const ReadContext& context) {
  // The size of a superblock of version 2, with offsets of 8 bytes.
  constexpr size_t kSmallestSuperblock = 48;
  const auto start = find_superblock(file.view);
  if (!start && !kSuperblockMagic.starts_with(file.view.substr(0, 4))) {
    refuse(Rule::kUnknownFormat, {}, "this is not an HDF5 file: it lacks the magic bytes",
           Hint("leave out {} to have the format detected", Flag::kFrom));
  }
  if (file.view.size() - start.value_or(0) < kSmallestSuperblock) {
    refuse(Rule::kTruncated, {}, "the file ends within its superblock",
           "copy or download the file again");
  }
  if (!start) {
    refuse(Rule::kCorrupt, {}, "the magic bytes are damaged",
           "copy the file again, as binary and not as text");
  }
  Document document = DocumentBuilder(file, context).build(walk_in_child(file.view).view);
  if (const SharedBytes rest = file.slice(*start + stated_length(file.view.substr(*start)));
      rest.view.find_first_not_of('\0') != Bytes::npos) {
    note_trailing_bytes(Tensor::of_bytes(rest), "the HDF5 data",
                        "they are not read; two files may have been joined", document,
                        context.findings);
  }
  if (SharedBytes block = file.slice(0, *start);
      block.view.find_first_not_of('\0') != Bytes::npos) {
    document.unread.push_back(
        {Unread::Kind::kMetadata, "user block", "the user block", {}, [block] { return block; }});
  }
  return document;
}

}  // namespace tenvert::hdf5
