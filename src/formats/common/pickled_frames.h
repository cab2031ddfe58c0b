#pragma once

#include <optional>
#include <string>
#include <vector>

#include "encoding/pickle/pickle.h"
#include "findings/place.h"

// pandas keeps the columns of one dtype together, as the rows of one array.
namespace tenvert {

struct PickledColumn {
  std::string name;
  const pickle::Value* array = nullptr;       // null for a kind of column that is not read
  std::optional<size_t> row;                  // of an array that has several columns
  const pickle::Value* categories = nullptr;  // the array that the column's codes refer to
};

bool is_pickled_frame(const pickle::Value& value);

// The columns of a DataFrame or the `values` of a Series, and then its `index` unless that only
// counts from 0. Refuses a layout that it does not know.
std::vector<PickledColumn> columns_of(const pickle::Value& frame, const pickle::Pickle& pickle,
                                      const Place& place);

}  // namespace tenvert
