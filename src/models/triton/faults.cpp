// The rules of Triton's model_config_utils.cc that need nothing but the config.
#include <fmt/format.h>

#include <algorithm>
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
    check_batching();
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
      if (port.dims().empty()) {
        findings_.error(Rule::kMissingField, at.place("dims"), subject + " has no dims",
                        "for one value, write dims: [1]");
      } else if (std::ranges::count(port.dims(), 0) > 0) {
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

  void check_preferred_sizes(const google::protobuf::RepeatedField<int32_t>& sizes,
                             const Section& at) {
    // Triton may yet derive the largest batch from the model.
    const int32_t most = config_.max_batch_size();
    if (most == 0 && (config_.input().empty() || config_.output().empty())) return;
    for (const int32_t size : sizes) {
      if (size > 0 && size <= most) continue;
      fault(at.place("preferred_batch_size"),
            fmt::format("a batch of {} is preferred, but max_batch_size is {}", size, most),
            "prefer sizes from 1 to max_batch_size");
    }
  }

  void check_batching() {
    const auto& dynamic = config_.dynamic_batching();
    const Section at = root_.section("dynamic_batching");
    check_preferred_sizes(dynamic.preferred_batch_size(), at);
    check_preferred_sizes(config_.sequence_batching().oldest().preferred_batch_size(),
                          root_.section("sequence_batching").section("oldest"));
    const uint64_t levels = dynamic.priority_levels();
    const uint64_t usual = dynamic.default_priority_level();
    if (levels > 0 && (usual == 0 || usual > levels)) {
      fault(at.place("default_priority_level"), fmt::format("there is no priority level {}", usual),
            fmt::format("set default_priority_level to one from 1 to {}", levels));
    }
    if (levels > 1 && dynamic.preserve_ordering()) {
      fault(at.place("preserve_ordering"), "priorities would change the order of replies",
            "remove preserve_ordering or priority_levels");
    }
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
