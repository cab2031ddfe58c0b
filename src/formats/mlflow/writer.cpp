#include "formats/mlflow/writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/text.h"
#include "encoding/json/array_writer.h"
#include "encoding/json/node_writer.h"
#include "formats/common/body.h"
#include "models/mlflow/check.h"
#include "models/mlflow/json_column.h"
#include "tensor/convert.h"
#include "tensor/scalar.h"
#include "tensor/text_builder.h"

namespace tenvert::mlflow {
namespace {

Tensor as_base64(const Tensor& bytes) {
  TextBuilder<InMemory> text;
  find_element<std::string_view>(bytes, [&](std::string_view cell) {
    text.add(base64_encode(cell));
    return false;
  });
  return std::move(text).finish({DType::kString, bytes.shape()});
}

// MLflow decodes the base64 of a binary column, and takes any other text as it is.
void encode_text(Node& column, const Path& path, const TensorSpec* spec, Findings& findings) {
  transform_tensors(column, path, [&](const Tensor& tensor, const Place& place) {
    if (!is_text(tensor.dtype())) return tensor;
    if (spec != nullptr && spec->column && spec->dtype == DType::kBytes) return as_base64(tensor);
    if (tensor.dtype() != DType::kBytes) return tensor;
    if (spec == nullptr) {
      findings.warn(Rule::kAmbiguousFormat, place,
                    "bytes are written as base64, which nothing in the output tells from text",
                    Hint("read it with the model as {}, or with {}", Flag::kSignature,
                         Option{Flag::kDtype, (path.empty() ? "" : path.text() + "=") + "bytes"}));
      return as_base64(tensor);
    }
    if (find_element<std::string_view>(tensor, std::not_fn(is_utf8))) {
      refuse(Rule::kLossy, place, "these bytes are not UTF-8, and the model takes them as text",
             "MLflow decodes base64 only for a column of the type binary");
    }
    return tensor.viewed_as({DType::kString, tensor.shape()});
  });
}

// The root, with the text and the names that the model takes.
Node as_sent(Node root, const Signature* signature, Findings& findings) {
  const TensorSpec* const first = signature != nullptr ? signature->inputs.data() : nullptr;
  if (!root.is<Struct>() && first != nullptr && first->column && !first->column->is_scalar())
    root = {Struct{{"0", root}}};
  auto* const members = root.get<Struct>();
  if (members == nullptr) {
    encode_text(root, {}, first, findings);
    return root;
  }
  const auto index =
      signature != nullptr ? std::optional(SpecIndex(*signature, Role::kRequest)) : std::nullopt;
  for (size_t k = 0; k < members->size(); ++k) {
    auto& [name, column] = (*members)[k];
    const bool is_by_position =
        first != nullptr && first->name.empty() && k < signature->inputs.size();
    encode_text(column, name,
                is_by_position ? first + k
                : index        ? index->find(name)
                               : nullptr,
                findings);
  }
  return root;
}

bool has_missing_number(const Tensor& tensor) {
  return tensor.ndim() == 1 && is_float(tensor.dtype()) &&
         find_element<double>(converted(tensor, DType::kFloat64),
                              [](double value) { return std::isnan(value); });
}

bool needs_cells(const Member& column) {
  const auto* const tensor = column.node.get<Tensor>();
  return tensor == nullptr || has_missing_number(*tensor);
}

// Writes a table cell by cell, which only missing numbers and nested values need.
class CellWriter {
 public:
  explicit CellWriter(const Struct& columns) {
    for (const auto& [name, node] : columns) {
      Column& column = columns_.emplace_back();
      if (const auto* const tensor = node.get<Tensor>()) {
        column.tensor = *tensor;
        column.has_gaps = has_missing_number(*tensor);
      } else {
        column.text = cells_as_json(node);
        JsonTree& tree = column.tree.emplace(column.text);
        column.cells = tree.expand(tree.parse(0, column.text.size()).value).items();
      }
      const size_t rows = row_count(node).value_or(column.cells.size());
      if (columns_.size() > 1 && rows != rows_) {
        refuse(Rule::kRagged, {name, node.offset},
               fmt::format("{} has {}, but {} has {}", quote(name), counted(rows, "row"),
                           quote(columns[0].name), rows_),
               "a column of nested or missing values cannot be cut or edited");
      }
      rows_ = rows;
    }
  }

