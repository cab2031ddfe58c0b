#include "servers/tf_body.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "encoding/json/long_text.h"
#include "formats/common/body.h"
#include "servers/values.h"

namespace tenvert {
namespace {

class PredictBodyReader {
 public:
  explicit PredictBodyReader(const Body& body) : body_(body), checker_(body.checker) {
    read_signature_name(body, document_);
    signature_ = body.signature(document_);
    if (signature_ != nullptr) index_.emplace(*signature_, Role::kRequest);
  }

  Document read() && {
    checker_.check_keys(body_.value,
                        std::to_array<std::string_view>({"instances", "inputs", "signature_name",
                                                         "model_spec", "output_filter"}),
                        "");
    const JsonValue* const rows = checker_.find_member(body_.value, "instances");
    const JsonValue* const columns = checker_.find_member(body_.value, "inputs");
    if (rows != nullptr && columns != nullptr) {
      checker_.refuse({Rule::kWrongField,
                       {"inputs", columns->offset()},
                       "a body with both 'instances' and 'inputs'",
                       "keep one: rows under 'instances', or columns under 'inputs'"});
    }
    document_.root = columns != nullptr ? read_columns(*columns)
                                        : read_rows(required_rows(body_.value, "instances"));
    if (signature_ != nullptr) check_model();
    return std::move(document_);
  }

 private:
  const TensorSpec* spec_of(std::string_view name) const {
    return index_ ? index_->find(name) : nullptr;
  }

  std::optional<Tensor> read_values(std::span<const JsonValue> cells, const Block& block,
                                    const std::string& name, const Place& place) const {
    const auto read = [&](DType dtype, Findings& findings) {
      return read_as_server({checker_.server, findings}, body_.tree, cells,
                            {is_text(dtype) ? DType::kBytes : dtype, block.shape, place},
                            place.path);
    };
    if (const TensorSpec* const spec = spec_of(name); spec != nullptr && spec->dtype) {
      if (!checker_.check_json_dtype(*spec->dtype, name_of(*spec->dtype), place))
        return std::nullopt;
      return read(*spec->dtype, checker_.findings);
    }
    const auto stated = body_.context.options.dtype;
    const DType dtype = stated && suits(block.kinds, *stated) ? *stated : infer_dtype(block.kinds);
    if (!checker_.check_json_dtype(dtype, name_of(dtype), place)) return std::nullopt;
    if (stated || dtype != DType::kInt64) return read(dtype, checker_.findings);
    // Any integer will do for some dtype.
    for (const DType wide : {DType::kInt64, DType::kUint64}) {
      Findings too_large;
      if (auto integers = read(wide, too_large); integers && too_large.all().empty())
        return integers;
    }
    return read(DType::kFloat64, checker_.findings);
  }

  Node read_tensor(const JsonValue& value, const std::string& name, const Path& path) const {
    const TensorSpec* const spec = spec_of(name);
    if (spec == nullptr || !spec->dtype || is_text(*spec->dtype)) {
      if (const auto strings = read_long_text(body_.tree, value, Base64::kNever))
        return {strings->viewed_as({DType::kBytes, strings->shape()}), value.offset()};
    }
    Node node = {Invalid{}, value.offset()};
    checker_.findings.attempt([&] {
      std::vector<JsonValue> cells;
      const Block block = flatten(body_.tree, value, QuotedRuns::kAreStrings, cells);
      if (block.irregular) {
        const Finding ragged = ragged_finding(*block.irregular, path);
        checker_.refuse({Rule::kRagged, ragged.place, "ragged values: " + ragged.message,
                         "pad the rows to one length"});
      }
      if (auto tensor = read_values(cells, block, name, {path, value.offset()}))
        node.value = std::move(*tensor);
    });
    return node;
  }

