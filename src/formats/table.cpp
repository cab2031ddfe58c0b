#include "formats/table.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/output.h"
#include "base/text.h"
#include "base/usage_error.h"
#include "formats/blob/blob.h"
#include "formats/csv/csv.h"
#include "formats/flax/flax.h"
#include "formats/gguf/gguf.h"
#include "formats/hdf5/hdf5.h"
#include "formats/jpeg/jpeg.h"
#include "formats/message/message.h"
#include "formats/mlflow/mlflow.h"
#include "formats/numpy/numpy.h"
#include "formats/oip/oip.h"
#include "formats/onnx/onnx.h"
#include "formats/parts/parts.h"
#include "formats/perf/perf.h"
#include "formats/plain/plain.h"
#include "formats/png/png.h"
#include "formats/raw/raw.h"
#include "formats/safetensors/safetensors.h"
#include "formats/signature/report.h"
#include "formats/tensorflow/tensorflow.h"
#include "formats/tflite/tflite.h"
#include "formats/torch/distributed.h"
#include "formats/torch/plain_pickle.h"
#include "formats/torch/torch.h"
#include "formats/triton/triton.h"
#include "formats/vertex/vertex.h"

namespace tenvert {
namespace {

constexpr std::string_view kForRequests = "Requests to model servers";
constexpr std::string_view kForResponses = "Responses from model servers";
constexpr std::string_view kForMessages = "Tensors as protobuf messages";
constexpr std::string_view kForArrays = "Arrays, tables and data sets";
constexpr std::string_view kForBytes = "Pictures and bare bytes";
constexpr std::string_view kForCheckpoints = "Checkpoints";
constexpr std::string_view kForModels = "Weights inside model files";
constexpr std::array kPurposes = {kForRequests, kForResponses,   kForMessages, kForArrays,
                                  kForBytes,    kForCheckpoints, kForModels};

struct FormatEntry {
  const Schema* schema;
  std::string_view purpose;
};

constexpr auto kFormatEntries = std::to_array<FormatEntry>({
    {&kVertex, kForMessages},
    {&kVertexRequest, kForRequests},
    {&kVertexResponse, kForResponses},
    {&kMessage, kForMessages},
    {&kTf, kForMessages},
    {&kOnnx, kForMessages},
    {&kOnnxSequence, kForMessages},
    {&kOnnxOptional, kForMessages},
    {&kTfRequest, kForRequests},
    {&kTfResponse, kForResponses},
    {&kOipRequest, kForRequests},
    {&kOipResponse, kForResponses},
    {&kInstances, kForRequests},
    {&kPredictions, kForResponses},
    {&kPlain, kForArrays},
    {&kTorch, kForCheckpoints},
    {&kDcp, kForCheckpoints},
    {&kPickle, kForArrays},
    {&kNpy, kForArrays},
    {&kNpz, kForArrays},
    {&kSafetensors, kForCheckpoints},
    {&kRaw, kForBytes},
    {&kTfWarmup, kForRequests},
    {&kVertexPredictRequest, kForRequests},
    {&kVertexPredictResponse, kForResponses},
    {&kTfExample, kForArrays},
    {&kTfSequenceExample, kForArrays},
    {&kTfClassifyRequest, kForRequests},
    {&kTfClassifyResponse, kForResponses},
    {&kTfRegressResponse, kForResponses},
    {&kMlflow, kForRequests},
    {&kPerfAnalyzer, kForRequests},
    {&kCsv, kForArrays},
    {&kTsv, kForArrays},
    {&kPng, kForBytes},
    {&kJpeg, kForBytes},
    {&kHdf5, kForArrays},
    {&kKeras, kForModels},
    {&kBlob, kForBytes},
    {&kShards, kForCheckpoints},
    {&kGguf, kForCheckpoints},
    {&kFolder, kForCheckpoints},
    {&kTfCheckpoint, kForCheckpoints},
    {&kTfGraph, kForModels},
    {&kTfMetadata, kForModels},
    {&kTritonConfig, kForModels},
    {&kSavedModel, kForModels},
    {&kSavedModelText, kForModels},
    {&kOnnxModel, kForModels},
    {&kOipMetadata, kForModels},
    {&kMlflowModel, kForModels},
    {&kSignatureReport, kForModels},
    {&kTflite, kForModels},
    {&kFlax, kForCheckpoints},
});

constexpr auto kRows = [] {
  std::array<const Schema*, kFormatEntries.size()> rows = {};
  std::ranges::transform(kFormatEntries, rows.begin(), &FormatEntry::schema);
  return rows;
}();

std::optional<Encoding> find_encoding(std::string_view name) {
  const auto found = std::ranges::find(all_encodings(), name, &EncodingInfo::name);
  return found == all_encodings().end() ? std::nullopt : std::optional(found->encoding);
}

std::string_view name_of(Encoding encoding) { return info(encoding).name; }

void require_encoding(const Schema& schema, Encoding encoding) {
  if (schema.has(encoding)) return;
  std::vector<std::string_view> names;
  for (const EncodingInfo& entry : all_encodings()) {
    if (schema.has(entry.encoding)) names.push_back(entry.name);
  }
  throw UsageError(fmt::format("{} has no encoding {}", schema.name, name_of(encoding)),
                   names.empty() ? fmt::format("write just '{}'", schema.name)
                                 : fmt::format("its encodings are {}", fmt::join(names, ", ")));
}

const Schema* read_only_schema(std::string_view path) {
  if (lowercase(without_compression(path)).ends_with(".index.json")) return &kShards;
  for (const Schema* row : all_rows()) {
    const bool is_written = row->file ? row->file->write != nullptr : !row->model;
    if (!is_written && row->is_named_like(path)) return row;
  }
  return nullptr;
}

std::vector<std::string_view> all_extensions() {
  std::vector<std::string_view> extensions;
  for (const EncodingInfo& entry : all_encodings()) {
    extensions.insert(extensions.end(), entry.extensions.begin(), entry.extensions.end());
  }
  for (const Schema* schema : all_schemas()) {
    std::ranges::copy_if(schema->extensions, std::back_inserter(extensions),
                         [](std::string_view extension) { return extension.starts_with('.'); });
  }
  return extensions;
}

}  // namespace

std::span<const Schema* const> all_rows() { return kRows; }

std::span<const Schema* const> all_schemas() {
  static const std::vector<const Schema*> schemas = [] {
    std::vector<const Schema*> rows;
    std::ranges::copy_if(kRows, std::back_inserter(rows), [](const Schema* row) {
      // A model's second encoding has a row, but is no schema of its own.
      return (!row->model || row->file) && row->name.find(':') == std::string_view::npos;
    });
    return rows;
  }();
  return schemas;
}

std::vector<SchemaGroup> schemas_by_purpose() {
  std::vector<SchemaGroup> groups;
  for (const std::string_view title : kPurposes) {
    groups.push_back({title, {}});
    for (const auto& [schema, purpose] : kFormatEntries) {
      if (purpose == title && find_schema(schema->name) == schema)
        groups.back().schemas.push_back(schema);
    }
  }
  return groups;
}

std::shared_ptr<const Schema> load_message(const MessageChoice& choice) {
  return load_message_schema(choice, std::array{&kVertex, &kTf, &kOnnx},
                             std::array{&kTfExample, &kOnnxSequence});
}

Format with_message(Format format, const Schema* loaded) {
  if (format.schema != &kMessage) return format;
  if (loaded == nullptr) {
    throw UsageError("the format message needs a .proto file",
                     Hint("add {}", Option{Flag::kProto, "FILE"}));
  }
  return {loaded, format.encoding};
}

const Schema* find_schema(std::string_view name) {
  const auto found = std::ranges::find(all_schemas(), name, &Schema::name);
  return found == all_schemas().end() ? nullptr : *found;
}

const Schema& example_schema() { return kTfExample; }
const Schema& folder_schema() { return kFolder; }

const Schema& shards_schema() { return kShards; }
const Schema& message_schema_for(const Schema& schema) {
  return schema.message ? schema : kTfRequest;
}

std::span<const EncodingInfo> all_encodings() {
  static const std::array<EncodingInfo, 10> encodings = {{
      {Encoding::kJson, "json", {".json"}, true},
      {Encoding::kJsonl, "jsonl", {".jsonl", ".ndjson"}, true},
      {Encoding::kPb, "pb", {".pb", ".binpb"}, true},
      {Encoding::kTxtpb, "txtpb", {".txtpb", ".pbtxt", ".textproto"}, true},
      {Encoding::kProtojson, "protojson"},
      {Encoding::kGrpc, "grpc"},
      {Encoding::kDelimited, "delimited"},
      {Encoding::kTfrecord, "tfrecord", {".tfrecord", ".tfrecords"}},
      {Encoding::kBinary, "binary"},
      {Encoding::kYaml, "yaml", {".yaml", ".yml"}},
  }};
  return encodings;
}

const EncodingInfo& info(Encoding encoding) {
  return all_encodings()[static_cast<size_t>(encoding)];
}

std::string name_of(Format format) {
  std::string name(format.schema != nullptr ? format.schema->name : "");
  if (format.encoding.value_or(Encoding::kOwn) == Encoding::kOwn) return name;
  return name.append(name.empty() ? "" : ":").append(name_of(*format.encoding));
}

bool is_binary(Format format) {
  if (format.encoding != Encoding::kOwn) {
    return format.encoding == Encoding::kPb || format.encoding == Encoding::kBinary ||
           is_framed(format.encoding.value());
  }
  return !format.schema->file || !format.schema->file->is_text;
}

std::vector<std::string_view> format_names() {
  std::vector<std::string_view> names(all_schemas().size());
  std::ranges::transform(all_schemas(), names.begin(), &Schema::name);
  for (const EncodingInfo& entry : all_encodings()) names.push_back(entry.name);
  return names;
}

Format parse_format(std::string_view text) {
  const size_t colon = text.find(':');
  const std::string_view first = text.substr(0, colon);
  const std::string_view second = colon == std::string_view::npos ? "" : text.substr(colon + 1);
  const Format format = {find_schema(first),
                         find_encoding(colon == std::string_view::npos ? first : second)};
  const bool first_known =
      format.schema != nullptr || (format.encoding && (first.empty() || second.empty()));
  if (!first_known || (!second.empty() && !format.encoding)) {
    const std::string_view wrong = first_known || first.empty() ? second : first;
    const bool means_pb = wrong == "proto" || wrong == "protobuf";
    const Format by_extension = format_of_path(means_pb ? "x.pb" : "x." + std::string(wrong));
    throw UsageError(
        "there is no format " + quote(wrong),
        suggest(by_extension.encoding ? name_of(by_extension) : wrong, format_names()));
  }
  if (format.schema == nullptr) return format;
  if (format.encoding) require_encoding(*format.schema, *format.encoding);
  return format.schema->has(Encoding::kOwn) ? Format{format.schema, Encoding::kOwn} : format;
}

Format format_of_path(std::string_view path) {
  const std::string name = lowercase(without_compression(path));
  for (const EncodingInfo& entry : all_encodings()) {
    for (const std::string_view extension : entry.extensions) {
      if (name.ends_with(extension)) return {nullptr, entry.encoding};
    }
  }
  for (const Schema* schema : all_schemas()) {
    if (schema->is_named_like(path)) return {schema, Encoding::kOwn};
  }
  return {};
}

Format complete_encoding(Format to, std::string_view output_path) {
  if (to.schema != nullptr && to.encoding) return to;
  if (const Schema* const named = read_only_schema(output_path)) {
    throw UsageError(fmt::format("{} names the format {}, which is only read, never written",
                                 quote(output_path), named->name),
                     Hint("give the output another name; the bytes of a string go {}",
                          Option{Flag::kTo, "blob"}));
  }
  if (to.encoding) return to;
  if (is_standard_output(std::string(output_path))) return {to.schema, Encoding::kJson};
  const Format implied = format_of_path(output_path);
  if (!implied.encoding) {
    const std::string extension =
        std::filesystem::path(without_compression(output_path)).extension().string();
    const auto meant = nearest(extension, all_extensions());
    throw UsageError(
        fmt::format("the extension of {} names no format", quote(output_path)),
        Hint("{}name it with {}, as in {}",
             meant ? fmt::format("did you mean '{}'? Or ", *meant) : "", Flag::kTo,
             Option{Flag::kTo, name_of(Format{to.schema != nullptr ? to.schema : &kVertex,
                                              Encoding::kJson})}));
  }
  if (to.schema == nullptr) return implied;
  if (implied.schema != nullptr) {
    throw UsageError(fmt::format("--to {} does not go with the extension of {}", to.schema->name,
                                 quote(output_path)),
                     Hint("leave {} out, or change the extension", Flag::kTo));
  }
  require_encoding(*to.schema, *implied.encoding);
  return {to.schema, implied.encoding};
}

Format complete_schema(Format to, const Schema* input) {
  if (to.schema != nullptr) return to;
  const Encoding encoding = to.encoding.value();
  if (input != nullptr && input->has(encoding)) {
    // JSON Lines of Examples and the like are written as plain rows, and not as messages.
    const bool lists_rows = encoding == Encoding::kJsonl &&
                            input->capabilities.layout == Layout::kRows &&
                            input->rows() == nullptr &&
                            (input->message_rows() != nullptr || input->role != Role::kData);
    return {lists_rows ? &kInstances : input, encoding};
  }
  if (encoding == Encoding::kJsonl && input != nullptr && input->is_table)
    return {&kInstances, encoding};
  if (encoding == Encoding::kTfrecord) return {&kTfExample, encoding};
  if (encoding == Encoding::kBinary) {
    return {input != nullptr && input->role == Role::kResponse ? &kOipResponse : &kOipRequest,
            encoding};
  }
  // These encodings are for sending, so a REST body becomes the message that has the same JSON.
  for (const Schema* schema : all_schemas()) {
    const bool is_for_sending = is_framed(encoding) || encoding == Encoding::kProtojson;
    if (is_for_sending && input != nullptr && schema->same_json_as == input->name)
      return {schema, encoding};
  }
  return {&kVertex, encoding};
}

}  // namespace tenvert
