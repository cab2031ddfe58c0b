#pragma once

#include "document/column_type.h"
#include "document/node.h"
#include "models/draws.h"

namespace tenvert::mlflow {

// A column of datetimes, arrays, objects, maps or anything, with a cell for each draw. Optional
// properties are left out.
Node sample_cells(const ColumnType& type, const Draws& draws, size_t rows, const Place& place);

}  // namespace tenvert::mlflow
