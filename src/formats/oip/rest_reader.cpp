#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "encoding/json/long_text.h"
#include "formats/common/stored.h"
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
    const std::string key = role == Role::kRequest ? "inputs" : "outputs";
    const JsonValue tensors = required_member(body, key, "");
    findings_.attempt([&] { read_fields(body, role); });
    Struct members;
    for (const JsonValue& tensor : read_array(tree_, tensors, key)) {
      Member member = {"", {Invalid{}, tensor.offset()}};
      findings_.attempt([&] { read_tensor(tensor, item_path(key, members.size()), member); });
      members.push_back(std::move(member));
    }
    check_names(members, findings_);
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
      if (const JsonValue* const value = body.find(key)) {
        document_.set_field(kind, key, read_string(*value, std::string(key)));
      }
    }
    keep_parameters(body, FieldKind::kParameters, "parameters", "");
    const JsonValue* const outputs = role == Role::kRequest ? body.find("outputs") : nullptr;
    if (outputs == nullptr) return;
    size_t index = 0;
    for (const JsonValue& output : read_array(tree_, *outputs, "outputs")) {
      const Path path = item_path("outputs", index++);
      const std::string name =
          read_string(required_member(output, "name", path), member_path(path, "name"));
      check_keys(output, std::to_array<std::string_view>({"name", "parameters"}), path, findings_);
      document_.fields.push_back({FieldKind::kRequestedOutput, "outputs", name});
      keep_parameters(output, FieldKind::kOutputParameters, name, path);
    }
  }

  void keep_parameters(const JsonValue& owner, FieldKind kind, const std::string& name,
                       const Path& path) {
    const JsonValue* const parameters = owner.find("parameters");
    if (parameters == nullptr) return;
    if (!parameters->is_object()) {
      refuse(Rule::kValueType, {member_path(path, "parameters"), parameters->offset()},
             "expected an object, found " + parameters->describe());
    }
    check_unique_keys(*parameters, member_path(path, "parameters"), findings_);
    Node node = tenvert::read_parameters(*parameters);
    Struct& members = *node.get<Struct>();
    std::erase_if(members, [](const Member& member) { return member.name == kBinarySize; });
    if (!members.empty()) document_.fields.push_back({kind, name, std::move(node)});
  }

  void read_tensor(const JsonValue& tensor, const Path& position, Member& member) {
    // Its block is taken first, so that a fault here does not shift the later ones.
    const auto block = take_block(tensor, position);
    member.name =
        read_string(required_member(tensor, "name", position), member_path(position, "name"));
    const Path path = member.name;
    check_keys(tensor,
               std::to_array<std::string_view>({"name", "shape", "datatype", "parameters", "data"}),
               path, findings_);
    keep_parameters(tensor, FieldKind::kTensorParameters, member.name, path);
    const JsonValue datatype = required_member(tensor, "datatype", path);
    const Place at_datatype = {member_path(path, "datatype"), datatype.offset()};
    const DType dtype =
        dtype_named(kDatatypes, read_string(datatype, at_datatype.path), at_datatype);
    const JsonValue shape = required_member(tensor, "shape", path);
    const Place at_shape = {member_path(path, "shape"), shape.offset()};
    const TensorType type(dtype, read_integers(tree_, shape, at_shape.path), at_shape);
    const Place place = {path, tensor.offset()};
    if (parameter(tensor, kSharedMemory) != nullptr) refuse_shared_memory(place);
    if (!block) {
      if (auto values =
              read_data(required_member(tensor, "data", path), type, member_path(path, "data"))) {
        member.node.value = std::move(*values);
        warn_of_refused_dtypes({Struct{member}}, kRawOnlyDTypes, "Triton", findings_);
      }
    } else if (tensor.find("data") == nullptr) {
      member.node.value = read_block(*block, type, place, context_.options);
    } else {
      refuse(Rule::kWrongField, place, "the tensor has both data and binary_data_size",
             "keep one of them");
    }
  }

  std::optional<SharedBytes> take_block(const JsonValue& tensor, const Path& path) {
    const JsonValue* const declared = parameter(tensor, kBinarySize);
    if (declared == nullptr) return std::nullopt;
    const Place place = {member_path(path, "parameters.binary_data_size"), declared->offset()};
    const auto size = to_integer<uint64_t>(declared->text());
    if (!size)
      refuse(Rule::kValueType, place, "expected a number of bytes, found " + declared->describe());
    if (*size > payload_.view.size()) {
      refuse(Rule::kTruncated, place,
             fmt::format("the tensor needs {} after the JSON, found {}", counted(*size, "byte"),
                         with_commas(payload_.view.size())),
             "save the whole body, in binary mode");
    }
    return std::exchange(payload_, payload_.slice(*size)).slice(0, *size);
  }

  std::optional<Tensor> read_data(const JsonValue& data, const TensorType& type, const Path& path) {
    const Place place = {path, data.offset()};
    if (!data.is_array()) {
      refuse(Rule::kValueType, place, "data must be an array, found " + data.describe(),
             "put even a single value in [ ]");
    }
    std::vector<JsonValue> cells;
    auto values = is_text(type.dtype()) ? read_long_text(tree_, data) : std::nullopt;
    const Block block =
        values ? Block{values->shape()} : flatten(tree_, data, QuotedRuns::kAreStrings, cells);
    if (block.irregular) throw DataError(ragged_finding(*block.irregular, path));
    const TensorType nested(type.dtype(), block.shape, place);
    require_value_count(type, type.count(), nested.count(), place);
    if (nested.ndim() > 1 && nested.count() > 0 && nested != type) {
      findings_.warn(Rule::kNonstandardJson, place,
                     fmt::format("the shape is {}, but the data is nested as {}",
                                 format_shape(type.shape()), format_shape(nested.shape())),
                     "the values are read in order, as Triton does; write them as one flat list");
    }
    if (!values)
      values = CellDecoder(tree_, kServerDialect, findings_)
                   .decode(cells, nested, indexed_path(path, nested));
    return values ? std::optional(values->viewed_as(type)) : std::nullopt;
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
