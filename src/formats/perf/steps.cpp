#include "formats/perf/steps.h"

#include <algorithm>
#include <map>
#include <string>

#include "formats/common/body.h"
#include "formats/perf/step_model.h"

namespace tenvert {
namespace {

// What steps must share to make one batch: their inputs, and the sizes of those.
std::map<std::string_view, std::string> step_layout(const JsonValue& step, const StepModel& model) {
  std::map<std::string_view, std::string> layout;
  for (const auto& [key, value] : step.members()) {
    std::string& sizes = layout[key.text()];
    const auto dims = model.dims(key.text());
    const JsonValue* const shape = value.find("shape");
    const JsonValue* const content = value.find("content");
    const JsonValue& list = content != nullptr ? *content : value;
    if (shape != nullptr && (!dims || std::ranges::count(*dims, kAnySize) > 0)) {
      sizes = compact_text(*shape);
    } else if (const JsonValue* const encoded = list.find("b64")) {
      sizes = std::to_string(encoded->text().size());
    } else {
      sizes = '[' + std::to_string(list.is_run() ? list.run().count : list.items().size()) + ']';
    }
  }
  return layout;
}

bool make_one_batch(std::span<const JsonValue> steps, const StepModel& model) {
  const auto first = step_layout(steps[0], model);
  return std::ranges::none_of(first,
                              [&](const auto& input) { return model.is_whole(input.first); }) &&
         std::ranges::all_of(
             steps, [&](const JsonValue& step) { return step_layout(step, model) == first; });
}

void judge_step_lists(JsonTree& tree, const JsonValue& body, const Judge& judge) {
  const JsonValue* const data = body.find(kStepLists[0]);
  if (!judge.verdicts.refuses(Topic::kPerfInput) || data == nullptr) return;
  const auto items = tree.expand(*data).items();
  const auto other = std::ranges::find_if(
      items, [&](const JsonValue& item) { return item.is_array() != items[0].is_array(); });
  if (other != items.end()) {
    report_for_perf(judge, Rule::kServerRejects, {kStepLists[0], other->offset()},
                    "a mix of steps and lists of steps", "put every step in a list, or none");
  }
  const JsonValue* const outputs = body.find(kStepLists[1]);
  const auto are_paired = [](const JsonValue& a, const JsonValue& b) {
    return a.items().size() == b.items().size();
  };
  if (outputs == nullptr || std::ranges::equal(items, tree.expand(*outputs).items(), are_paired))
    return;
  report_for_perf(judge, Rule::kElementCount, {kStepLists[1], outputs->offset()},
                  "validation_data that does not match data step for step",
                  "give each step its outputs");
}

}  // namespace

StepList list_steps(JsonTree& tree, const JsonValue& body, const ReadOptions& options) {
  const std::string key(steps_key(options.side));
  const JsonValue data = required_member(body, key, "");
  StepList list;
  for (const JsonValue& item : read_array(tree, data, key)) {
    const auto part = item.is_array() ? tree.expand(item).items() : std::span(&item, 1);
    list.steps.insert(list.steps.end(), part.begin(), part.end());
    if (item.is_array()) ++list.sequences;
  }
  if (list.steps.empty())
    refuse(Rule::kEmptyInput, {key, data.offset()}, key + " is empty", "add at least one step");
  return list;
}

void report_for_perf(const Judge& judge, Rule rule, const Place& place, const std::string& what,
                     const Hint& help) {
  judge.report(Topic::kPerfInput, rule, place, "", help, "Triton's perf_analyzer refuses " + what);
}

std::vector<JsonValue> open_steps(JsonTree& tree, const JsonValue& body,
                                  const ReadContext& context) {
  judge_step_lists(tree, body, context.judge());
  const StepModel model(context.options.expected, context.options.side);
  if (!model.is_known()) return {};
  const auto [steps, sequences] = list_steps(tree, body, context.options);
  if (steps.size() == 1 || make_one_batch(steps, model)) return {};
  const std::string_view key = steps_key(context.options.side);
  const auto own = std::ranges::find(body.members(), key, &JsonMember::name);
  std::vector<JsonValue> bodies;
  for (const JsonValue& step : steps) {
    JsonValue list = tree.make_array(step.offset(), {&step, 1});
    if (sequences > 0) list = tree.make_array(step.offset(), {&list, 1});
    std::vector<JsonMember> members = {{own->key, list}};
    // The first body stands for the rest of the file too.
    for (const JsonMember& member :
         body.members().first(bodies.empty() ? body.members().size() : 0)) {
      if (&member != &*own) members.push_back(member);
    }
    bodies.push_back(tree.make_object(step.offset(), members));
  }
  return bodies;
}

}  // namespace tenvert
