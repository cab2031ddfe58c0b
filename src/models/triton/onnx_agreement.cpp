#include "models/triton/onnx_agreement.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"

namespace tenvert {
namespace {

class OnnxAgreement {
 public:
  OnnxAgreement(const ModelConfig& config, const Signature& model, std::string_view file,
                Findings& findings)
      : config_(config), model_(model), file_(file), findings_(findings) {
    for (const TensorSpec& spec : model.inputs) {
      inputs_.emplace(spec.name, &spec);
      for (const Dimension& size : spec.shape.value_or(std::vector<Dimension>())) {
        if (const auto* const name = std::get_if<std::string>(&size)) input_axes_.insert(*name);
      }
    }
    for (const TensorSpec& spec : model.outputs) outputs_.emplace(spec.name, &spec);
  }

  void check() {
    std::set<std::string_view> listed;
    for (const ModelConfig::Port& port : config_.inputs) {
      listed.insert(port.name.text);
      if (const TensorSpec* const spec = find(port.name, true)) check_input(port, *spec);
    }
    for (const ModelConfig::InnerPort& port : config_.supplied_inputs) {
      listed.insert(port.name.text);
      if (const TensorSpec* const spec = find(port.name, true)) check_inner(port, *spec);
    }
    for (const TensorSpec& spec : model_.inputs) {
      if (spec.optional || listed.contains(spec.name)) continue;
      findings_.error(
          Rule::kMissingInput,
          {"input", config_.inputs.empty() ? std::nullopt : config_.inputs[0].name.place.offset},
          fmt::format("{} needs the input {}, {}, which the config does not list", file_,
                      quote(spec.name), spec.describe()),
          "add it to input [ ]");
    }
    for (const ModelConfig::Port& port : config_.outputs) {
      const TensorSpec* const spec = find(port.name, false);
      if (spec == nullptr || !check_type(port, *spec)) continue;
      if (std::ranges::count(config_.scattered_outputs, spec->name,
                             &ModelConfig::PlacedText::text) == 0) {
        check_dims(port, *spec, false);
      }
    }
    for (const ModelConfig::InnerPort& port : config_.state_outputs) {
      if (const TensorSpec* const spec = find(port.name, false)) check_inner(port, *spec);
    }
  }

 private:
  using Specs = std::map<std::string_view, const TensorSpec*>;

  const TensorSpec* find(const ModelConfig::PlacedText& name, bool is_input) {
    const Specs& specs = is_input ? inputs_ : outputs_;
    if (const auto found = specs.find(name.text); found != specs.end()) return found->second;
    findings_.error(
        is_input ? Rule::kUnexpectedInput : Rule::kBadModel, name.place,
        fmt::format("{} has no {} {}", file_, is_input ? "input" : "output", quote(name.text)),
        [&] {
          std::vector<std::string_view> names;
          for (const auto& entry : specs) names.push_back(entry.first);
          return suggest(name.text, names, "it has");
        });
    return nullptr;
  }

  void check_inner(const ModelConfig::InnerPort& port, const TensorSpec& spec) {
    check_type({.name = port.name, .dtype = port.dtype, .dtype_place = port.name.place}, spec,
               port.is_control ? "the control's type" : "data_type");
    if (!port.is_control || !spec.shape) return;
    const bool is_batched = config_.max_batch > 0;
    if (spec.shape->size() == (is_batched ? 2U : 1U) && size_or_any(spec.shape->back()) == 1)
      return;
    findings_.error(
        Rule::kShapeMismatch, port.name.place,
        fmt::format("the control {} is {} in {}", quote(spec.name), spec.describe_shape(), file_),
        is_batched ? "export the input as [-1, 1]" : "export the input as [1]");
  }

  void check_input(const ModelConfig::Port& port, const TensorSpec& spec) {
    if (port.optional && !spec.optional) {
      findings_.error(
          Rule::kBadModel, port.name.place,
          fmt::format("{} is optional, but {} has no initializer for it", quote(spec.name), file_),
          "remove optional: true");
    } else if (!port.optional && spec.optional) {
      findings_.error(Rule::kBadModel, port.name.place,
                      fmt::format("{} has an initializer for {}, so it is no required input", file_,
                                  quote(spec.name)),
                      config_.max_batch > 0 ? "leave the input out"
                                            : "leave the input out, or add optional: true");
    } else if (port.optional && config_.max_batch > 0) {
      findings_.error(Rule::kBadModel, port.name.place,
                      quote(spec.name) + " is optional, so the model cannot take batches",
                      "set max_batch_size: 0, or leave the input out");
    }
    if (!check_type(port, spec)) return;
    if (!port.is_ragged) return check_dims(port, spec, true);
    if (spec.shape && (spec.shape->size() != 1 || size_or_any(spec.shape->front()) != kAnySize)) {
      findings_.error(
          Rule::kShapeMismatch, port.dims_place,
          fmt::format("{} is ragged, but {} in {}", quote(spec.name), spec.describe_shape(), file_),
          "a ragged batch reaches the model flat, so export the input as [-1]");
    }
  }

