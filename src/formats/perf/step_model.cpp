#include "formats/perf/step_model.h"

#include <algorithm>

namespace tenvert {

StepModel::StepModel(const Expectation* expected, Role role)
    : signature_(expected != nullptr ? &expected->usual : nullptr),
      batches_(signature_ == nullptr || signature_->batches()) {
  if (signature_ != nullptr) specs_.emplace(*signature_, role);
}

bool StepModel::is_whole(std::string_view name) const {
  if (!batches_) return true;
  const TensorSpec* const spec = specs_ && signature_->max_batch ? specs_->find(name) : nullptr;
  return spec != nullptr && spec->shape && !spec->shape->empty() &&
         size_or_any(spec->shape->front()) != kAnySize;
}

std::optional<Shape> StepModel::dims(std::string_view name) const {
  const TensorSpec* const spec = specs_ ? specs_->find(name) : nullptr;
  if (spec == nullptr || !spec->shape) return std::nullopt;
  Shape sizes(spec->shape->size());
  std::ranges::transform(*spec->shape, sizes.begin(), size_or_any);
  if (!is_whole(name) && !sizes.empty()) sizes.erase(sizes.begin());
  return sizes;
}

}  // namespace tenvert
