#pragma once

#include "ops/stats/distribution.h"
#include "report/style.h"

namespace tenvert {

// Three significant digits, and whole numbers in full: "0.0310", "2140", "1.50e+08".
std::string brief(double value);
std::string brief(const Scalar& value);
// Exact, with text in quotes and escaped.
std::string exact(const Scalar& value);
// "0.5%". Only an exact 0% or 100% is shown as such.
std::string percentage(size_t part, size_t whole);

inline constexpr size_t kTallestBar = 8;
// One character, which is blank for a height of 0.
std::string_view bar_of(size_t height, const Style& style);
// A character for each bin.
std::string sparkline(const Histogram& histogram, const Style& style);
// A labelled bar for each bin.
std::string render_histogram(const Histogram& histogram, bool whole_numbers, const Style& style);

}  // namespace tenvert
