#include "formats/safetensors/safetensors.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/natural_order.h"
#include "base/text.h"
#include "encoding/json/node_reader.h"
#include "encoding/json/writer.h"
#include "formats/common/body.h"
#include "formats/common/stored.h"
#include "tensor/views.h"

namespace tenvert {
namespace {

constexpr size_t kLengthSize = sizeof(uint64_t);
constexpr size_t kLongestHeader = 100'000'000;
constexpr std::string_view kMetadataKey = "__metadata__";

// In the order in which the reference library writes tensors.
constexpr std::array kSafetensorsNames = std::to_array<DTypeName>({
    {"U64", DType::kUint64},
    {"I64", DType::kInt64},
    {"F64", DType::kFloat64},
    {"C64", DType::kComplex64},
    {"F32", DType::kFloat32},
    {"U32", DType::kUint32},
    {"I32", DType::kInt32},
    {"BF16", DType::kBfloat16},
    {"F16", DType::kFloat16},
    {"U16", DType::kUint16},
    {"I16", DType::kInt16},
    {"F8_E5M2FNUZ", DType::kFloat8E5m2fnuz},
    {"F8_E4M3FNUZ", DType::kFloat8E4m3fnuz},
    {"F8_E8M0", DType::kFloat8E8m0fnu},
    {"F8_E4M3", DType::kFloat8E4m3fn},
    {"F8_E5M2", DType::kFloat8E5m2},
    {"I8", DType::kInt8},
    {"U8", DType::kUint8},
    {"F4", DType::kFloat4E2m1fn},
    {"BOOL", DType::kBool},
});

constexpr std::array<std::string_view, 2> kSixBitNames = {"F6_E2M3", "F6_E3M2"};

const DTypeName* entry_for(DType dtype) {
  return std::ranges::find(kSafetensorsNames, dtype, &DTypeName::dtype);
}

// Text has no zero bytes, and a proto does not open with a small 64-bit number and a JSON object.
bool is_safetensors(Bytes bytes) {
  if (bytes.size() <= kLengthSize || load<uint64_t>(bytes.data()) >> 32 != 0) return false;
  const Bytes start = trim(bytes.substr(kLengthSize, 64));
  return start.starts_with('{') && (start.size() == 1 || start.find_first_of("\"}") != Bytes::npos);
}

struct Extent {
  size_t begin;
  size_t end;
  size_t member;

