// The tensors in the attributes of a graph's nodes, and in those of its functions.

#include "formats/tensorflow/constants.h"

#include <fmt/format.h>
#include <google/protobuf/descriptor.h>
#include <tensorflow/core/protobuf/saved_model.pb.h>

#include <algorithm>
#include <map>

#include "base/natural_order.h"
#include "base/text.h"
#include "containers/crc32c.h"
#include "encoding/proto/text_walker.h"
#include "formats/common/records.h"
#include "formats/common/unique_names.h"
#include "formats/tensorflow/slices.h"
#include "formats/tensorflow/tensor.h"

namespace tenvert::tf {
namespace {

using tensorflow::AttrValue;
using tensorflow::FunctionDef;
using tensorflow::GraphDef;
using tensorflow::MetaGraphDef;
using tensorflow::NodeDef;
using tensorflow::TensorProto;

Bytes text_in(Bytes message, int field) { return find_length_record(message, field).value_or(""); }

// Tracing calls a function __inference_NAME_123, with a number that changes from export to export.
Bytes without_trace_number(Bytes name) {
  constexpr Bytes kTraced = "__inference_";
  if (!name.starts_with(kTraced)) return name;
  name.remove_prefix(kTraced.size());
  const size_t last = name.rfind('_');
  return to_integer<uint64_t>(name.substr(last + 1)) ? name.substr(0, last) : name;
}

// The nodes that save and restore variables list their names, and some have a random file name.
bool belongs_to_saver(Bytes path) {
  if (path.starts_with("_traced_save") || path.starts_with("_traced_restore")) return true;
  if (!path.starts_with("save")) return false;
  path.remove_prefix(4);
  if (path.starts_with('_')) path.remove_prefix(1);
  take_digits(path);
  return path.starts_with('/');
}

Node read_constant(const SharedBytes& tensor, const std::string& name, const ReadContext& context) {
  Findings own;
  Node node;
  own.attempt([&] {
    const Decoded decoded = decode_in_place(tensor, {prototype_of<TensorProto>, use_of}, own);
    const auto& message = static_cast<const TensorProto&>(*decoded.message);
    Document unused;
    node = message.dtype() == tensorflow::DT_VARIANT || message.dtype() == tensorflow::DT_RESOURCE
               ? undecoded_tensor(
                     static_cast<uint64_t>(message.dtype()),
                     read_shape(text_in(tensor.view, TensorProto::kTensorShapeFieldNumber)), tensor,
                     {name})
               : read_node(decoded, message, name, context.reporting_to(own), unused);
  });
  for (Finding finding : own.all()) {
    finding.place = {name};
    if (finding.severity == Severity::kError) return {Unreadable(std::move(finding))};
    // TensorFlow's own optimizers leave out the repeats at the end.
    if (finding.rule != Rule::kFilledValues) context.findings.add(std::move(finding));
  }
  return node;
}

class ConstantReader {
 public:
  ConstantReader(GraphFile kind, const ReadContext& context) : kind_(kind), context_(context) {}

  GraphContents read(const SharedBytes& file, Bytes text) && {
    owner_ = file.owner;
    digest_ = crc32c(text);
    size_t graphs = 0;
    if (kind_ == GraphFile::kGraph) read_graph(file.view, "");
    if (kind_ == GraphFile::kMetaGraph) read_meta_graph(file.view, "");
    if (kind_ == GraphFile::kSavedModel) {
      for_each_part(file.view, tensorflow::SavedModel::kMetaGraphsFieldNumber, [&](Bytes graph) {
        read_meta_graph(graph, graphs == 0 ? "" : fmt::format("meta_graphs.{}.", graphs));
        ++graphs;
      });
    }
    return {std::move(constants_),
            {FieldKind::kSetting, "graph",
             fmt::format("{}, digest {:08x}", counted(nodes_, "node"), digest_)},
            has_variables_};
  }

 private:
  // The digest is a sum, since the entries of a map come in any order.
  void digest(Bytes bytes) { digest_ += crc32c(bytes); }

  void for_each_part(Bytes message, int field, const std::function<void(Bytes)>& visit) {
    for_each_record(message, [&](const WireRecord& record) {
      part_number(record) == field ? visit(record.payload) : digest(record.whole);
    });
  }

  void read_meta_graph(Bytes meta_graph, const std::string& scope) {
    for_each_part(meta_graph, MetaGraphDef::kGraphDefFieldNumber,
                  [&](Bytes graph) { read_graph(graph, scope); });
  }

