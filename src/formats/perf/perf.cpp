#include "formats/perf/perf.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <unordered_map>

#include "base/text.h"
#include "encoding/json/coercion.h"
#include "encoding/json/number_token.h"
#include "formats/common/body.h"
#include "formats/common/stored.h"
#include "formats/perf/step_model.h"
#include "formats/perf/steps.h"
#include "formats/perf/writer.h"
#include "models/signature_check.h"
#include "tensor/views.h"

namespace tenvert {
namespace {

constexpr std::array<std::string_view, 3> kValueKeys = {"content", "shape", "b64"};

// One input in one step.
struct StepValue {
  JsonValue content;  // a list, or a string of base64
  std::optional<Shape> shape;
};

Shape with_step_axis(size_t steps, Shape shape) {
  shape.insert(shape.begin(), static_cast<int64_t>(steps));
  return shape;
}

// The model's sizes for `count` values, if they fill them in one way.
std::optional<Shape> filled_dims(Shape dims, size_t count, const Place& place) {
  const auto open = std::ranges::find(dims, kAnySize);
  if (std::ranges::count(dims, kAnySize) > 1) return std::nullopt;
  if (open != dims.end()) *open = 1;
  const size_t fixed = TensorType(DType::kUint8, dims, place).count();
  if (fixed == 0 || (open != dims.end() ? count % fixed != 0 : count != fixed)) return std::nullopt;
  if (open != dims.end()) *open = static_cast<int64_t>(count / fixed);
  return dims;
}

// Base64 is cut into the model's own elements, whatever edits follow.
DTypeHints model_dtypes(const Document& document, const ReadContext& context) {
  ReadOptions options = context.options;
  options.expects_after_edits = false;
  return dtype_hints(document, {context.input, options, context.findings});
}

class StepReader {
 public:
  StepReader(JsonTree& tree, Document& document, const ReadContext& context)
      : tree_(tree),
        context_(context),
        model_(context.options.expected, context.options.side),
        hints_(model_dtypes(document, context)),
        reader_(node_reader(tree, kServerDialect, document, context)) {}

  Struct read(std::span<const JsonValue> steps, const std::string& key) {
    std::unordered_map<std::string_view, std::vector<StepValue>> by_name;
    for (size_t i = 0; i < steps.size(); ++i) {
      const Path path = item_path(key, i);
      if (steps[i].members().empty()) {
        refuse(Rule::kValueType, {path, steps[i].offset()},
               "expected an object of inputs, found " + steps[i].describe());
      }
      if (!check_unique_keys(steps[i], path, context_.findings)) return {};
      for (const JsonMember& input : steps[i].members()) {
        std::vector<StepValue>& values = by_name[input.name()];
        if (values.size() < i) required_member(steps[0], input.name(), item_path(key, 0));
        values.push_back(step_value(input.value, member_path(path, input.name())));
      }
      if (steps[i].members().size() == by_name.size()) continue;
      for (const JsonMember& input : steps[0].members())
        required_member(steps[i], input.name(), path);
    }
    Struct members;
    for (const JsonMember& input : steps[0].members()) {
      const std::string name(input.name());
      members.push_back({name, read_input(by_name[name], name)});
    }
    return members;
  }

 private:
  StepValue step_value(const JsonValue& value, const Path& path) {
    if (value.is_array()) return {value};
    const JsonValue* const encoded = value.find("b64");
    StepValue step = {encoded != nullptr ? *encoded : required_member(value, "content", path)};
    check_keys(value, kValueKeys, path, context_.findings);
    if (const JsonValue* const inner = base64_member(step.content))
      step.content = *inner;
    else if (encoded != nullptr)
      read_string(*encoded, path);
    else if (!step.content.is_array())
      read_array(tree_, step.content, path);
    if (const JsonValue* const shape = value.find("shape"))
      step.shape = read_integers(tree_, *shape, member_path(path, "shape"));
    return step;
  }

  // Steps of one shape are one tensor, and others a list.
  Node read_input(std::span<const StepValue> values, const std::string& name) {
    const size_t offset = values[0].content.offset();
    const auto dtype = stated_dtype(name);
    std::vector<Tensor> steps;
    for (const StepValue& value : values) {
      judge_list(value.content, dtype, name);
      Node node = value.content.is_string() ? read_bytes(value, name, dtype)
                                            : reader_.read(value.content, name);
      const Tensor* const tensor = node.get<Tensor>();
      if (tensor == nullptr) return node;
      const Place place = {name, value.content.offset()};
      const TensorType type(tensor->dtype(), step_shape(value, *tensor, name), place);
      require_value_count(type, type.count(), tensor->count(), place);
      steps.push_back(tensor->viewed_as(type));
    }
    if (steps.size() == 1 && model_.is_whole(name)) return {steps[0], offset};
    const Shape shape = steps[0].shape();
    if (std::ranges::any_of(steps, [&](const Tensor& step) { return step.shape() != shape; })) {
      List list;
      for (const Tensor& step : steps) list.items.push_back({step, offset});
      return {std::move(list), offset};
    }
    if (std::ranges::any_of(steps,
                            [&](const Tensor& step) { return step.dtype() != steps[0].dtype(); }))
      return read_together(values, shape, name);
    for (Tensor& step : steps) step = step.viewed_as({step.dtype(), with_step_axis(1, shape)});
    return {concatenated(std::move(steps)), offset};
  }

