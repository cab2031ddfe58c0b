#include "formats/mlflow/invocation.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "base/text.h"
#include "formats/common/body.h"
#include "formats/mlflow/frame.h"
#include "models/mlflow/check.h"
#include "models/mlflow/values.h"

namespace tenvert::mlflow {
namespace {

bool has_kind(const TensorSpec& spec, ColumnType::Kind kind) {
  return spec.column && spec.column->kind == kind;
}

// For such a model, MLflow takes an object of columns as a single row.
bool nests_rows(const Signature& signature) {
  return std::ranges::any_of(signature.inputs, [](const TensorSpec& spec) {
    return has_kind(spec, ColumnType::Kind::kArray) || has_kind(spec, ColumnType::Kind::kObject);
  });
}

class InvocationReader {
 public:
  InvocationReader(JsonTree& tree, std::string_view key, const Signature& signature,
                   const ReadContext& context)
      : tree_(tree),
        key_(key),
        signature_(signature),
        first_(signature.inputs[0]),
        findings_(context.findings),
        cells_(tree, signature, Parser::kNumpy, context) {}

  Node read(const JsonValue& value) {
    const Place place = {key_, value.offset()};
    if (signature_.enforcement == Signature::Enforcement::kTypeHints &&
        signature_.inputs.size() == 1) {
      frame_rows(tree_, value, key_);
      return {Struct{{"0", cells_.read(&first_, value, key_)}}, value.offset()};
    }
    if (value.is_object()) return {read_object(value), value.offset()};
    const auto item = value.first_item();
    if (item && item->is_object()) return {read_records(value), value.offset()};
    if (value.is_array() && !value.is_run() && !item) frame_rows(tree_, value, key_);
    if (!first_.name.empty() &&
        (signature_.inputs.size() > 1 || (first_.column && !value.is_array()))) {
      refuse(Rule::kMissingInput, place,
             "the model's inputs have names, and these values have none",
             fmt::format(R"(write it as in {{"{}": {{"{}": ...}}}})", key_, first_.name));
    }
    if (!first_.name.empty()) {
      const JsonMember only = {
          {JsonKind::kString, value.offset(), first_.name.data(), first_.name.size()}, value};
      return {read_object(tree_.make_object(value.offset(), {&only, 1})), value.offset()};
    }
    if (!first_.column) return cells_.read(&first_, value, {});
    return {read_unnamed_columns(value), value.offset()};
  }

 private:
  // NumPy makes one array of all the columns, with the type of the first column.
  Struct read_unnamed_columns(const JsonValue& value) {
    const Place place = {key_, value.offset()};
    for (const TensorSpec& spec : signature_.inputs) {
      if (has_kind(spec, ColumnType::Kind::kAny)) continue;
      if (!spec.dtype || !first_.dtype || !upcasts(*first_.dtype, *spec.dtype)) {
        refuse(Rule::kDtypeMismatch, place,
               fmt::format(
                   "MLflow makes one array of these values, which cannot give the column of {}",
                   spec.describe()),
               "send the rows under 'dataframe_split'");
      }
    }
    const auto rows = value.is_array() ? frame_rows(tree_, value, key_) : std::span(&value, 1);
    return read_inputs(split_frame(tree_, rows, key_), cells_);
  }

  Struct read_records(const JsonValue& value) {
    const Place place = {key_, value.offset()};
    const bool is_stacked = key_ == "instances";
    if (!first_.column && (!is_stacked || first_.name.empty())) {
      refuse(Rule::kValueType, place, "MLflow takes no objects here for a model of tensors",
             first_.name.empty()
                 ? "its tensor has no name, so send the array alone"
                 : "send one object of whole tensors, or these rows under 'instances'");
    }
    Frame frame = record_frame(frame_rows(tree_, value, key_), key_, findings_);
    for (size_t k = 0; k < frame.columns.size(); ++k) {
      const FrameColumn& column = frame.columns[k];
      const TensorSpec* const spec = cells_.spec_of(column.name, k);
      if (is_stacked && nests_rows(signature_) && spec != nullptr &&
          !has_kind(*spec, ColumnType::Kind::kString)) {
        refuse(Rule::kValueType, place,
               "for a model with arrays or objects, MLflow makes a single row of all the instances",
               "send them under 'inputs' or 'dataframe_records'");
      }
      if (const auto gap = frame.first_gap(k);
          gap && is_stacked && (first_.column || spec != nullptr)) {
        refuse(Rule::kMissingInput, *gap,
               "this instance lacks " + quote(column.name) + ", which others have",
               "give every instance the same keys");
      }
      // MLflow casts by name alone.
      if (spec == nullptr || !spec->name.empty() || !spec->column || !spec->dtype) continue;
      if (!is_stacked && !is_text(*spec->dtype)) {
        refuse(Rule::kValueType, place,
               "the model's columns have no names, so MLflow does not cast these objects",
               "send the rows as arrays");
      }
      ValueCheck(tree_, false, findings_)
          .check_series(column.cells, spec->column.value(), column.name);
    }
    return read_inputs(std::move(frame), cells_);
  }

