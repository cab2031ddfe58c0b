// The rules of Triton's model_config_utils.cc that need nothing but the config.
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/text.h"
#include "models/triton/description.h"

namespace tenvert::triton {
namespace {

// The numbers of elements between the -1s, which a reshape must keep.
std::vector<double> fixed_runs(std::span<const int64_t> sizes) {
  std::vector<double> runs = {1};
  for (const int64_t size : sizes) {
    if (size == kAnySize) {
      runs.push_back(1);
    } else {
      runs.back() *= static_cast<double>(size);
    }
  }
  return runs;
}

class FaultFinder {
 public:
  FaultFinder(const Config& config, const Section& root) : config_(config), root_(root) {}

  std::vector<Finding> find() {
    if (config_.max_batch_size() < 0) {
      fault(root_.place("max_batch_size"), "max_batch_size is negative", "0 means no batching");
    }
    check_ports(config_.input(), "input");
    check_ports(config_.output(), "output");
    check_batch_sources(config_.batch_input(), "batch_input");
    check_batch_sources(config_.batch_output(), "batch_output");
    check_formats();
    check_batch_targets();
    find_scheduling_faults(config_, root_, findings_);
    check_cache();
    check_paths();
    check_metrics();
    check_instances();
    check_ensemble();
    return findings_.all();
  }

 private:
  void fault(Place place, std::string message, Hint help) {
    findings_.error(Rule::kBadModel, std::move(place), std::move(message), std::move(help));
  }

  template <class Ports>
  void check_ports(const Ports& ports, std::string_view side) {
    std::set<std::string_view> names;
    for (int i = 0; i < ports.size(); ++i) {
      const auto& port = ports[i];
      const Section at = root_.section(side, i);
      const std::string subject = fmt::format("{} {}", side, quote(port.name()));
      if (port.name().empty()) {
        findings_.error(Rule::kMissingField, at.place("name"),
                        fmt::format("an {} has no name", side), "add the model's name for it");
      } else if (!names.insert(port.name()).second) {
        findings_.error(Rule::kDuplicateField, at.place("name"), subject + " is listed twice",
                        "keep one of them");
      }
      // Whether dims may be left out is up to the backend.
      if (port.dims().empty()) continue;
      if (port.is_non_linear_format_io() && port.dims_size() != 3) {
        fault(at.place("dims"), subject + " has a non-linear format, which needs 3 dims",
              "give the channels, the height and the width");
      }
      if (std::ranges::count(port.dims(), 0) > 0) {
        findings_.error(Rule::kBadShape, at.place("dims"), subject + " has a size of 0",
                        "-1 means any size");
      } else if (port.has_reshape()) {
        const auto& reshape = port.reshape().shape();
        check_reshape({port.dims().begin(), port.dims().end()}, {reshape.begin(), reshape.end()},
                      at.place("reshape"));
      }
    }
  }

  void check_reshape(const Shape& dims, const Shape& reshape, const Place& place) {
    if (reshape.empty() && config_.max_batch_size() == 0) {
      findings_.error(Rule::kBadShape, place, "an empty reshape needs a max_batch_size",
                      "leave it out; dims: [1] stands for a scalar");
    } else if (std::ranges::any_of(reshape, [](int64_t size) { return size < kAnySize; })) {
      findings_.error(Rule::kBadShape, place, format_shape(reshape) + " has a negative size",
                      "-1 means any size");
    } else if (fixed_runs(dims) != fixed_runs(reshape)) {
      findings_.error(
          Rule::kBadShape, place,
          fmt::format("{} cannot be reshaped to {}", format_shape(dims), format_shape(reshape)),
          "both need as many -1s, and as many elements between them");
    }
  }

  template <class Items>
  void check_batch_sources(const Items& items, std::string_view field) {
    if (config_.input().empty()) return;
    for (int i = 0; i < items.size(); ++i) {
      const auto& sources = items[i].source_input();
      if (sources.size() != 1 ||
          std::ranges::count(config_.input(), sources[0], &inference::ModelInput::name) == 0) {
        fault(root_.section(field, i).place("source_input"),
              "source_input must be one of the config's inputs", "name exactly one");
      }
    }
  }

  void check_formats() {
    using Input = inference::ModelInput;
    for (int i = 0; i < config_.input_size(); ++i) {
      const Input& input = config_.input(i);
      if (input.format() == Input::FORMAT_NONE || input.dims().empty() || input.dims_size() == 3)
        continue;
      fault(root_.section("input", i).place("format"),
            fmt::format("{} needs 3 dims, but {} has {}", Input::Format_Name(input.format()),
                        quote(input.name()), input.dims_size()),
            "remove the format, or leave the batch axis to max_batch_size");
    }
  }