  Shape step_shape(const StepValue& value, const Tensor& values, const std::string& name) const {
    const Place place = {name, value.content.offset()};
    const Shape& given = value.shape && !value.content.is_string() ? *value.shape : values.shape();
    const auto dims = model_.dims(name);
    // Triton has no scalars, so a model's is sent with shape [1].
    const bool takes_dims =
        dims && given.size() == 1 && (!value.shape || (dims->empty() && given[0] == 1));
    if (!takes_dims) return given;
    if (std::ranges::count(*dims, kAnySize) > 0 &&
        context_.options.verdicts.refuses(Topic::kPerfInput)) {
      context_.findings.warn(
          Rule::kMissingField, place,
          "the model leaves a size open, so perf_analyzer needs this step's shape",
          R"(write it as {"content": [...], "shape": [...]}, unless perf_analyzer's command line has it)");
    }
    return filled_dims(*dims, values.count(), place).value_or(given);
  }

  void judge_list(const JsonValue& content, std::optional<DType> stated,
                  const std::string& name) const {
    if (!context_.options.verdicts.refuses(Topic::kPerfInput) || !content.is_array()) return;
    const auto judge = [&](Rule rule, const JsonValue& value, const std::string& what,
                           const Hint& help) {
      report_for_perf(context_.judge(), rule, {name, value.offset()}, what, help);
    };
    if (content.is_run() ? content.run().shape.size() > 1
                         : std::ranges::any_of(content.items(), &JsonValue::is_array))
      return judge(Rule::kValueType, content, "nested lists", "write one flat list");
    if (!stated || !(is_float(*stated) || is_integer(*stated))) return;
    const DType dtype = *stated;
    if (is_small_float(dtype)) {
      return judge(Rule::kUnsupportedDtype, content, fmt::format("{} as numbers", name_of(dtype)),
                   R"(send its bytes, as {"b64": ...})");
    }
    // perf_analyzer takes a float only with a point, and an integer only without one.
    std::optional<JsonValue> wrong;
    for_each_token(content.is_run() ? std::span(&content, 1) : content.items(),
                   [&](const JsonValue& value, size_t) {
                     if (!wrong && value.kind() == JsonKind::kNumber &&
                         is_integer_token(value.text()) == is_float(dtype))
                       wrong = value;
                   });
    if (!wrong) return;
    judge(Rule::kValueType, *wrong, fmt::format("{} as {}", wrong->text(), name_of(dtype)),
          is_float(dtype) ? fmt::format("write it with a point, as {}.0", wrong->text())
                          : "write it without a point or an exponent");
  }

  // One step may have whole numbers where another has fractions.
  Node read_together(std::span<const StepValue> values, const Shape& shape,
                     const std::string& name) {
    std::vector<JsonValue> lists(values.size());
    std::ranges::transform(values, lists.begin(), &StepValue::content);
    Node node = reader_.read_rows(
        JsonValue(JsonKind::kArray, lists[0].offset(), lists.data(), lists.size()), name, name);
    if (auto* const tensor = node.get<Tensor>()) {
      const TensorType type(tensor->dtype(), with_step_axis(lists.size(), shape));
      require_value_count(type, type.count(), tensor->count(), {name, node.offset});
      *tensor = tensor->viewed_as(type);
    }
    return node;
  }

  std::optional<DType> stated_dtype(const std::string& name) const {
    const auto wanted = hints_.by_path ? hints_.by_path(name) : std::nullopt;
    return wanted ? wanted : hints_.numbers;
  }

  // The bytes are the tensor's storage, in which each string follows its length.
  Node read_bytes(const StepValue& value, const std::string& name, std::optional<DType> dtype) {
    const Place place = {name, value.content.offset()};
    const SharedBytes bytes = SharedBytes::own(decode_base64(value.content, name));
    if (!dtype) return {untyped_bytes(bytes, value.shape, place)};
    if (is_text(*dtype)) return {read_length_prefixed(bytes, DType::kBytes, value.shape, place)};
    const auto count = static_cast<int64_t>(bytes.view.size() / item_size(*dtype));
    const TensorType type(*dtype, value.shape.value_or(Shape{count}), place);
    return {read_block(bytes, type, place, context_.options)};
  }

