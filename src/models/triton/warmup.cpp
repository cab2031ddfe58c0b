#include "models/triton/warmup.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"

namespace tenvert {
namespace {

class WarmupChecker {
 public:
  WarmupChecker(const ModelConfig& config, Findings& findings)
      : config_(config), findings_(findings) {
    for (const Port& port : config.inputs) {
      ports_.emplace(port.name.text, &port);
      if (!port.optional) required_.push_back(port.name.text);
    }
    for (const ModelConfig::InnerPort& port : config.supplied_inputs)
      supplied_.insert(port.name.text);
  }

  void check(const ModelConfig::Warmup& warmup) {
    if (warmup.batch_size == 0) {
      return findings_.warn(Rule::kBadModel, warmup.batch_size_place,
                            "Triton skips a warm-up without a batch_size", "write batch_size: 1");
    }
    // A backend may yet derive the largest batch.
    const bool is_most_known = config_.max_batch > 0 || !config_.is_partial();
    const int64_t most = std::max<int64_t>(config_.max_batch, 1);
    if (is_most_known && warmup.batch_size > most) {
      findings_.error(Rule::kBadModel, warmup.batch_size_place,
                      fmt::format("the warm-up is a batch of {}, but max_batch_size is {}",
                                  warmup.batch_size, config_.max_batch),
                      fmt::format("write batch_size: {}", most));
    }
    std::set<std::string_view> given;
    for (const Port& input : warmup.inputs) {
      given.insert(input.name.text);
      check_input(input);
    }
    const auto missing = std::ranges::find_if(
        required_, [&](std::string_view name) { return !given.contains(name); });
    if (missing == required_.end()) return;
    findings_.error(Rule::kMissingInput, warmup.place,
                    "the warm-up lacks the input " + quote(*missing),
                    "add inputs { key: ... value { ... } } for each input of the model");
  }

 private:
  using Port = ModelConfig::Port;

  void check_input(const Port& input) {
    const std::string name = quote(input.name.text);
    if (!input.dtype) {
      return findings_.error(Rule::kMissingField, input.name.place,
                             "the warm-up has no data_type for " + name, "add that of the input");
    }
    if (std::ranges::any_of(input.dims, [](int64_t size) { return size < 0; })) {
      return findings_.error(Rule::kBadShape, input.dims_place,
                             fmt::format("the warm-up leaves a size of {} open", name),
                             "write the size to warm up with");
    }
    if (const auto found = ports_.find(input.name.text); found != ports_.end())
      return check_type(input, *found->second);
    // A config that lists no ports leaves them to its backend.
    if (ports_.empty() || supplied_.contains(input.name.text)) return;
    findings_.error(Rule::kUnexpectedInput, input.name.place, "the model has no input " + name,
                    [&] {
                      std::vector<std::string_view> names;
                      for (const auto& entry : ports_) names.push_back(entry.first);
                      return suggest(input.name.text, names, "it has");
                    });
  }

  void check_type(const Port& input, const Port& port) {
    const auto differs = [&](Rule rule, const Place& place, std::string_view here,
                             std::string_view there, Hint help) {
      findings_.error(rule, place,
                      fmt::format("{} is {} in the warm-up, but the input is {}",
                                  quote(input.name.text), here, there),
                      std::move(help));
    };
    if (input.dtype && port.dtype && *input.dtype != *port.dtype) {
      differs(Rule::kDtypeMismatch, input.dtype_place, name_of(*input.dtype), name_of(*port.dtype),
              "write the input's data_type");
    }
    const auto fits = [](int64_t size, int64_t wanted) {
      return size == wanted || wanted == kAnySize;
    };
    if (port.dims.empty() || port.is_shape_tensor ||
        std::ranges::equal(input.dims, port.dims, fits))
      return;
    differs(Rule::kShapeMismatch, input.dims_place, format_shape(input.dims),
            format_shape(port.dims), "write the input's dims, with a size in place of each -1");
  }

  const ModelConfig& config_;
  Findings& findings_;
  std::map<std::string_view, const Port*> ports_;
  std::vector<std::string_view> required_;
  std::set<std::string_view> supplied_;
};

}  // namespace

void check_warmups(const ModelConfig& config, Findings& findings) {
  if (config.is_ensemble()) return;
  WarmupChecker checker(config, findings);
  for (const ModelConfig::Warmup& warmup : config.warmups) checker.check(warmup);
}

}  // namespace tenvert
