#include "servers/oip_tensor.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "encoding/json/long_text.h"
#include "encoding/json/number_reader.h"
#include "formats/common/oip_datatypes.h"
#include "formats/common/stored.h"
#include "models/signature_check.h"
#include "servers/oip_json.h"
#include "servers/values.h"

namespace tenvert {
namespace {

class OipTensorReader {
 public:
  OipTensorReader(const Body& body, Role role, SharedBytes& payload)
      : body_(body), checker_(body.checker), json_(body, role), role_(role), payload_(payload) {}

  void read(const JsonValue& tensor, const Path& position, Member& member) {
    // Its block is taken first, so that a fault here does not shift the later ones.
    const auto block = take_block(tensor, position);
    member.name =
        json_.text(json_.required(tensor, "name", position), member_path(position, "name"));
    const Path& path = member.name;
    const Place place = {path, tensor.offset()};
    checker_.check_keys(
        tensor,
        std::to_array<std::string_view>({"name", "shape", "datatype", "parameters", "data"}), path);
    const JsonValue parameters = json_.parameters_of(tensor, ParameterOwner::kInput, path);
    const JsonValue& datatype = json_.required(tensor, "datatype", path);
    const Place at_datatype = {member_path(path, "datatype"), datatype.offset()};
    const DType dtype = read_datatype(datatype, at_datatype);
    const Shape shape =
        read_sizes(json_.required(tensor, "shape", path), member_path(path, "shape"));
    const bool is_shared = parameters.find("shared_memory_region") != nullptr &&
                           !checker_.server.refuses(Topic::kSharedMemory);
    if ((is_shared && block) || ((is_shared || block) && tensor.find("data") != nullptr)) {
      checker_.refuse({Rule::kWrongField, place, "a tensor with values in two places",
                       "keep one of data, binary_data_size and shared_memory_region"});
    }
    if (is_shared) return check_shared_tensor({dtype, shape, place}, place);
    if (block) {
      const TensorType type = type_of(dtype, shape, block->view.size() / item_size(dtype), place);
      member.node.value = read_block(*block, type, place, body_.context.options);
    } else if (checker_.check_json_dtype(dtype, datatype.text(), at_datatype)) {
      const JsonValue& data = json_.required(tensor, "data", path);
      if (auto values = read_data(data, dtype, shape, member_path(path, "data"))) {
        const JsonValue* const content_type = parameters.find("content_type");
        if (content_type != nullptr && content_type->text() == "base64" && is_text(dtype))
          check_base64(*values, place);
        member.node.value = std::move(*values);
      }
    }
  }

 private:
  DType read_datatype(const JsonValue& datatype, const Place& place) const {
    const std::string name = json_.text(datatype, place.path);
    const auto* const row = std::ranges::find_if(oip::kDatatypes, [&](const DTypeName& each) {
      return lowercase(each.name) == lowercase(name);
    });
    if (row == oip::kDatatypes.end()) return dtype_named(oip::kDatatypes, name, place);
    if (row->name != name) {
      checker_.report(Topic::kLowerCaseDatatype,
                      {Rule::kUnknownDtype, place, "the datatype " + quote(name),
                       fmt::format("write it in capitals, as {}", row->name)});
    }
    return row->dtype;
  }

  Shape read_sizes(const JsonValue& sizes, const Path& path) const {
    Shape shape;
    for (const JsonValue& item : json_.array(sizes, path)) {
      const std::string_view word = item.kind() != JsonKind::kBool ? trim(item.text())
                                    : is_true(&item)               ? "1"
                                                                   : "0";
      int64_t size = 0;
      const auto remark = convert_token(word, false, DType::kInt64, reinterpret_cast<char*>(&size));
      const bool is_loose = remark || item.kind() != JsonKind::kNumber;
      if (remark.value_or(Remark::kWholeFloat) != Remark::kWholeFloat ||
          (is_loose && checker_.server.refuses(Topic::kLooseSize)) ||
          (size < 0 && checker_.server.refuses(Topic::kOpenSize))) {
        json_.refuse_value(item, item_path(path, shape.size()), "the size itself, as in [1, 3]",
                           Rule::kBadShape);
      }
      shape.push_back(size);
    }
    return shape;
  }

  // NumPy works out one negative size from the count.
  TensorType type_of(DType dtype, Shape shape, size_t count, const Place& place) const {
    const auto is_open = [](int64_t size) { return size < 0; };
    const auto open = std::ranges::find_if(shape, is_open);
    if (open == shape.end()) return {dtype, std::move(shape), place};
    const std::string stated = format_shape(shape);
    *open = 1;
    const size_t rest =
        std::ranges::any_of(shape, is_open) ? 0 : TensorType(dtype, shape, place).count();
    if (rest == 0 || count % rest != 0) {
      checker_.refuse({Rule::kBadShape, place,
                       fmt::format("the shape {} for {}", stated, counted(count, "value")),
                       "state every size"});
    }
    *open = static_cast<int64_t>(count / rest);
    return {dtype, std::move(shape), place};
  }