  void write(JsonWriter& json) const {
    std::vector<std::optional<ArrayWriter>> writers(columns_.size());
    for (size_t k = 0; k < columns_.size(); ++k) {
      if (const auto& tensor = columns_[k].tensor)
        writers[k].emplace(*tensor, NumberStyle{.space_after_comma = json.spaced()},
                           TextStyle::kString);
    }
    json.array([&] {
      for (size_t row = 0; row < rows_; ++row) {
        json.array([&] {
          for (size_t k = 0; k < columns_.size(); ++k)
            write_cell(json, columns_[k], writers[k], row);
        });
      }
    });
  }

 private:
  struct Column {
    std::optional<Tensor> tensor;
    bool has_gaps = false;
    std::string text;
    std::optional<JsonTree> tree;
    std::span<const JsonValue> cells;
  };

  void write_cell(JsonWriter& json, const Column& column, const std::optional<ArrayWriter>& writer,
                  size_t row) const {
    if (!column.tensor || !writer) return json.copy(column.cells[row]);
    const Tensor& tensor = *column.tensor;
    if (column.has_gaps && std::isnan(to_double(element_at(tensor, row)))) return json.null();
    writer->write(json, row * (tensor.count() / rows_), std::span(tensor.shape()).subspan(1));
  }

  std::deque<Column> columns_;
  size_t rows_ = 0;
};

JsonBody table_rows(const Node& root, Findings& findings) {
  if (holds_values(root)) common_row_count(root);
  const auto* const columns = root.get<Struct>();
  Rows tensors;
  if (columns != nullptr) {
    for (const Member& column : *columns) {
      if (!column.node.is<JsonText>()) tensors.items.push_back(column.node);
    }
  }
  const Node rows = columns != nullptr ? Node{std::move(tensors)} : root;
  if (holds_values(rows) || columns == nullptr || columns->empty()) check_rows(rows, findings);
  if (columns == nullptr || std::ranges::none_of(*columns, needs_cells))
    return [rows](JsonWriter& json) { write_rows(json, rows); };
  return [cells = std::make_shared<const CellWriter>(*columns)](JsonWriter& json) {
    cells->write(json);
  };
}

JsonBody table(const Node& root, Findings& findings) {
  return [root, rows = table_rows(root, findings)](JsonWriter& json) {
    json.key(kSplit).object([&] {
      if (const auto* const columns = root.get<Struct>()) {
        json.key("columns").array([&] {
          for (const Member& column : *columns) json.string(column.name);
        });
      }
      rows(json.key("data"));
    });
  };
}

JsonBody inputs(Node root, const Signature& signature) {
  const TensorSpec& first = signature.inputs[0];
  if (first.name.empty() && root.is<Struct>() && root.get<Struct>()->size() == 1)
    root = Node(root.get<Struct>()->front().node);
  if (first.column) root = {JsonText(cells_as_json(root))};
  for_each_terminal(root, {}, [](const Node& node, const Path& path) {
    if (node.is<Tensor>()) check_nested(node, path);
  });
  return [root](JsonWriter& json) { write_nested(json.key("inputs"), root); };
}

}  // namespace

JsonBody write_body(const Document& document, const WriteContext& context) {
  const Signature* const signature = mlflow_signature(context.expected);
  const Node root = as_sent(document.root, signature, context.findings);
  const JsonBody data = signature == nullptr || goes_as_table(document, *signature)
                            ? table(root, context.findings)
                            : inputs(root, *signature);
  return [=](JsonWriter& json) {
    json.object([&] {
      data(json);
      if (const Node* const parameters = document.parameters();
          parameters != nullptr && !parameters->is<Empty>()) {
        json.key("params").raw(nested_text(*parameters));
      }
      write_other_members(json, document);
    });
  };
}

}  // namespace tenvert::mlflow
