#include <tensorflow_serving/apis/classification.pb.h>

#include <algorithm>

#include "document/ragged_builder.h"
#include "encoding/json/node_writer.h"
#include "encoding/proto/decoded.h"
#include "encoding/proto/draft.h"
#include "formats/tensorflow/results.h"
#include "formats/tensorflow/tensorflow.h"
#include "tensor/text_builder.h"

namespace tenvert {
namespace {

using ClassifyResponse = tensorflow::serving::ClassificationResponse;

// The outputs of a classifying signature, from a label and a score for each class of each row.
Node classes_and_scores(const std::vector<int64_t>& lengths, const Tensor& labels,
                        const Tensor& scores) {
  const auto shaped = [&](const Tensor& values, const char* name) {
    RaggedBuilder rows;
    for (size_t row = 0; row < lengths.size(); ++row) rows.add_row(row, {&lengths[row], 1});
    return Member{name, std::move(rows).finish(values, lengths.size(), [&] {
                    return Finding{Rule::kRagged,
                                   Severity::kError,
                                   {name},
                                   "the rows differ in their number of classes"};
                  })};
  };
  return {Struct{shaped(labels, "classes"), shaped(scores, "scores")}};
}

Document read_classes(Decoded& decoded, const ReadContext& /*context*/) {
  std::vector<int64_t> lengths;
  TextBuilder<InMemory> labels;
  std::vector<float> scores;
  for (const auto& row :
       static_cast<const ClassifyResponse&>(*decoded.message).result().classifications()) {
    lengths.push_back(row.classes_size());
    for (const auto& one : row.classes()) {
      labels.add(one.label());
      scores.push_back(one.score());
    }
  }
  if (lengths.empty()) return {{Struct{}}};
  return {classes_and_scores(
      lengths, std::move(labels).finish(TensorType::vector(DType::kString, scores.size())),
      tf::float_vector(scores))};
}

// Calls `add_row`, and then `add_class` for each class of that row.
template <class AddRow, class AddClass>
void for_each_class(const std::pair<Tensor, Tensor>& outputs, AddRow add_row, AddClass add_class) {
  const Tensor& labels = outputs.first;
  const Tensor& scores = outputs.second;
  Scratch scratch;
  const auto width = static_cast<size_t>(scores.shape()[1]);
  for (size_t row = 0; std::cmp_less(row, scores.shape()[0]); ++row) {
    add_row([&] {
      for (size_t i = row * width; i < (row + 1) * width; ++i) {
        add_class(labels.read_as<Bytes>(i, 1, scratch.input)[0],
                  scores.read_as<float>(i, 1, scratch.output)[0]);
      }
    });
  }
}

std::pair<Tensor, Tensor> classify_outputs(const Document& document) {
  const std::vector<Leaf> tensors = leaves(document.root);
  const auto named = [&](std::string_view name) {
    return std::ranges::find_if(tensors, [&](const Leaf& leaf) { return leaf.place.path == name; });
  };
  const auto labels = named("classes");
  const auto scores = named("scores");
  if (tensors.size() != 2 || labels == tensors.end() || scores == tensors.end() ||
      labels->tensor.dtype() != DType::kString || scores->tensor.dtype() != DType::kFloat32 ||
      scores->tensor.ndim() != 2 || scores->tensor.count() == 0 ||
      labels->tensor.shape() != scores->tensor.shape()) {
    refuse(Rule::kLossy, {},
           "a Classify response holds just string 'classes' and float32 'scores', both [N, k]",
           "write tf-response or predictions for other outputs");
  }
  return {labels->tensor, scores->tensor};
}

Draft draft_classes(const Document& document, const WriteContext& /*context*/) {
  Draft draft(std::make_shared<ClassifyResponse>());
  tensorflow::serving::Classifications* row = nullptr;
  for_each_class(
      classify_outputs(document),
      [&](const auto& add_classes) {
        row = draft.as<ClassifyResponse>().mutable_result()->add_classifications();
        add_classes();
      },
      [&](Bytes label, float score) {
        auto& one = *row->add_classes();
        one.set_label(std::string(label));
        one.set_score(score);
      });
  return draft;
}

DType score_dtype(const Document& document, const ReadContext& context) {
  const DTypeHints hints = dtype_hints(document, context);
  const auto stated =
      hints.by_path && hints.by_path("scores") ? hints.by_path("scores") : hints.numbers;
  return stated && is_float(*stated) ? *stated : DType::kFloat64;
}

Document read_classes_body(JsonTree& tree, const JsonValue& body, const ReadContext& context) {
  Document document = tf::read_routing_of_results(tree, body, context);
  std::vector<int64_t> lengths;
  std::vector<JsonValue> labels;
  std::vector<JsonValue> scores;
  for (const JsonValue& row : read_array(tree, required_rows(body, "results"), "results")) {
    const Path path = item_path("results", lengths.size());
    const auto classes = read_array(tree, row, path);
    lengths.push_back(std::ssize(classes));
    for (const JsonValue& one : classes) {
      const auto pair = read_array(tree, one, path);
      if (pair.size() != 2 || !pair[0].is_string() || !pair[1].is_scalar()) {
        refuse(Rule::kValueType, {path, one.offset()}, "a class is a label and a score",
               R"(write it as in ["cat", 0.9])");
      }
      labels.push_back(pair[0]);
      scores.push_back(pair[1]);
    }
  }
  const auto decode = [&](const std::vector<JsonValue>& cells, DType dtype) {
    return CellDecoder(tree, kServerDialect, context.findings)
        .decode(cells, TensorType::vector(dtype, cells.size()), [](size_t) { return "results"; });
  };
  const auto texts = decode(labels, DType::kString);
  const auto numbers = decode(scores, score_dtype(document, context));
  document.root =
      texts && numbers ? classes_and_scores(lengths, *texts, *numbers) : Node{Invalid{}};
  return document;
}

JsonBody write_classes_body(const Document& document, const WriteContext& /*context*/) {
  return tf::results_body(document, [outputs = classify_outputs(document)](JsonWriter& json) {
    json.array([&] {
      for_each_class(
          outputs, [&](const auto& add_classes) { json.array(add_classes); },
          [&](Bytes label, float score) {
            json.array([&] {
              json.string(label);
              json.raw(format_float(score));
            });
          });
    });
  });
}

bool probe_classes(const JsonValue& body) {
  return tf::probe_results(body, "classifications", [](const JsonValue& results) {
    // Labels that are numbers make the results look like an array of numbers.
    if (results.is_run())
      return results.run().has_quotes && results.run().shape.size() == 3 &&
             results.run().shape[2] == 2;
    const auto row = results.first_item();
    const auto one = row ? row->first_item() : std::nullopt;
    return one && one->items().size() == 2 && one->items()[0].is_string() &&
           one->items()[1].kind() == JsonKind::kNumber;
  });
}

constexpr DTypeSet kClassDTypes = {DType::kString, DType::kFloat32};

}  // namespace

constexpr Schema kTfClassifyResponse = {
    .name = "tf-classify-response",
    .description = "TF Serving's Classify response: classes and scores; as JSON, the results body",
    .role = Role::kResponse,
    .capabilities = {Layout::kNamed, kClassDTypes, tf::kSpecFieldKinds},
    .slots = tf::kSpecSlots,
    .states_no_dtypes = true,
    .rounds_fractions = true,
    .fits_json = probe_classes,
    .message = MessageCodec{.type = {prototype_of<ClassifyResponse>},
                            .read = read_classes,
                            .write = draft_classes,
                            .usual_field = ClassifyResponse::kResultFieldNumber,
                            .precedence = Precedence::kYields,
                            .states_types = false},
    .json = JsonCodec{.read = read_classes_body,
                      .write = write_classes_body,
                      .is_protojson = tf::is_result_protojson,
                      .capabilities =
                          Capabilities{Layout::kNamed, kClassDTypes, tf::kResultBodyFields}},
};

}  // namespace tenvert
