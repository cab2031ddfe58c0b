// The differences of many tensors, a row for each, and their order.
#pragma once

#include <span>

#include "ops/compare/compare.h"
#include "report/style.h"

namespace tenvert {

std::string_view name_of(Status status);
std::string_view name_of(Cause::Change change);
// A cosine with enough digits to differ from 1: "0.912", "0.9999485". A dash if it has no value.
std::string shown_cosine(double cosine);
std::string shown_error(double error);
// The names of the tensors of B that resemble an ambiguous tensor of A.
std::string candidate_names(const Difference& ambiguous);

std::span<const std::string_view> difference_sort_keys();
// Puts the worst first. A difference without a numeric measure is worse than any with one.
void sort_differences(std::vector<Difference>& differences, std::string_view key);

std::string render_difference_table(std::span<const Difference* const> listed, const Style& style);

}  // namespace tenvert