  // Returns whether the model's input or output is a tensor at all.
  bool check_type(const ModelConfig::Port& port, const TensorSpec& spec,
                  std::string_view setting = "data_type") {
    if (!spec.kind.empty()) {
      findings_.error(Rule::kBadModel, port.name.place,
                      fmt::format("{} is a {} in {}, and Triton passes only tensors",
                                  quote(spec.name), spec.kind, file_),
                      "export it as a tensor, or list only the other outputs");
    } else if (port.dtype && !spec.takes(*port.dtype)) {
      findings_.error(Rule::kDtypeMismatch, port.dtype_place,
                      fmt::format("{} is {} in the config, but {} in {}", quote(spec.name),
                                  name_of(*port.dtype), name_of(spec.dtype.value()), file_),
                      fmt::format("change {}, or export the model again", setting));
    }
    return spec.kind.empty();
  }

  void check_dims(const ModelConfig::Port& port, const TensorSpec& spec, bool is_input) {
    if (!spec.shape || port.dims.empty()) return;
    const Shape& stated = port.inner_dims();
    const auto mismatch = [&](Hint help, Severity severity = Severity::kError) {
      findings_.add({Rule::kShapeMismatch, severity, port.dims_place,
                     fmt::format("{} is {}{} in the config, but {} in {}", quote(spec.name),
                                 config_.max_batch > 0 ? "a batch of " : "", format_shape(stated),
                                 spec.describe_shape(), file_),
                     std::move(help)});
    };
    Shape own(spec.shape->size());
    std::ranges::transform(*spec.shape, own.begin(), size_or_any);
    if (own.empty()) {
      if (std::ranges::count(stated, 1) != std::ssize(stated)) mismatch("write dims: [1]");
      return;
    }
    if (config_.max_batch > 0) {
      if (own[0] != kAnySize) {
        return mismatch("set max_batch_size: 0, or export the model with a dynamic first axis");
      }
      own.erase(own.begin());
    }
    // An input may fix an open size. An output is compared with the shape that onnxruntime infers,
    // in which a size that the file leaves open may be fixed.
    const auto agrees = [](int64_t size, int64_t wanted) {
      return size == wanted || wanted == kAnySize;
    };
    if (std::ranges::equal(stated, own, agrees)) {
      if (const auto axis = is_input ? std::nullopt : fixed_input_axis(stated, *spec.shape)) {
        mismatch(fmt::format(
                     "{} is open in an input too; if the output follows it, Triton needs -1 there",
                     quote(*axis)),
                 Severity::kWarning);
      }
      return;
    }
    if (own.empty()) return mismatch("write dims: [1] reshape { shape: [] }");
    if (!is_input && own.size() == stated.size()) {
      std::ranges::transform(own, stated, own.begin(), [](int64_t size, int64_t kept) {
        return size == kAnySize ? kept : size;
      });
    }
    const bool is_open = !is_input && std::ranges::count(own, kAnySize) > 0;
    mismatch(fmt::format("write {}: {}{}", port.reshape ? "the reshape's shape" : "dims",
                         format_shape(own),
                         is_open ? ", but in place of a -1 any size that onnxruntime infers" : ""));
  }

  // The name of an axis that `stated` fixes, though the output shares it with an input.
  std::optional<std::string> fixed_input_axis(const Shape& stated,
                                              std::span<const Dimension> declared) const {
    declared = declared.last(stated.size());
    for (size_t i = 0; i < stated.size(); ++i) {
      const auto* const name = std::get_if<std::string>(&declared[i]);
      if (stated[i] != kAnySize && name != nullptr && input_axes_.contains(*name)) return *name;
    }
    return std::nullopt;
  }

  const ModelConfig& config_;
  const Signature& model_;
  const std::string_view file_;
  Findings& findings_;
  Specs inputs_;
  Specs outputs_;
  std::set<std::string> input_axes_;
};

}  // namespace

void check_onnx_agreement(const ModelConfig& config, const Signature& model, std::string_view file,
                          Findings& findings) {
  OnnxAgreement(config, model, file, findings).check();
}

}  // namespace tenvert
