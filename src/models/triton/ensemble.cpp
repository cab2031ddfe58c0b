#include "models/triton/ensemble.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"

namespace tenvert {
namespace {

class EnsembleChecker {
 public:
  EnsembleChecker(const ModelConfig& ensemble, Findings& findings)
      : ensemble_(ensemble), steps_(ensemble.steps.value()), findings_(findings) {}

  void check(std::span<const ModelConfig* const> models) {
    if (steps_.empty()) return;
    link();
    check_ends();
    check_streams(check_order(), models);
    for (const auto* const side : {&ensemble_.inputs, &ensemble_.outputs}) {
      for (const Port& port : *side)
        agree(port.name, port, {"the ensemble", port.inner_dims(), ensemble_.max_batch > 0});
    }
    for (size_t i = 0; i < steps_.size(); ++i) {
      if (models[i] != nullptr) check_step(steps_[i], *models[i]);
    }
  }

 private:
  using Port = ModelConfig::Port;
  using Step = ModelConfig::Step;
  using PlacedText = ModelConfig::PlacedText;

  // The shape that one model takes a tensor to have.
  struct Use {
    std::string user;
    Shape dims;
    bool is_batched;

    Shape shape() const {
      Shape sizes = dims;
      if (is_batched) sizes.insert(sizes.begin(), kAnySize);
      return sizes;
    }
  };

  void link() {
    for (const Port& port : ensemble_.inputs) written_.insert(port.name.text);
    for (size_t i = 0; i < steps_.size(); ++i) {
      const Step& step = steps_[i];
      const auto require = [&](bool is_there, const std::string& field) {
        if (is_there) return;
        findings_.error(Rule::kMissingField, step.model.place, "the step has no " + field,
                        "each step needs model_name, input_map and output_map");
      };
      require(!step.model.text.empty(), "model_name");
      require(!step.inputs.empty(), "input_map");
      require(!step.outputs.empty(), "output_map");
      for (const Step::Link& input : step.inputs) readers_[input.tensor.text].push_back(i);
      for (const Step::Link& output : step.outputs) {
        if (written_.insert(output.tensor.text).second) continue;
        findings_.error(Rule::kBadModel, output.tensor.place,
                        "the tensor " + quote(output.tensor.text) + " is written twice",
                        "give each output a name of its own");
      }
    }
  }

  void check_ends() {
    const std::vector<std::string_view> sources(written_.begin(), written_.end());
    const auto require_written = [&](const PlacedText& name) {
      if (written_.contains(name.text)) return;
      findings_.error(Rule::kBadModel, name.place, "nothing writes the tensor " + quote(name.text),
                      [&] { return suggest(name.text, sources, "the ensemble has"); });
    };
    std::set<std::string_view> results;
    const auto require_read = [&](const PlacedText& name) {
      if (readers_.contains(name.text) || results.contains(name.text)) return;
      findings_.error(Rule::kBadModel, name.place, "nothing reads the tensor " + quote(name.text),
                      "make it a value in a step's input_map, or remove it");
    };
    for (const Port& port : ensemble_.inputs) require_read(port.name);
    for (const Port& port : ensemble_.outputs) {
      require_written(port.name);
      results.insert(port.name.text);
    }
    for (const Step& step : steps_) {
      for (const Step::Link& input : step.inputs) require_written(input.tensor);
      for (const Step::Link& output : step.outputs) require_read(output.tensor);
    }
  }

  // Returns the steps in an order in which they can run, and reports a cycle. A tensor that nothing
  // writes is reported already, and counts as there.
  std::vector<size_t> check_order() {
    std::vector<size_t> order;
    std::vector<size_t> waiting(steps_.size());
    std::vector<std::string_view> ready;
    std::set<std::string_view> seen;
    const auto arrive = [&](std::string_view tensor) {
      if (seen.insert(tensor).second) ready.push_back(tensor);
    };
    const auto run_if_ready = [&](size_t i) {
      if (waiting[i] > 0) return;
      order.push_back(i);
      for (const Step::Link& output : steps_[i].outputs) arrive(output.tensor.text);
    };
    for (const Port& port : ensemble_.inputs) arrive(port.name.text);
    for (const auto& entry : readers_) {
      if (!written_.contains(entry.first)) arrive(entry.first);
    }
    for (size_t i = 0; i < steps_.size(); ++i) {
      waiting[i] = steps_[i].inputs.size();
      run_if_ready(i);
    }
    while (!ready.empty()) {
      const std::string_view tensor = ready.back();
      ready.pop_back();
      for (const size_t i : readers_[tensor]) {
        --waiting[i];
        run_if_ready(i);
      }
    }
    const auto stuck = std::ranges::find_if(waiting, [](size_t count) { return count > 0; });
    if (stuck == waiting.end()) return order;
    const PlacedText& model = steps_[static_cast<size_t>(stuck - waiting.begin())].model;
    findings_.error(
        Rule::kBadModel, model.place,
        "the step of " + quote(model.text) + " never runs, since steps wait in a circle",
        "a step cannot read what is made from its own outputs");
    return order;
  }

