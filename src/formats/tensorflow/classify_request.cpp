#include <tensorflow_serving/apis/classification.pb.h>

#include <algorithm>
#include <numeric>

#include "base/text.h"
#include "encoding/json/node_writer.h"
#include "encoding/proto/decoded.h"
#include "formats/common/keys.h"
#include "formats/tensorflow/example.h"
#include "formats/tensorflow/feature_json.h"
#include "formats/tensorflow/model_spec.h"
#include "formats/tensorflow/tensorflow.h"
#include "tensor/convert.h"
#include "tensor/text_builder.h"

namespace tenvert {
namespace {

using ExampleRequest = tensorflow::serving::ClassificationRequest;

constexpr std::array<std::string_view, 4> kExampleBodyKeys = {"examples", "context",
                                                              "signature_name", "model_spec"};

Hint no_request_help() {
  return {"if this is no classify or regress request, add {}", Option{Flag::kFrom, "plain"}};
}

const Node* context_of(const Document& document) {
  const auto found = std::ranges::find(document.fields, FieldKind::kContext, &Field::kind);
  return found == document.fields.end() ? nullptr : &std::get<Node>(found->value);
}

Document read_example_request(Decoded& decoded, const ReadContext& context) {
  const auto& input = static_cast<const ExampleRequest&>(*decoded.message).input();
  const auto& with_context = input.example_list_with_context();
  const auto& examples =
      input.has_example_list() ? input.example_list().examples() : with_context.examples();
  if (examples.empty()) {
    context.findings.error(Rule::kEmptyInput, {"input"}, "the request has no example",
                           "servers need at least one row");
  }
  Document document = tf::read_example_list(examples);
  if (with_context.has_context()) {
    Node features = tf::read_features(with_context.context().features(), document);
    document.fields.push_back({FieldKind::kContext, "context", std::move(features)});
  }
  return document;
}

Draft draft_example_request(const Document& document, const WriteContext& context) {
  Draft draft(std::make_shared<ExampleRequest>());
  auto& input = *draft.as<ExampleRequest>().mutable_input();
  const Node* const shared = context_of(document);
  const RowEncoder rows = tf::write_examples(document.root, context.findings);
  TextBuilder<Spool> examples;
  for (size_t row = 0; row < rows.count; ++row) {
    const std::string example = rows.encode(row);
    check_proto_size(example.size());
    examples.add(example);
  }
  Message* list = input.mutable_example_list();
  if (shared != nullptr) list = input.mutable_example_list_with_context();
  draft.attach(*list, tensorflow::serving::ExampleList::kExamplesFieldNumber,
               std::move(examples).finish(TensorType::vector(DType::kBytes, rows.count)));
  if (shared != nullptr) {
    auto& features =
        *input.mutable_example_list_with_context()->mutable_context()->mutable_features();
    tf::write_features(draft, *shared, features, context.findings);
  }
  return draft;
}

// Gives the columns of JSON the shapes that their Examples would have. Fractions stay float64.
void make_features(Node& columns, Findings& findings) {
  if (!columns.is<Struct>()) {
    if (columns.is<Invalid>()) return;
    refuse(Rule::kValueType, {"examples", columns.offset}, "an example is an object of features",
           no_request_help());
  }
  for (auto& [name, column] : *columns.get<Struct>()) {
    if (column.is<Invalid>()) continue;
    const auto* const ragged = column.get<Ragged>();
    const size_t rank = ragged != nullptr     ? ragged->shape().size()
                        : column.is<Tensor>() ? column.get<Tensor>()->ndim()
                                              : 0;
    if (rank == 0 || rank > 2) {
      findings.error(Rule::kValueType, {name, column.offset},
                     "a feature is a value, or a flat list of one kind", no_request_help());
      column.value = Invalid{};
    } else if (rank == 1 && ragged == nullptr) {
      const Tensor& tensor = *column.get<Tensor>();
      column.value = tensor.viewed_as({tensor.dtype(), {tensor.shape()[0], 1}});
    } else if (rank == 1) {
      Ragged::Nesting lists = *ragged->nesting;
      std::vector<size_t>& ends = lists.ends.emplace_back(ragged->values.count());
      std::iota(ends.begin(), ends.end(), 1);
      column.get<Ragged>()->nesting = std::make_shared<const Ragged::Nesting>(std::move(lists));
    }
  }
  transform_tensors(columns, "", [](const Tensor& tensor, const Place&) {
    if (tensor.dtype() == DType::kBool) return converted(tensor, DType::kInt64);
    return is_text(tensor.dtype()) ? tensor.viewed_as({DType::kBytes, tensor.shape()}) : tensor;
  });
}

Document read_example_body(JsonTree& tree, const JsonValue& body, const ReadContext& context) {
  Document document;
  tf::read_model_spec(body, document, context);
  keep_other_members(tree, body, kExampleBodyKeys, document, context.findings);
  const auto read = [&](const JsonValue& rows, const std::string& label) -> Node {
    if (context.options.verdicts.refuses(Topic::kMixedFeature) &&
        !tf::judge_examples(tree, rows, label, context))
      return {Invalid{}};
    return read_bare_values(
        Topic::kUnevenFeature, context, [&](Dialect dialect, const ReadContext& own) {
          // A signature describes the serialized Examples, and not their features.
          ReadOptions stated = own.options;
          stated.expected = nullptr;
          Document unused;
          Node columns = node_reader(tree, dialect, unused, {own.input, stated, own.findings})
                             .read_rows(rows, label);
          accept_ragged(columns);
          make_features(columns, own.findings);
          return columns;
        });
  };
  const JsonValue examples = required_rows(body, "examples");
  document.root = read(examples, "examples");
  if (!holds_values(document.root) && !document.root.is<Invalid>() && examples.items().size() > 1)
    document.add_dropped_field("several Examples without features");
  if (const JsonValue* const shared = optional_member(body, "context", "", context)) {
    Node features = read({JsonKind::kArray, shared->offset(), shared, 1}, "context");
    transform_tensors(features, "",
                      [](const Tensor& tensor, const Place&) { return tensor.flattened(); });
    document.fields.push_back({FieldKind::kContext, "context", std::move(features)});
  }
  return document;
}

// As people write features: text as text, and a lone value without brackets.
Node as_written(Node features, size_t list_axis) {
  bytes_to_text(features, "");
  update_terminals(features, "", [&](Node& node, const Path&) {
    const auto* const tensor = node.get<Tensor>();
    if (tensor == nullptr || tensor->ndim() != list_axis + 1 || tensor->shape().back() != 1) return;
    node.value =
        tensor->viewed_as({tensor->dtype(), {tensor->shape().begin(), tensor->shape().end() - 1}});
  });
  return features;
}

JsonBody write_example_body(const Document& document, const WriteContext& context) {
  // Goes by way of the Examples, so that both encodings hold the same data.
  const RowEncoder encoder = tf::write_examples(document.root, context.findings);
  std::vector<std::string> examples(encoder.count);
  for (size_t row = 0; row < encoder.count; ++row) examples[row] = encoder.encode(row);
  const Node rows = as_written(tf::read_serialized_examples(std::move(examples)).root, 1);
  check_rows(rows, context.findings);
  return [document, rows](JsonWriter& json) {
    json.object([&] {
      tf::write_model_spec(json, document);
      if (const Node* const shared = context_of(document))
        write_nested(json.key("context"), as_written(*shared, 0));
      write_rows(json.key("examples"), rows);
      write_other_members(json, document);
    });
  };
}

bool is_example_protojson(const JsonValue& body) { return body.find("examples") == nullptr; }

bool probe_example_body(const JsonValue& body) {
  if (const JsonValue* const input = body.find("input")) {
    const bool fits = has_any_key(*input, {"exampleList", "example_list", "exampleListWithContext",
                                           "example_list_with_context"});
    if (fits) return true;
  }
  const JsonValue* const examples = body.find("examples");
  const auto first = examples != nullptr ? examples->first_item() : std::nullopt;
  if (!first || !first->is_object()) return false;
  const bool has_own_keys = std::ranges::all_of(body.members(), [](const JsonMember& member) {
    return nearest(member.name(), kExampleBodyKeys).has_value();
  });
  return has_own_keys;
}

constexpr Capabilities kExampleCapabilities = {Layout::kRows, tf::kFeatureDTypes,
                                               tf::kSpecFieldKinds | EnumSet{FieldKind::kContext}};

}  // namespace

constexpr Schema kTfClassifyRequest = {
    .name = "tf-classify-request",
    .description = "TF Serving's Classify and Regress request; as JSON, the examples body",
    .role = Role::kRequest,
    .capabilities = kExampleCapabilities,
    .slots = tf::kSpecSlots,
    .takes_ragged_rows = true,
    .states_no_dtypes = true,
    .rounds_fractions = true,
    .holds_examples = true,
    .fits_json = probe_example_body,
    .message = MessageCodec{.type = {prototype_of<ExampleRequest>},
                            .read = read_example_request,
                            .write = draft_example_request,
                            .usual_field = ExampleRequest::kInputFieldNumber,
                            .precedence = Precedence::kYields,
                            .text_is_bytes = true,
                            .states_types = false},
    .json = JsonCodec{.read = read_example_body,
                      .write = write_example_body,
                      .is_protojson = is_example_protojson,
                      .capabilities = Capabilities{Layout::kRows, tf::kFeatureDTypes,
                                                   kExampleCapabilities.fields |
                                                       EnumSet{FieldKind::kJsonMember}}},
};

}  // namespace tenvert
