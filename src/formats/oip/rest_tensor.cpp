// The type and the values of one tensor of a REST body.
#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "encoding/json/long_text.h"
#include "encoding/json/number_reader.h"
#include "formats/common/stored.h"
#include "formats/oip/parts.h"

namespace tenvert::oip {
namespace {

class TensorReader {
 public:
  TensorReader(JsonTree& tree, const JsonValue& tensor, const Path& path,
               const ReadContext& context)
      : tree_(tree),
        tensor_(tensor),
        place_{path, tensor.offset()},
        context_(context),
        judge_(context.judge()) {}

  std::optional<Tensor> read(const OtherValues& other) {
    read_datatype(member("datatype"), place_of("datatype"));
    read_shape(member("shape"), place_of("shape"));
    const bool has_data = tensor_.find("data") != nullptr;
    if (has_data + other.block.has_value() + other.is_shared > 1) {
      refuse(Rule::kWrongField, place_, "the tensor has values in two places",
             "keep one of data, binary_data_size and shared_memory_region");
    }
    if (other.is_shared) return in_shared_memory(type_for(0), place_, context_);
    if (other.block) {
      return read_block(*other.block, type_for(other.block->view.size() / item_size(dtype_)),
                        place_, context_.options);
    }
    auto values = read_data(member("data"), place_of("data"));
    if (kRawOnlyDTypes.contains(dtype_)) judge_dtype_in_json();
    return values;
  }

 private:
  JsonValue member(std::string_view key) const {
    return required_member(tensor_, key, place_.path);
  }
  Place place_of(std::string_view key) const {
    return {member_path(place_.path, key), member(key).offset()};
  }

  void read_datatype(const JsonValue& datatype, const Place& place) {
    const std::string name = read_string(datatype, place.path);
    const auto* const row = std::ranges::find_if(kDatatypes, [&](const DTypeName& each) {
      return each.name == name || lowercase(each.name) == lowercase(name);
    });
    dtype_ = row != kDatatypes.end() ? row->dtype : dtype_named(kDatatypes, name, place);
    if (row->name == name) return;
    judge_.require(Topic::kLowerCaseDatatype, Rule::kUnknownDtype, place, "",
                   fmt::format("write it in capitals, as {}", row->name),
                   "there is no dtype " + quote(name));
  }

  void read_shape(const JsonValue& sizes, const Place& place) {
    const auto judge_size = [&](std::optional<Topic> topic, const JsonValue& found) {
      judge_.require(topic, Rule::kBadShape, {place.path, found.offset()}, "",
                     "write it as in [1, 3]",
                     "expected an array of whole numbers, found " + found.describe());
    };
    if (!sizes.is_array()) judge_size(std::nullopt, sizes);
    for (const JsonValue& item : tree_.expand(sizes).items()) {
      const std::string_view word = item.kind() != JsonKind::kBool ? trim(item.text())
                                    : item.text() == "true"        ? "1"
                                                                   : "0";
      int64_t size = 0;
      const auto remark = convert_token(word, false, DType::kInt64, reinterpret_cast<char*>(&size));
      if (remark && remark != Remark::kWholeFloat) judge_size(std::nullopt, item);
      if (remark || item.kind() != JsonKind::kNumber) judge_size(Topic::kLooseSize, item);
      shape_.push_back(size);
    }
    if (std::ranges::none_of(shape_, is_open)) return;
    judge_.require(Topic::kOpenSize, Rule::kBadShape, place, "",
                   "write the real size; -1 belongs only in a model's signature",
                   fmt::format("shape {} has a negative dimension", format_shape(shape_)));
  }

  static bool is_open(int64_t size) { return size < 0; }

  // NumPy works out one negative size from the count.
  TensorType type_for(size_t count) const {
    const Place place = place_of("shape");
    Shape shape = shape_;
    const auto open = std::ranges::find_if(shape, is_open);
    if (open == shape.end()) return {dtype_, std::move(shape), place};
    *open = 1;
    const size_t rest =
        std::ranges::any_of(shape, is_open) ? 0 : TensorType(dtype_, shape, place).count();
    if (rest == 0 || count % rest != 0) {
      refuse(Rule::kBadShape, place,
             fmt::format("the shape {} does not follow from {}", format_shape(shape_),
                         counted(count, "value")),
             "state every size");
    }
    *open = static_cast<int64_t>(count / rest);
    return {dtype_, std::move(shape), place};
  }

  std::optional<Tensor> read_data(const JsonValue& data, const Place& place) const {
    if (!data.is_array()) {
      judge_.require(Topic::kBareData, Rule::kValueType, place, "",
                     "put even a single value in [ ]",
                     "data must be an array, found " + data.describe());
    }
    std::vector<JsonValue> cells;
    auto values = is_text(dtype_) ? read_long_text(tree_, data, marked_base64(judge_.verdicts))
                                  : std::nullopt;
    Block block =
        values ? Block{values->shape()} : flatten(tree_, data, QuotedRuns::kAreStrings, cells);
    if (block.irregular) {
      if (!judge_.report(Topic::kRaggedData, ragged_finding(*block.irregular, place.path)))
        return std::nullopt;
      block.shape = {static_cast<int64_t>(count_elements(cells))};
    }
    const TensorType nested(dtype_, block.shape, place);
    const TensorType type = type_for(nested.count());
    require_value_count(type, type.count(), nested.count(), place);
    if (nested.ndim() > 1 && nested.count() > 0 && nested != type) {
      context_.findings.warn(
          Rule::kNonstandardJson, place,
          fmt::format("the shape is {}, but the data is nested as {}", format_shape(type.shape()),
                      format_shape(nested.shape())),
          "the values are read in order, as Triton does; write them as one flat list");
    }
    if (!values) {
      values = CellDecoder(tree_, server_dialect(judge_.verdicts), context_.findings)
                   .decode(cells, nested, indexed_path(place.path, nested));
    }
    return values ? std::optional(values->viewed_as(type)) : std::nullopt;
  }

  void judge_dtype_in_json() const {
    const Hint message = Option{Flag::kOutput, "FILE.pb"};
    const Hint binary = judge_.verdicts.takes(Topic::kBinaryData)
                            ? Hint("{} or {}", Option{Flag::kTo, "binary"}, message)
                            : message;
    judge_.require(dtype_ == DType::kFloat16 ? Topic::kFloat16InJson : Topic::kBfloat16InJson,
                   Rule::kUnsupportedDtype, place_, fmt::format("{} in JSON", datatype_of(dtype_)),
                   Hint("send the binary form ({}), or use {} if the model takes another dtype",
                        binary, Flag::kCast),
                   fmt::format("Triton refuses {} in JSON", name_of(dtype_)));
  }

  JsonTree& tree_;
  const JsonValue& tensor_;
  const Place place_;
  const ReadContext& context_;
  const Judge judge_;
  DType dtype_ = DType::kBool;
  Shape shape_;
};

}  // namespace

std::optional<Tensor> read_rest_tensor(JsonTree& tree, const JsonValue& tensor, const Path& path,
                                       const OtherValues& other, const ReadContext& context) {
  return TensorReader(tree, tensor, path, context).read(other);
}

}  // namespace tenvert::oip
