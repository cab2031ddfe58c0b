#include <fmt/format.h>

#include "base/text.h"
#include "formats/common/body.h"
#include "servers/body.h"
#include "servers/parameters.h"
#include "servers/values.h"

namespace tenvert {
namespace {

// The last open size takes what the fixed ones leave, and the other open ones are 1.
Shape generated_shape(const ServerChecker& checker, const TensorSpec& spec, size_t count,
                      const Place& place) {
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
    checker.refuse(
        {Rule::kElementCount, place,
         fmt::format("{} for the shape {}", counted(count, "value"), spec.describe_shape()),
         fmt::format("send {}{}", last_open ? "a multiple of " : "", fixed)});
  }
  return shape;
}

Node read_generated(const Body& body, const TensorSpec& spec, const JsonValue& value) {
  Node node = {Invalid{}, value.offset()};
  const Place place = {spec.name, value.offset()};
  body.checker.findings.attempt([&] {
    std::vector<JsonValue> cells;
    const Block block = flatten(body.tree, value, QuotedRuns::kAreStrings, cells);
    if (block.irregular || block.shape.size() > 1) {
      body.checker.refuse(
          {Rule::kServerRejects, place, "nested lists at /generate", "send one flat list"});
    }
    const DType dtype = spec.dtype.value_or(infer_dtype(block.kinds));
    if (!body.checker.check_json_dtype(dtype, name_of(dtype), place)) return;
    const size_t count = TensorType(dtype, block.shape, place).count();
    const TensorType type(dtype, generated_shape(body.checker, spec, count, place), place);
    if (auto tensor = read_as_server(body.checker, body.tree, cells, type, spec.name))
      node.value = std::move(*tensor);
  });
  return node;
}

}  // namespace

Document read_generate_body(const Body& body, Role role) {
  Document document = {.role = role};
  const Signature* const signature = body.signature(document);
  const std::optional<SpecIndex> index =
      signature != nullptr ? std::optional(SpecIndex(*signature, role)) : std::nullopt;
  Struct tensors;
  std::vector<JsonMember> parameters;
  const auto take = [&](const JsonMember& member) {
    // Without a model, any list may be an input.
    const TensorSpec guessed = {.name = std::string(member.name())};
    const TensorSpec* const spec = index                     ? index->find(member.name())
                                   : member.value.is_array() ? &guessed
                                                             : nullptr;
    if (spec == nullptr) return parameters.push_back(member);
    tensors.push_back({guessed.name, read_generated(body, *spec, member.value)});
  };
  for (const JsonMember& member : body.value.members()) {
    if (member.name() == "parameters" && member.value.is_object()) {
      std::ranges::for_each(member.value.members(), take);
    } else {
      take(member);
    }
  }
  if (role == Role::kRequest) {
    const JsonValue all(JsonKind::kObject, 0, parameters.data(), parameters.size());
    check_parameters(body.checker, all, ParameterOwner::kRequest, "", false);
    document.fields.push_back({FieldKind::kParameters, "parameters", read_parameters(all)});
  }
  document.root = {std::move(tensors), body.value.offset()};
  return document;
}

}  // namespace tenvert
