#include "models/features.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.h"

namespace tenvert {
namespace {

// How many values a feature has in one Example. The model applies the feature's shape itself.
struct Length {
  size_t step = 1;
  bool repeats = false;

  explicit Length(const TensorSpec& feature) : repeats(!feature.shape) {
    for (const Dimension& dimension : feature.shape.value_or(std::vector<Dimension>())) {
      const int64_t size = size_or_any(dimension);
      if (size == kAnySize) {
        repeats = true;
      } else if (__builtin_mul_overflow(step, static_cast<size_t>(size), &step)) {
        step = SIZE_MAX;
      }
    }
  }
  bool admits(size_t count) const {
    return repeats && step > 0 ? count % step == 0 : count == step;
  }
  std::string describe() const {
    return (repeats ? "a multiple of " : "") + counted(step, "value");
  }
};

// The rows that have one fault: how many, and the first of them.
struct BadRows {
  size_t count = 0;
  size_t row = 0;
  size_t length = 0;

  void add(size_t at, size_t values, size_t rows = 1) {
    if (count == 0) *this = {0, at, values};
    count += rows;
  }
};

class FeatureChecker {
 public:
  FeatureChecker(const Struct& columns, size_t rows, const TensorSpec& input, const Place& place,
                 Findings& findings)
      : rows_(rows), input_(input), place_(place), findings_(findings) {
    for (const auto& [name, node] : columns) columns_[name] = &node;
    auto unused = columns_;
    for (const TensorSpec& feature : input.features) unused.erase(feature.name);
    for (const auto& [name, node] : unused) unused_.push_back(name);
  }

  void check() {
    for (const TensorSpec& feature : input_.features) {
      const auto column = columns_.find(feature.name);
      if (column == columns_.end() || column->second->is<Empty>()) {
        report_missing(feature, {rows_});
      } else if (const auto* const tensor = column->second->get<Tensor>()) {
        check_even(feature, *tensor);
      } else if (const auto* const ragged = column->second->get<Ragged>()) {
        check_ragged(feature, *ragged);
      }
    }
  }

 private:
  void check_even(const TensorSpec& feature, const Tensor& column) {
    check_dtype(feature, column, 0);
    const size_t length = column.count() / rows_;
    if (!Length(feature).admits(length)) report_length(feature, {rows_, 0, length});
  }

  void check_ragged(const TensorSpec& feature, const Ragged& column) {
    const Ragged::Nesting& nesting = *column.nesting;
    const Length wanted(feature);
    BadRows missing;
    BadRows wrong;
    BadRows filled;
    for (size_t row = 0; row < rows_; ++row) {
      const auto index = nesting.find_row(row);
      if (!index) {
        missing.add(row, 0);
        continue;
      }
      const auto [begin, end] =
          nesting.ends.empty() ? std::pair(*index, *index + 1) : nesting.extent(0, *index);
      if (end > begin) filled.add(row, end - begin);
      if (!wanted.admits(end - begin)) wrong.add(row, end - begin);
    }
    check_dtype(feature, column.values, filled.row);
    report_missing(feature, missing);
    report_length(feature, wrong);
  }

  void check_dtype(const TensorSpec& feature, const Tensor& values, size_t row) {
    if (!feature.dtype || feature.takes(values.dtype())) return;
    const char* const list = is_text(*feature.dtype)    ? "a bytes_list"
                             : is_float(*feature.dtype) ? "a float_list; in JSON, write 1.0 for 1"
                                                        : "an int64_list";
    report(Rule::kDtypeMismatch, feature, {1, row},
           fmt::format("must be {}, found {}", name_of(*feature.dtype), name_of(values.dtype())),
           fmt::format("the parser converts nothing, so give it {}", list));
  }

  void report_length(const TensorSpec& feature, const BadRows& rows) {
    report(Rule::kShapeMismatch, feature, rows,
           fmt::format("must have {}, found {}", Length(feature).describe(), rows.length),
           fmt::format("the model gives a flat list the shape {}", feature.describe_shape()));
  }

  void report_missing(const TensorSpec& feature, const BadRows& rows) {
    if (feature.optional || rows.count == 0) return;
    const auto near = nearest(feature.name, unused_);
    report(Rule::kMissingInput, feature, rows, "is missing, and has no default",
           near ? fmt::format("is {} meant to be it?", quote(*near))
                : "add it as " + feature.describe());
  }

  void report(Rule rule, const TensorSpec& feature, const BadRows& rows, std::string_view fault,
              Hint help) {
    if (rows.count == 0) return;
    findings_.add({rule,
                   Severity::kError,
                   {member_path(item_path(place_.path, rows.row), feature.name), place_.offset},
                   fmt::format("the Example's feature {} {}", quote(feature.name), fault),
                   std::move(help),
                   rows.count});
  }

  const size_t rows_;
  const TensorSpec& input_;
  const Place& place_;
  Findings& findings_;
  std::map<std::string_view, const Node*> columns_;
  std::vector<std::string_view> unused_;  // which the parser passes over
};

}  // namespace

void check_features(const Struct& columns, size_t rows, const TensorSpec& input, const Place& place,
                    Findings& findings) {
  if (rows > 0) FeatureChecker(columns, rows, input, place, findings).check();
}

}  // namespace tenvert
