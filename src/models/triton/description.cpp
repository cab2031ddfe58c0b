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

std::optional<DType> dtype_of(inference::DataType stated, const Section& at) {
  if (stated == inference::TYPE_INVALID) return std::nullopt;
  if (stated < 1 || stated > std::ssize(kDataTypes)) {
    refuse(Rule::kValueType, at.place("data_type"), "Triton has no such data_type",
           "write its name, such as TYPE_FP32");
  }
  const DType dtype = kDataTypes.at(static_cast<size_t>(stated) - 1);
  return is_text(dtype) ? DType::kString : dtype;
}

template <class Typed>
ModelConfig::Port typed_port(const ModelConfig::PlacedText& name, const Typed& stated,
                             const Section& at) {
  return {.name = name,
          .dtype = dtype_of(stated.data_type(), at),
          .dims = {stated.dims().begin(), stated.dims().end()},
          .dtype_place = at.place("data_type"),
          .dims_place = at.place("dims")};
}

template <class InputOrOutput>
ModelConfig::Port port_of(const InputOrOutput& stated, const Section& at, ModelConfig& result) {
  ModelConfig::Port port = typed_port(at.text("name"), stated, at);
  if (std::ranges::any_of(port.dims, [](int64_t size) { return size < kAnySize; })) {
    refuse(Rule::kBadShape, port.dims_place, format_shape(port.dims) + " has a negative size",
           "-1 means any size");
  }
  if (stated.has_reshape()) {
    port.reshape.emplace(stated.reshape().shape().begin(), stated.reshape().shape().end());
  }
  port.is_shape_tensor = stated.is_shape_tensor();
  const auto note = [&](bool is_set, const std::string& field) {
    if (is_set) result.tensorrt_fields.push_back({field, at.place(field)});
  };
  note(stated.is_shape_tensor(), "is_shape_tensor");
  note(stated.is_non_linear_format_io(), "is_non_linear_format_io");
  return port;
}

// The file in `folder` that holds the values of `port`. Strings may have any length.
ModelConfig::NeededFile file_of(const ModelConfig::Port& port, std::string_view folder,
                                ModelConfig::PlacedText name) {
  double size =
      port.dtype && !is_text(*port.dtype) ? static_cast<double>(item_size(*port.dtype)) : 0;
  for (const int64_t length : port.dims) size *= static_cast<double>(std::max<int64_t>(length, 0));
  name.text.insert(0, folder);
  return {std::move(name), size};
}

void describe_ports(const Config& config, const Section& root, ModelConfig& result) {
  for (int i = 0; i < config.input_size(); ++i) {
    result.inputs.push_back(port_of(config.input(i), root.section("input", i), result));
    result.inputs.back().optional = config.input(i).optional();
    result.inputs.back().is_ragged = config.input(i).allow_ragged_batch();
  }
  for (int i = 0; i < config.output_size(); ++i) {
    const Section at = root.section("output", i);
    result.outputs.push_back(port_of(config.output(i), at, result));
    if (!config.output(i).label_filename().empty())
      result.needed_files.push_back({at.text("label_filename")});
  }
  for (int i = 0; i < config.batch_input_size(); ++i) {
    const Place place = root.section("batch_input", i).place("target_name");
    for (const std::string& name : config.batch_input(i).target_name())
      result.supplied_inputs.push_back({{name, place}});
  }
  for (const auto& output : config.batch_output()) {
    for (const std::string& name : output.target_name()) result.scattered_outputs.push_back({name});
  }
}

std::optional<DType> dtype_of(const inference::ModelSequenceBatching::Control& control,
                              const Section& at) {
  if (!control.int32_false_true().empty()) return DType::kInt32;
  if (!control.fp32_false_true().empty()) return DType::kFloat32;
  if (!control.bool_false_true().empty()) return DType::kBool;
  return dtype_of(control.data_type(), at);
}

void describe_state(const inference::ModelSequenceBatching::State& state, const Section& at,
                    ModelConfig& result) {
  const auto dtype = dtype_of(state.data_type(), at);
  result.supplied_inputs.push_back({at.text("input_name"), dtype});
  result.state_outputs.push_back({at.text("output_name"), dtype});
  for (int i = 0; i < state.initial_state_size(); ++i) {
    if (!state.initial_state(i).has_data_file()) continue;
    const Section initial = at.section("initial_state", i);
    result.needed_files.push_back(file_of(typed_port({}, state.initial_state(i), initial),
                                          "initial_state/", initial.text("data_file")));
  }
}

void describe_sequences(const inference::ModelSequenceBatching& batching, const Section& at,
                        ModelConfig& result) {
  result.sequences = batching.iterative_sequence() ? Signature::Sequences::kIterative
                                                   : Signature::Sequences::kNamed;
  for (int i = 0; i < batching.control_input_size(); ++i) {
    const Section input = at.section("control_input", i);
    for (int k = 0; k < input.size("control"); ++k) {
      const auto& control = batching.control_input(i).control(k);
      result.supplied_inputs.push_back(
          {input.text("name"), dtype_of(control, input.section("control", k)), true});
      if (control.kind() != inference::ModelSequenceBatching::Control::CONTROL_SEQUENCE_CORRID)
        continue;
      result.sequence_ids = control.data_type() == inference::TYPE_STRING
                                ? Signature::SequenceIds::kStrings
                                : Signature::SequenceIds::kIntegers;
    }
  }
  for (int i = 0; i < batching.state_size(); ++i)
    describe_state(batching.state(i), at.section("state", i), result);
}

void describe_warmup(const inference::ModelWarmup& stated, const Section& at, ModelConfig& result) {
  ModelConfig::Warmup warmup = {at.place("name"), stated.batch_size(), at.place("batch_size")};
  // Triton skips a sample without a batch size, whatever else it has.
  for (int i = 0; stated.batch_size() > 0 && i < at.size("inputs"); ++i) {
    const Section entry = at.section("inputs", i);
    const Section value = entry.section("value");
    const auto& input = value.as<inference::ModelWarmup::Input>();
    warmup.inputs.push_back(typed_port(entry.text("key"), input, value));
    if (input.has_input_data_file()) {
      result.needed_files.push_back(
          file_of(warmup.inputs.back(), "warmup/", value.text("input_data_file")));
    } else if (input.input_data_type_case() ==
               inference::ModelWarmup::Input::INPUT_DATA_TYPE_NOT_SET) {
      result.faults.push_back({Rule::kMissingField, Severity::kError, entry.place("key"),
                               "the warm-up has no data for " + quote(entry.text("key").text),
                               "add zero_data: true, random_data: true or input_data_file"});
    }
  }
  result.warmups.push_back(std::move(warmup));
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

uint64_t Section::number(std::string_view field) const {
  return message_.GetReflection()->GetUInt64(message_, &descriptor(field));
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
  for (int i = 0; i < config.instance_group_size(); ++i) {
    if (config.instance_group(i).profile().empty()) continue;
    result.tensorrt_fields.push_back(
        {"profile", root.section("instance_group", i).place("profile")});
  }
  for (int i = 0; i < config.model_warmup_size(); ++i)
    describe_warmup(config.model_warmup(i), root.section("model_warmup", i), result);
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
