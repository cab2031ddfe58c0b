#include "pipeline/detect.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "containers/grpc.h"
#include "containers/tfrecord.h"
#include "encoding/json/documents.h"
#include "encoding/json/tree.h"
#include "encoding/proto/text_walker.h"
#include "formats/common/keys.h"
#include "pipeline/detect_message.h"
#include "pipeline/foreign.h"
#include "pipeline/shards.h"
#include "pipeline/wrong_file.h"
#include "servers/request.h"

namespace tenvert {
namespace {

// In each list, the first schema whose probe says yes is taken.
// clang-format off
constexpr std::array kByMagic = {
    "raw",    // with --dtype, if its name or its size agrees
    "torch",  // before npz, which takes any zip archive
    "keras",  // likewise
    "dcp",
    "npy", "npz", "safetensors", "tf-warmup", "png", "jpeg", "gguf", "mlmodel",
    "tflite", "tf-checkpoint", "flax",
    "hdf5",  // whose magic may come after a user block
    // By their fields, since messages have no magic.
    "oip-metadata", "saved-model", "saved-model:txtpb", "tf-graph", "onnx-model"};
constexpr std::array kByLooks = {
    "tf-checkpoint",
    "pickle",
    "tf-warmup", "csv", "tsv", "triton-config", "saved-model", "saved-model:txtpb", "onnx-model",
    "flax",
    "raw"};  // with --dtype, any binary file
constexpr std::array kJsonModels = {"tf-metadata", "triton-config", "oip-metadata", "mlmodel", "signature"};
constexpr std::array kJsonTensors = {
    // One key holds all the rest.
    "instances", "predictions",
    // Keys that no other schema has.
    "onnx", "onnx-optional", "oip-request", "oip-response", "tf-example", "tf-sequence-example",
    "tf-classify-request", "tf-classify-response", "tf-regress-response",
    // Keys that a schema above has too, such as `dtype` or `inputs`.
    "tf", "onnx-sequence", "vertex", "vertex-request", "vertex-response",
    // Common words, over values of nearly any form.
    "tf-request", "tf-response", "mlflow", "perf-analyzer"};
// clang-format on

template <const auto& Names, class Probe>
const Schema* first_of(const Probe& fits) {
  static const auto rows = [] {
    std::array<const Schema*, Names.size()> found{};
    std::ranges::transform(Names, found.begin(), [](std::string_view name) {
      return *std::ranges::find(all_rows(), name, &Schema::name);
    });
    return found;
  }();
  const auto first = std::ranges::find_if(rows, fits);
  return first != rows.end() ? *first : nullptr;
}

Bytes content_of(Bytes text) { return trim(text.substr(bom_length(text))); }
bool opens_with_bracket(Bytes text) { return text.starts_with('{') || text.starts_with('['); }

// A bare value, or JSON behind a comment or a code fence, which the parser then explains.
bool may_be_json(const Input& input) {
  const Bytes start = content_of(input.bytes()).substr(0, 4096);
  return is_json(format_of_path(input.path).encoding.value_or(Encoding::kOwn)) ||
         is_digit(start[0]) || start[0] == '-' || start[0] == '"' || start.starts_with("true") ||
         start.starts_with("false") || start.starts_with("NaN") || start.starts_with("Infinity") ||
         start.find_first_of("{[") != Bytes::npos;
}

bool is_json_value(Bytes text) {
  size_t end = 0;
  Findings().attempt([&] { end = JsonTree(text).parse(0, text.size()).end; });
  return end == text.size();
}

Encoding sniff_encoding(const Input& input) {
  const Bytes bytes = input.bytes();
  const Bytes content = content_of(bytes);
  if (starts_with_record(bytes)) return Encoding::kTfrecord;
  if (starts_with_frame(bytes)) return Encoding::kGrpc;
  if (opens_with_bracket(bytes)) return Encoding::kJson;
  if (!looks_like_text(bytes) && !opens_with_bracket(content)) {
    const bool is_damaged =
        format_of_path(input.path).encoding == Encoding::kTfrecord && !is_canonical_message(bytes);
    return is_damaged ? Encoding::kTfrecord : Encoding::kPb;
  }
  // A proto of strings can look like text: a tag may be a newline, and a length a bracket.
  if (is_canonical_message(bytes) && !is_json_value(content)) return Encoding::kPb;
  if (opens_with_bracket(content) || starts_with_event(content)) return Encoding::kJson;
  if (looks_like_text_proto(content)) return Encoding::kTxtpb;
  return may_be_json(input) ? Encoding::kJson : Encoding::kPb;
}

const Schema* stated_schema(const ReadOptions& options) {
  return options.from.schema != nullptr ? options.from.schema : options.message.get();
}

// A delimited stream's first length may look like the start of anything, such as JSON or a pickle.
bool is_delimited(Bytes bytes, const ReadOptions& options) {
  if (options.from.encoding) return options.from.encoding == Encoding::kDelimited;
  // This test spares most JSON a search for messages. A user's message may hold JSON as its text.
  if (!options.message && bytes.starts_with('{') && trim(bytes).ends_with('}') &&
      looks_like_text(bytes))
    return false;
  return !starts_with_record(bytes) && is_delimited_stream(bytes, stated_schema(options)) &&
         !is_json_value(content_of(bytes));
}

// A stated encoding leaves only the models that use that encoding.
bool is_candidate(const Schema& row, const ReadOptions& options) {
  const Format from = options.from;
  // A model is detected by its fields, which a user's message may have too.
  if (from.schema != nullptr || (options.message && row.model)) return false;
  return !from.encoding ||
         (row.model && (from.encoding == Encoding::kPb || from.encoding == Encoding::kTxtpb));
}

const Schema* by_magic(const Input& input, const ReadOptions& options) {
  const Format from = options.from;
  if (from.schema != nullptr) return from.schema->has(Encoding::kOwn) ? from.schema : nullptr;
  if (!from.encoding && is_sharded(input)) return &shards_schema();
  return first_of<kByMagic>([&](const Schema* row) {
    return is_candidate(*row, options) && row->is_certain(input, options);
  });
}

const Schema* by_looks(const Input& input, const ReadOptions& options) {
  const Schema* const found = first_of<kByLooks>([&](const Schema* row) {
    return is_candidate(*row, options) && row->is_likely(input, options);
  });
  // A model may be likely by its file's name alone, a pickle by two bytes, and raw values by
  // nothing at all.
  const bool is_guess = found != nullptr && (found->model || found->name == "pickle" ||
                                             (found->file && found->file->needs_dtype));
  return is_guess && (starts_with_record(input.bytes()) || is_canonical_message(input.bytes()))
             ? nullptr
             : found;
}

void refuse_empty_file(Bytes bytes) {
  if (!content_of(bytes).empty()) return;
  refuse(Rule::kEmptyInput, {},
         bytes.empty() ? "the file is empty" : "the file is empty but for white space",
         "check the step that wrote it");
}

// With --proto, every file in an encoding of protos is that message.
std::optional<Format> as_users_message(const Input& input, const ReadOptions& options) {
  const Schema* const schema = stated_schema(options);
  if (schema == nullptr || !schema->is_users()) return std::nullopt;
  const Bytes bytes = input.bytes();
  const auto named =
      options.from.encoding ? options.from.encoding : format_of_path(input.path).encoding;
  // A message with nothing set has no bytes, and a binary one may look like any other file.
  if (named == Encoding::kTxtpb && looks_like_text(bytes)) {
    refuse_bad_start(input);
    return {{schema, named}};
  }
  if (named == Encoding::kPb &&
      (bytes.empty() || options.from.encoding || is_canonical_message(bytes)))
    return {{schema, named}};
  refuse_empty_file(bytes);
  refuse_foreign_file(input);
  refuse_bad_start(input);
  return {{schema, options.from.encoding ? *options.from.encoding : sniff_encoding(input)}};
}

// A Vertex batch job writes a line for each instance, and a shard may have only one.
bool is_batch_result(const JsonValue& line) {
  return line.find("prediction") != nullptr && line.members().size() == 2 &&
         (line.find("instance") != nullptr || line.find("key") != nullptr);
}

}  // namespace

Format detect_file(const Input& input, const ReadOptions& options) {
  const Bytes bytes = input.bytes();
  const Format from = options.from;
  const Schema* const certain = by_magic(input, options);
  if (certain == nullptr && !bytes.empty() && is_delimited(bytes, options))
    return {stated_schema(options), Encoding::kDelimited};
  const Schema* const row = certain != nullptr ? certain : by_looks(input, options);
  // An empty file is valid as raw values, and TF Serving loads a log without records.
  const bool takes_nothing =
      row != nullptr &&
      ((row->file && row->file->needs_dtype) ||
       (row->log && bytes.empty() && options.verdicts.refuses(Topic::kBadWarmup)));
  if (takes_nothing) return {row, Encoding::kOwn};
  if (const auto format = row == nullptr ? as_users_message(input, options) : std::nullopt)
    return *format;
  refuse_empty_file(bytes);
  if (certain != nullptr) return {certain, Encoding::kOwn};

  refuse_foreign_file(input);
  if (from.schema == nullptr && !from.encoding) refuse_foreign_name(input);
  refuse_bad_start(input);
  if (row != nullptr && !row->model) return {row, Encoding::kOwn};
  const Encoding encoding = from.encoding ? *from.encoding : sniff_encoding(input);
  // A model's JSON goes by its keys.
  if (row != nullptr && !is_json(encoding)) return {row, Encoding::kOwn};
  const bool is_possible = from.schema == nullptr || from.schema->has(encoding);
  return {from.schema, is_possible ? encoding : Encoding::kJson};
}

bool has_known_magic(const Input& input, const ReadOptions& options) {
  return by_magic(input, options) != nullptr;
}

const Schema* detect_json(const JsonValue& value) {
  const Schema* const model =
      first_of<kJsonModels>([&](const Schema* row) { return row->fits_json(value); });
  return model != nullptr ? model : detect_json_tensors(value);
}

const Schema* detect_json_tensors(const JsonValue& value) {
  if (!value.is_object()) return nullptr;
  return first_of<kJsonTensors>([&](const Schema* row) { return row->fits_json(value); });
}

const Schema* detect_invocation(const JsonValue& value, const ReadOptions& options) {
  if (mlflow_signature(options.expected) == nullptr || is_model_settings(value)) return nullptr;
  const Schema* const mlflow = find_schema("mlflow");
  if (options.server != nullptr && !supports(*options.server, *mlflow, false)) return nullptr;
  if (const JsonValue* const inputs = value.find("inputs")) {
    // A record may well have a column called `name`, as a tensor of the Open Inference Protocol
    // has.
    const auto first = inputs->first_item();
    const bool is_tensor =
        first && (first->find("datatype") != nullptr ||
                  (first->find("shape") != nullptr && first->find("name") != nullptr &&
                   SpecIndex(options.expected->usual, Role::kRequest).find("shape") == nullptr));
    return is_tensor ? nullptr : mlflow;
  }
  // MLflow's own server takes the body of a chat, a completion or an embedding as one row.
  const bool is_row =
      options.server == nullptr && has_any_key(value, {"messages", "prompt", "input"});
  return is_row || value.find("instances") != nullptr ? mlflow : nullptr;
}

const Schema* detect_json_row(const JsonValue& line, bool has_lines) {
  const bool is_row = (has_lines || is_batch_result(line)) &&
                      detect_json_tensors(line) == nullptr && !is_failed_call(line);
  return is_row ? find_schema("instances") : nullptr;
}

const Schema& plain_schema() {
  static const Schema& plain = *find_schema("plain");
  return plain;
}

}  // namespace tenvert
