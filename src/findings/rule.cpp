#include "findings/rule.h"

#include <algorithm>
#include <array>
#include <vector>

#include "base/text.h"
#include "base/usage_error.h"

namespace tenvert {
namespace {

// clang-format off
constexpr std::array kRules = std::to_array<RuleInfo>({
  {Rule::kEmptyInput, "empty-input", "The file holds nothing",
   "No bytes, or {} alone, is nearly always a failed download or a step that wrote nothing.",
   R"(echo '{}' | tenvert validate -)",
   R"(echo '{"floatVal": [1]}' | tenvert validate -)"},
  {Rule::kUnknownFormat, "unknown-format", "The content fits no format",
   "Formats are told by content. validate takes an object that fits no schema only with --from plain, so that a stray file cannot pass as a request.",
   R"(echo '{"name": "app"}' | tenvert validate -)",
   R"(echo '{"name": "app"}' | tenvert validate - --from plain)"},
  {Rule::kAmbiguousFormat, "ambiguous-format", "The content reads as different tensors in several schemas",
   "A file does not name its schema. Where two readings are equally sound, choosing one would be a guess. It is a warning where an output would be detected as other data.",
   R"(echo '[2]' | tenvert convert dims=- --to plain)",
   R"(echo '[2]' | tenvert convert sizes=- --to plain)"},
  {Rule::kSyntax, "syntax", "The text is not JSON or protobuf text",
   "Servers refuse trailing commas, comments, single quotes and numbers such as 1. or +1.",
   R"(echo '{"floatVal": [1, 2,]}' | tenvert validate -)",
   R"(echo '{"floatVal": [1, 2]}' | tenvert validate -)"},
  {Rule::kTruncated, "truncated", "The file ends too early",
   "A header or a record declares more bytes than the file has. Copy or save it again.",
   R"(echo '[1, 2]' | tenvert convert - --to npy | head -c 130 | tenvert validate -)",
   R"(echo '[1, 2]' | tenvert convert - --to npy | tenvert validate -)"},
  {Rule::kCorrupt, "corrupt", "The file contradicts itself",
   "A checksum, an offset or a record is not what the format allows, so its values cannot be trusted.",
   R"(printf '\052\003\000\000\000' | tenvert validate - --from vertex:pb)",
   R"(printf '\052\004\000\000\000\000' | tenvert validate - --from vertex:pb)"},
  {Rule::kLimit, "limit", "The input is past a fixed limit",
   "Messages nest 100 deep and JSON 256 deep, rank is at most 64, and a binary proto is under 2 GiB, as is anything that a file implies but does not hold.",
   R"(echo '{"dtype": "FLOAT", "shape": [1000000000000, 0]}' | tenvert convert - --to plain)",
   R"(echo '{"dtype": "FLOAT", "shape": [2, 0]}' | tenvert convert - --to plain)"},
  {Rule::kUnknownField, "unknown-field", "The schema has no such field",
   "A misspelt key loses its value. ETag, and an unknown field of a binary proto, are only warnings.",
   R"(echo '{"dtype": "FLOAT", "floatVals": [1]}' | tenvert validate -)",
   R"(echo '{"dtype": "FLOAT", "floatVal": [1]}' | tenvert validate -)"},
  {Rule::kDuplicateField, "duplicate-field", "A field or a name appears twice",
   "Parsers disagree: some keep the last value, some join both, and some refuse.",
   R"(echo '{"floatVal": [1], "float_val": [2]}' | tenvert validate -)",
   R"(echo '{"floatVal": [1, 2]}' | tenvert validate -)"},
  {Rule::kMissingField, "missing-field", "A required field is absent",
   "The tensor or the row cannot be read without it.",
   R"(echo '{"instances": [{"a": 1, "b": 2}, {"a": 3}]}' | tenvert validate -)",
   R"(echo '{"instances": [{"a": 1, "b": 2}, {"a": 3, "b": 4}]}' | tenvert validate -)"},
  {Rule::kWrongField, "wrong-field", "The values are in another dtype's field, or in two",
   "A server reads only the field that belongs to the dtype. TensorFlow then sees all zeros, without an error.",
   R"(echo '{"dtype": "INT64", "intVal": [1]}' | tenvert validate -)",
   R"(echo '{"dtype": "INT64", "int64Val": [1]}' | tenvert validate -)"},
  {Rule::kUnknownDtype, "unknown-dtype", "The format has no dtype of this name or number",
   "Each format spells its dtypes in its own way.",
   R"(echo '{"dtype": "float32", "floatVal": [1]}' | tenvert validate -)",
   R"(echo '{"dtype": "FLOAT", "floatVal": [1]}' | tenvert validate -)"},
  {Rule::kUnsupportedDtype, "unsupported-dtype", "The dtype is not one of plain values",
   "Python objects and sparse tensors are no arrays of values, long doubles differ between machines, and resources and variants mean something only inside TensorFlow. It is a warning where the output is well formed but its usual server refuses the dtype, as Triton does FP16 in JSON.",
   R"(echo '{"dtype": "DT_RESOURCE", "tensorShape": {}}' | tenvert validate -)",
   R"(echo '{"dtype": "DT_FLOAT", "tensorShape": {}, "floatVal": [1]}' | tenvert validate -)"},
  {Rule::kBadShape, "bad-shape", "The shape is not a list of real sizes",
   "-1 belongs in a model's signature. A tensor states the size of every dimension.",
   R"(echo '{"shape": [-1], "floatVal": [1, 2]}' | tenvert validate -)",
   R"(echo '{"shape": [2], "floatVal": [1, 2]}' | tenvert validate -)"},
  {Rule::kElementCount, "element-count", "The shape and the number of values disagree",
   "The product of the shape is the number of values. Nothing is filled in or dropped.",
   R"(echo '{"shape": [2, 2], "floatVal": [1, 2, 3]}' | tenvert validate -)",
   R"(echo '{"shape": [2, 2], "floatVal": [1, 2, 3, 4]}' | tenvert validate -)"},
  {Rule::kRagged, "ragged", "Rows differ in shape",
   "A tensor is rectangular. For a server that takes ragged rows, pass --ignore ragged.",
   R"(echo '{"instances": [[1, 2], [3]]}' | tenvert validate -)",
   R"(echo '{"instances": [[1, 2], [3, 0]]}' | tenvert validate -)"},
  {Rule::kValueType, "value-type", "A value is of the wrong kind",
   "A fraction is no integer, and null is no number. Reading it as one would change it.",
   R"(echo '{"intVal": [1.5]}' | tenvert validate -)",
   R"(echo '{"floatVal": [1.5]}' | tenvert validate -)"},
  {Rule::kValueRange, "value-range", "A value does not fit its dtype",
   "Servers wrap such a value or make it infinite: 300 as uint8 becomes 44.",
   R"(echo '{"dtype": "UINT8", "uintVal": [300]}' | tenvert validate -)",
   R"(echo '{"dtype": "UINT16", "uintVal": [300]}' | tenvert validate -)"},
  {Rule::kLossy, "lossy", "The output would lose something",
   "A value or a shape that would change is an error. A name, nesting or a request field that the target has no place for is a warning.",
   R"(echo '[1.5]' | tenvert convert - --cast int32)",
   R"(echo '[1.5]' | tenvert convert - --cast int32 --lossy)"},
  {Rule::kSeveralTensors, "several-tensors", "The target holds one tensor, and the input several",
   "Name the one to keep with --select, or write a format that holds many, such as npz.",
   R"(echo '{"a": [1], "b": [2]}' | tenvert convert - --to onnx:json)",
   R"(echo '{"a": [1], "b": [2]}' | tenvert convert - --to onnx:json --select a)"},
  {Rule::kMissingInput, "missing-input", "The model needs an input that the request lacks",
   "Only inputs that are optional or have a default may be left out.",
   R"(echo '{"inputs": {"a": [1]}}' | tenvert validate - --expect 'a:int32[1]' --expect 'b:int32[1]')",
   R"(echo '{"inputs": {"a": [1], "b": [2]}}' | tenvert validate - --expect 'a:int32[1]' --expect 'b:int32[1]')"},
  {Rule::kUnexpectedInput, "unexpected-input", "The model has no input of this name",
   "The server refuses the request, or drops the values without a word.",
   R"(echo '{"inputs": {"imgae": [1]}}' | tenvert validate - --expect 'image:uint8[1]')",
   R"(echo '{"inputs": {"image": [1]}}' | tenvert validate - --expect 'image:uint8[1]')"},
  {Rule::kDtypeMismatch, "dtype-mismatch", "The model takes another dtype",
   "Servers do not cast. convert --cast does, and says when a value would change.",
   R"(echo '{"doubleVal": [1]}' | tenvert validate - --expect 'float32[]')",
   R"(echo '{"floatVal": [1]}' | tenvert validate - --expect 'float32[]')"},
  {Rule::kShapeMismatch, "shape-mismatch", "The model takes another shape",
   "The rank and each fixed size must match, a named size must agree wherever it appears, and a batch must not pass the model's maximum.",
   R"(echo '[1, 2, 3]' | tenvert validate - --expect 'float32[-1,3]')",
   R"(echo '[[1, 2, 3]]' | tenvert validate - --expect 'float32[-1,3]')"},
  {Rule::kTooLarge, "too-large", "The request is larger than --max-size",
   "Vertex AI's :predict takes 1.5 MiB, and a gRPC peer 4 MiB by default.",
   R"(echo '{"instances": [[1, 2, 3]]}' | tenvert validate - --max-size 20)",
   R"(echo '{"instances": [[1, 2, 3]]}' | tenvert validate - --max-size 1.5MiB)"},
  {Rule::kNonstandardJson, "nonstandard-json", "The JSON is clear, but strict parsers refuse it",
   "Real clients write bare NaN, a bare value for a list, and nested values. convert writes the standard form.",
   R"(echo '{"floatVal": 0.8}' | tenvert validate -)",
   R"(echo '{"floatVal": [0.8]}' | tenvert validate -)"},
  {Rule::kShapeMissing, "shape-missing", "Several values have a dtype but no shape",
   "They are read as a vector. A strict reader takes no shape to mean a scalar.",
   R"(echo '{"dtype": "FLOAT", "floatVal": [1, 2]}' | tenvert validate -)",
   R"(echo '{"dtype": "FLOAT", "shape": [2], "floatVal": [1, 2]}' | tenvert validate -)"},
  {Rule::kTrailingData, "trailing-data", "Bytes follow the data",
   "They belong to no tensor and are not converted. A wrong header or an interrupted write can leave them.",
   R"((echo '[1]' | tenvert convert - --to npy; echo more) | tenvert validate -)",
   R"(echo '[1]' | tenvert convert - --to npy | tenvert validate -)"},
  {Rule::kWidened, "widened", "The target lacks the dtype, so a wider one is written",
   "Every value is exact, but the reader gets another dtype. Choose it with --cast to say that you mean it.",
   R"(echo '[0.5]' | tenvert convert - --dtype float16 --to vertex)",
   R"(echo '[0.5]' | tenvert convert - --dtype float16 --cast float32 --to vertex)"},
  {Rule::kFilledValues, "filled-values", "TensorFlow repeats the last value to fill the shape",
   "One value, or none, is the usual way to write a constant. Any other short list is more often a mistake.",
   R"(echo '{"dtype": "DT_INT32", "tensorShape": {"dim": [{"size": 3}]}, "intVal": [1, 2]}' | tenvert validate -)",
   R"(echo '{"dtype": "DT_INT32", "tensorShape": {"dim": [{"size": 3}]}, "intVal": [1, 2, 2]}' | tenvert validate -)"},
  {Rule::kReinterpreted, "reinterpreted", "The bits are kept, but not what they mean",
   "Dates and quantized values become plain integers, and raw content without a numeric dtype stays opaque.",
   R"(echo '{"tensorVal": "AACAPw=="}' | tenvert validate -)",
   R"(echo '{"dtype": "FLOAT", "tensorVal": "AACAPw=="}' | tenvert validate -)"},
  {Rule::kServerRejects, "server-rejects", "The server refuses this request",
   "The file is sound, but the server that --server names does not take it.",
   R"(echo '{"instances": [1]}' | tenvert validate - --server triton)",
   R"(echo '{"instances": [1]}' | tenvert validate - --server tf-serving)"},
  {Rule::kServerChanges, "server-changes", "The server takes this, but wraps, rounds or ignores it",
   "The call succeeds, and the model sees something else than the file says.",
   R"(echo '{"inputs": [{"name": "x", "datatype": "INT8", "shape": [1], "data": [2.5]}]}' | tenvert validate - --server kserve)",
   R"(echo '{"inputs": [{"name": "x", "datatype": "INT8", "shape": [1], "data": [2]}]}' | tenvert validate - --server kserve)"},

  {Rule::kNotFinite, "not-finite", "A value is NaN or an infinity",
   "--finite asks for this check. One such input usually spoils every output of its row.",
   R"(echo '{"floatVal": ["NaN"]}' | tenvert validate - --finite)",
   R"(echo '{"floatVal": [0.5]}' | tenvert validate - --finite)"},
  {Rule::kOutOfBounds, "out-of-bounds", "A value is outside the bounds of --range",
   "Both bounds are inclusive, and are compared exactly. NaN is within no bounds.",
   R"(echo '{"inputs": {"ids": [7, 30522]}}' | tenvert validate - --range ids:0..30521)",
   R"(echo '{"inputs": {"ids": [7, 30521]}}' | tenvert validate - --range ids:0..30521)"},

  {Rule::kWrongModel, "wrong-model", "The request names another model",
   "A gRPC request goes to the model that it names, whichever it was checked against.",
   R"(echo 'name: "a" input {name: "x" data_type: TYPE_FP32 dims: 1}' > config.pbtxt; echo '[1]' | tenvert convert x=- --cast float32 --to oip-request:pb --set model_name=b | tenvert validate - --signature config.pbtxt)",
   R"(echo 'name: "a" input {name: "x" data_type: TYPE_FP32 dims: 1}' > config.pbtxt; echo '[1]' | tenvert convert x=- --cast float32 --to oip-request:pb --set model_name=a | tenvert validate - --signature config.pbtxt)"},
  {Rule::kBadModel, "bad-model", "Triton would not load this model",
   "Its folder, its config and its model file must agree.",
   R"(mkdir -p r/net; echo 'backend: "python"' > r/net/config.pbtxt; tenvert validate --model-repository r)",
   R"(mkdir -p r/net/1; touch r/net/1/model.py; echo 'backend: "python"' > r/net/config.pbtxt; tenvert validate --model-repository r)"},
  {Rule::kBreakingChange, "breaking-change", "A client of the old model must change",
   "A request that fitted may no longer fit, or an output is gone or has another dtype or a wider shape.",
   R"(echo 'input {name: "x" data_type: TYPE_FP32 dims: 3}' > old.pbtxt; sed s/dims:.3/dims:4/ old.pbtxt > new.pbtxt; tenvert signature new.pbtxt --against old.pbtxt)",
   R"(echo 'input {name: "x" data_type: TYPE_FP32 dims: 3}' > old.pbtxt; sed s/dims:.3/dims:-1/ old.pbtxt > new.pbtxt; tenvert signature new.pbtxt --against old.pbtxt)"},
  {Rule::kUnread, "unread", "Some of the input was not read",
   "Equal, valid and a silent convert speak for all the data of the input. It is a warning where a model's folder is taken as its checkpoint alone.",
   R"(mkdir a b; echo '[1]' | tee a/x.json > b/x.json; echo 1 > a/notes; echo 2 > b/notes; tenvert diff a b)",
   R"(mkdir a b; echo '[1]' | tee a/x.json > b/x.json; echo 1 > a/notes; echo 1 > b/notes; tenvert diff a b)"},
});
// clang-format on

static_assert(std::ranges::is_sorted(kRules, {}, &RuleInfo::rule) &&
              static_cast<size_t>(kRules.back().rule) + 1 == kRules.size());

}  // namespace

std::span<const RuleInfo> all_rules() { return kRules; }

const RuleInfo& info(Rule rule) { return kRules.at(static_cast<size_t>(rule)); }

Rule parse_rule(std::string_view id) {
  std::vector<std::string_view> ids;
  for (const RuleInfo& entry : kRules) {
    if (entry.id == id) return entry.rule;
    ids.push_back(entry.id);
  }
  throw UsageError("there is no rule " + quote(id), suggest(id, ids));
}

}  // namespace tenvert