  // Without a dtype, bytes are strings if their length prefixes add up. Any other bytes are left as
  // one string.
  Tensor untyped_bytes(const SharedBytes& bytes, const std::optional<Shape>& shape,
                       const Place& place) const {
    std::optional<Tensor> strings;
    if (bytes.view.find_first_not_of('\0') != Bytes::npos) {
      Findings().attempt(
          [&] { strings = read_length_prefixed(bytes, DType::kBytes, shape, place); });
    }
    if (strings) return *strings;
    context_.findings.warn(Rule::kReinterpreted, place,
                           "base64 states no dtype, so each step is read as one string of bytes",
                           Hint("give the dtype with {} or {}, as in {}", Flag::kSignature,
                                Flag::kDtype, Option{Flag::kDtype, "float16"}));
    return Tensor::of_text({DType::kBytes, {}}, {bytes.view}, bytes.owner);
  }

  JsonTree& tree_;
  const ReadContext& context_;
  const StepModel model_;
  const DTypeHints hints_;
  NodeReader reader_;
};

// perf_analyzer reads the expected outputs along with the inputs, and checks them against the
// model.
void check_validation_data(JsonTree& tree, const JsonValue& body, const ReadContext& context) {
  ReadOptions options = context.options;
  options.side = Role::kResponse;
  const std::string key(steps_key(options.side));
  for (const JsonValue& step : list_steps(tree, body, options).steps) {
    Document outputs = {.role = options.side};
    const ReadContext own = {context.input, options, context.findings};
    outputs.root = {StepReader(tree, outputs, own).read({&step, 1}, key), step.offset()};
    check_signature(outputs, *options.expected, context.findings);
  }
}

Document read_steps(JsonTree& tree, const JsonValue& body, const ReadContext& context) {
  Document document = {.role = context.options.side};
  const std::string key(steps_key(context.options.side));
  const auto [steps, sequences] = list_steps(tree, body, context.options);
  keep_other_members(tree, body, kStepLists, document, context.findings);
  for (const std::string_view other : kStepLists) {
    if (other != key && body.find(other) != nullptr) document.add_dropped_field(other);
  }
  if (key == kStepLists[0] && body.find(kStepLists[1]) != nullptr &&
      context.options.expected != nullptr && context.options.verdicts.refuses(Topic::kPerfInput))
    check_validation_data(tree, body, context);
  if (sequences > 0) document.add_dropped_field("sequences", std::to_string(sequences));
  document.root = {StepReader(tree, document, context).read(steps, key), body.find(key)->offset()};
  return document;
}

// Many other bodies have a key "data", so all of the first step has to fit.
bool probe_steps(const JsonValue& body) {
  const JsonValue* const data = body.find("data");
  std::optional<JsonValue> step = data != nullptr ? data->first_item() : std::nullopt;
  if (step && step->is_array()) step = step->first_item();
  if (!step) return false;
  const auto is_side = [](const JsonMember& one) {
    return std::ranges::count(kStepLists, one.name()) > 0;
  };
  const auto is_bytes = [](const JsonMember& input) {
    return base64_member(input.value) != nullptr;
  };
  const auto is_input = [](const JsonMember& input) {
    const JsonValue* const content = input.value.find("content");
    const auto item = input.value.first_item();
    return input.value.is_run()
               ? input.value.run().shape.size() == 1
               : (item && item->is_scalar()) || input.value.find("b64") != nullptr ||
                     (content != nullptr && !content->is_scalar());
  };
  return std::ranges::all_of(body.members(), is_side) &&
         std::ranges::all_of(step->members(), is_input) &&
         !std::ranges::all_of(step->members(), is_bytes);
}

}  // namespace

constexpr Schema kPerfAnalyzer = {
    .name = "perf-analyzer",
    .description =
        "The --input-data of Triton's perf_analyzer: a step for each row, if the model batches",
    .role = Role::kRequest,
    .capabilities = {Layout::kNamed,
                     kBasicDTypes | kTextDTypes | DTypeSet{DType::kFloat16, DType::kBfloat16},
                     {FieldKind::kJsonMember}},
    .states_no_dtypes = true,
    .fits_json = probe_steps,
    .json = JsonCodec{.read = read_steps,
                      .write = write_input_data,
                      .steps = StepsCodec{kStepLists[0], open_steps, write_steps}},
};

}  // namespace tenvert
