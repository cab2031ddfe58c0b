#include "formats/numpy/descr.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/text.h"

namespace tenvert::numpy {
namespace {

using Type = Literal::Type;

struct Code {
  std::string_view code;
  std::string_view letter;  // the short form, which NumPy reads but never writes
  DType dtype;
};

constexpr std::array kCodes = std::to_array<Code>({
    {"b1", "?", DType::kBool},
    {"i1", "b", DType::kInt8},
    {"i2", "h", DType::kInt16},
    {"i4", "i", DType::kInt32},
    {"i8", "q", DType::kInt64},
    {"u1", "B", DType::kUint8},
    {"u2", "H", DType::kUint16},
    {"u4", "I", DType::kUint32},
    {"u8", "Q", DType::kUint64},
    {"f1", "f1", DType::kFloat8E5m2},  // as ml_dtypes saves it
    {"f2", "e", DType::kFloat16},
    {"f4", "f", DType::kFloat32},
    {"f8", "d", DType::kFloat64},
    {"c8", "F", DType::kComplex64},
    {"c16", "D", DType::kComplex128},
});

// C's and Python's names, with the sizes that they have on 64-bit Linux and macOS.
constexpr std::array kAliases = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"l", "i8"},       {"L", "u8"},        {"p", "i8"},        {"P", "u8"},         {"n", "i8"},
    {"N", "u8"},       {"c", "S1"},        {"byte", "i1"},     {"ubyte", "u1"},     {"short", "i2"},
    {"ushort", "u2"},  {"intc", "i4"},     {"uintc", "u4"},    {"int", "i8"},       {"uint", "u8"},
    {"long", "i8"},    {"ulong", "u8"},    {"longlong", "i8"}, {"ulonglong", "u8"}, {"intp", "i8"},
    {"uintp", "u8"},   {"half", "f2"},     {"single", "f4"},   {"double", "f8"},    {"float", "f8"},
    {"csingle", "c8"}, {"cdouble", "c16"}, {"complex", "c16"},
});

DType opaque_dtype(size_t size, const Place& place, const ReadOptions& options) {
  if (options.dtype && !is_text(*options.dtype) && item_size(*options.dtype) == size) {
    return *options.dtype;
  }
  refuse(Rule::kUnsupportedDtype, place,
         fmt::format("the elements are opaque, of {} each (V{}){}", counted(size, "byte"), size,
                     options.dtype
                         ? fmt::format(", which is not the size of {}", name_of(*options.dtype))
                         : ""),
         size == 1 ? Hint("name their type, as in {} or {}", Option{Flag::kDtype, "float8_e4m3fn"},
                          Option{Flag::kDtype, "int4"})
         : size == 2
             ? Hint("name their type; ml_dtypes saves {} so", Option{Flag::kDtype, "bfloat16"})
             : Hint("name their type with {}, or save them again as numbers", Flag::kDtype));
}

[[noreturn]] void refuse_descr(std::string_view descr, std::string_view code, const Place& place) {
  if (code.starts_with('O')) refuse_objects(place);
  if (code == "f12" || code == "f16" || code == "c24" || code == "c32" || code == "g" ||
      code == "G") {
    refuse(Rule::kUnsupportedDtype, place,
           quote(descr) + " is a long double, whose layout differs between machines",
           "save it again as float64 or complex128; float16 is '<f2'");
  }
  refuse(Rule::kUnknownDtype, place, "NumPy has no dtype " + quote(descr),
         "save the array again with numpy.save");
}

