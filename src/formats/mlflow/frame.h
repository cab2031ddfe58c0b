// The rows of a table's JSON, as columns of cells.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "formats/mlflow/cells.h"

namespace tenvert::mlflow {

struct FrameColumn {
  std::string name;
  std::vector<JsonValue> cells;
  // The row of each cell, if some rows may have none.
  std::vector<size_t> rows;
};

struct Frame {
  std::vector<FrameColumn> columns;
  // The rows, if they are JSON objects.
  std::span<const JsonValue> records;
  Path path;

  // Takes out a column's cells, with null for each gap.
  std::vector<JsonValue> take_cells(size_t index);
  // Where the first row is that lacks the column; empty if all have it.
  std::optional<Place> first_gap(size_t index) const;
};

// Refuses anything but an array of at least one row.
std::span<const JsonValue> frame_rows(JsonTree& tree, const JsonValue& rows, const Path& path);

// Rows that are objects. As in pandas, a key that a record lacks is a missing value.
Frame record_frame(std::span<const JsonValue> records, const Path& path, Findings& findings);
// Rows that are arrays. Without `columns`, they are numbered, and a lone value may be a row.
Frame split_frame(JsonTree& tree, std::span<const JsonValue> rows, const Path& path,
                  std::vector<FrameColumn> columns = {});

// The columns as the model gets them.
Struct read_inputs(Frame frame, CellReader& reader);

}  // namespace tenvert::mlflow
