#include "models/triton/description.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "encoding/proto/reflection.h"

namespace tenvert::triton {
namespace {

// In the order of the config's DataType, from 1.
constexpr std::array kDataTypes = {
    DType::kBool,    DType::kUint8,   DType::kUint16, DType::kUint32,  DType::kUint64,
    DType::kInt8,    DType::kInt16,   DType::kInt32,  DType::kInt64,   DType::kFloat16,
    DType::kFloat32, DType::kFloat64, DType::kBytes,  DType::kBfloat16};

template <class InputOrOutput>
ModelConfig::Port port_of(const InputOrOutput& stated, const Section& at) {
  ModelConfig::Port port = {.name = at.text("name"),
                            .dims = {stated.dims().begin(), stated.dims().end()},
                            .is_shape_tensor = stated.is_shape_tensor(),
                            .dtype_place = at.place("data_type"),
                            .dims_place = at.place("dims")};
  if (stated.data_type() < 1 || stated.data_type() > std::ssize(kDataTypes)) {
    refuse(Rule::kMissingField, port.dtype_place, quote(stated.name()) + " has no data_type",
           "add one, such as TYPE_FP32");
  }
  if (std::ranges::any_of(port.dims, [](int64_t size) { return size < kAnySize; })) {
    refuse(Rule::kBadShape, port.dims_place, format_shape(port.dims) + " has a negative size",
           "-1 means any size");
  }
  port.dtype = kDataTypes.at(static_cast<size_t>(stated.data_type()) - 1);
  if (is_text(port.dtype)) port.dtype = DType::kString;
  if (stated.has_reshape()) {
    port.reshape.emplace(stated.reshape().shape().begin(), stated.reshape().shape().end());
  }
  return port;
}

void describe_ports(const Config& config, const Section& root, ModelConfig& result) {
  for (int i = 0; i < config.input_size(); ++i) {
    result.inputs.push_back(port_of(config.input(i), root.section("input", i)));
    result.inputs.back().optional = config.input(i).optional();
    result.inputs.back().is_ragged = config.input(i).allow_ragged_batch();
  }
  for (int i = 0; i < config.output_size(); ++i) {
    const Section at = root.section("output", i);
    result.outputs.push_back(port_of(config.output(i), at));
    if (!config.output(i).label_filename().empty())
      result.label_files.push_back(at.text("label_filename"));
  }
  for (int i = 0; i < config.batch_input_size(); ++i) {
    const Place place = root.section("batch_input", i).place("target_name");
    for (const std::string& name : config.batch_input(i).target_name())
      result.supplied_inputs.push_back({name, place});
  }
  for (const auto& output : config.batch_output()) {
    for (const std::string& name : output.target_name()) result.scattered_outputs.push_back({name});
  }
}

void describe_sequences(const inference::ModelSequenceBatching& batching, const Section& at,
                        ModelConfig& result) {
  result.sequences = batching.iterative_sequence() ? Signature::Sequences::kIterative
                                                   : Signature::Sequences::kNamed;
  for (int i = 0; i < batching.control_input_size(); ++i) {
    result.supplied_inputs.push_back(at.section("control_input", i).text("name"));
  }
  for (int i = 0; i < batching.state_size(); ++i) {
    result.supplied_inputs.push_back(at.section("state", i).text("input_name"));
    result.state_outputs.push_back(at.section("state", i).text("output_name"));
  }
}

ModelConfig::Step step_of(const inference::ModelEnsembling::Step& step, const Section& at) {
  const auto links = [&](std::string_view field) {
    const int count = at.size(field);
    std::vector<ModelConfig::Step::Link> all;
    all.reserve(static_cast<size_t>(count));
    for (int i = 0; i < count; ++i) {
      all.push_back({at.section(field, i).text("key"), at.section(field, i).text("value")});
    }
    return all;
  };
  return {at.text("model_name"), step.model_version(), at.place("model_version"),
          links("input_map"), links("output_map")};
}

ModelConfig::VersionPolicy policy_of(const inference::ModelVersionPolicy& stated, Place place) {
  ModelConfig::VersionPolicy policy = {.place = std::move(place)};
  if (stated.has_latest()) policy.latest = stated.latest().num_versions();
  if (stated.has_all()) policy.latest = SIZE_MAX;
  if (stated.has_specific()) {
    const auto& versions = stated.specific().versions();
    policy.specific.emplace(versions.begin(), versions.end());
  }
  return policy;
}

}  // namespace

const FieldDescriptor& Section::descriptor(std::string_view field) const {
  return *find_field(*message_.GetDescriptor(), field);
}

Place Section::place(std::string_view field) const {
  const auto locate = [&](const FieldDescriptor* inner) {
    return decoded_.locate(message_, inner, std::nullopt);
  };
  // The items of a list in brackets share one place, but their fields do not.
  const auto offset = locate(&descriptor(field));
  const bool is_left_out = offset == locate(nullptr) && !path_.empty();
  return {member_path(path_, field),
          is_left_out ? locate(message_.GetDescriptor()->field(0)) : offset};
}

int Section::size(std::string_view field) const {
  return message_.GetReflection()->FieldSize(message_, &descriptor(field));
}

ModelConfig::PlacedText Section::text(std::string_view field) const {
  return {message_.GetReflection()->GetString(message_, &descriptor(field)), place(field)};
}

Section Section::section(std::string_view field, std::optional<int> index) const {
  const auto& reflection = *message_.GetReflection();
  const Path path = member_path(path_, field);
  if (!index) return {decoded_, reflection.GetMessage(message_, &descriptor(field)), path};
  // A map is sorted once it is read, so an index would mislead.
  return {decoded_, reflection.GetRepeatedMessage(message_, &descriptor(field), *index),
          descriptor(field).is_map() ? path : item_path(path, static_cast<size_t>(*index))};
}

ModelConfig describe(const Config& config, const Section& root) {
  ModelConfig result = {
      .name = root.text("name"),
      .platform = root.text("platform"),
      .backend = root.text("backend"),
      .file = root.text("default_model_filename"),
      .has_file_for_each_gpu = root.size("cc_model_filenames") > 0,
      .max_batch = config.max_batch_size(),
      .max_batch_place = root.place("max_batch_size"),
      .versions = policy_of(config.version_policy(), root.place("version_policy")),
      .is_decoupled = config.model_transaction_policy().decoupled(),
      .faults = find_faults(config, root)};
  describe_ports(config, root, result);
  if (config.has_sequence_batching()) {
    describe_sequences(config.sequence_batching(), root.section("sequence_batching"), result);
  }
  if (config.has_ensemble_scheduling()) {
    result.steps.emplace();
    for (int i = 0; i < config.ensemble_scheduling().step_size(); ++i) {
      result.steps->push_back(step_of(config.ensemble_scheduling().step(i),
                                      root.section("ensemble_scheduling").section("step", i)));
    }
  }
  return result;
}

}  // namespace tenvert::triton
