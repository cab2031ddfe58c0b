#include "models/mlflow/input_check.h"

#include <fmt/format.h>

#include <span>
#include <utility>

#include "base/text.h"
#include "models/mlflow/dates.h"
#include "models/mlflow/json_column.h"
#include "models/mlflow/values.h"
#include "models/shape_fit.h"

namespace tenvert::mlflow {
namespace {

// In a table, a tensor's row is one value or a flat list, which MLflow reshapes.
bool fits_as_column(const Shape& shape, std::span<const Dimension> wanted) {
  if (shape.empty() || shape.size() > 2 || wanted.empty() || size_or_any(wanted[0]) != kAnySize)
    return false;
  double row = 1;
  for (const Dimension& size : wanted.subspan(1)) {
    if (size_or_any(size) == kAnySize) return false;
    row *= static_cast<double>(size_or_any(size));
  }
  return shape.size() == 1 ? wanted.size() <= 2 && row == 1 : row == static_cast<double>(shape[1]);
}

template <class Visit>
void for_each_text(const Tensor& texts, const Visit& visit) {
  size_t row = 0;
  find_element<std::string_view>(texts, [&](std::string_view text) {
    visit(text, row++);
    return false;
  });
}

}  // namespace

std::string InputCheck::subject(const TensorSpec& spec) const {
  if (spec.name.empty()) return spec.column ? "the column" : "the tensor";
  return (is_reply_ ? "output " : "input ") + quote(spec.name);
}

void InputCheck::check(const TensorSpec& spec, const Node& node, const Path& path) const {
  const Place place = {path, node.offset};
  if (node.is<Invalid>()) return;
  if (spec.column && !spec.column->is_scalar()) return check_nested(spec, node, place);
  // Text with nulls among it, and Python's objects, are no tensors.
  if (node.is<JsonText>() && (!spec.dtype || is_text(*spec.dtype))) return;
  const Tensor* const values = node.values();
  if (values == nullptr) {
    if (!spec.dtype) return;
    return findings_.error(
        Rule::kDtypeMismatch, place,
        fmt::format("{} must be {}, found nested or mixed values", subject(spec), spec.describe()));
  }
  const DType given = values->dtype();
  if (!takes_dtype(spec, node)) {
    const DType wanted = spec.dtype.value();
    const bool is_castable = !is_text(given) && !is_text(wanted) && given != DType::kBool;
    const std::string limit = path.empty() ? "" : path.text() + "=";
    findings_.error(Rule::kDtypeMismatch, place,
                    fmt::format("{} must be {}, found {}", subject(spec),
                                spec.column ? spec.describe() : std::string(name_of(wanted)),
                                node.unit ? *node.unit : std::string(name_of(given))),
                    is_castable ? Hint("convert it with {}",
                                       Option{Flag::kCast, limit + std::string(name_of(wanted))})
                                : Hint());
  } else if (spec.column && spec.column->kind == ColumnType::Kind::kDatetime && is_text(given)) {
    check_dates(*values, place);
  }
  const auto* const ragged = node.get<Ragged>();
  check_shape(spec, given, ragged != nullptr ? ragged->shape() : values->shape(), place);
}

bool InputCheck::takes_dtype(const TensorSpec& spec, const Node& node) const {
  const Tensor& values = *node.values();
  const DType given = values.dtype();
  if (spec.takes(given)) return true;
  const DType wanted = spec.dtype.value();
  if (spec.column && spec.column->kind == ColumnType::Kind::kDatetime) {
    // MLflow takes a number as nanoseconds.
    return node.unit ? *node.unit == "datetime64[ns]"
                     : delivery_.has_bare_numbers && given == DType::kInt64;
  }
  if (delivery_.has_bare_numbers && (is_integer(given) || is_float(given)) &&
      (is_float(wanted) || (is_integer(wanted) && is_integer(given))))
    return true;
  if (!spec.column) return false;
  // MLflow also takes one-hot columns as floats.
  return upcasts(given, wanted) ||
         (given == DType::kInt64 && is_float(wanted) &&
          !find_element<int64_t>(values, [](int64_t value) { return value != 0 && value != 1; }));
}

void InputCheck::check_shape(const TensorSpec& spec, DType dtype, const Shape& shape,
                             const Place& place) const {
  if (!spec.shape) return;
  const bool fits = shape_fits(shape, *spec.shape);
  // MLServer gives every vector a second axis.
  const bool is_padded = shape.size() == 2 && shape[1] == 1 && spec.shape->size() == 1 &&
                         (is_reply_ || (delivery_.is_oip && spec.column));
  if (is_padded || (is_table_ && !spec.column ? fits_as_column(shape, *spec.shape) : fits)) return;
  if (fits) {
    return findings_.error(
        Rule::kShapeMismatch, place,
        fmt::format("MLflow cannot make {} of this column", spec.describe_shape()),
        "send the tensor under 'inputs'");
  }
  findings_.error(
      Rule::kShapeMismatch, place,
      fmt::format("{} must have {}, found {}", subject(spec),
                  spec.column ? "one value in each row" : "shape " + spec.describe_shape(),
                  (spec.column ? "shape " : "") + format_shape(shape)),
      spec.column ? Hint()
                  : shape_help(dtype, shape, *spec.shape,
                               place.path.empty() ? "" : place.path.text() + "="));
}

void InputCheck::check_dates(const Tensor& texts, const Place& place) const {
  if (delivery_.has_checked_cells || is_reply_) return;
  for_each_text(texts, [&](std::string_view text, size_t row) {
    if (!is_plain_date(text))
      check_date(text, Parser::kPandas, {item_path(place.path, row), place.offset}, findings_);
  });
}

void InputCheck::check_nested(const TensorSpec& spec, const Node& node, const Place& place) const {
  if (delivery_.has_checked_cells) return;
  Findings faults;
  const auto check_cell = [&](JsonTree& tree, const JsonValue& cell, size_t row) {
    ValueCheck(tree, is_reply_ || has_hints_, faults)
        .check(cell, spec.column.value(), spec.optional, item_path(place.path, row));
  };
  faults.attempt([&] {
    if (delivery_.is_oip && node.is<Tensor>() && is_text(node.get<Tensor>()->dtype())) {
      return for_each_text(*node.get<Tensor>(), [&](std::string_view text, size_t row) {
        JsonTree tree(text);
        check_cell(tree, tree.parse(0, text.size()).value, row);
      });
    }
    if (delivery_.is_oip && !is_reply_) {
      refuse(Rule::kDtypeMismatch, place,
             fmt::format("{} is {}, which MLServer takes only as text", subject(spec),
                         spec.describe()),
             "send BYTES with the JSON of one cell in each");
    }
    const std::string text = cells_as_json(node);
    JsonTree tree(text);
    size_t row = 0;
    for (const JsonValue& cell : tree.expand(tree.parse(0, text.size()).value).items())
      check_cell(tree, cell, row++);
  });
  for (Finding fault : faults.all()) {
    fault.place = {fault.place.path.empty() ? place.path : fault.place.path, place.offset};
    findings_.add(std::move(fault));
  }
}

}  // namespace tenvert::mlflow
