#pragma once

#include <string_view>

#include "findings/finding.h"

namespace tenvert::mlflow {

// The library that makes MLflow's values of JSON: pandas for a table, and NumPy for the rest.
enum class Parser { kPandas, kNumpy };

// Whether both libraries read the text, as the same date.
bool is_plain_date(std::string_view text);

// Reports other text that the library refuses or guesses at. Returns whether the library takes it.
bool check_date(std::string_view text, Parser parser, const Place& place, Findings& findings);

}  // namespace tenvert::mlflow