  Node read_columns(const JsonValue& columns) const {
    if (!has_names(columns)) return read_tensor(columns, "", "inputs");
    Struct members;
    std::set<std::string_view> seen;
    for (const JsonMember& column : columns.members()) {
      const std::string name(column.name());
      const Place place = {name, column.key.offset()};
      if (!seen.insert(column.name()).second) {
        checker_.report(Topic::kRepeatedName,
                        {Rule::kDuplicateField, place, "the input " + quote(name) + " twice",
                         "keep one of them", "reads only the first"});
      } else if (index_ && !signature_->either_side && spec_of(name) == nullptr) {
        checker_.report(Topic::kExtraInput,
                        {Rule::kUnexpectedInput, place, "the input " + quote(name),
                         "the model has no such input; remove it", "ignores it"});
      } else {
        members.push_back({name, read_tensor(column.value, name, name)});
      }
    }
    return {std::move(members), columns.offset()};
  }

  Node read_rows(const JsonValue& rows) const {
    const auto first = rows.first_item();
    if (!first || !has_names(*first)) return read_tensor(rows, "", "instances");
    // The first instance gives the names.
    std::map<std::string_view, std::vector<JsonValue>> columns;
    for (const JsonMember& member : first->members()) columns[member.name()];
    size_t count = 0;
    for (const JsonValue& row : rows.items()) {
      const auto stop = [&](Rule rule, const std::string& what) {
        checker_.refuse({rule,
                         {item_path("instances", count), row.offset()},
                         what,
                         "give every instance the same names, once each"});
      };
      if (!row.is_object()) stop(Rule::kValueType, row.describe() + " among named instances");
      for (const JsonMember& member : row.members()) {
        const auto column = columns.find(member.name());
        if (column == columns.end())
          stop(Rule::kUnexpectedInput, "the name " + quote(member.name()) + " in some instances");
        if (column->second.size() > count)
          stop(Rule::kDuplicateField, "the name " + quote(member.name()) + " twice");
        column->second.push_back(member.value);
      }
      for (const auto& [name, values] : columns) {
        if (values.size() == count) stop(Rule::kMissingInput, "an instance without " + quote(name));
      }
      ++count;
    }
    Struct members;
    for (const JsonMember& member : first->members()) {
      const std::string name(member.name());
      const JsonValue column(JsonKind::kArray, member.value.offset(), columns[name].data(), count);
      members.push_back({name, read_tensor(column, name, name)});
    }
    return {std::move(members), rows.offset()};
  }

  void check_model() const {
    std::set<const TensorSpec*> given;
    if (const auto* const members = document_.root.get<Struct>()) {
      for (const Member& member : *members) given.insert(spec_of(member.name));
    } else {
      given.insert(spec_of(""));
    }
    for (const TensorSpec& input : signature_->inputs) {
      if (!input.optional || given.contains(&input)) continue;
      checker_.report(Topic::kDefaultLeftOut,
                      {Rule::kMissingInput,
                       {"", document_.root.offset},
                       "a body without the input " + quote(input.name),
                       "only gRPC uses its default; add it as " + input.describe()});
    }
    for (const TensorSpec& output : signature_->outputs) {
      if (!output.dtype) continue;
      checker_.check_json_dtype(
          *output.dtype,
          fmt::format("to write the {} output {}", name_of(*output.dtype), quote(output.name)), {});
    }
  }

  const Body& body_;
  const ServerChecker& checker_;
  Document document_ = {.role = Role::kRequest};
  const Signature* signature_;
  std::optional<SpecIndex> index_;
};

}  // namespace

bool has_names(const JsonValue& value) {
  return value.is_object() && base64_member(value) == nullptr;
}

void read_signature_name(const Body& body, Document& document) {
  const JsonValue* const name = body.checker.find_member(body.value, "signature_name");
  if (name == nullptr) return;
  if (!name->is_string()) {
    body.checker.refuse({Rule::kValueType,
                         {"signature_name", name->offset()},
                         name->describe() + " as signature_name",
                         "send a string, or leave the key out"});
  }
  document.set_field(FieldKind::kSignatureName, "signature_name", name->text());
}

Document read_tf_predict_body(const Body& body) { return PredictBodyReader(body).read(); }

}  // namespace tenvert
