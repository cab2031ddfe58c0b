#include "models/mlflow/sample_cells.h"

#include <fmt/format.h>

#include <chrono>
#include <string>
#include <utility>
#include <vector>

#include "base/limits.h"
#include "base/text.h"
#include "encoding/json/writer.h"
#include "models/mlflow/json_column.h"

namespace tenvert::mlflow {
namespace {

std::string sample_time(uint64_t minutes) {
  using std::chrono::days, std::chrono::sys_days, std::chrono::year;
  constexpr uint64_t kDay = 1440;
  const std::chrono::year_month_day date = sys_days(year(2024) / 1 / 1) + days(minutes / kDay);
  return fmt::format("{}-{:02}-{:02}T{:02}:{:02}:00", int{date.year()}, unsigned{date.month()},
                     unsigned{date.day()}, minutes % kDay / 60, minutes % 60);
}

void write_cell(JsonWriter& json, const ColumnType& type, uint64_t draw) {
  using enum ColumnType::Kind;
  // MLflow refuses any JSON number as a nested 32-bit number, but accepts an empty container.
  const auto is_filled = [&] {
    return type.parts[0].kind != kFloat && type.parts[0].kind != kInteger;
  };
  switch (type.kind) {
    case kBoolean:
      return json.boolean(draw % 2 == 1);
    case kInteger:
    case kLong:
      return json.number(draw);
    case kFloat:
    case kDouble:
      return json.raw(fmt::format("0.{:03}1", draw));
    case kDatetime:
      return json.string(sample_time(draw));
    case kString:
    case kBinary:
    case kAny:
      return json.string(fmt::format("sample {}", draw));
    case kArray:
      return json.array([&] {
        if (is_filled()) write_cell(json, type.parts[0], draw);
      });
    case kMap:
      return json.object([&] {
        if (is_filled()) write_cell(json.key("key"), type.parts[0], draw);
      });
    case kObject:
      return json.object([&] {
        for (const ColumnType& part : type.parts) {
          if (!part.optional) write_cell(json.key(part.name), part, draw);
        }
      });
  }
}

}  // namespace

Node sample_cells(const ColumnType& type, const Draws& draws, size_t rows, const Place& place) {
  if (type.kind == ColumnType::Kind::kDatetime) {
    std::vector<std::string> times(rows);
    for (size_t i = 0; i < rows; ++i) times[i] = sample_time(draws.at(i));
    return {Tensor::of_text(TensorType::vector(DType::kString, rows), std::move(times))};
  }
  const size_t cell_size = json_text([&](JsonWriter& json) { write_cell(json, type, 0); }).size();
  if (rows > kMaxImpliedBytes / cell_size)
    refuse(Rule::kLimit, place, counted(rows, "row") + " would take over 2 GiB");
  return json_column(json_text([&](JsonWriter& json) {
                       json.array([&] {
                         for (size_t i = 0; i < rows; ++i) write_cell(json, type, draws.at(i));
                       });
                     }),
                     place);
}

}  // namespace tenvert::mlflow
