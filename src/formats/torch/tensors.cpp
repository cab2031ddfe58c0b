#include "formats/torch/tensors.h"

#include <fmt/format.h>

#include <array>

#include "base/text.h"
#include "formats/common/pickled_arrays.h"
#include "formats/common/stored.h"
#include "tensor/convert.h"
#include "tensor/views.h"

namespace tenvert::torch {
namespace {

using pickle::Value;

constexpr Bytes kRebuild = "._rebuild_";
constexpr size_t kMostWrappers = 8;

struct Undecodable {
  Bytes function;
  Bytes what;
  Bytes fix;
};

constexpr std::array kUndecodable = std::to_array<Undecodable>({
    {"sparse", "is sparse", "save tensor.to_dense()"},
    {"qtensor", "is quantized", "save tensor.dequantize()"},
    {"nested", "is nested", "save tensor.unbind()"},
    {"meta", "was on the meta device, and has no values", "load the weights before saving"},
    {"wrapper", "is of a subclass that computes its values", "save a plain tensor"},
    {"", "is of an unknown kind", "save a plain tensor"},
});

[[noreturn]] void refuse_undecodable(Bytes what, Bytes fix) {
  refuse(Rule::kUnsupportedDtype, {}, fmt::format("the tensor {}", what), std::string(fix));
}

[[noreturn]] void refuse_dtype(Bytes name) {
  refuse_undecodable("has the type " + quote(name) + ", which is not read",
                     "save it as another dtype");
}

[[noreturn]] void refuse_malformed(const std::string& message) {
  refuse(Rule::kCorrupt, {}, message, "copy or save the file again");
}

DType dtype_of(const Value& global) {
  const Bytes name = name_of(global);
  const auto dtype = find_dtype(name.substr(name.find('.') + 1));
  // PyTorch's int4 and the like are placeholders, with no agreed layout.
  if (!dtype || info(*dtype).bits < 8) refuse_dtype(name);
  return *dtype;
}

bool is_embedded_storage(const Value& value) {
  return value.is(Value::Type::kObject) && name_of(value) == "torch.storage._load_from_bytes";
}

// A rank's file has only that rank's part of such a tensor.
void refuse_distributed(const Value& type) {
  const Bytes name = name_of(type);
  const Bytes last = name.substr(name.rfind('.') + 1);
  if (!name.starts_with("torch.distributed.") || (last != "DTensor" && last != "ShardedTensor"))
    return;
  refuse_undecodable(fmt::format("is a {}, of which this file has only one rank's part", last),
                     last == "DTensor"
                         ? "save tensor.full_tensor(), or use torch.distributed.checkpoint.save"
                         : "save it with torch.distributed.checkpoint.save");
}

StorageId storage_in(const Value& value, const TensorSource& source) {
  auto id = value.is(Value::Type::kPersistentId) ? as_storage_id(value[0]) : std::nullopt;
  if (is_embedded_storage(value))
    id = source.storages.add_embedded({value[Value::kArguments][0].text, source.pickle.texts});
  if (!id) refuse_malformed("the tensor has no storage");
  if (!id->dtype) refuse_dtype(id->type);
  return *id;
}

void require_inside(const TensorType& type, const Strides& strides, size_t available) {
  int64_t last = strides.offset;
  bool overflows = false;
  for (size_t axis = 0; axis < type.ndim(); ++axis) {
    int64_t reach = 0;
    overflows = overflows ||
                __builtin_mul_overflow(type.shape()[axis] - 1, strides.steps[axis], &reach) ||
                __builtin_add_overflow(last, reach, &last);
  }
  if (!overflows && static_cast<size_t>(last) < available) return;
  refuse_malformed(fmt::format("{} with offset {} and strides {} lies outside its storage of {}",
                               type.describe(), strides.offset, format_shape(strides.steps),
                               counted(available, "value")));
}

Tensor view_of(const StorageId& id, const TensorType& type, const Strides& strides,
               const TensorSource& source) {
  if (type.count() == 0) return {type, SharedBytes{}};
  const size_t size = item_size(type.dtype());
  // The step of an axis of size one means nothing, and may be anything.
  std::vector<int64_t> dense = row_major_steps(type.shape(), 1);
  Strides used = strides;
  for (size_t axis = 0; axis < type.ndim(); ++axis) {
    if (type.shape()[axis] == 1) used.steps[axis] = dense[axis] = 0;
  }
  const Tensor bytes = source.storages.bytes_of(id, used.steps != dense);
  const size_t available = bytes.count() / size;
  require_inside(type, strides, available);
  const size_t implied = type.count() > available ? implied_size(type, {}) : 0;
  const Tensor elements = strided_view(bytes, {static_cast<int64_t>(available * size)}, {0, {1}})
                              .viewed_as(TensorType::vector(type.dtype(), available));
  const Tensor view = strided_view(elements, type.shape(), std::move(used));
  return checked_elements(source.storages.is_big_endian ? byte_swapped(view) : view, type, {},
                          source.options)
      .implying(implied);
}

// PyTorch defers negating and conjugating, and saves only a flag for each.
Tensor with_signs(const Tensor& tensor, bool negates, bool conjugates) {
  const DType dtype = tensor.dtype();
  if (!negates && !(conjugates && is_complex(dtype))) return tensor;
  if (!is_integer(dtype) && item_size(dtype) == 1) {
    refuse_undecodable("is a negated view of a type without negation", "save a plain tensor");
  }
  const std::array flips = {negates, is_complex(dtype) ? negates != conjugates : negates};
  return {tensor.type(), [tensor, dtype, flips](size_t first, size_t count, char* out) {
            tensor.copy_to(first, count, out);
            const size_t width = item_size(component_of(dtype));
            const size_t parts = count * item_size(dtype) / width;
            const bool is_whole = is_integer(dtype);
            for (size_t i = 0; i < parts; ++i, out += width) {
              if (!flips[i % 2]) continue;
              uint64_t bits = 0;
              std::memcpy(&bits, out, width);
              bits = is_whole ? 0 - bits : bits ^ (uint64_t{1} << (8 * width - 1));
              std::memcpy(out, &bits, width);
            }
          }};
}

// The arguments are storage, offset, shape, strides, requires_grad, hooks, [dtype], [metadata].
Tensor dense_tensor(const Value& arguments, bool states_dtype, const TensorSource& source) {
  const StorageId id = storage_in(arguments[0], source);
  const bool is_paired = states_dtype && name_of(arguments[6]) == "torch.float4_e2m1fn_x2";
  const DType dtype = is_paired      ? DType::kUint8
                      : states_dtype ? dtype_of(arguments[6])
                                     : id.dtype.value();
  const TensorType type(dtype, pickled_sizes(arguments[2], "the shape", {}));
  const Strides strides = {arguments[1].number, pickled_sizes(arguments[3], "the strides", {})};
  if (!arguments[1].is(Value::Type::kInteger) || strides.offset < 0) {
    refuse_malformed("the tensor's offset is negative, or no integer");
  }
  if (strides.steps.size() != type.ndim()) {
    refuse_malformed(
        fmt::format("{} has the strides {}", type.describe(), format_shape(strides.steps)));
  }
  const Tensor view = view_of(id, type, strides, source);
  if (is_paired) {
    Shape shape = type.ndim() == 0 ? Shape{1} : type.shape();
    if (__builtin_mul_overflow(shape.back(), 2, &shape.back())) refuse_malformed("too many values");
    return unpacked(view.viewed_as(TensorType::vector(dtype, view.count())),
                    {DType::kFloat4E2m1fn, std::move(shape)});
  }
  const Value& metadata = arguments[states_dtype ? 7 : 6];
  if (metadata.items.size() > 2 * kMostWrappers) refuse_malformed("the tensor has unknown flags");
  return with_signs(view, metadata.find("neg").number != 0, metadata.find("conj").number != 0);
}

// Some devices save a copy on the CPU, perhaps in a wider dtype.
Tensor as_on_device(const Tensor& copy, DType dtype) {
  if (copy.dtype() == dtype) return copy;
  if (is_text(copy.dtype()) || find_changes(copy, dtype).changed.count > 0) {
    refuse_undecodable("would change on the way to its device", "save tensor.cpu()");
  }
  return converted(copy, dtype);
}

// "tensor_v2" for torch._utils._rebuild_tensor_v2. Empty for a function of anything else.
Bytes rebuilder(const Value& callable) {
  const Bytes name = name_of(callable);
  if (name == "torch.nn.parameter.Parameter" || name == "torch.autograd.variable.Variable") {
    return "variable";
  }
  const size_t at = name.starts_with("torch.") ? name.find(kRebuild) : Bytes::npos;
  return at == Bytes::npos ? "" : name.substr(at + kRebuild.size());
}

Tensor call(Bytes function, const Value& arguments, const Value& state, const TensorSource& source,
            size_t depth) {
  if (depth == kMostWrappers) refuse_malformed("the tensor is wrapped in itself");
  const auto inner = [&](const Value& value) {
    if (const auto array = as_pickled_array(value)) {
      return tensor_of(*array, source.pickle, {}, source.options);
    }
    return call(rebuilder(value), value[Value::kArguments], value[Value::kState], source,
                depth + 1);
  };
  if (function == "tensor" || function == "tensor_v2" || function == "tensor_v3") {
    return dense_tensor(arguments, function == "tensor_v3", source);
  }
  if (function == "variable") return inner(state.items.size() == 5 ? state[0] : arguments[0]);
  if (function.starts_with("parameter")) return inner(arguments[0]);
  if (function.starts_with("from_type")) {
    refuse_distributed(arguments[1]);
    return call(rebuilder(arguments[0]), arguments[2], state, source, depth + 1);
  }
  if (function.starts_with("device_tensor_from_") || function == "xla_tensor") {
    return as_on_device(inner(arguments[0]), dtype_of(arguments[1]));
  }
  refuse_distributed(arguments[0]);
  const Undecodable* known = kUndecodable.data();
  while (!function.starts_with(known->function)) ++known;
  refuse_undecodable(known->what, known->fix);
}

}  // namespace

std::optional<Tensor> rebuild(const Value& value, const TensorSource& source) {
  refuse_distributed(value);
  if (is_embedded_storage(value) ||
      (value.is(Value::Type::kPersistentId) && as_storage_id(value[0]))) {
    const StorageId id = storage_in(value, source);
    return view_of(id, TensorType::vector(id.dtype.value(), id.window_count), {0, {1}}, source);
  }
  const Bytes function = rebuilder(value);
  if (function.empty()) return std::nullopt;
  return call(function, value[Value::kArguments], value[Value::kState], source, 0);
}

const Value* tensor_attributes(const Value& value) {
  return rebuilder(value).empty() ? nullptr : &value[Value::kArguments][3];
}

}  // namespace tenvert::torch