  Struct read_object(const JsonValue& object) {
    if (first_.name.empty()) {
      refuse(Rule::kValueType, {key_, object.offset()},
             "the model's inputs have no names, so MLflow takes no object here", "send an array");
    }
    check_unique_keys(object, key_, findings_);
    const bool is_one_row = first_.column && nests_rows(signature_);
    const bool has_list =
        std::ranges::any_of(object.members(), &JsonValue::is_array, &JsonMember::value);
    const size_t rows = first_.column && !is_one_row ? count_rows(object) : 1;
    Struct members;
    for (const JsonMember& member : object.members()) {
      const TensorSpec* const spec = cells_.spec_of(member.name(), 0);
      const Path path = member_path("", member.name());
      if (spec != nullptr && has_kind(*spec, ColumnType::Kind::kMap) && !is_one_row) {
        refuse(Rule::kValueType, {path, member.value.offset()},
               "MLflow takes the keys of this map for the labels of rows",
               "send the rows under 'dataframe_records'");
      }
      if (spec == nullptr && first_.column && !is_one_row && !has_list) {
        refuse(Rule::kUnexpectedInput, {path, member.value.offset()},
               "the model has no input " + quote(member.name()) +
                   ", and among lone values MLflow fails on it",
               "remove it, or put each value in [ ]");
      }
      // A lone value stands for every row.
      const bool is_cell = first_.column && (is_one_row || !member.value.is_array());
      const std::vector<JsonValue> cells(is_cell ? rows : 0, member.value);
      members.push_back(
          {std::string(member.name()),
           cells_.read(spec, is_cell ? array_of(cells, member.value.offset()) : member.value,
                       path)});
    }
    return members;
  }

  size_t count_rows(const JsonValue& object) {
    const JsonMember* first = nullptr;
    size_t rows = 1;
    for (const JsonMember& member : object.members()) {
      if (!member.value.is_array()) continue;
      const size_t count = member.value.is_run()
                               ? static_cast<size_t>(member.value.run().shape[0])
                               : frame_rows(tree_, member.value, member.name()).size();
      if (first != nullptr && count != rows) {
        refuse(Rule::kRagged, {member.name(), member.value.offset()},
               fmt::format("{} has {}, but {} has {}", quote(member.name()), counted(count, "row"),
                           quote(first->name()), rows),
               "give every column the same length");
      }
      if (first == nullptr) first = &member;
      rows = count;
    }
    // Each copy of a lone value takes memory, which must not grow faster than the file.
    size_t copied = 0;
    for (const JsonMember& member : object.members()) {
      if (!member.value.is_array()) copied += (rows - 1) * (compact_text(member.value).size() + 1);
    }
    if (copied > (size_t{1} << 24) + 32 * tree_.text().size()) {
      refuse(Rule::kLimit, {key_, object.offset()},
             fmt::format("the lone values would take {} in {}", human_size(copied),
                         counted(rows, "row")),
             "send fewer rows at a time");
    }
    return rows;
  }

  JsonTree& tree_;
  const std::string_view key_;
  const Signature& signature_;
  const TensorSpec& first_;
  Findings& findings_;
  CellReader cells_;
};

}  // namespace

Node read_invocation(JsonTree& tree, const JsonValue& value, std::string_view key,
                     const Signature& signature, const ReadContext& context) {
  return InvocationReader(tree, key, signature, context).read(value);
}

Document read_bare_row(JsonTree& tree, const JsonValue& body, const Signature& signature,
                       const ReadContext& context) {
  check_unique_keys(body, "", context.findings);
  CellReader cells(tree, signature, Parser::kPandas, context);
  std::vector<JsonMember> parameters;
  Struct columns;
  for (const JsonMember& member : body.members()) {
    if (std::ranges::count(signature.parameters, member.name(), &TensorSpec::name) > 0) {
      parameters.push_back(member);
      continue;
    }
    const TensorSpec* const spec = cells.spec_of(member.name(), columns.size());
    const Path path = member_path("", member.name());
    // MLflow casts nothing in such a body.
    Findings faults;
    if (spec != nullptr && spec->column && spec->column->is_scalar())
      ValueCheck(tree, false, faults).check(member.value, *spec->column, spec->optional, path);
    context.findings.merge(faults);
    columns.push_back(
        {std::string(member.name()),
         faults.has_errors()
             ? Node{Invalid{}}
             : cells.read(spec, array_of({&member.value, 1}, member.value.offset()), path)});
  }
  Document document = {.root = {std::move(columns), body.offset()}, .role = Role::kRequest};
  if (!parameters.empty()) {
    document.fields.push_back(
        {FieldKind::kParameters, "params",
         read_placed_parameters(tree.make_object(body.offset(), parameters))});
  }
  return document;
}

Node read_placed_parameters(const JsonValue& parameters) {
  Node node = read_parameters(parameters);
  node.offset = parameters.offset();
  for (size_t i = 0; i < parameters.members().size(); ++i)
    node.get<Struct>()->at(i).node.offset = parameters.members()[i].value.offset();
  return node;
}

}  // namespace tenvert::mlflow