  auto operator<=>(const Extent&) const = default;
};

Node read_entry(JsonTree& tree, const JsonMember& entry, const SharedBytes& data, Extent& extent,
                const ReadContext& context) {
  const std::string name(entry.name());
  check_unique_keys(entry.value, name, context.findings);
  const JsonValue dtype = required_member(entry.value, "dtype", name);
  const auto* const six_bits = std::ranges::find(kSixBitNames, dtype.text());
  const bool is_opaque = six_bits != kSixBitNames.end();
  const TensorType type(
      is_opaque ? DType::kUint8 : dtype_named(kSafetensorsNames, dtype.text(), {name}),
      read_integers(tree, required_member(entry.value, "shape", name), name), {name});
  const Shape offsets =
      read_integers(tree, required_member(entry.value, "data_offsets", name), name);
  if (offsets.size() != 2 || offsets[0] < 0 || offsets[1] < offsets[0]) {
    refuse(Rule::kCorrupt, {name},
           "data_offsets must be [begin, end], found " + format_shape(offsets));
  }
  extent.begin = static_cast<size_t>(offsets[0]);
  extent.end = static_cast<size_t>(offsets[1]);
  const bool is_packed = info(type.dtype()).bits < 8;
  if ((is_packed && type.count() % 2 != 0) || (is_opaque && type.count() % 4 != 0)) {
    refuse(Rule::kElementCount, {name}, type.describe() + " does not fill whole bytes");
  }
  require_byte_count(type,
                     is_opaque ? type.count() / 4 * 3 : type.storage_size() / (is_packed ? 2 : 1),
                     extent.end - extent.begin, {name});
  if (extent.end > data.view.size()) {
    return cut_tensor({name},
                      fmt::format("{} ends at byte {} of the data, which has {}", type.describe(),
                                  with_commas(extent.end), with_commas(data.view.size())),
                      type,
                      {is_opaque ? *six_bits : name_of(type.dtype()), extent.end - extent.begin},
                      context.options);
  }
  const Tensor bytes = Tensor::of_bytes(data.slice(extent.begin, extent.end - extent.begin));
  if (is_opaque) {
    return {Unreadable({Rule::kUnsupportedDtype,
                        Severity::kError,
                        {name},
                        "6-bit floats have no agreed bit order"},
                       {type.shape(), {*six_bits, bytes.count()}, bytes})};
  }
  return {is_packed ? unpacked(bytes, type)
                    : checked_elements(bytes, type, {name}, context.options)};
}

void check_coverage(std::vector<Extent> extents, const Struct& members, size_t size,
                    Findings& findings) {
  std::ranges::sort(extents);
  size_t covered = 0;
  for (const Extent& extent : extents) {
    if (extent.begin != covered) {
      findings.error(
          Rule::kCorrupt, {members[extent.member].name},
          fmt::format("the tensor starts at byte {}, {} the one before, which ends at {}",
                      extent.begin, extent.begin < covered ? "and overlaps" : "after a gap behind",
                      covered));
    }
    covered = std::max(covered, extent.end);
  }
  if (covered < size) {
    findings.error(
        Rule::kCorrupt, {},
        fmt::format("the last tensor is followed by {}", counted(size - covered, "byte")),
        "safetensors allows no trailing data; save the file again");
  }
}

void read_metadata(const JsonValue& metadata, Document& document, Findings& findings) {
  check_unique_keys(metadata, std::string(kMetadataKey), findings);
  const auto is_text = [](const JsonMember& member) { return member.value.is_string(); };
  if (!metadata.is_null() &&
      (!metadata.is_object() || !std::ranges::all_of(metadata.members(), is_text))) {
    refuse(Rule::kCorrupt, {std::string(kMetadataKey)}, "the metadata must map strings to strings");
  }
  for (const JsonMember& member : metadata.members()) {
    document.fields.push_back(
        {FieldKind::kMetadata, std::string(member.name()), std::string(member.value.text())});
  }
}

size_t header_length(Bytes bytes) {
  const size_t length = bytes.size() < kLengthSize ? 0 : load<uint64_t>(bytes.data());
  if (length > kLongestHeader) {
    refuse(Rule::kLimit, {},
           fmt::format("the header declares {}, and safetensors allows 100 MB",
                       counted(length, "byte")));
  }
  if (kLengthSize + length > bytes.size()) {
    refuse(Rule::kTruncated, {},
           fmt::format("the header needs {}, found {}", counted(kLengthSize + length, "byte"),
                       with_commas(bytes.size())),
           "copy or download the file again");
  }
  return length;
}

// The entries are parsed one at a time, since their tree would be larger than the tensors are.
Document read_header(JsonTree& tree, const SharedBytes& data, const ReadContext& context) {
  Findings& findings = context.findings;
  const auto report_repeat = [&](const std::string& name) {
    findings.error(Rule::kDuplicateField, {name}, "the header names " + quote(name) + " twice",
                   "loaders disagree on which one counts; save the file again");
  };
  Document document;
  Struct members;
  std::vector<Extent> extents;
  bool has_metadata = false;
  const size_t end = tree.parse_members(0, [&](const JsonMember& entry) {
    Findings own;
    own.attempt([&] {
      if (entry.name() == kMetadataKey) {
        if (std::exchange(has_metadata, true)) report_repeat(std::string(kMetadataKey));
        return read_metadata(entry.value, document, own);
      }
      Extent extent = {.member = members.size()};
      members.push_back({std::string(entry.name()),
                         read_entry(tree, entry, data, extent, context.reporting_to(own))});
      extents.push_back(extent);
    });
    tree.check_unread(own);
    // Offsets within the header would point at the wrong place in the file.
    for (Finding finding : own.all()) {
      finding.place.offset.reset();
      findings.add(std::move(finding));
    }
  });
  if (!trim(tree.text().substr(end)).empty()) {
    refuse(Rule::kCorrupt, {}, "the header is not one JSON object");
  }
  Findings coverage;
  check_coverage(std::move(extents), members, data.view.size(), coverage);
  std::ranges::sort(members, NaturalOrder(), &Member::name);
  for (size_t i = 1; i < members.size(); ++i) {
    if (members[i].name == members[i - 1].name) report_repeat(members[i].name);
  }
  if (!findings.has_errors()) findings.merge(coverage);
  document.root = {std::move(members)};
  return document;
}

Document read_safetensors(const ReadContext& context) {
  const SharedBytes& file = context.input.content;
  const size_t length = header_length(file.view);
  JsonTree tree(file.view.substr(kLengthSize, length));
  try {
    return read_header(tree, file.slice(kLengthSize + length), context);
  } catch (const DataError& data_error) {
    if (data_error.finding.rule != Rule::kSyntax) throw;
    refuse(Rule::kCorrupt, {}, "the header is not JSON: " + data_error.finding.message);
  }
}

std::string header_text(const Document& document, const std::vector<Leaf>& tensors) {
  std::map<std::string_view, std::string_view> metadata;
  for (const Field& field : document.fields) metadata[field.name] = field.text();
  std::string text = json_text([&](JsonWriter& json) {
    json.object([&] {
      if (!metadata.empty()) {
        json.key(kMetadataKey).object([&] {
          for (const auto& [key, value] : metadata) json.key(key).string(value);
        });
      }
      int64_t offset = 0;
      for (const Leaf& leaf : tensors) {
        json.key(leaf.place.path.text()).object([&] {
          const int64_t end = offset + static_cast<int64_t>(leaf.tensor.nbytes());
          json.key("dtype").string(entry_for(leaf.tensor.dtype())->name);
          json.key("shape").shape(leaf.tensor.shape());
          json.key("data_offsets").shape(Shape{std::exchange(offset, end), end});
        });
      }
    });
  });
  text.resize(Chunks{text.size(), kLengthSize}.count() * kLengthSize, ' ');
  if (text.size() > kLongestHeader) refuse(Rule::kLimit, {}, "the header would pass 100 MB");
  return text;
}

Emitter write_safetensors(const Document& document, const WriteContext& /*context*/) {
  std::vector<Leaf> tensors = leaves(document.root);
  for (const auto& [place, tensor] : tensors) {
    if (place.path.text() == kMetadataKey || !is_utf8(place.path.text())) {
      refuse(Rule::kLossy, place, "safetensors cannot name a tensor " + quote(place.path));
    }
    if (info(tensor.dtype()).bits < 8 && tensor.count() % 2 != 0) {
      refuse(Rule::kLossy, place, tensor.type().describe() + " does not fill whole bytes",
             Hint("widen it with {}", Option{Flag::kCast, "float8_e4m3fn"}));
    }
  }
  std::ranges::sort(tensors, {}, [](const Leaf& leaf) {
    return std::pair(entry_for(leaf.tensor.dtype()), leaf.place.path.text());
  });
  return [header = header_text(document, tensors), tensors](const Sink& sink) {
    sink(little_endian<uint64_t>(header.size()));
    sink(header);
    for (const auto& [place, tensor] : tensors) {
      (info(tensor.dtype()).bits < 8 ? packed(tensor) : tensor).write_to(sink);
    }
  };
}

}  // namespace

constexpr Schema kSafetensors = {
    .name = "safetensors",
    .description = "Named tensors and text metadata, as Hugging Face saves weights",
    .capabilities = {Layout::kNamed, dtypes_in(kSafetensorsNames), {FieldKind::kMetadata}},
    .extensions = {".safetensors"},
    .is_searched_for = true,
    .is_checkpoint = true,
    .keeps_no_order = true,
    .is_certain = probe_magic<is_safetensors>,
    .file = FileCodec{read_safetensors, write_safetensors},
};

}  // namespace tenvert
