#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "formats/oip/oip.h"
#include "formats/oip/parts.h"

namespace tenvert::oip {
namespace {

const JsonValue* parameter(const JsonValue& tensor, std::string_view key) {
  const JsonValue* const parameters = tensor.find("parameters");
  return parameters != nullptr ? parameters->find(key) : nullptr;
}

// Whether `holds` is true of any object under inputs or outputs.
template <class Predicate>
bool any_tensor(const JsonValue& body, Predicate holds) {
  const auto any_under = [&](std::string_view key) {
    const JsonValue* const tensors = body.find(key);
    return tensors != nullptr && std::ranges::any_of(tensors->items(), holds);
  };
  return any_under("inputs") || any_under("outputs");
}

class BodyReader {
 public:
  BodyReader(JsonTree& tree, const ReadContext& context)
      : tree_(tree), context_(context), findings_(context.findings), payload_(context.payload) {}

  Document read(const JsonValue& body, Role role) && {
    const std::string key(tensors_key(role));
    const JsonValue tensors = required_member(body, key, "");
    findings_.attempt([&] { read_fields(body, role); });
    Struct members;
    for (const JsonValue& tensor : read_array(tree_, tensors, key)) {
      Member member = {"", {Invalid{}, tensor.offset()}};
      findings_.attempt([&] { read_tensor(tensor, item_path(key, members.size()), member); });
      members.push_back(std::move(member));
    }
    check_names(members, context_);
    if (!payload_.view.empty() && !findings_.has_errors()) {
      findings_.error(Rule::kElementCount, {},
                      fmt::format("{} of binary data belong to no tensor",
                                  counted(payload_.view.size(), "byte")),
                      "check each binary_data_size");
    }
    document_.root = {std::move(members), tensors.offset()};
    return std::move(document_);
  }

 private:
  void read_fields(const JsonValue& body, Role role) {
    constexpr std::array<std::string_view, 6> kKeys = {"outputs",       "id",         "model_name",
                                                       "model_version", "parameters", "inputs"};
    keep_other_members(tree_, body, std::span(kKeys).first(role == Role::kRequest ? 6 : 5),
                       document_, findings_);
    for (const auto [key, kind, is_number] : kOipRequest.slots) {
      const bool is_id = kind == FieldKind::kId;
      const JsonValue* const value =
          is_id ? optional_member(body, key, "", context_) : body.find(key);
      if (value == nullptr) continue;
      document_.set_field(kind, key,
                          is_id ? read_string(*value, key) : read_name(*value, key, context_));
    }
    keep_parameters(body, FieldKind::kParameters, "parameters", "");
    const JsonValue* const outputs =
        role == Role::kRequest ? optional_member(body, "outputs", "", context_) : nullptr;
    if (outputs == nullptr) return;
    size_t index = 0;
    for (const JsonValue& item : read_array(tree_, *outputs, "outputs")) {
      const Path path = item_path("outputs", index++);
      const JsonValue output = without_repeats(tree_, item, path, context_.judge());
      const std::string name = name_in(output, path);
      check_known_keys(output, std::to_array<std::string_view>({"name", "parameters"}), path,
                       context_.judge());
      document_.fields.push_back({FieldKind::kRequestedOutput, "outputs", name});
      keep_parameters(output, FieldKind::kOutputParameters, name, path);
    }
  }

  static std::string name_in(const JsonValue& object, const Path& path) {
    return read_string(required_member(object, "name", path), member_path(path, "name"));
  }

  void keep_parameters(const JsonValue& owner, FieldKind kind, const std::string& name,
                       const Path& owner_path) {
    const JsonValue* const parameters = optional_member(owner, "parameters", owner_path, context_);
    if (parameters == nullptr) return;
    const Path path = member_path(owner_path, "parameters");
    if (!parameters->is_object()) {
      refuse(Rule::kValueType, {path, parameters->offset()},
             "expected an object, found " + parameters->describe());
    }
    const JsonValue kept = without_repeats(tree_, *parameters, path, context_.judge());
    Node node = read_parameters(kept);
    Struct& members = *node.get<Struct>();
    for (size_t i = 0; i < members.size(); ++i)
      members[i].node.offset = kept.members()[i].value.offset();
    std::erase_if(members, [](const Member& member) { return member.name == kBinarySize; });
    if (!members.empty()) document_.fields.push_back({kind, name, std::move(node)});
  }

  void read_tensor(const JsonValue& item, const Path& position, Member& member) {
    // The tensor's block is taken first, so that a fault here does not shift the later blocks.
    const auto block = take_block(item, position);
    member.name = name_in(item, position);
    const JsonValue tensor = without_repeats(tree_, item, member.name, context_.judge());
    member.name = name_in(tensor, position);
    check_known_keys(
        tensor,
        std::to_array<std::string_view>({"name", "shape", "datatype", "parameters", "data"}),
        member.name, context_.judge());
    keep_parameters(tensor, FieldKind::kTensorParameters, member.name, member.name);
    if (const JsonValue* const data = tensor.find("data"))
      member.node.values_offset = data->offset();
    const bool is_shared = parameter(tensor, kSharedMemory) != nullptr;
    if (auto values = read_rest_tensor(tree_, tensor, member.name, {block, is_shared}, context_))
      member.node.value = std::move(*values);
  }

  std::optional<SharedBytes> take_block(const JsonValue& tensor, const Path& path) {
    const JsonValue* const declared = parameter(tensor, kBinarySize);
    if (declared == nullptr) return std::nullopt;
    const Place place = {member_path(path, "parameters.binary_data_size"), declared->offset()};
    context_.judge().require(
        Topic::kBinaryData, Rule::kServerRejects, place, "binary data after the JSON",
        Hint("send plain JSON, or the gRPC message ({})", Option{Flag::kOutput, "FILE.pb"}));
    const auto size = to_integer<uint64_t>(declared->text());
    if (!size || declared->is_string()) {
      refuse(Rule::kValueType, place,
             "expected a number of bytes as binary_data_size, found " + declared->describe());
    }
    if (*size > payload_.view.size()) {
      refuse(Rule::kTruncated, place,
             fmt::format("the tensor needs {} after the JSON, found {}", counted(*size, "byte"),
                         with_commas(payload_.view.size())),
             "save the whole body, in binary mode");
    }
    return std::exchange(payload_, payload_.slice(*size)).slice(0, *size);
  }

  JsonTree& tree_;
  const ReadContext& context_;
  Findings& findings_;
  SharedBytes payload_;
  Document document_;
};

}  // namespace

Document read_rest(Role role, JsonTree& tree, const JsonValue& body, const ReadContext& context) {
  return BodyReader(tree, context).read(body, role);
}

bool is_protojson(const JsonValue& body) {
  constexpr std::array kOwnKeys = {"rawInputContents", "raw_input_contents", "rawOutputContents",
                                   "raw_output_contents", "modelName"};
  const auto has_key = [&](std::string_view key) { return body.find(key) != nullptr; };
  const auto has_data = [](const JsonValue& tensor) { return tensor.find("data") != nullptr; };
  const auto has_contents = [](const JsonValue& tensor) {
    return tensor.find("contents") != nullptr;
  };
  return !any_tensor(body, has_data) &&
         (std::ranges::any_of(kOwnKeys, has_key) || any_tensor(body, has_contents));
}

bool announces_binary(const JsonValue& body) {
  return any_tensor(
      body, [](const JsonValue& tensor) { return parameter(tensor, kBinarySize) != nullptr; });
}

}  // namespace tenvert::oip
