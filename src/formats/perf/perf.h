#pragma once

#include "formats/schema.h"

namespace tenvert {

// The --input-data file of Triton's perf_analyzer.
extern const Schema kPerfAnalyzer;

}  // namespace tenvert
