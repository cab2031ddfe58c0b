#include "models/mlflow/check.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/text.h"
#include "models/mlflow/input_check.h"
#include "models/mlflow/parameters.h"
#include "tensor/views.h"

namespace tenvert::mlflow {
namespace {

// Matches the columns or tensors of a document with those of the signature.
class Matcher {
 public:
  Matcher(const Document& document, const Signature& signature, Delivery delivery,
          Findings& findings)
      : specs_(signature.side(document.role)),
        index_(signature, document.role),
        is_reply_(document.role == Role::kResponse),
        is_table_(delivery.may_be_table && goes_as_table(document, signature)),
        inputs_(signature, document.role, delivery, is_table_, findings),
        findings_(findings) {}

  void match(const Node& root, const std::string& name) const {
    if (specs_.empty() || root.is<Invalid>()) return;
    const bool has_names = !specs_[0].name.empty();
    // The keys of the rows are the properties of a lone column of objects.
    const bool is_one_column = is_reply_ && specs_.size() == 1 && !has_names && specs_[0].column &&
                               !specs_[0].column->is_scalar() && root.is<Struct>();
    if (is_one_column) return inputs_.check(specs_[0], root, name);
    Struct columns;
    if (const auto* const members = root.get<Struct>()) {
      columns = *members;
    } else if (const auto* const items = root.items()) {
      for (const Node& item : *items)
        columns.push_back({item_path(name, columns.size()).text(), item});
    } else if (const TensorSpec* const only = index_.find("");
               has_names && name.empty() && only != nullptr) {
      columns.push_back({only->name, root});
    } else {
      columns = columns_of_lone(root, name);
    }
    const Place whole = {"", root.offset};
    if (has_names && (root.is<Struct>() || !is_reply_ || columns.size() == 1)) {
      by_name(columns, whole);
    } else if (specs_[0].column) {
      by_position(columns, whole);
    } else {
      as_one_tensor(columns, whole);
    }
    const Node table = {std::move(columns)};
    if (!findings_.has_errors() && (specs_[0].column || is_table_) && holds_values(table))
      findings_.attempt([&] { common_row_count(table); });
  }

 private:
  // A matrix is a table of scalars. Only the dtype and the rows of its columns matter.
  Struct columns_of_lone(const Node& root, const std::string& name) const {
    const auto* const matrix = root.get<Tensor>();
    if (matrix == nullptr || matrix->ndim() != 2 || matrix->count() == 0 || !name.empty() ||
        !specs_[0].column || !specs_[0].column->is_scalar())
      return {{name, root}};
    Struct columns;
    const Shape& shape = matrix->shape();
    for (size_t i = 0; std::cmp_less(i, shape[1]) && i <= specs_.size(); ++i) {
      columns.push_back({std::to_string(i), {column_of(*matrix, i), root.offset}});
    }
    return columns;
  }

  static Tensor column_of(const Tensor& matrix, size_t index) {
    const Shape& shape = matrix.shape();
    return strided_view(matrix, {shape[0]}, {static_cast<int64_t>(index), {shape[1]}});
  }

  void report_extra(const Member& column, const std::function<Hint()>& help) const {
    const Place place = {member_path("", column.name), column.node.offset};
    if (is_reply_) {
      findings_.error(Rule::kUnexpectedInput, place,
                      "the model has no output " + quote(column.name), help);
    } else {
      findings_.warn(Rule::kUnexpectedInput, place,
                     "the model has no input " + quote(column.name) + ", so MLflow ignores it",
                     help());
    }
  }

