#include "formats/raw/raw.h"

#include "base/text.h"
#include "base/usage_error.h"
#include "formats/common/stored.h"

namespace tenvert {
namespace {

Tensor read_raw_tensor(const ReadContext& context) {
  const ReadOptions& options = context.options;
  if (!options.dtype) {
    throw UsageError("raw bytes do not state their dtype",
                     Hint("give it and the shape, as in {} {}", Option{Flag::kDtype, "float32"},
                          Option{Flag::kShape, "2,3"}));
  }
  const SharedBytes& bytes = context.input.content;
  if (is_text(*options.dtype))
    return read_length_prefixed(bytes, *options.dtype, options.shape, {});

  const size_t size = item_size(*options.dtype);
  const auto count = static_cast<int64_t>((bytes.view.size() + size - 1) / size);
  const TensorType type(*options.dtype, options.shape.value_or(Shape{count}));
  if (bytes.view.starts_with("\x93NUMPY")) {
    refuse(type.storage_size() == bytes.view.size() ? Rule::kUnknownFormat : Rule::kElementCount,
           {}, "this is a .npy file, so its header would be read as values",
           Hint("leave out {}: a .npy file states its own dtype and shape",
                Option{Flag::kFrom, "raw"}));
  }
  return read_block(bytes, type, {}, options);
}

// A byte order mark, and then mostly ASCII. Without the mark, such bytes may well be token ids.
bool is_marked_utf16(Bytes bytes) {
  const bool is_little = bytes.starts_with("\xff\xfe");
  if (!is_little && !bytes.starts_with("\xfe\xff")) return false;
  const size_t units = std::min<size_t>(bytes.size() / 2, 64);
  size_t ascii = 0;
  for (size_t i = 1; i < units; ++i) {
    const Bytes low = bytes.substr(2 * i + (is_little ? 0 : 1), 1);
    ascii += bytes[2 * i + (is_little ? 1 : 0)] == 0 && looks_like_text(low);
  }
  return 2 * ascii > units;
}

// Text in UTF-16, or with a stray control character, must get its own error.
bool is_meant_as_text(const Input& input) {
  constexpr std::array kEndings = {".json", ".jsonl", ".ndjson", ".csv",   ".tsv",      ".txt",
                                   ".yaml", ".yml",   ".txtpb",  ".pbtxt", ".textproto"};

  const std::string name = lowercase(without_compression(input.path));
  return std::ranges::any_of(kEndings, [&](const char* end) { return name.ends_with(end); }) ||
         is_marked_utf16(input.bytes());
}

bool is_stated_raw(const Input& input, const ReadOptions& options) {
  if (!options.dtype) return false;
  if (kRaw.is_named_like(input.path)) return true;
  if (is_meant_as_text(input)) return false;
  const Bytes bytes = input.bytes();
  const Bytes content = trim(bytes.substr(bom_length(bytes)));
  if (looks_like_text(bytes) && (content.starts_with('{') || content.starts_with('[')))
    return false;
  return options.shape && TensorType(*options.dtype, *options.shape).storage_size() == bytes.size();
}

bool may_be_raw(const Input& input, const ReadOptions& options) {
  return options.dtype && !is_meant_as_text(input) && !looks_like_text(input.bytes()) &&
         !input.bytes().starts_with("{\"");
}

Document read_raw(const ReadContext& context) { return {{read_raw_tensor(context)}}; }

Emitter write_raw(const Document& document, const WriteContext& /*context*/) {
  const auto& tensor = std::get<Tensor>(document.root.value);
  if (!is_text(tensor.dtype())) return [tensor](const Sink& sink) { tensor.write_to(sink); };
  check_length_prefixed(tensor, {});
  return [tensor](const Sink& sink) { write_length_prefixed(tensor, sink); };
}

}  // namespace

constexpr Schema kRaw = {
    .name = "raw",
    .description = "Row-major little-endian elements; read with --dtype and --shape",
    // Nobody expects a name here, so its loss is not worth a warning.
    .capabilities = {Layout::kNamedTensor, kAllDTypes},
    .extensions = {".raw"},
    .is_searched_for = true,
    .is_certain = is_stated_raw,
    .is_likely = may_be_raw,
    .file =
        FileCodec{
            .read = read_raw, .write = write_raw, .needs_dtype = true, .takes_any_bytes = true},
};

}  // namespace tenvert
