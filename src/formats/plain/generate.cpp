#include "formats/plain/generate.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "formats/common/body.h"

namespace tenvert {
namespace {

// The last open size takes what the fixed ones leave, and the other open ones are 1.
Shape generated_shape(const TensorSpec& spec, size_t count, const Place& place) {
  if (!spec.shape) return {static_cast<int64_t>(count)};
  Shape shape;
  std::optional<size_t> last_open;
  for (const Dimension& dimension : *spec.shape) {
    const int64_t size = size_or_any(dimension);
    const bool is_open = size == kAnySize;
    if (is_open) last_open = shape.size();
    shape.push_back(is_open ? 1 : size);
  }
  const size_t fixed = TensorType(DType::kUint8, shape, place).count();
  if (last_open && fixed > 0 && count % fixed == 0) {
    shape[*last_open] = static_cast<int64_t>(count / fixed);
  } else if (count != fixed) {
    refuse(
        Rule::kElementCount, place,
        fmt::format("{} cannot fill the shape {}", counted(count, "value"), spec.describe_shape()),
        fmt::format("send {}{}", last_open ? "a multiple of " : "", fixed));
  }
  return shape;
}

Node read_generated(JsonTree& tree, const TensorSpec& spec, const JsonValue& value,
                    const ReadContext& context) {
  Node node = {Invalid{}, value.offset()};
  const Place place = {spec.name, value.offset()};
  context.findings.attempt([&] {
    std::vector<JsonValue> cells;
    const Block block = flatten(tree, value, QuotedRuns::kAreStrings, cells);
    if (block.irregular || block.shape.size() > 1)
      refuse(Rule::kServerRejects, place, "/generate takes no nested lists", "send one flat list");
    const DType dtype = spec.dtype.value_or(infer_dtype(block.kinds));
    const size_t count = TensorType(dtype, block.shape, place).count();
    const TensorType type(dtype, generated_shape(spec, count, place), place);
    const CellDecoder decoder(tree, server_dialect(context.options.verdicts), context.findings);
    if (auto tensor = decoder.decode(cells, type, indexed_path(place.path, type)))
      node.value = std::move(*tensor);
  });
  return node;
}

// The server reads two keys itself.
bool has_its_type(const JsonMember& member, const Judge& judge) {
  const bool is_id = member.name() == "id";
  if (is_id ? member.value.is_string() : member.name() != "parameters" || member.value.is_object())
    return true;
  return judge.report(std::nullopt, Rule::kValueType, {member.name(), member.value.offset()},
                      fmt::format("{} as {}", member.value.describe(), quote(member.name())),
                      is_id ? "send a string, in quotes" : "send an object");
}

}  // namespace

Document read_generate_body(Role role, JsonTree& tree, const JsonValue& body,
                            const ReadContext& context) {
  Document document = {.role = role};
  const Expectation* const expected = context.options.expected;
  const Signature* const signature =
      expected != nullptr ? expected->for_document(document) : nullptr;
  const std::optional<SpecIndex> index =
      signature != nullptr ? std::optional(SpecIndex(*signature, role)) : std::nullopt;
  Struct tensors;
  std::set<std::string_view> names;
  std::vector<JsonMember> parameters;
  const auto take = [&](const JsonMember& member) {
    // Without a model, any list may be an input.
    const TensorSpec guessed = {.name = std::string(member.name())};
    const TensorSpec* const spec = index                     ? index->find(member.name())
                                   : member.value.is_array() ? &guessed
                                                             : nullptr;
    if (spec == nullptr) return parameters.push_back(member);
    if (!names.insert(member.name()).second) {
      return context.findings.error(Rule::kDuplicateField, {guessed.name, member.key.offset()},
                                    "the input " + quote(member.name()) + " is given twice",
                                    "remove one of the two");
    }
    tensors.push_back({guessed.name, read_generated(tree, *spec, member.value, context)});
  };
  for (const JsonMember& member : body.members()) {
    if (role == Role::kRequest && !has_its_type(member, context.judge())) continue;
    if (member.name() == "parameters" && member.value.is_object()) {
      std::ranges::for_each(member.value.members(), take);
    } else {
      take(member);
    }
  }
  if (role == Role::kRequest) {
    const JsonValue all(JsonKind::kObject, 0, parameters.data(), parameters.size());
    document.fields.push_back({FieldKind::kParameters, "parameters", read_parameters(all)});
  }
  document.root = {std::move(tensors), body.offset()};
  return document;
}

}  // namespace tenvert