  void read_graph(Bytes graph, const std::string& scope) {
    std::multimap<std::string, Bytes, NaturalOrder> functions;
    for_each_record(graph, [&](const WireRecord& record) {
      if (part_number(record) == GraphDef::kNodeFieldNumber)
        return read_operation(record.payload, scope, "");
      if (part_number(record) != GraphDef::kLibraryFieldNumber) return digest(record.whole);
      for_each_part(record.payload, tensorflow::FunctionDefLibrary::kFunctionFieldNumber,
                    [&](Bytes function) {
                      const Bytes header = text_in(function, FunctionDef::kSignatureFieldNumber);
                      functions.emplace(text_in(header, tensorflow::OpDef::kNameFieldNumber),
                                        function);
                    });
    });
    for (const auto& [name, function] : functions) {
      const std::string within =
          unused_path(scope + std::string(without_trace_number(name))).substr(scope.size()) + ".";
      for_each_part(function, FunctionDef::kNodeDefFieldNumber,
                    [&](Bytes node) { read_operation(node, scope, within); });
    }
  }

  void read_operation(Bytes node, const std::string& scope, const std::string& function) {
    ++nodes_;
    const Bytes kind = text_in(node, NodeDef::kOpFieldNumber);
    const Bytes own_name = text_in(node, NodeDef::kNameFieldNumber);
    if (kind.empty() || own_name.empty())
      refuse(Rule::kMissingField, {}, "a node has no name or no op", "export the graph again");
    has_variables_ |= kind == "VarHandleOp" || kind == "VariableV2" || kind == "Variable";
    const bool is_constant = kind == "Const" || kind == "HostConst";
    bool has_value = false;
    for_each_part(node, NodeDef::kAttrFieldNumber, [&](Bytes attribute) {
      const Bytes key = text_in(attribute, 1);
      const auto add = [&](Bytes tensor) {
        has_value = true;
        std::string name = function + std::string(own_name);
        if (!is_constant || key != "value") name.append(".").append(key);
        add_constant(tensor, name, scope);
      };
      for_each_part(attribute, 2, [&](Bytes value) {
        for_each_record(value, [&](const WireRecord& record) {
          if (part_number(record) == AttrValue::kTensorFieldNumber) return add(record.payload);
          if (part_number(record) != AttrValue::kListFieldNumber) return digest(record.whole);
          for_each_part(record.payload, AttrValue::ListValue::kTensorFieldNumber, add);
        });
      });
    });
    if (is_constant && !has_value) {
      refuse(Rule::kMissingField, {scope + function + std::string(own_name)},
             "the constant has no value", "export the graph again");
    }
  }

  void add_constant(Bytes tensor, const std::string& name, const std::string& scope) {
    const std::string path = unused_path(scope + name);
    Node node = read_constant({tensor, owner_}, path, context_);
    const Tensor* const values = node.get<Tensor>();
    if (kind_ != GraphFile::kGraph && belongs_to_saver(name) && values != nullptr &&
        (is_text(values->dtype()) || (values->dtype() == DType::kInt32 && values->ndim() == 0)))
      return digest(tensor);
    constants_.push_back({path, std::move(node)});
  }

  // A node's or a function's name is stored once, and repeated in the path of each of its tensors.
  std::string unused_path(const std::string& wanted) {
    constexpr size_t kSparePathBytes = size_t{64} << 20;
    path_bytes_ += wanted.size();
    if (path_bytes_ > kSparePathBytes + context_.input.bytes().size())
      refuse(Rule::kLimit, {}, "the paths of the graph's tensors are too long",
             "shorten the names of its nodes");
    return paths_.claim_like(wanted);
  }

  const GraphFile kind_;
  const ReadContext& context_;
  std::shared_ptr<const void> owner_;
  Struct constants_;
  UniqueNames paths_;
  size_t path_bytes_ = 0;
  size_t nodes_ = 0;
  uint32_t digest_ = 0;
  bool has_variables_ = false;
};

SharedBytes graph_text_as_binary(Bytes text, GraphFile kind, Findings& findings) {
  const auto prototype = kind == GraphFile::kGraph       ? prototype_of<GraphDef>
                         : kind == GraphFile::kMetaGraph ? prototype_of<MetaGraphDef>
                                                         : prototype_of<tensorflow::SavedModel>;
  const MessageType type = {.prototype = prototype, .unknown = UnknownFields::kSkip};
  // A tensor whose values were skipped would pass for zeros.
  walk_text(text, type, {.unknown_field = [&](const Descriptor& parent, Bytes name, Bytes whole) {
              if (&parent != TensorProto::descriptor()) return;
              refuse(Rule::kUnknownField, {"", static_cast<size_t>(whole.data() - text.data())},
                     "a tensor has no field " + quote(name), "check its spelling");
            }});
  return SharedBytes::own(known_fields_as_binary(*decode_text(text, type, findings).message));
}

}  // namespace

GraphContents read_constants(GraphFile kind, bool is_text, const ReadContext& context) {
  const SharedBytes& file = context.input.content;
  ConstantReader reader(kind, context);
  if (!is_text) return std::move(reader).read(file, "");
  return std::move(reader).read(graph_text_as_binary(file.view, kind, context.findings), file.view);
}

}  // namespace tenvert::tf