  void by_name(const Struct& columns, const Place& whole) const {
    std::set<const TensorSpec*> given;
    std::vector<const Member*> others;
    for (const Member& column : columns) {
      const TensorSpec* const spec = column.name.empty() ? nullptr : index_.find(column.name);
      if (spec != nullptr) {
        given.insert(spec);
        inputs_.check(*spec, column.node, member_path("", column.name));
      } else if (!column.name.empty()) {
        others.push_back(&column);
      }
    }
    std::vector<std::string_view> absent;
    for (const TensorSpec& spec : specs_) {
      if (given.contains(&spec)) continue;
      absent.push_back(spec.name);
      if (spec.optional || is_reply_) continue;
      findings_.error(Rule::kMissingInput, whole,
                      fmt::format("input {} is missing", quote(spec.name)),
                      given.empty() && (others.empty() || others[0]->name == "0")
                          ? "the model's inputs have names, so the request needs them too"
                          : "add it as " + spec.describe());
    }
    // Findings list only the first few, so the later ones need no help.
    constexpr size_t kMostHelped = 20;
    for (size_t i = 0; i < others.size(); ++i) {
      report_extra(*others[i], [&] {
        const auto meant = i < kMostHelped ? nearest(others[i]->name, absent) : std::nullopt;
        return meant ? "did you mean " + quote(*meant) + "?" : "";
      });
    }
  }

  void by_position(const Struct& columns, const Place& whole) const {
    for (size_t i = 0; i < columns.size(); ++i) {
      if (i < specs_.size()) {
        inputs_.check(specs_[i], columns[i].node, member_path("", columns[i].name));
      } else {
        report_extra(columns[i], [] { return "its columns go by position"; });
      }
    }
    if (columns.size() >= specs_.size()) return;
    findings_.error(
        Rule::kMissingInput, whole,
        fmt::format("the model has {}, found {}", counted(specs_.size(), "column"), columns.size()),
        "they are matched by position, in the order that `tenvert signature` prints");
  }

  void as_one_tensor(const Struct& columns, const Place& whole) const {
    const TensorSpec& spec = specs_[0];
    if (columns.size() == 1) return inputs_.check(spec, columns[0].node, columns[0].name);
    if ((!is_table_ && !is_reply_) ||
        spec.shape != std::vector<Dimension>{kAnySize, std::ssize(columns)}) {
      return findings_.error(
          Rule::kShapeMismatch, whole,
          fmt::format("the model has one tensor, {}, found {}", spec.describe(),
                      counted(columns.size(), is_table_ ? "column" : "tensor")),
          is_table_ ? "each column is one value of a row; send other tensors under 'inputs'" : "");
    }
    const TensorSpec vector = {"", spec.dtype, std::vector<Dimension>{kAnySize}};
    for (const auto& [name, node] : columns) inputs_.check(vector, node, member_path("", name));
  }

  const std::vector<TensorSpec>& specs_;
  const SpecIndex index_;
  const bool is_reply_;
  const bool is_table_;
  const InputCheck inputs_;
  Findings& findings_;
};

}  // namespace

void check(const Document& document, const Signature& signature, Delivery delivery,
           Findings& findings) {
  Matcher(document, signature, delivery, findings)
      .match(document.payload(), document.root.is<Arguments>() ? "" : document.name);
  if (document.role != Role::kResponse && document.parameters() != nullptr)
    check_parameters(*document.parameters(), signature, delivery.is_oip, findings);
}

bool goes_as_table(const Document& document, const Signature& signature) {
  if (signature.enforcement == Signature::Enforcement::kTypeHints) return false;
  const TensorSpec& first = signature.inputs[0];
  if (first.column || document.root_key == kSplit) return true;
  const auto* const members = document.root.get<Struct>();
  if (!document.root_key.empty() || members == nullptr) return false;
  if (first.name.empty() && members->size() > 1) return true;
  // Only in a table does MLflow give a column the shape of its tensor.
  const SpecIndex index(signature, Role::kRequest);
  return std::ranges::any_of(*members, [&](const Member& member) {
    const TensorSpec* const spec = index.find(member.name);
    return spec != nullptr && spec->shape && member.node.is<Tensor>() &&
           member.node.get<Tensor>()->ndim() < spec->shape->size();
  });
}

bool upcasts(DType from, DType to) {
  const size_t size = item_size(from);
  if (kind_of(from) == kind_of(to)) return is_text(to) || size <= item_size(to);
  if (kind_of(from) == Kind::kUnsigned && kind_of(to) == Kind::kSigned) return size < item_size(to);
  return is_integer(from) && to == DType::kFloat64 && size <= 4;
}

}  // namespace tenvert::mlflow
