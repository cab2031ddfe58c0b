#include "formats/gguf/gguf.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "formats/common/stored.h"
#include "formats/gguf/blocks.h"
#include "formats/gguf/header.h"
#include "tensor/views.h"

namespace tenvert {
namespace gguf {
namespace {

// A tensor whose bytes are known to lie in the file.
struct Placed {
  const TensorInfo* info;
  const BlockType* block;  // null if unknown
  TensorType type;
  SharedBytes bytes;
  std::optional<Node> cut;  // in place of the bytes, if the file ends before they do
};

Placed place_tensor(const TensorInfo& tensor, const Header& header, const ReadContext& context) {
  const SharedBytes& file = context.input.content;
  const Place place = {tensor.name};
  const BlockType* const block = find_block_type(tensor.type);
  TensorType type(block != nullptr ? block->plain.value_or(DType::kFloat32) : DType::kFloat32,
                  tensor.shape, place);
  if (block == nullptr) return {&tensor, block, std::move(type)};
  const size_t row = tensor.shape.empty() ? 1 : static_cast<size_t>(tensor.shape.back());
  if (row % block->elements != 0) {
    refuse(Rule::kBadShape, place,
           fmt::format("{} has blocks of {}, which do not fill a row of {}", block->name,
                       block->elements, counted(row, "element")),
           "quantize the model again");
  }
  if (tensor.offset % header.alignment != 0) {
    refuse(Rule::kCorrupt, place,
           fmt::format("the offset {} is no multiple of the alignment, {}",
                       with_commas(tensor.offset), header.alignment),
           "write the file again");
  }
  const SharedBytes data = file.slice(std::min(header.data_start, file.view.size()));
  const size_t size = type.count() / block->elements * block->bytes;
  if (tensor.offset > data.view.size() || size > data.view.size() - tensor.offset) {
    return {&tensor,
            block,
            type,
            {},
            cut_tensor(place,
                       fmt::format("{}{} needs {} from byte {} of the data, which has {}",
                                   block->name, format_shape(tensor.shape), counted(size, "byte"),
                                   with_commas(tensor.offset), with_commas(data.view.size())),
                       type, {block->plain ? name_of(*block->plain) : block->name, size},
                       context.options)};
  }
  return {&tensor, block, std::move(type), data.slice(tensor.offset, size)};
}

void require_apart(std::span<const Placed> tensors) {
  std::set<std::string_view> names;
  std::vector<const Placed*> in_order;
  for (const Placed& tensor : tensors) {
    if (!tensor.bytes.view.empty()) in_order.push_back(&tensor);
    if (names.insert(tensor.info->name).second) continue;
    refuse(Rule::kDuplicateField, {tensor.info->name},
           "the header names " + quote(tensor.info->name) + " twice", "write the file again");
  }
  std::ranges::stable_sort(in_order, {}, [](const Placed* tensor) { return tensor->info->offset; });
  for (size_t i = 1; i < in_order.size(); ++i) {
    const Placed& before = *in_order[i - 1];
    if (in_order[i]->info->offset >= before.info->offset + before.bytes.view.size()) continue;
    refuse(Rule::kCorrupt, {in_order[i]->info->name},
           "the tensor overlaps " + quote(before.info->name), "write the file again");
  }
}

// Writers of big-endian files disagree on whether to swap the scales, and the file does not say.
// Neighbouring scales are of like size, so the byte that changes less holds the exponent.
bool has_swapped_scales(std::span<const Placed> tensors, Findings& findings) {
  constexpr size_t kBlocksSampled = 256;
  bool has_scales = false;
  int64_t lead_of_second = 0;
  for (const auto& [entry, block, type, bytes, cut] : tensors) {
    if (block == nullptr || cut || block->scales == 0) continue;
    has_scales = true;
    for (size_t i = 1; i < std::min(kBlocksSampled, type.count() / block->elements); ++i) {
      const char* const scale = &bytes.view[i * block->bytes + block->scales_at];
      const char* const previous = scale - block->bytes;
      lead_of_second += std::abs((scale[1] & 0x7c) - (previous[1] & 0x7c)) -
                        std::abs((scale[0] & 0x7c) - (previous[0] & 0x7c));
    }
  }
  if (has_scales) {
    findings.warn(Rule::kReinterpreted, {},
                  fmt::format("a big-endian file does not state the byte order of its blocks' "
                              "scales; by their sizes, they are read as {}-endian",
                              lead_of_second > 0 ? "big" : "little"),
                  "to be sure of the values, use the little-endian file");
  }
  return lead_of_second > 0;
}

Node undecodable(const Placed& tensor, std::string message) {
  const Stored stored = {tensor.block != nullptr ? tensor.block->name : "unknown",
                         tensor.bytes.view.size()};
  return {Unreadable(
      {Rule::kUnsupportedDtype,
       Severity::kError,
       {tensor.info->name},
       std::move(message),
       "use another quantization"},
      {tensor.type.shape(), stored,
       tensor.block != nullptr ? std::optional(Tensor::of_bytes(tensor.bytes)) : std::nullopt})};
}

Node node_of(const Placed& tensor, bool is_big_endian, bool swaps_scales) {
  if (tensor.cut) return *tensor.cut;
  const BlockType* const block = tensor.block;
  if (block == nullptr)
    return undecodable(tensor, fmt::format("the ggml type {} is unknown", tensor.info->type));
  if (block->plain) {
    const Tensor plain(tensor.type, tensor.bytes);
    return {is_big_endian && block->bytes > 1 ? byte_swapped(plain) : plain};
  }
  if (block->decode == nullptr)
    return undecodable(tensor, fmt::format("{} blocks cannot be decoded", block->name));
  // A block without a scale of its own says nothing of the order of its bytes.
  if ((swaps_scales || (is_big_endian && block->scales == 0)) && block->has_wide_field)
    return undecodable(tensor, fmt::format("big-endian {} blocks cannot be decoded", block->name));
  return {dequantized(*block, tensor.bytes, tensor.type, swaps_scales)};
}

void warn_of_other_parts(const Header& header, Findings& findings) {
  const auto count = std::ranges::find(header.metadata, "split.count", &Field::name);
  if (count == header.metadata.end() || to_integer<uint64_t>(count->text()).value_or(0) < 2) return;
  findings.warn(Rule::kMissingField, {},
                fmt::format("this is one of the {} parts of a model", count->text()),
                "for all of it, name the first, which must be called NAME-00001-of-NNNNN.gguf");
}

Document read_gguf(const ReadContext& context) {
  Header header = read_header(context.input.bytes(), context.findings);
  std::vector<Placed> tensors;
  tensors.reserve(header.tensors.size());
  for (const TensorInfo& tensor : header.tensors)
    tensors.push_back(place_tensor(tensor, header, context));
  require_apart(tensors);
  if (context.options.from.schema == nullptr) warn_of_other_parts(header, context.findings);
  const bool swaps_scales = header.is_big_endian && has_swapped_scales(tensors, context.findings);
  Struct members;
  for (const Placed& tensor : tensors)
    members.push_back({tensor.info->name, node_of(tensor, header.is_big_endian, swaps_scales)});
  Document document = {.root = {std::move(members)}, .fields = std::move(header.metadata)};
  for (const auto& [name, bytes] : header.long_arrays) {
    document.unread.push_back(
        {Unread::Kind::kMetadata,
         name,
         name,
         {},
         [content = SharedBytes{bytes, context.input.content.owner}] { return content; }});
  }
  return document;
}

}  // namespace
}  // namespace gguf

constexpr Schema kGguf = {
    .name = "gguf",
    .description = "The weights and metadata of a llama.cpp model, dequantized; read only",
    .capabilities = {Layout::kNamed,
                     {DType::kInt8, DType::kInt16, DType::kInt32, DType::kInt64, DType::kFloat16,
                      DType::kBfloat16, DType::kFloat32, DType::kFloat64},
                     {FieldKind::kMetadata}},
    .extensions = {".gguf"},
    .is_searched_for = true,
    .is_checkpoint = true,
    .is_certain = probe_magic<gguf::has_magic>,
    .file = FileCodec{gguf::read_gguf},
};

}  // namespace tenvert
