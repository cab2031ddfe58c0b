#include "formats/read.h"

#include <algorithm>

#include "base/failure.h"
#include "base/text.h"
#include "encoding/json/documents.h"
#include "encoding/proto/text_walker.h"
#include "formats/models.h"
#include "formats/raw/raw.h"
#include "formats/read_json.h"
#include "formats/read_message.h"
#include "formats/stored.h"
#include "formats/table.h"
#include "formats/wrong_file.h"

namespace tenvert {
namespace {

constexpr size_t kSniffedBytes = 4096;

bool is_textual(Bytes bytes) {
  return std::ranges::none_of(bytes.substr(0, kSniffedBytes),
                              [](char c) { return is_control(c) && !is_space(c); });
}

Bytes content_of(Bytes text) { return trim(text.substr(bom_length(text))); }
bool opens_with_bracket(Bytes text) { return text.starts_with('{') || text.starts_with('['); }

// A bare value, or JSON behind a comment or a code fence, which the parser then explains.
bool may_be_json(const Input& input) {
  const Bytes start = content_of(input.bytes()).substr(0, kSniffedBytes);
  return is_json(format_of_path(input.path).encoding.value_or(Encoding::kOwn)) ||
         is_digit(start[0]) || start[0] == '-' || start[0] == '"' || start.starts_with("true") ||
         start.starts_with("false") || start.starts_with("NaN") || start.starts_with("Infinity") ||
         start.find_first_of("{[") != Bytes::npos;
}

bool is_meant_as_raw(const ReadContext& context) {
  const ReadOptions& options = context.options;
  const Bytes bytes = context.input.bytes();
  if (!options.dtype) return false;
  const bool by_name = format_of_path(context.input.path).schema == &kRaw;
  if (!by_name && is_textual(bytes) && opens_with_bracket(content_of(bytes))) return false;
  return by_name || (options.shape &&
                     TensorType(*options.dtype, *options.shape).storage_size() == bytes.size());
}

const Schema* sniff_file_schema(const ReadContext& context) {
  if (is_meant_as_raw(context)) return &kRaw;
  const Bytes bytes = context.input.bytes();
  for (const Schema* schema : all_schemas()) {
    if (!bytes.empty() && schema->file && schema->file->sniff != nullptr &&
        schema->file->sniff(bytes)) {
      return schema;
    }
  }
  return nullptr;
}

bool is_json_value(Bytes text) {
  size_t end = 0;
  Findings().attempt([&] { end = JsonTree(text).parse(0, text.size()).end; });
  return end == text.size();
}

Encoding sniff_encoding(const ReadContext& context) {
  const Bytes bytes = context.input.bytes();
  const Bytes content = content_of(bytes);
  if (opens_with_bracket(bytes)) return Encoding::kJson;
  if (!is_textual(bytes) && !opens_with_bracket(content)) return Encoding::kPb;
  // A proto of strings can look like text: a tag may be a newline, and a length a bracket.
  if (is_sound_message(bytes) && !is_json_value(content)) return Encoding::kPb;
  if (opens_with_bracket(content) || starts_with_event(content)) return Encoding::kJson;
  if (looks_like_text_proto(content)) return Encoding::kTxtpb;
  return may_be_json(context.input) ? Encoding::kJson : Encoding::kPb;
}

void read_own_format(const Schema& schema, const ReadContext& context, Reading& reading) {
  if (schema.file->read == nullptr)
    throw Failure(std::string(schema.name) + " is only written, never read");
  reading.format = {&schema, Encoding::kOwn};
  reading.contents = schema.file->read(context);
  for (Document& document : reading.contents.documents) {
    if (document.schema.empty()) document.schema = schema.name;
  }
}

// JSON that is not ProtoJSON states no shape for a lone tensor.
void apply_stated_shape(const ReadOptions& options, Contents& contents) {
  for (Document& document : contents.documents) {
    auto* const tensor = document.root.get<Tensor>();
    if (!options.shape || tensor == nullptr || document.original.has_value()) continue;
    const TensorType type(tensor->dtype(), *options.shape);
    require_value_count(type, type.count(), tensor->count(), {"", document.root.offset});
    *tensor = tensor->viewed_as(type);
  }
}

void read_any(const ReadContext& context, Reading& reading) {
  const Bytes bytes = context.input.bytes();
  const Format from = context.options.from;
  const bool detects = from.schema == nullptr && !from.encoding;
  const Schema* const schema = detects ? sniff_file_schema(context) : from.schema;
  if (schema != &kRaw && content_of(bytes).empty()) {
    refuse(Rule::kEmptyInput, {},
           bytes.empty() ? "the file is empty" : "the file is empty but for white space",
           "check the step that wrote it");
  }
  if (schema != nullptr && schema->file) return read_own_format(*schema, context, reading);

  Encoding encoding = from.encoding ? *from.encoding : sniff_encoding(context);
  if (detects && context.options.dtype && !is_textual(bytes) && !is_sound_message(bytes) &&
      !bytes.starts_with("{\"")) {
    return read_own_format(kRaw, context, reading);
  }
  refuse_known_stranger(bytes);
  if (schema != nullptr && !schema->has(encoding)) encoding = Encoding::kJson;
  if (is_json(encoding)) {
    read_json_file(context, reading);
    return apply_stated_shape(context.options, reading.contents);
  }
  if (const ModelFormat* const model = schema == nullptr ? sniff_model(context.input) : nullptr) {
    require_model_wanted(*model, context.options);
    reading.model = make_model(*model, model->read(bytes, context.findings));
    return;
  }
  read_message_file(encoding, context, reading);
}

}  // namespace

Reading read_file(const Input& input, const ReadOptions& options, Findings& findings) {
  Reading reading = {options.from};
  findings.attempt([&] { read_any({input, options, findings}, reading); });
  return reading;
}

}  // namespace tenvert
