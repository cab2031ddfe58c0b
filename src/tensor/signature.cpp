#include "tensor/signature.h"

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
  const std::string tensor = std::string(dtype ? name_of(*dtype) : "") + describe_shape();
  return kind.empty() ? tensor : kind + " " + tensor;
}

const Signature* Model::find(std::string_view name) const {
  const auto found = std::ranges::find(signatures, name, &Signature::name);
  return found == signatures.end() ? nullptr : &*found;
}

const Signature* Expectation::for_document(const Document& document) const {
  const auto name = document.field(Meaning::kSignatureName);
  return name && named.is_called_by_name() ? named.find(*name) : &usual;
}

const TensorSpec* Signature::find(Role role, std::string_view tensor_name) const {
  const std::vector<TensorSpec>& specs = side(role);
  if (specs.size() == 1 && (tensor_name.empty() || specs[0].name.empty())) return specs.data();
  auto found = std::ranges::find(specs, tensor_name, &TensorSpec::name);
  if (tensor_name.empty() && std::ranges::count(specs, false, &TensorSpec::optional) == 1) {
    found = std::ranges::find(specs, false, &TensorSpec::optional);
  }
  return found == specs.end() ? nullptr : &*found;
}

}  // namespace tenvert
