// All the tensors of a model: its initializers, and those of its nodes, subgraphs and functions.
// Its records are stepped through in place, so that it is never copied.

#include <fmt/format.h>
#include <onnx/onnx.pb.h>

#include <cstdint>
#include <string>
#include <unordered_set>
#include <utility>

#include "base/text.h"
#include "encoding/json/node_writer.h"
#include "formats/common/unique_names.h"
#include "formats/onnx/model_tensors.h"
#include "formats/onnx/tensor.h"

namespace tenvert::onnx {
namespace {

using ::onnx::AttributeProto;
using ::onnx::FunctionProto;
using ::onnx::GraphProto;
using ::onnx::ModelProto;
using ::onnx::NodeProto;
using ::onnx::TensorProto;

std::string text_at(Bytes message, int field) {
  return std::string(find_length_record(message, field).value_or(""));
}

std::string within(const std::string& scope, std::string_view name) {
  return scope.empty() ? std::string(name) : fmt::format("{}.{}", scope, name);
}

// FNV-1a, which only has to tell two versions of a model apart.
class Digest {
 public:
  void add(Bytes bytes) {
    for (const char byte : bytes) state_ = (state_ ^ static_cast<uint8_t>(byte)) * 0x100000001b3;
  }
  std::string text() const { return fmt::format("digest {:016x}", state_); }

 private:
  uint64_t state_ = 0xcbf29ce484222325;
};

// What is neither a tensor nor a field of its own goes into one digest, so that nothing is lost.
class ModelReader {
 public:
  explicit ModelReader(const ReadContext& context) : context_(context) {}

  Document read() && {
    bool has_graph = false;
    size_t trainings = 0;
    for_each_record(context_.input.bytes(), [&](const WireRecord& record) {
      switch (part_number(record)) {
        case ModelProto::kGraphFieldNumber:
          has_graph = true;
          return read_graph(record.payload, "", 0);
        case ModelProto::kFunctionsFieldNumber:
          return read_function(record.payload);
        case ModelProto::kTrainingInfoFieldNumber:
          return read_training(record.payload, fmt::format("training_info.{}", trainings++));
        case ModelProto::kMetadataPropsFieldNumber:
          return note(within("metadata", text_at(record.payload, 1)), text_at(record.payload, 2));
        case ModelProto::kProducerNameFieldNumber:
          return note("producer_name", std::string(record.payload));
        case ModelProto::kProducerVersionFieldNumber:
          return note("producer_version", std::string(record.payload));
        default:
          return rest_.add(record.whole);
      }
    });
    if (!has_graph) refuse(Rule::kMissingField, {}, "the model has no graph", "export it again");
    note("graph", fmt::format("{}, {}", counted(nodes_, "node"), rest_.text()));
    // The initializers keep their names, and any other tensor of the same name is renamed.
    for (Member& constant : constants_) {
      constant.name = names_.claim_like(constant.name);
      constant.node.standing = Standing::kConstant;
      initializers_.push_back(std::move(constant));
    }
    document_.root = {std::move(initializers_)};
    document_.standings = {Standing::kConstant};
    return std::move(document_);
  }

 private:
  void note(std::string name, std::string value) {
    document_.fields.push_back({FieldKind::kSetting, std::move(name), std::move(value)});
  }

  // The place where the values are stored is no part of a tensor, but the description is.
  Node read_tensor(Bytes tensor, const std::string& name, bool is_sparse) {
    if (is_sparse) return read_sparse(tensor, name, context_);
    WireReader reader(tensor);
    while (const auto record = reader.next()) {
      if (record->number == TensorProto::kDocStringFieldNumber ||
          record->number > TensorProto::kDataLocationFieldNumber)
        rest_.add(record->whole);
    }
    return read_dense(tensor, name, context_);
  }

  void read_initializer(const WireRecord& record, const std::string& scope) {
    const bool is_sparse = record.number == GraphProto::kSparseInitializerFieldNumber;
    const Bytes named =
        is_sparse ? find_length_record(record.payload, 1).value_or("") : record.payload;
    const std::string own_name = text_at(named, TensorProto::kNameFieldNumber);
    if (own_name.empty())
      refuse(Rule::kMissingField, {}, "an initializer has no name", "export the model again");
    const std::string name = within(scope, own_name);
    (scope.empty() ? initializers_ : constants_)
        .push_back({name, read_tensor(record.payload, name, is_sparse)});
    if (scope.empty() && !names_.claim(name)) {
      context_.findings.error(Rule::kDuplicateField, {name},
                              "two initializers are named " + quote(name),
                              "export the model again");
    }
  }

  void read_graph(Bytes graph, const std::string& scope, size_t depth) {
    constexpr size_t kDeepestSubgraph = 32;
    if (depth > kDeepestSubgraph) refuse(Rule::kLimit, {}, "graphs are nested too deep");
    for_each_record(graph, [&](const WireRecord& record) {
      switch (part_number(record)) {
        case GraphProto::kNodeFieldNumber:
          return read_operation(record.payload, scope, depth);
        case GraphProto::kInitializerFieldNumber:
        case GraphProto::kSparseInitializerFieldNumber:
          return read_initializer(record, scope);
        default:
          return rest_.add(record.whole);
      }
    });
  }

