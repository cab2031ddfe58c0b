#include "formats/tensorflow/example.h"

#include <algorithm>
#include <set>

#include "encoding/proto/decoded.h"
#include "encoding/proto/maps.h"
#include "encoding/proto/wire.h"
#include "formats/common/keys.h"
#include "formats/tensorflow/tensorflow.h"

namespace tenvert {
namespace tf {

namespace {

using tensorflow::Feature;
using tensorflow::FeatureList;
using tensorflow::FeatureLists;

std::string length_record(int field_number, Bytes payload) {
  std::string record;
  append_length_record(record, field_number, payload);
  return record;
}

}  // namespace

Document read_serialized_examples(std::vector<std::string> examples) {
  const auto owner = std::make_shared<const std::vector<std::string>>(std::move(examples));
  const std::vector<Bytes> views(owner->begin(), owner->end());
  return read_examples({views, owner});
}

Document read_example_list(
    const google::protobuf::RepeatedPtrField<tensorflow::Example>& examples) {
  std::vector<std::string> serialized;
  // Unknown fields have been reported, and the wire reader would refuse them.
  for (const tensorflow::Example& example : examples)
    serialized.push_back(known_fields_as_binary(example));
  return read_serialized_examples(std::move(serialized));
}

Node read_features(const tensorflow::Features& features, Document& document) {
  Document row = read_serialized_examples({length_record(1, known_fields_as_binary(features))});
  std::ranges::move(row.fields, std::back_inserter(document.fields));
  transform_tensors(row.root, "",
                    [](const Tensor& tensor, const Place&) { return tensor.flattened(); });
  return std::move(row.root);
}

void write_features(Draft& draft, const Node& tensors, tensorflow::Features& features,
                    Findings& findings) {
  for (const auto& [place, values] : example_features(tensors, findings)) {
    auto& feature = add_map_entry<Feature>(features, tensorflow::Features::kFeatureFieldNumber,
                                           place.path.text());
    if (is_text(values.dtype())) {
      draft.attach(*feature.mutable_bytes_list(), 1, values);
    } else if (is_float(values.dtype())) {
      draft.attach(*feature.mutable_float_list(), 1, values);
    } else {
      draft.attach(*feature.mutable_int64_list(), 1, values);
    }
  }
}

namespace {

using tensorflow::Example;
using tensorflow::SequenceExample;

Document read_example(Decoded& decoded, const ReadContext& /*context*/) {
  Document document;
  document.root = read_features(static_cast<const Example&>(*decoded.message).features(), document);
  return document;
}

Draft draft_example(const Document& document, const WriteContext& context) {
  Draft draft(std::make_shared<Example>());
  write_features(draft, document.root, *draft.as<Example>().mutable_features(), context.findings);
  return draft;
}

bool has_map_under(const JsonValue& value, std::string_view outer, std::string_view inner) {
  const JsonValue* const holder = value.find(outer);
  const JsonValue* const map = holder != nullptr ? holder->find(inner) : nullptr;
  return map != nullptr && map->is_object() && holder->members().size() == 1;
}

bool probe_example(const JsonValue& value) {
  return has_map_under(value, "features", "feature") && !is_call(value);
}

constexpr std::string_view kListPrefix = "feature_lists.";

// A feature list is read as rows of one feature.
Node read_feature_list(const MapEntry<const FeatureList>& list, Document& document) {
  std::vector<std::string> steps;
  for (const Feature& feature : list.value.feature()) {
    const std::string entry =
        length_record(1, list.key) + length_record(2, known_fields_as_binary(feature));
    steps.push_back(length_record(1, length_record(1, entry)));
  }
  Document rows = read_serialized_examples(std::move(steps));
  std::ranges::move(rows.fields, std::back_inserter(document.fields));
  const Struct& columns = *rows.root.get<Struct>();
  if (!columns.empty()) return columns[0].node;
  if (list.value.feature().empty())
    document.add_dropped_field(list.key + " (an empty feature list)");
  return {Empty{}};
}

Document read_sequence(Decoded& decoded, const ReadContext& context) {
  const auto& sequence = static_cast<const SequenceExample&>(*decoded.message);
  Document document;
  document.root = read_features(sequence.context(), document);
  Struct& members = *document.root.get<Struct>();
  const size_t in_context = members.size();
  for (const auto& list : map_entries<const FeatureList>(sequence.feature_lists(),
                                                         FeatureLists::kFeatureListFieldNumber)) {
    // Both maps may have one name.
    const bool is_taken = std::ranges::binary_search(std::span(members).first(in_context), list.key,
                                                     {}, &Member::name);
    Member member = {is_taken ? std::string(kListPrefix) + list.key : list.key, {Invalid{}}};
    context.findings.attempt([&] { member.node = read_feature_list(list, document); });
    members.push_back(std::move(member));
  }
  return document;
}

// Scalars and vectors are the context, and the rest are feature lists.
Draft draft_sequence_example(const Document& document, const WriteContext& context) {
  Draft draft(std::make_shared<SequenceExample>());
  auto& sequence = draft.as<SequenceExample>();
  if (!document.root.is<Struct>()) write_examples(document.root, context.findings);
  Struct constant;
  std::set<std::string> names;
  for_each_terminal(document.root, "", [&](const Node& node, const Path& at) {
    if (!holds_values(node)) return;
    const std::string path = at.text();
    if (!names.insert(path).second)
      refuse(Rule::kLossy, {path}, "two features would have one name");
    if (node.is<Tensor>() && node.get<Tensor>()->ndim() < 2)
      return constant.push_back({path, node});

    const bool was_taken =
        path.starts_with(kListPrefix) && names.contains(path.substr(kListPrefix.size()));
    auto& list = add_map_entry<FeatureList>(*sequence.mutable_feature_lists(),
                                            FeatureLists::kFeatureListFieldNumber,
                                            was_taken ? path.substr(kListPrefix.size()) : path);
    const RowEncoder steps = write_examples({Struct{{path, node}}}, context.findings);
    for (size_t step = 0; step < steps.count; ++step) {
      const std::string example = steps.encode(step);
      check_proto_size(example.size());
      // Down through the Example's features and their one entry, to its value.
      Bytes feature = example;
      for (const int field : {1, 1, 2}) feature = find_length_record(feature, field).value_or("");
      merge_binary(feature, *list.add_feature());
    }
  });
  if (!sequence.has_feature_lists() && is_framed(context.encoding)) {
    context.findings.warn(Rule::kAmbiguousFormat, {},
                          "without feature lists, the records will be taken for Examples",
                          Hint("read them with {}", Option{Flag::kFrom, context.schema.name}));
  }
  if (!constant.empty())
    write_features(draft, {std::move(constant)}, *sequence.mutable_context(), context.findings);
  return draft;
}

bool probe_sequence_example(const JsonValue& value) {
  const bool fits = has_map_under(value, "featureLists", "featureList") ||
                    has_map_under(value, "feature_lists", "feature_list") ||
                    has_map_under(value, "context", "feature");
  return fits && !is_call(value);
}

}  // namespace
}  // namespace tf

constexpr Schema kTfExample = {
    .name = "tf-example",
    .description = "tf.Example; in a TFRecord, one for each row",
    .capabilities = {Layout::kRows, tf::kFeatureDTypes},
    .takes_ragged_rows = true,
    .rounds_fractions = true,
    .holds_examples = true,
    .fits_json = tf::probe_example,
    .message = MessageCodec{.type = {prototype_of<tf::Example>},
                            .read = tf::read_example,
                            .write = tf::draft_example,
                            .usual_field = tf::Example::kFeaturesFieldNumber,
                            .precedence = Precedence::kYields,
                            .text_is_bytes = true,
                            .states_types = false,
                            .rows = MessageRowsCodec{tf::read_examples, tf::write_examples}},
};

constexpr Schema kTfSequenceExample = {
    .name = "tf-sequence-example",
    .description = "tf.SequenceExample: context features [k], and feature lists [T, k]",
    .capabilities = {Layout::kRows, tf::kFeatureDTypes},
    .takes_ragged_rows = true,
    .rounds_fractions = true,
    .fits_json = tf::probe_sequence_example,
    .message = MessageCodec{.type = {prototype_of<tf::SequenceExample>},
                            .read = tf::read_sequence,
                            .write = tf::draft_sequence_example,
                            .usual_field = tf::SequenceExample::kFeatureListsFieldNumber,
                            .precedence = Precedence::kYields,
                            .text_is_bytes = true,
                            .states_types = false},
};

}  // namespace tenvert