  void check_batch_targets() {
    for (int i = 0; i < config_.batch_input_size(); ++i) {
      const inference::DataType type = config_.batch_input(i).data_type();
      if (type == inference::TYPE_INT32 || type == inference::TYPE_FP32) continue;
      fault(root_.section("batch_input", i).place("data_type"),
            "a batch_input cannot be " + inference::DataType_Name(type),
            "write data_type: TYPE_INT32 or TYPE_FP32");
    }
    std::set<std::string_view> outputs;
    for (const auto& output : config_.output()) outputs.insert(output.name());
    for (int i = 0; i < config_.batch_output_size(); ++i) {
      const Place place = root_.section("batch_output", i).place("target_name");
      std::set<std::string_view> targets;
      for (const std::string& name : config_.batch_output(i).target_name()) {
        if (!targets.insert(name).second) {
          fault(place, "the target " + quote(name) + " is named twice", "keep one of them");
        } else if (!outputs.empty() && !outputs.contains(name)) {
          fault(place, "the config has no output " + quote(name), "name one of its outputs");
        }
      }
    }
  }

  void check_paths() {
    const auto check = [&](const ModelConfig::PlacedText& file) {
      const auto path = std::filesystem::path(file.text).lexically_normal();
      if (path.empty() || *path.begin() != "..") return;
      fault(file.place, quote(file.text) + " lies outside the model's folder",
            "move the file into it");
    };
    check(root_.text("runtime"));
    for (int i = 0; i < config_.output_size(); ++i)
      check(root_.section("output", i).text("label_filename"));
  }

  void check_metrics() {
    const auto& controls = config_.model_metrics().metric_control();
    for (int i = 0; i < controls.size(); ++i) {
      const auto require = [&](bool is_there, const std::string& field, const std::string& inner) {
        if (is_there) return;
        findings_.error(Rule::kMissingField,
                        root_.section("model_metrics").section("metric_control", i).place(field),
                        "the metric_control has no " + inner,
                        fmt::format("add {} {{ {}: ... }}", field, inner));
      };
      require(!controls[i].metric_identifier().family().empty(), "metric_identifier", "family");
      require(!controls[i].histogram_options().buckets().empty(), "histogram_options", "buckets");
    }
  }

  void check_cache() {
    if (config_.response_cache().enable() &&
        (config_.has_sequence_batching() || config_.model_transaction_policy().decoupled())) {
      fault(root_.place("response_cache"),
            "the replies of a decoupled model or a sequence cannot be cached",
            "remove response_cache");
    }
  }

  void check_instances() {
    using Instances = inference::ModelInstanceGroup;
    for (int i = 0; i < config_.instance_group_size(); ++i) {
      const Instances& group = config_.instance_group(i);
      if (group.gpus().empty()) continue;
      if (group.kind() == Instances::KIND_CPU || group.kind() == Instances::KIND_MODEL) {
        fault(root_.section("instance_group", i).place("gpus"),
              "a group of " + Instances::Kind_Name(group.kind()) + " cannot have gpus",
              "remove them, or use KIND_GPU");
      } else if (group.kind() == Instances::KIND_GPU && std::ranges::min(group.gpus()) < 0) {
        fault(root_.section("instance_group", i).place("gpus"), "no GPU has a negative number",
              "the first is 0");
      }
    }
  }

  void check_ensemble() {
    const bool is_ensemble = config_.platform() == "ensemble";
    if (!is_ensemble) {
      if (!config_.has_ensemble_scheduling()) return;
      return fault(root_.place("ensemble_scheduling"), "only an ensemble has steps",
                   "write platform: \"ensemble\", and no backend");
    }
    if (config_.ensemble_scheduling().step().empty()) {
      findings_.error(Rule::kMissingField, root_.place("platform"), "the ensemble has no steps",
                      "list them in ensemble_scheduling { step [ ... ] }");
    }
    const auto forbid = [&](bool is_set, const std::string& field) {
      if (is_set) {
        fault(root_.place(field), "an ensemble cannot have " + field,
              "set it in the config of a step's model");
      }
    };
    forbid(!config_.backend().empty(), "backend");
    forbid(!config_.instance_group().empty(), "instance_group");
    forbid(config_.has_optimization(), "optimization");
    forbid(!config_.model_warmup().empty(), "model_warmup");
  }

  const Config& config_;
  const Section& root_;
  Findings findings_;
};

}  // namespace

std::vector<Finding> find_faults(const Config& config, const Section& root) {
  return FaultFinder(config, root).find();
}

}  // namespace tenvert::triton
