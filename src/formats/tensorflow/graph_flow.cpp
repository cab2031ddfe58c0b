#include "formats/tensorflow/graph_flow.h"

#include <algorithm>
#include <array>

#include "base/limits.h"
#include "base/text.h"

namespace tenvert::tf {
namespace {

constexpr size_t kMostSteps = 20'000'000;
constexpr size_t kStepsForFrame = 100;

enum class Passing { kWhole, kSliced, kConditional };

// An operation whose output has the elements of one input.
struct PassThrough {
  Bytes kind;
  Passing passing = Passing::kWhole;
  size_t input = 0;
};

constexpr std::array kPassThroughs = std::to_array<PassThrough>({
    {"Identity"},
    {"StopGradient"},
    {"PlaceholderWithDefault"},
    {"EnsureShape"},
    {"Reshape"},
    {"Squeeze"},
    {"ExpandDims"},
    {"StridedSlice", Passing::kSliced},
    {"Slice", Passing::kSliced},
    {"GatherV2", Passing::kSliced},
    {"Unpack", Passing::kSliced},
    // tf.map_fn
    {"TensorListFromTensor"},
    {"TensorListGetItem"},
    // tf.map_fn and tf.cond of TensorFlow 1
    {"Enter"},
    {"TensorArrayScatterV3", Passing::kWhole, 2},
    {"TensorArrayReadV3", Passing::kWhole, 2},
    {"Switch", Passing::kConditional},
});

bool is_loop(Bytes kind) { return kind == "While" || kind == "StatelessWhile"; }
bool is_if(Bytes kind) { return kind == "If" || kind == "StatelessIf"; }
bool is_case(Bytes kind) { return kind == "Case" || kind == "StatelessCase"; }
bool is_branching(Bytes kind) { return is_if(kind) || is_case(kind); }

std::optional<PassThrough> as_pass_through(const Operation& operation, size_t output) {
  if (operation.kind == "IdentityN") return PassThrough{operation.kind, Passing::kWhole, output};
  if (operation.kind == "Pack" && operation.inputs.size() == 1) return PassThrough{operation.kind};
  const auto* const found = std::ranges::find(kPassThroughs, operation.kind, &PassThrough::kind);
  return found != kPassThroughs.end() ? std::optional(*found) : std::nullopt;
}

// Sets the operation and the output that `value` names in the origin's frame.
void locate(Bytes value, Origin& origin) {
  const size_t first = value.find(':');
  const size_t last = value.rfind(':');
  const GraphBody& body = *origin.frame->body;
  const auto found = body.operation_index.find(value.substr(0, first));
  origin.operation =
      found != body.operation_index.end() ? &body.operations[found->second] : nullptr;
  origin.output = first != last ? value.substr(first + 1, last - first - 1) : "";
  origin.index = first != Bytes::npos ? to_integer<size_t>(value.substr(last + 1)).value_or(0) : 0;
}

}  // namespace

Flow::Flow(Graph& graph, std::span<const std::string> fed)
    : graph_(graph), top_{.body = &graph.top()} {
  for (size_t i = 0; i < fed.size(); ++i) {
    Origin origin = {&top_};
    locate(fed[i], origin);
    if (origin.operation != nullptr) fed_[{origin.operation, origin.index}] = i;
  }
}

std::optional<size_t> Flow::fed_index(const Origin& origin) const {
  const auto found = fed_.find({origin.operation, origin.index});
  return found != fed_.end() ? std::optional(found->second) : std::nullopt;
}

Origin Flow::trace(Frame& frame, Bytes value) {
  Origin origin = {.frame = &frame, .is_conditional = frame.is_conditional};
  while (true) {
    spend(1);
    const auto& arguments = origin.frame->body->argument_index;
    if (const auto argument = arguments.find(value); argument != arguments.end()) {
      if (argument->second >= origin.frame->arguments.size()) return {};
      value = origin.frame->arguments[argument->second];
      origin.frame = origin.frame->caller;
      continue;
    }
    locate(value, origin);
    if (origin.operation == nullptr || fed_index(origin)) return origin;
    const Operation& operation = *origin.operation;
    if (const auto pass = as_pass_through(operation, origin.index)) {
      if (pass->input >= operation.inputs.size()) return {};
      value = operation.inputs[pass->input];
      origin.is_sliced = origin.is_sliced || pass->passing == Passing::kSliced;
      origin.is_conditional = origin.is_conditional || pass->passing == Passing::kConditional;
      continue;
    }
    if (is_loop(operation.kind) || is_branching(operation.kind)) return origin;
    const std::vector<Frame*> called = callees(*origin.frame, operation);
    if (called.empty() || origin.index >= called[0]->body->results.size()) return origin;
    origin.frame = called[0];
    value = called[0]->body->results[origin.index];
  }
}

std::vector<Bytes> Flow::called_names(const Operation& operation) {
  const Bytes kind = operation.kind;
  if (kind == "PartitionedCall" || kind == "StatefulPartitionedCall" || kind == "BatchFunction") {
    return operation.functions("f");
  }
  if (is_loop(kind)) return operation.functions("body");
  if (is_case(kind)) return operation.functions("branches");
  if (is_if(kind)) {
    std::vector<Bytes> names = operation.functions("then_branch");
    std::ranges::copy(operation.functions("else_branch"), std::back_inserter(names));
    return names;
  }
  return graph_.function(kind) != nullptr ? std::vector{kind} : std::vector<Bytes>();
}

std::vector<Frame*> Flow::callees(Frame& frame, const Operation& operation) {
  // A branching operation's first input chooses the branch.
  const bool branches = is_branching(operation.kind);
  if (frame.depth == kMaxMessageDepth || (branches && operation.inputs.empty())) return {};
  std::vector<Frame*> frames;
  for (const Bytes name : called_names(operation)) {
    const GraphBody* const body = graph_.function(name);
    if (body == nullptr) continue;
    std::unique_ptr<Frame>& callee = frame.callees[{&operation, body}];
    if (!callee) {
      spend(kStepsForFrame + body->operations.size());
      callee = std::make_unique<Frame>(Frame{body, &frame,
                                             std::span(operation.inputs).subspan(branches ? 1 : 0),
                                             frame.depth + 1, frame.is_conditional || branches});
    }
    frames.push_back(callee.get());
  }
  return frames;
}

void Flow::spend(size_t steps) {
  steps_ += steps;
  if (steps_ <= kMostSteps) return;
  refuse(Rule::kLimit, {},
         "following the model's inputs through its graph takes over " + counted(kMostSteps, "step"),
         "the graph may have a cycle; export the model again");
}

}  // namespace tenvert::tf
