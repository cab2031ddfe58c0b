#include "formats/hdf5/item_types.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "findings/finding.h"

namespace tenvert::hdf5 {
namespace {

using Form = ItemType::Form;

struct FloatBits {
  DType dtype;
  size_t exponent;
  size_t mantissa;
};
constexpr auto kFloatBits = std::to_array<FloatBits>({{DType::kFloat8E5m2, 5, 2},
                                                      {DType::kFloat16, 5, 10},
                                                      {DType::kBfloat16, 8, 7},
                                                      {DType::kFloat32, 8, 23},
                                                      {DType::kFloat64, 11, 52}});

std::string member_name(hid_t type, unsigned index) {
  const std::unique_ptr<char, herr_t (*)(void*)> name(H5Tget_member_name(type, index),
                                                      H5free_memory);
  if (!name) refuse_failed_call();
  return name.get();
}

bool fills_its_bytes(hid_t type) {
  return H5Tget_offset(type) == 0 && H5Tget_precision(type) == 8 * H5Tget_size(type);
}

std::optional<DType> integer_dtype(hid_t type, bool is_signed) {
  for (const DTypeInfo& row : all_dtypes()) {
    if (row.kind == (is_signed ? Kind::kSigned : Kind::kUnsigned) &&
        row.bits == 8 * H5Tget_size(type))
      return row.dtype;
  }
  return std::nullopt;
}

std::optional<DType> float_dtype(hid_t type) {
  size_t sign_at = 0;
  size_t exponent_at = 0;
  size_t mantissa_at = 0;
  FloatBits bits = {};
  checked(
      H5Tget_fields(type, &sign_at, &exponent_at, &bits.exponent, &mantissa_at, &bits.mantissa));
  for (const auto& [dtype, exponent, mantissa] : kFloatBits) {
    if (bits.exponent == exponent && bits.mantissa == mantissa && mantissa_at == 0 &&
        exponent_at == mantissa && sign_at == exponent + mantissa &&
        H5Tget_size(type) == item_size(dtype) && H5Tget_norm(type) == H5T_NORM_IMPLIED &&
        H5Tget_ebias(type) == (size_t{1} << (exponent - 1)) - 1)
      return dtype;
  }
  return std::nullopt;
}

ItemType number_item(hid_t type, std::optional<DType> dtype, std::string_view plural) {
  const H5T_order_t order = H5Tget_order(type);
  if (dtype && fills_its_bytes(type) && (order == H5T_ORDER_LE || order == H5T_ORDER_BE))
    return {.form = Form::kNumber, .dtype = *dtype, .is_big_endian = order == H5T_ORDER_BE};
  return {.what = fmt::format("{} of {} bits in {} bytes", plural, H5Tget_precision(type),
                              H5Tget_size(type))};
}

Form text_form(hid_t type) {
  if (checked(H5Tis_variable_str(type)) > 0) return Form::kVariableText;
  const H5T_str_t padding = H5Tget_strpad(type);
  if (padding == H5T_STR_NULLTERM) return Form::kZeroEnded;
  return padding == H5T_STR_SPACEPAD ? Form::kSpacePadded : Form::kZeroPadded;
}

bool is_h5py_bool(hid_t type) {
  int8_t no = 1;
  int8_t yes = 0;
  return H5Tget_size(type) == 1 && H5Tget_nmembers(type) == 2 &&
         H5Tenum_valueof(type, "FALSE", &no) >= 0 && H5Tenum_valueof(type, "TRUE", &yes) >= 0 &&
         no == 0 && yes == 1;
}

bool is_h5py_complex(const std::vector<ItemType>& fields, size_t size) {
  const auto is_part = [&](size_t i, std::string_view name) {
    const ItemType& part = fields[i];
    return part.name == name && (part.dtype == DType::kFloat32 || part.dtype == DType::kFloat64) &&
           part.shape.empty() && 2 * part.size == size && part.offset == i * part.size &&
           part.is_big_endian == fields[0].is_big_endian;
  };
  return fields.size() == 2 && is_part(0, "r") && is_part(1, "i");
}

ItemType describe_at(hid_t type, size_t depth);

ItemType compound_item(hid_t type, size_t depth) {
  std::vector<ItemType> fields;
  const auto count = static_cast<unsigned>(checked(H5Tget_nmembers(type)));
  for (unsigned i = 0; i < count; ++i) {
    ItemType& field = fields.emplace_back(describe_at(Handle(H5Tget_member_type(type, i)), depth));
    field.name = member_name(type, i);
    field.offset = H5Tget_member_offset(type, i);
  }
  if (!is_h5py_complex(fields, H5Tget_size(type)))
    return {.form = Form::kCompound, .fields = std::move(fields)};
  return {.form = Form::kNumber,
          .dtype = fields[0].dtype == DType::kFloat32 ? DType::kComplex64 : DType::kComplex128,
          .is_big_endian = fields[0].is_big_endian};
}

ItemType enum_item(hid_t type, size_t depth) {
  const Handle base(H5Tget_super(type));
  ItemType item = describe_at(base, depth);
  if (item.form != Form::kNumber || H5Tget_size(type) > sizeof(int64_t)) return item;
  const auto count = static_cast<unsigned>(checked(H5Tget_nmembers(type)));
  for (unsigned i = 0; i < count; ++i) {
    int64_t value = 0;
    checked(H5Tget_member_value(type, i, &value));
    const bool is_signed = kind_of(item.dtype) == Kind::kSigned;
    checked(H5Tconvert(base, is_signed ? H5T_NATIVE_INT64 : H5T_NATIVE_UINT64, 1, &value, nullptr,
                       H5P_DEFAULT));
    item.labels.push_back(
        member_name(type, i) + " = " +
        (is_signed ? std::to_string(value) : std::to_string(static_cast<uint64_t>(value))));
  }
  std::ranges::sort(item.labels);
  return item;
}

ItemType single_item(hid_t type, size_t depth) {
  switch (checked(H5Tget_class(type))) {
    case H5T_INTEGER:
      return number_item(type, integer_dtype(type, H5Tget_sign(type) == H5T_SGN_2), "integers");
    case H5T_BITFIELD:
      return number_item(type, integer_dtype(type, false), "bit fields");
    case H5T_FLOAT:
      return number_item(type, float_dtype(type), "floats");
    case H5T_ENUM:
      if (is_h5py_bool(type)) return {.form = Form::kNumber, .dtype = DType::kBool};
      return enum_item(type, depth);
    case H5T_STRING:
      return {.form = text_form(type)};
    case H5T_OPAQUE:
      return {.form = Form::kOpaque};
    case H5T_COMPOUND:
      return compound_item(type, depth);
    case H5T_VLEN:
      if (H5Tget_class(Handle(H5Tget_super(type))) != H5T_REFERENCE)
        return {.what = "sequences of varying length"};
      [[fallthrough]];
    case H5T_REFERENCE:
      return {.form = Form::kReference, .what = "references"};
    default:
      return {.what = "times"};
  }
}

ItemType describe_at(hid_t type, size_t depth) {
  if (depth > kDeepestType) {
    refuse(Rule::kLimit, {}, fmt::format("its type is nested more than {} deep", kDeepestType));
  }
  if (H5Tget_class(type) != H5T_ARRAY) {
    ItemType item = single_item(type, depth + 1);
    item.size = H5Tget_size(type);
    return item;
  }
  std::vector<hsize_t> sizes(static_cast<size_t>(checked(H5Tget_array_ndims(type))));
  checked(H5Tget_array_dims2(type, sizes.data()));
  ItemType item = describe_at(Handle(H5Tget_super(type)), depth + 1);
  item.shape.insert(item.shape.begin(), sizes.begin(), sizes.end());
  return item;
}

}  // namespace

ItemType describe_type(hid_t type) { return describe_at(type, 0); }

bool uses_heap(hid_t type) {
  const H5T_class_t kind = H5Tget_class(type);
  if (kind == H5T_ARRAY) return uses_heap(Handle(H5Tget_super(type)));
  for (int i = 0; kind == H5T_COMPOUND && i < H5Tget_nmembers(type); ++i) {
    if (uses_heap(Handle(H5Tget_member_type(type, static_cast<unsigned>(i))))) return true;
  }
  return kind == H5T_VLEN || (kind == H5T_STRING && H5Tis_variable_str(type) > 0);
}

bool is_padded_integer(hid_t type) {
  return H5Tget_class(type) == H5T_INTEGER && !fills_its_bytes(type);
}

}  // namespace tenvert::hdf5
