#include <fmt/format.h>
#include <utf8/checked.h>

#include <algorithm>
#include <iterator>
#include <map>

#include "base/limits.h"
#include "base/text.h"
#include "formats/common/pickled.h"
#include "formats/common/stored.h"
#include "formats/common/trailing.h"
#include "formats/numpy/array.h"
#include "formats/numpy/descr.h"
#include "tensor/views.h"

namespace tenvert::numpy {
namespace {

struct Header {
  ItemLayout layout;
  Shape shape;
  bool fortran_order;
};

// Hands out the bytes of a file from front to back.
class FileCursor {
 public:
  explicit FileCursor(const Tensor& file) : file_(file) {}

  size_t left() const { return file_.count() - position_; }

  Bytes peek(size_t size) { return file_.read(position_, std::min(size, left()), scratch_); }

  Tensor take(size_t size, std::string_view what) {
    if (size > left()) {
      refuse(Rule::kTruncated, {},
             fmt::format("{} needs {}, found {}", what, counted(size, "byte"), with_commas(left())),
             "copy or save the file again");
    }
    const auto start = static_cast<int64_t>(std::exchange(position_, position_ + size));
    return strided_view(file_, {static_cast<int64_t>(size)}, {start, {1}});
  }

  pickle::Pickle take_pickle() {
    const size_t start = position_;
    pickle::Pickle taken = pickle::parse(take(left(), "the pickle").storage());
    position_ = start + taken.size;
    return taken;
  }

  std::string take_header_part(size_t size) {
    return std::string(take(size, "the header").read(0, size, scratch_));
  }

 private:
  const Tensor& file_;
  size_t position_ = 0;
  Buffer scratch_;
};

std::string take_header_text(FileCursor& cursor) {
  if (!kMagic.starts_with(cursor.peek(kMagic.size()))) {
    refuse(Rule::kUnknownFormat, {}, "this is not a .npy file: it lacks the magic bytes",
           Hint("leave out {} to have the format detected", Flag::kFrom));
  }
  const std::string start = cursor.take_header_part(kMagic.size() + 2);
  const int major = static_cast<uint8_t>(start[6]);
  if (major < 1 || major > 3 || start[7] != 0) {
    refuse(Rule::kCorrupt, {},
           fmt::format("there is no .npy version {}.{}", major, static_cast<uint8_t>(start[7])));
  }
  const size_t length = major == 1 ? load<uint16_t>(cursor.take_header_part(2).data())
                                   : load<uint32_t>(cursor.take_header_part(4).data());
  // Room for a record of 20,000 fields. NumPy itself stops at 10,000 characters.
  constexpr size_t kLongestHeader = size_t{1} << 20;
  if (length > kLongestHeader && length <= cursor.left()) {
    refuse(Rule::kLimit, {}, "the .npy header takes more than 1 MiB");
  }
  std::string text = cursor.take_header_part(length);
  if (major == 3) return text;
  const std::vector<uint8_t> latin1(text.begin(), text.end());
  text.clear();
  utf8::utf32to8(latin1.begin(), latin1.end(), std::back_inserter(text));
  return text;
}

// Empty for an array of Python objects, whose pickle repeats the dtype and the shape.
std::optional<Header> take_header(FileCursor& cursor, const ReadContext& context) {
  const Literal dict = parse_literal(take_header_text(cursor));
  std::map<std::string_view, const Literal*> entries;
  for (size_t i = 0; dict.type == Literal::Type::kDict && i < dict.items.size(); i += 2) {
    entries[dict.items[i].text] = &dict.items[i + 1];
  }
  if (entries.size() != 3 || !entries.contains("descr") || !entries.contains("shape") ||
      !entries.contains("fortran_order") ||
      entries["fortran_order"]->type != Literal::Type::kBool) {
    refuse(Rule::kCorrupt, {},
           "the .npy header must hold exactly descr, shape, and fortran_order as True or False",
           "save the array again with numpy.save");
  }
  if (entries["descr"]->text == "|O") return std::nullopt;
  return Header{parse_descr(*entries["descr"], "", context), parse_shape(*entries["shape"]),
                entries["fortran_order"]->number != 0};
}

Document take_objects(FileCursor& cursor, const ReadContext& context) {
  const auto no_tensor = [](const pickle::Value& value, const Place& place) {
    const std::string_view name = name_of(value);
    if (name.starts_with("torch.") && name.find("._rebuild_") != std::string_view::npos) {
      refuse(Rule::kUnsupportedDtype, place, "a PyTorch tensor within a NumPy file is not read",
             "save tensor.numpy(), or use torch.save");
    }
    return std::optional<Tensor>();
  };
  Document objects =
      read_pickled(cursor.take_pickle(), {.tensor = no_tensor, .compares_text = true}, context);
  if (!holds_values(objects.root)) refuse_objects({});
  return objects;
}

Node take_array(FileCursor& cursor, const Header& header, const ReadContext& context) {
  const auto& [layout, shape, fortran_order] = header;
  const TensorType type(layout.dtype.value_or(DType::kUint8), shape);
  const auto item_bytes = static_cast<int64_t>(layout.size);
  require_addressable(shape, item_bytes, {});
  const size_t size = type.count() * layout.size;
  if (layout.dtype && size > cursor.left()) {
    const size_t found = cursor.take(cursor.left(), "").count();
    return cut_tensor({},
                      fmt::format("{} needs {}, found {}", type.describe(), counted(size, "byte"),
                                  with_commas(found)),
                      type, {name_of(type.dtype()), size}, context.options);
  }
  const Tensor data = cursor.take(size, "shape " + format_shape(shape));
  if (layout.dtype && !is_text(type.dtype()) && !fortran_order) {
    return {.value = in_host_order(data.viewed_as(type), layout, "", context.options),
            .unit = layout.unit};
  }
  const Strides strides = {0, fortran_order ? column_major_steps(shape, item_bytes)
                                            : row_major_steps(shape, item_bytes)};
  return read_items(data.storage(), layout, shape, strides, "", context.options);
}

}  // namespace

Document read_arrays(const Tensor& file, const ReadContext& context) {
  FileCursor cursor(file);
  List arrays;
  Document whole;
  do {
    const auto header = take_header(cursor, context);
    Document array =
        header ? Document{take_array(cursor, *header, context)} : take_objects(cursor, context);
    const bool is_listed = !arrays.items.empty() || cursor.peek(kMagic.size()) == kMagic;
    arrays.items.push_back(
        whole.adopt(std::move(array), is_listed ? item_path({}, arrays.items.size()) : Path()));
  } while (cursor.peek(kMagic.size()) == kMagic);
  whole.root = arrays.items.size() == 1 ? std::move(arrays.items[0]) : Node{std::move(arrays)};
  if (cursor.left() > 0) {
    note_trailing_bytes(cursor.take(cursor.left(), ""), "the array",
                        "they are not read; check that the header's shape and dtype are right",
                        whole, context.findings);
  }
  return whole;
}

}  // namespace tenvert::numpy