  // A decoupled step starts a stream of its own, and no two streams may meet.
  void check_streams(std::span<const size_t> order, std::span<const ModelConfig* const> models) {
    std::map<std::string_view, const Step*> streams;  // null for that of the request
    const auto require_same = [&](const PlacedText& first, const PlacedText& tensor) {
      const Step* const a = streams[first.text];
      const Step* const b = streams[tensor.text];
      if (a == b) return;
      findings_.error(
          Rule::kBadModel, tensor.place,
          fmt::format(
              "the tensors {} and {} meet, but only one is in the stream of the decoupled model {}",
              quote(first.text), quote(tensor.text), quote((b != nullptr ? b : a)->model.text)),
          "pass both through that model");
    };
    for (const size_t i : order) {
      const Step& step = steps_[i];
      if (step.inputs.empty()) continue;
      const PlacedText& first = step.inputs[0].tensor;
      for (const Step::Link& input : step.inputs) require_same(first, input.tensor);
      const Step* const stream =
          models[i] != nullptr && models[i]->is_decoupled ? &step : streams[first.text];
      for (const Step::Link& output : step.outputs) streams[output.tensor.text] = stream;
    }
    for (const Port& port : ensemble_.outputs) require_same(ensemble_.outputs[0].name, port.name);
  }

  void check_step(const Step& step, const ModelConfig& model) {
    if (model.max_batch > 0 && model.max_batch < ensemble_.max_batch) {
      findings_.error(Rule::kBadModel, step.model.place,
                      fmt::format("the ensemble takes batches of {}, but {} at most {}",
                                  ensemble_.max_batch, quote(step.model.text), model.max_batch),
                      "lower the ensemble's max_batch_size, or raise the model's");
    }
    check_links(step, model, true);
    check_links(step, model, false);
    std::set<std::string_view> mapped;
    for (const Step::Link& input : step.inputs) mapped.insert(input.port.text);
    for (const Port& port : model.inputs) {
      if (port.optional || mapped.contains(port.name.text)) continue;
      findings_.error(
          Rule::kMissingInput, step.model.place,
          fmt::format("{} needs the input {}", quote(step.model.text), quote(port.name.text)),
          "add an input_map with that key");
    }
  }

  void check_links(const Step& step, const ModelConfig& model, bool is_input) {
    std::map<std::string_view, const Port*> ports;
    for (const Port& port : is_input ? model.inputs : model.outputs)
      ports.emplace(port.name.text, &port);
    // A config that lists no ports leaves them to its backend.
    if (ports.empty()) return;
    const std::string user = quote(step.model.text);
    for (const Step::Link& link : is_input ? step.inputs : step.outputs) {
      if (const auto found = ports.find(link.port.text); found != ports.end()) {
        agree(link.tensor, *found->second, {user, found->second->dims, model.max_batch > 0});
        continue;
      }
      findings_.error(
          is_input ? Rule::kUnexpectedInput : Rule::kBadModel, link.port.place,
          fmt::format("{} has no {} {}", user, is_input ? "input" : "output",
                      quote(link.port.text)),
          [&]() -> std::string {
            if (ports.contains(link.tensor.text))
              return "swap them: the key is the model's name, and the value the ensemble's";
            std::vector<std::string_view> names;
            for (const auto& entry : ports) names.push_back(entry.first);
            return suggest(link.port.text, names, "it has");
          });
    }
  }

  // Checks a use of a tensor against the first use that states a dtype, and the first with dims.
  void agree(const PlacedText& tensor, const Port& port, const Use& use) {
    const auto differs = [&](Rule rule, std::string_view here, std::string_view there,
                             std::string_view other) {
      findings_.error(rule, tensor.place,
                      fmt::format("the tensor {} is {} for {}, but {} for {}", quote(tensor.text),
                                  here, use.user, there, other),
                      "make the two configs agree");
    };
    if (port.dtype) {
      const auto& [dtype, user] =
          dtypes_.try_emplace(tensor.text, *port.dtype, use.user).first->second;
      if (dtype != *port.dtype)
        differs(Rule::kDtypeMismatch, name_of(*port.dtype), name_of(dtype), user);
    }
    if (port.dims.empty()) return;
    const Use& first = uses_.try_emplace(tensor.text, use).first->second;
    const auto fits = [](int64_t a, int64_t b) { return a == b || a == kAnySize || b == kAnySize; };
    if (!std::ranges::equal(use.dims, first.dims, fits) &&
        !std::ranges::equal(use.shape(), first.shape(), fits)) {
      differs(Rule::kShapeMismatch, format_shape(use.shape()), format_shape(first.shape()),
              first.user);
    }
  }

  const ModelConfig& ensemble_;
  const std::vector<Step>& steps_;
  Findings& findings_;
  std::set<std::string_view> written_;
  std::map<std::string_view, std::vector<size_t>> readers_;
  std::map<std::string_view, std::pair<DType, std::string>> dtypes_;
  std::map<std::string_view, Use> uses_;
};

}  // namespace

void check_ensemble(const ModelConfig& ensemble, std::span<const ModelConfig* const> models,
                    Findings& findings) {
  EnsembleChecker(ensemble, findings).check(models);
}

}  // namespace tenvert