  void read_function(Bytes function) {
    const std::string scope = within(text_at(function, FunctionProto::kDomainFieldNumber),
                                     text_at(function, FunctionProto::kNameFieldNumber));
    for_each_record(function, [&](const WireRecord& record) {
      if (part_number(record) == FunctionProto::kNodeFieldNumber)
        return read_operation(record.payload, scope, 1);
      if (part_number(record) == FunctionProto::kAttributeProtoFieldNumber)
        return read_attribute(record.payload, scope, false, 1);
      rest_.add(record.whole);
    });
  }

  void read_training(Bytes training, const std::string& scope) {
    using ::onnx::TrainingInfoProto;
    for_each_record(training, [&](const WireRecord& record) {
      if (part_number(record) == TrainingInfoProto::kInitializationFieldNumber)
        return read_graph(record.payload, within(scope, "initialization"), 1);
      if (part_number(record) == TrainingInfoProto::kAlgorithmFieldNumber)
        return read_graph(record.payload, within(scope, "algorithm"), 1);
      rest_.add(record.whole);
    });
  }

  const std::unordered_set<std::string>& functions() {
    if (functions_) return *functions_;
    functions_.emplace();
    for_each_record(context_.input.bytes(), [&](const WireRecord& record) {
      if (part_number(record) == ModelProto::kFunctionsFieldNumber)
        functions_->insert(text_at(record.payload, FunctionProto::kNameFieldNumber));
    });
    return *functions_;
  }

  // A node goes by its first output, which is unique, while its own name may be empty.
  void read_operation(Bytes node, const std::string& scope, size_t depth) {
    ++nodes_;
    Bytes output;
    for_each_record(node, [&](const WireRecord& record) {
      if (part_number(record) == NodeProto::kOutputFieldNumber && output.empty())
        output = record.payload;
      if (part_number(record) != NodeProto::kAttributeFieldNumber) rest_.add(record.whole);
    });
    const std::string operation = text_at(node, NodeProto::kOpTypeFieldNumber);
    const std::string name =
        within(scope, output.empty() ? within("unnamed", operation) : std::string(output));
    for_each_record(node, [&](const WireRecord& record) {
      if (part_number(record) == NodeProto::kAttributeFieldNumber)
        read_attribute(record.payload, name, operation == "Constant", depth,
                       functions().contains(operation));
    });
  }

  void read_attribute(Bytes attribute, const std::string& owner, bool is_constant, size_t depth,
                      bool is_argument = false) {
    const std::string path = within(owner, text_at(attribute, AttributeProto::kNameFieldNumber));
    const std::string& name = is_constant ? owner : path;
    size_t items = 0;
    bool is_plain = true;
    for_each_record(attribute, [&](const WireRecord& record) {
      const int field = part_number(record);
      const bool is_graph =
          field == AttributeProto::kGFieldNumber || field == AttributeProto::kGraphsFieldNumber;
      const bool is_dense =
          field == AttributeProto::kTFieldNumber || field == AttributeProto::kTensorsFieldNumber;
      const bool is_sparse = field == AttributeProto::kSparseTensorFieldNumber ||
                             field == AttributeProto::kSparseTensorsFieldNumber;
      if (is_graph || is_dense || is_sparse) {
        is_plain = false;
        const std::string item = items++ == 0 ? name : fmt::format("{}_{}", name, items);
        if (is_graph) return read_graph(record.payload, item, depth + 1);
        return constants_.push_back({item, read_tensor(record.payload, item, is_sparse)});
      }
      // Within a function, an attribute may merely refer to an attribute of the call.
      if (field == AttributeProto::kRefAttrNameFieldNumber) is_plain = false;
      if (record.number > AttributeProto::kGraphsFieldNumber) rest_.add(record.whole);
    });
    if (!is_plain) return;
    Node value = read_plain_attribute(attribute, name, context_);
    if (value.is<Empty>()) return;
    // A Constant within the function may take its value from the call.
    if (is_constant || is_argument || !value.is<Tensor>())
      return constants_.push_back({name, std::move(value)});
    constexpr size_t kMostShown = 16;
    if (value.get<Tensor>()->count() <= kMostShown) return note(name, nested_text(value));
    Digest digest;
    digest.add(attribute);
    note(name, fmt::format("{}, {}", value.get<Tensor>()->type().describe(), digest.text()));
  }

  const ReadContext& context_;
  Document document_;
  Struct initializers_;  // of the main graph
  Struct constants_;
  UniqueNames names_;
  std::optional<std::unordered_set<std::string>> functions_;
  size_t nodes_ = 0;
  Digest rest_;
};

}  // namespace

Document read_weights(const ReadContext& context) { return ModelReader(context).read(); }

}  // namespace tenvert::onnx