ItemLayout parse_element(std::string_view descr, const Place& place, const ReadContext& context) {
  std::string_view code = descr.substr(descr.find_first_of("<>|=") == 0 ? 1 : 0);
  for (const auto& [alias, kind] : kAliases) code = code == alias ? kind : code;
  const auto of = [&](DType dtype, size_t size) {
    return ItemLayout{dtype, size, descr[0] == '>'};
  };
  for (const Code& known : kCodes) {
    if (code == known.code || code == known.letter || code == name_of(known.dtype)) {
      return of(known.dtype, item_size(known.dtype));
    }
  }
  if (const std::string kind = lowercase(code.substr(0, 3)); kind == "m8" || kind == "m8[") {
    ItemLayout layout = of(DType::kInt64, sizeof(int64_t));
    layout.unit = std::make_shared<const std::string>(
        fmt::format("{}{}", code[0] == 'M' ? "datetime64" : "timedelta64", code.substr(2)));
    context.findings.warn(Rule::kReinterpreted, place, *layout.unit + " is read as int64",
                          "no output keeps the unit, and NaT is the smallest int64");
    return layout;
  }
  const auto length = code.empty() ? std::nullopt : to_integer<size_t>(code.substr(1));
  if (length && *length <= INT32_MAX) {
    if (code[0] == 'S' || code[0] == 'a') return of(DType::kBytes, *length);
    if (code[0] == 'U') return of(DType::kString, *length * sizeof(char32_t));
    if (code[0] == 'V') return of(opaque_dtype(*length, place, context.options), *length);
  }
  refuse_descr(descr, code, place);
}

// The size of the padding, if `entry` stands for padding.
std::optional<size_t> padding_size(const std::string& name, const Literal& descr) {
  if (!name.empty() || !descr.text.starts_with("|V")) return std::nullopt;
  return to_integer<size_t>(descr.text.substr(2));
}

ItemLayout parse_record(const Literal& entries, const Path& path, const ReadContext& context) {
  ItemLayout record;
  std::set<std::string> names;
  for (const Literal& entry : entries.items) {
    if (entry.items.size() != 2 && entry.items.size() != 3) {
      refuse(Rule::kCorrupt, {path}, "a field in the .npy header is not (name, descr)");
    }
    // A name with a title is (title, name).
    const Literal& label = entry.items[0];
    const std::string& name = label.items.empty() ? label.text : label.items.back().text;
    const Path field_path = member_path(path, name);
    const auto padding = padding_size(name, entry.items[1]);
    ItemLayout field =
        padding ? ItemLayout{.size = *padding} : parse_descr(entry.items[1], field_path, context);
    if (entry.items.size() == 3) {
      const Literal& shape = entry.items[2];
      field.shape = shape.type == Type::kInteger ? Shape{shape.number} : parse_shape(shape);
    }
    const size_t count = TensorType(DType::kUint8, field.shape, {field_path}).count();
    if (field.size > (INT32_MAX - record.size) / std::max<size_t>(count, 1)) {
      refuse(Rule::kLimit, {field_path}, "one record takes more than 2 GiB");
    }
    field.name = name;
    field.offset = std::exchange(record.size, record.size + field.size * count);
    if (padding) continue;
    if (!names.insert(name).second) {
      refuse(Rule::kDuplicateField, {field_path}, "the field " + quote(name) + " appears twice");
    }
    record.fields.push_back(std::move(field));
  }
  return record;
}

}  // namespace

void refuse_objects(const Place& place) {
  refuse(Rule::kUnsupportedDtype, place,
         "the array is a pickle of Python objects that are not all strings, all bytes or all "
         "numbers, and it holds no arrays",
         "save it again with a plain dtype: numpy.save(path, array.astype('float32')), or "
         "astype('U') for text");
}

ItemLayout parse_descr(const Literal& descr, const Path& path, const ReadContext& context) {
  if (descr.type == Type::kList) return parse_record(descr, path, context);
  return parse_element(descr.text, {path}, context);
}

Shape parse_shape(const Literal& shape) {
  const auto is_integer = [](const Literal& size) { return size.type == Type::kInteger; };
  if (shape.type != Type::kTuple || !std::ranges::all_of(shape.items, is_integer)) {
    refuse(Rule::kBadShape, {}, "the shape in the .npy header is not a tuple of integers",
           "one dimension is written (3,)");
  }
  Shape sizes;
  for (const Literal& size : shape.items) sizes.push_back(size.number);
  return sizes;
}

std::string descr_of(DType dtype) {
  return fmt::format("{}{}", item_size(dtype) == 1 ? '|' : '<',
                     std::ranges::find(kCodes, dtype, &Code::dtype)->code);
}

}  // namespace tenvert::numpy