  TensorType type_holding(DType dtype, const Shape& shape, size_t count, const Place& place) const {
    TensorType type = type_of(dtype, shape, count, place);
    if (type.count() != count) {
      checker_.refuse(
          {Rule::kElementCount, place,
           fmt::format("{} for the shape {}", counted(count, "value"), format_shape(shape)),
           fmt::format("send {}, or correct the shape", with_commas(type.count()))});
    }
    return type;
  }

  // Its values are not in the file, but its type can be checked.
  void check_shared_tensor(const TensorType& type, const Place& place) const {
    const Signature* const signature = body_.signature({});
    const TensorSpec* const spec =
        signature != nullptr ? SpecIndex(*signature, role_).find(place.path.text()) : nullptr;
    if (spec == nullptr) return;
    const Tensor unread(type, [](size_t, size_t, char*) {});
    check_signature({.root = {Struct{{place.path.text(), {unread, place.offset}}}}},
                    {{.inputs = {*spec}, .max_batch = signature->max_batch}}, checker_.findings);
  }

  void check_base64(const Tensor& texts, const Place& place) const {
    const auto stays_encoded = [](std::string_view text) {
      const auto bytes = base64_decode(text);
      return !bytes || base64_encode(*bytes) != text;
    };
    if (const auto at = find_element<std::string_view>(texts, stays_encoded)) {
      checker_.report(
          Topic::kUrlSafeBase64,
          {Rule::kValueType, place, fmt::format("string {} as base64", *at),
           "send padded base64 with + and /, on one line", "hands it to the model undecoded"});
    }
  }

  std::optional<SharedBytes> take_block(const JsonValue& tensor, const Path& path) {
    const JsonValue* const parameters = tensor.find("parameters");
    const JsonValue* const declared =
        parameters != nullptr ? checker_.find_member(*parameters, "binary_data_size") : nullptr;
    if (declared == nullptr) return std::nullopt;
    const Place place = {member_path(path, "parameters.binary_data_size"), declared->offset()};
    if (checker_.server.refuses(Topic::kBinaryData)) {
      if (tensor.find("data") != nullptr) return std::nullopt;
      checker_.refuse(
          {Rule::kServerRejects, place, "binary data after the JSON",
           Hint("send plain JSON, or the gRPC message ({})", Option{Flag::kOutput, "FILE.pb"})});
    }
    const auto size = to_integer<uint64_t>(declared->text());
    if (!size || declared->is_string())
      json_.refuse_value(*declared, place.path, "a number of bytes");
    if (*size > payload_.view.size()) {
      checker_.refuse({Rule::kTruncated, place,
                       fmt::format("a tensor of {} with {} after the JSON", counted(*size, "byte"),
                                   with_commas(payload_.view.size())),
                       "save the whole body, in binary mode"});
    }
    return std::exchange(payload_, payload_.slice(*size)).slice(0, *size);
  }

  void append_leaves(const JsonValue& value, std::vector<JsonValue>& cells) const {
    if (!value.is_array() || (value.is_run() && !value.run().has_quotes))
      return cells.push_back(value);
    for (const JsonValue& item : body_.tree.expand(value).items()) append_leaves(item, cells);
  }

  std::optional<Tensor> read_data(const JsonValue& data, DType dtype, const Shape& shape,
                                  const Path& path) const {
    const Place place = {path, data.offset()};
    if (!data.is_array() && checker_.server.refuses(Topic::kBareData))
      json_.refuse_value(data, path, "an array; put even a single value in [ ]");
    const auto strings =
        is_text(dtype) ? read_long_text(body_.tree, data, Base64::kNever) : std::nullopt;
    if (strings) return strings->viewed_as(type_holding(dtype, shape, strings->count(), place));
    std::vector<JsonValue> cells;
    if (!checker_.server.refuses(Topic::kRagged)) {
      append_leaves(data, cells);
    } else if (const Block block = flatten(body_.tree, data, QuotedRuns::kAreStrings, cells);
               block.irregular) {
      const Finding ragged = ragged_finding(*block.irregular, path);
      checker_.refuse({Rule::kRagged, ragged.place, "ragged data: " + ragged.message,
                       "send the values as one flat list"});
    }
    const TensorType type = type_holding(dtype, shape, count_elements(cells), place);
    // In a reply, MLServer writes NaN as null.
    Findings changes({Rule::kServerChanges});
    auto values =
        read_as_server({checker_.server, role_ == Role::kRequest ? checker_.findings : changes},
                       body_.tree, cells, type, path);
    checker_.findings.merge(changes);
    return values;
  }

  const Body& body_;
  const ServerChecker& checker_;
  const OipJson json_;
  const Role role_;
  SharedBytes& payload_;
};

}  // namespace

void read_oip_tensor(const Body& body, Role role, const JsonValue& tensor, const Path& position,
                     SharedBytes& payload, Member& member) {
  OipTensorReader(body, role, payload).read(tensor, position, member);
}

}  // namespace tenvert
