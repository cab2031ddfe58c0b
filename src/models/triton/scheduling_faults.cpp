// The rules of Triton's model_config_utils.cc for its dynamic and sequence batchers.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/text.h"
#include "models/triton/description.h"

namespace tenvert::triton {
namespace {

class SchedulingChecker {
 public:
  SchedulingChecker(int32_t max_batch, Findings& findings)
      : max_batch_(max_batch), findings_(findings) {}

  void check_dynamic(const inference::ModelDynamicBatching& batching, const Section& at) {
    check_preferred_sizes(batching.preferred_batch_size(), at);
    const uint64_t levels = batching.priority_levels();
    const auto check_level = [&](const Section& owner, std::string_view field) {
      const uint64_t level = owner.number(field);
      if (levels == 0 || (level > 0 && level <= levels)) return;
      fault(owner.place(field), fmt::format("there is no priority level {}", level),
            fmt::format("set {} to one from 1 to {}", field, levels));
    };
    const auto check_delay = [&](const Section& queue) {
      const auto& policy = queue.as<inference::ModelQueuePolicy>();
      if (!batching.preserve_ordering() || policy.default_timeout_microseconds() == 0 ||
          policy.timeout_action() != inference::ModelQueuePolicy::DELAY)
        return;
      fault(queue.place("timeout_action"), "DELAY would change the order of replies",
            "remove preserve_ordering, or write timeout_action: REJECT");
    };
    check_level(at, "default_priority_level");
    check_delay(at.section("default_queue_policy"));
    for (int i = 0; i < at.size("priority_queue_policy"); ++i) {
      const Section entry = at.section("priority_queue_policy", i);
      check_level(entry, "key");
      check_delay(entry.section("value"));
    }
    if (levels > 1 && batching.preserve_ordering()) {
      fault(at.place("preserve_ordering"), "priorities would change the order of replies",
            "remove preserve_ordering or priority_levels");
    }
  }

  void check_sequences(const inference::ModelSequenceBatching& batching, const Section& at) {
    check_preferred_sizes(batching.oldest().preferred_batch_size(), at.section("oldest"));
    const float used = batching.direct().minimum_slot_utilization();
    if (used < 0 || used > 1) {
      fault(at.section("direct").place("minimum_slot_utilization"),
            fmt::format("a share of {} of the slots cannot be in use", used),
            "write one from 0 to 1");
    }
    check_controls(batching, at);
    for (int i = 0; i < batching.state_size(); ++i)
      check_state(batching.state(i), at.section("state", i));
  }

 private:
  using Control = inference::ModelSequenceBatching::Control;

  void fault(Place place, std::string message, Hint help) {
    findings_.error(Rule::kBadModel, std::move(place), std::move(message), std::move(help));
  }

  // Triton checks the preferred sizes before a backend can derive the largest batch from the model.
  void check_preferred_sizes(const google::protobuf::RepeatedField<int32_t>& sizes,
                             const Section& at) {
    for (const int32_t size : sizes) {
      if (size > 0 && size <= max_batch_) continue;
      fault(at.place("preferred_batch_size"),
            fmt::format("a batch of {} is preferred, but max_batch_size is {}", size, max_batch_),
            "state a max_batch_size, and prefer sizes from 1 to that");
    }
  }

  void check_controls(const inference::ModelSequenceBatching& batching, const Section& at) {
    std::set<std::string_view> names;
    std::set<Control::Kind> kinds;
    for (int i = 0; i < batching.control_input_size(); ++i) {
      const auto& input = batching.control_input(i);
      const Section section = at.section("control_input", i);
      if (input.name().empty()) {
        fault(section.place("name"), "a control_input has no name", "add the model's name for it");
      } else if (!names.insert(input.name()).second) {
        fault(section.place("name"), "the tensor " + quote(input.name()) + " has two controls",
              "give each control an input of its own");
      }
      for (int k = 0; k < input.control_size(); ++k) {
        const Control& control = input.control(k);
        const Place place = section.section("control", k).place("kind");
        if (!kinds.insert(control.kind()).second)
          fault(place, Control::Kind_Name(control.kind()) + " is used twice", "keep one of them");
        check_control_values(control, place);
      }
    }
  }

  void check_control_values(const Control& control, const Place& place) {
    const std::array sizes = {control.int32_false_true_size(), control.fp32_false_true_size(),
                              control.bool_false_true_size()};
    const auto unset = std::ranges::count(sizes, 0);
    const std::string& kind = Control::Kind_Name(control.kind());
    if (control.kind() != Control::CONTROL_SEQUENCE_CORRID) {
      if (unset == 2 && std::ranges::max(sizes) == 2) return;
      return fault(place, kind + " needs one pair of values for false and true",
                   "write one of int32_false_true: [0, 1], fp32_false_true: [0, 1] and "
                   "bool_false_true: [false, true]");
    }
    constexpr std::array kIdTypes = {inference::TYPE_UINT64, inference::TYPE_INT64,
                                     inference::TYPE_UINT32, inference::TYPE_INT32,
                                     inference::TYPE_STRING};
    if (unset == 3 && std::ranges::count(kIdTypes, control.data_type()) > 0) return;
    fault(place, kind + " needs the data_type of an id, and no values for false and true",
          "write data_type: TYPE_UINT64, TYPE_INT64, TYPE_UINT32, TYPE_INT32 or TYPE_STRING");
  }

  void check_state(const inference::ModelSequenceBatching::State& state, const Section& at) {
    const auto fits = [](int64_t size, int64_t wanted) {
      return size != kAnySize && (size == wanted || wanted == kAnySize);
    };
    for (int i = 0; i < state.initial_state_size(); ++i) {
      const auto& initial = state.initial_state(i);
      const Section section = at.section("initial_state", i);
      if (initial.name().empty())
        fault(section.place("name"), "the initial_state has no name", "add any name");
      if (initial.data_type() != state.data_type()) {
        fault(section.place("data_type"), "the initial_state has another data_type than its state",
              "write data_type: " + inference::DataType_Name(state.data_type()));
      }
      if (!std::ranges::equal(initial.dims(), state.dims(), fits)) {
        fault(section.place("dims"), "the dims of the initial_state do not fit its state",
              "write the state's dims, with a size in place of each -1");
      }
    }
  }

  const int32_t max_batch_;
  Findings& findings_;
};

}  // namespace

void find_scheduling_faults(const Config& config, const Section& root, Findings& findings) {
  SchedulingChecker checker(config.max_batch_size(), findings);
  checker.check_dynamic(config.dynamic_batching(), root.section("dynamic_batching"));
  checker.check_sequences(config.sequence_batching(), root.section("sequence_batching"));
}

}  // namespace tenvert::triton
