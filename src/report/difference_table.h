// The differences of many tensors, a row for each, and their order.
#pragma once

#include <span>

#include "ops/compare/compare.h"
#include "report/style.h"

namespace tenvert {

std::string_view name_of(Status status);
std::string_view name_of(Cause::Change change);
// With as many digits as tell it from 1: "0.912", "0.9999485". A dash if it has no value.
std::string shown_cosine(double cosine);
std::string shown_error(double error);
// The tensors of B that an ambiguous one of A is like.
std::string candidate_names(const Difference& ambiguous);

std::span<const std::string_view> difference_sort_keys();
// The worst first. A difference that no number states is worse than any that one does.
void sort_differences(std::vector<Difference>& differences, std::string_view key);

std::string render_difference_table(std::span<const Difference* const> listed, const Style& style);

}  // namespace tenvert
