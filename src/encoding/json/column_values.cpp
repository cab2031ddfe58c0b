#include "encoding/json/column_values.h"

#include <algorithm>

#include "encoding/json/number_reader.h"
#include "tensor/convert.h"
#include "tensor/text_builder.h"
#include "tensor/views.h"

namespace tenvert {
namespace {

// A row of very many columns leaves each only a few values a batch.
constexpr size_t kSmallPart = 2048;

Tensor copied_together(const Tensor& first, const Tensor& second) {
  const Tensor both = concatenated({first, second});
  if (!is_text(both.dtype())) {
    std::string bytes(both.nbytes(), '\0');
    both.copy_to(0, both.count(), bytes.data());
    return {both.type(), SharedBytes::own(std::move(bytes))};
  }
  TextBuilder<InMemory> text;
  both.for_each_text([&](Bytes element) { text.add(element); });
  return std::move(text).finish(both.type());
}

bool is_small(const Tensor& part) {
  return part.type().storage_size() < kSmallPart && part.nbytes() < kSmallPart;
}

}  // namespace

void ColumnValues::decode(const JsonTree& tree, Dialect dialect, DType dtype, bool inferred,
                          const ElementPath& path_of) {
  const auto type = TensorType::vector(dtype, count_elements(cells));
  const auto path_in_batch = [&](size_t index) { return path_of(count_ + index); };
  Findings findings;
  findings.attempt([&] {
    if (type.count() == 0) return;
    auto part = CellDecoder(tree, dialect, findings).decode(cells, type, path_in_batch, inferred);
    if (part) append(std::move(*part));
  });
  if (findings.has_errors()) refused_as_.insert(dtype);
  for (const Finding& finding : findings.all()) note(finding);
  count_ += type.count();
  cells.clear();
}

void ColumnValues::add_decoded(const Tensor& values) {
  append(values.flattened());
  count_ += values.count();
}

void ColumnValues::append(Tensor part) {
  if (!parts_.empty() && parts_.back().dtype() == part.dtype() && is_small(parts_.back()) &&
      is_small(part)) {
    parts_.back() = copied_together(parts_.back(), part);
  } else {
    parts_.push_back(std::move(part));
  }
}

// One finding stands for all faults of its kind, however many batches have them.
void ColumnValues::note(const Finding& finding) {
  const auto same = std::ranges::find_if(findings_, [&](const Finding& other) {
    return other.rule == finding.rule && other.help == finding.help;
  });
  if (same == findings_.end()) return findings_.push_back(finding);
  same->count += finding.count;
}

bool ColumnValues::is_out_of_range() const {
  return std::ranges::find(findings_, Rule::kValueRange, &Finding::rule) != findings_.end();
}

bool ColumnValues::settle(DType dtype, const std::function<bool()>& has_minus_zero) {
  if (!(refused_as_ - DTypeSet{dtype}).empty()) return false;
  for (Tensor& part : parts_) {
    if (part.dtype() == dtype) continue;
    if (is_text(part.dtype()) && dtype == DType::kBytes) {
      part = part.viewed_as({dtype, part.shape()});
    } else if (part.dtype() == DType::kInt64 && dtype == DType::kFloat64 && !has_minus_zero() &&
               find_changes(part, dtype).changed.count == 0) {
      part = converted(part, dtype);
    } else {
      return false;
    }
  }
  return true;
}

std::optional<Tensor> ColumnValues::finish(DType dtype, Findings& findings) && {
  for (Finding& finding : findings_) findings.add(std::move(finding));
  if (!refused_as_.empty()) return std::nullopt;
  if (parts_.empty()) return Tensor(TensorType::vector(dtype, 0), SharedBytes{});
  return parts_.size() == 1 ? std::move(parts_[0]) : concatenated(std::move(parts_));
}

}  // namespace tenvert
