#pragma once

#include <string>

#include "document/node.h"

namespace tenvert::mlflow {

// A column whose cells make no tensor, from the text of their JSON array. Only MLflow's own bodies
// have a place for it.
Node json_column(std::string cells, const Place& place);

// The cells of any column, as the text of a JSON array.
std::string cells_as_json(const Node& column);

}  // namespace tenvert::mlflow
