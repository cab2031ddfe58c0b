#include "document/signature.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace tenvert {

std::string TensorSpec::describe_shape() const {
  if (!shape) return "[...]";
  std::vector<std::string> sizes;
  for (const Dimension& dimension : *shape) {
    sizes.push_back(
        std::visit([](const auto& size) { return fmt::format("{}", size); }, dimension));
  }
  return fmt::format("[{}]", fmt::join(sizes, ", "));
}

std::string TensorSpec::describe() const {
  if (column) return column->describe();
  const std::string tensor = std::string(dtype ? name_of(*dtype) : "") + describe_shape();
  return kind.empty() ? tensor : kind + " " + tensor;
}

bool Signature::batches() const {
  if (max_batch || states_scheduling) return max_batch.has_value();
  return either_side || std::ranges::all_of(inputs, [](const TensorSpec& input) {
           return !input.shape ||
                  (!input.shape->empty() && size_or_any(input.shape->front()) == kAnySize);
         });
}

const TensorSpec* Signature::examples_input() const {
  const TensorSpec* const only = SpecIndex(*this, Role::kRequest).find("");
  return only != nullptr && !only->features.empty() ? only : nullptr;
}

const Signature* Model::find(std::string_view signature_name) const {
  const auto found = std::ranges::find(signatures, signature_name, &Signature::name);
  return found == signatures.end() ? nullptr : &*found;
}

const Signature* Expectation::for_document(const Document& document) const {
  const auto name = document.field(FieldKind::kSignatureName);
  return name && named.is_called_by_name() ? named.find(*name) : &usual;
}

SpecIndex::SpecIndex(const Signature& signature, Role role) {
  const std::vector<TensorSpec>& specs = signature.side(role);
  if (specs.size() == 1) only_ = specs.data();
  if (std::ranges::count(specs, false, &TensorSpec::optional) == 1) {
    by_name_.emplace("", &*std::ranges::find(specs, false, &TensorSpec::optional));
  }
  for (const TensorSpec& spec : specs) by_name_.emplace(spec.name, &spec);
}

const TensorSpec* SpecIndex::find(std::string_view name) const {
  if (only_ != nullptr && (name.empty() || only_->name.empty())) return only_;
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? nullptr : found->second;
}

}  // namespace tenvert
