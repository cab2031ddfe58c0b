#include "formats/csv/writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "base/text.h"
#include "encoding/json/node_writer.h"
#include "encoding/json/number_writer.h"
#include "formats/csv/cell.h"
#include "formats/csv/layout.h"
#include "formats/csv/read_back.h"
#include "tensor/convert.h"
#include "tensor/native.h"

namespace tenvert::csv {
namespace {

bool is_formula(Bytes text) {
  const bool starts_so =
      text.starts_with('\t') || text.starts_with('\r') || trim(text).find_first_of("=+-@") == 0;
  return starts_so && text.size() > 1 && !number_in(text, '.');
}

// Whether a reader might take the cell, at the start of a table, for something else.
bool looks_like_layout(Bytes cell) {
  return cell.starts_with('#') || cell.starts_with("sep=") || bom_length(cell) > 0 ||
         (cell.find(' ') != Bytes::npos && is_spaced_numbers(cell));
}

void append_text(Bytes text, bool escapes_formulas, std::string& out) {
  const std::string cell = (escapes_formulas && is_formula(text) ? "'" : "") + std::string(text);
  const bool is_bare =
      !cell.empty() && trim(cell) == cell && cell.find_first_of(kSeparators) == std::string::npos &&
      cell.find_first_of("\"\r\n") == std::string::npos && !looks_like_layout(cell);
  if (is_bare) {
    out += cell;
    return;
  }
  out += '"';
  for (const char c : cell) out.append(c == '"' ? 2 : 1, c);
  out += '"';
}

// Appends each element to `out`, and calls `take` after each.
void append_cells(const Tensor& tensor, size_t first, size_t count, bool escapes_formulas,
                  Buffer& scratch, std::string& out, const std::function<void()>& take) {
  if (is_text(tensor.dtype())) {
    for (const Bytes text : tensor.read_as<Bytes>(first, count, scratch)) {
      append_text(text, escapes_formulas, out);
      take();
    }
    return;
  }
  const Tensor native = as_native(tensor);
  visit_native(native.dtype(), [&]<class T>(T) {
    for (const T value : native.read_as<T>(first, count, scratch)) {
      if constexpr (std::is_floating_point_v<T>) {
        out += format_float(value);
      } else if (tensor.dtype() == DType::kBool) {
        out += value != 0 ? "true" : "false";
      } else {
        out += fmt::format_int(static_cast<Widest<T>>(value)).c_str();
      }
      take();
    }
  });
}

struct Table {
  std::vector<Leaf> tensors;
  size_t rows;
  char separator;
  bool escapes_formulas;

  size_t width_of(const Tensor& tensor) const { return tensor.count() / rows; }

  // Each tensor's cells are made at once, and then interleaved into rows.
  Bytes format_rows(size_t first, size_t count, Scratch& scratch) const {
    std::string cells;
    std::vector<size_t> ends = {0};
    for (const auto& [place, tensor] : tensors) {
      const size_t width = width_of(tensor);
      size_t made = 0;
      append_cells(tensor, first * width, count * width, escapes_formulas, scratch.input, cells,
                   [&] {
                     cells += separator;
                     if (++made % width == 0) ends.push_back(cells.size());
                   });
    }
    char* const start = scratch.output.reserve(cells.size());
    char* out = start;
    for (size_t row = 0; row < count; ++row) {
      for (size_t part = row; part + 1 < ends.size(); part += count)
        out = std::copy_n(&cells[ends[part]], ends[part + 1] - ends[part], out);
      out[-1] = '\n';
    }
    return {start, cells.size()};
  }
};

// Text that looks like a formula may do harm both escaped and unescaped, so --values has to choose.
void refuse_formula(Bytes text, const Place& place, const WriteOptions& options) {
  if (options.values || !is_formula(text)) return;
  refuse(Rule::kLossy, place, fmt::format("a spreadsheet would run {} as a formula", quote(text)),
         Hint("{} writes it as it is, and {} with a leading ', which marks it as text",
              Option{Flag::kValues, "raw"}, Option{Flag::kValues, "typed"}));
}

// Readers of tables take a NUL for the end of a cell, or for the mark of a binary file.
bool fits_cell(Bytes text) { return is_utf8(text) && text.find('\0') == Bytes::npos; }

void check_text(const Leaf& leaf, const WriteOptions& options) {
  leaf.tensor.for_each_text([&](Bytes text) {
    if (!fits_cell(text)) {
      refuse(Rule::kLossy, leaf.place,
             "a table holds text, and these bytes are not UTF-8 or have a NUL",
             Hint("write {}, which has base64, or one element {}", Option{Flag::kTo, "instances"},
                  Option{Flag::kTo, "blob"}));
    }
    refuse_formula(text, leaf.place, options);
  });
}

std::string header_of(const Table& table, const WriteOptions& options) {
  std::string header;
  std::unordered_set<std::string> names;
  for (const auto& [place, tensor] : table.tensors) {
    if (!fits_cell(place.path.text()))
      refuse(Rule::kLossy, place, "this name is not UTF-8 or has a NUL", "rename it");
    refuse_formula(place.path.text(), place, options);
    const size_t width = table.width_of(tensor);
    for (size_t i = 0; i < width; ++i) {
      const std::string name = (width == 1 ? place.path : item_path(place.path, i)).text();
      if (!names.insert(table.escapes_formulas && is_formula(name) ? "'" + name : name).second)
        refuse(Rule::kLossy, place, "two columns would be named " + quote(name), "rename one");
      append_text(name, table.escapes_formulas, header);
      header += table.separator;
    }
  }

  header.back() = '\n';
  return header;
}

}  // namespace

Emitter write_table(const Document& document, char separator, const WriteContext& context) {
  Findings& findings = context.findings;
  const Table table = {leaves(document.root), common_row_count(document.root), separator,
                       context.options.values == Values::kTyped};
  size_t width = 0;
  for (const Leaf& leaf : table.tensors) {
    const auto& [place, tensor] = leaf;
    if (tensor.count() == 0) {
      refuse(Rule::kLossy, place, "a table has no cells for shape " + format_shape(tensor.shape()),
             Hint("leave it out with {}", Flag::kSelect));
    }
    if (tensor.ndim() > 2) {
      findings.warn(Rule::kLossy, place,
                    "a table is flat, so it loses the shape " + format_shape(tensor.shape()),
                    fmt::format("--reshape {},-1 flattens it without a warning", table.rows));
    }
    if (is_text(tensor.dtype())) check_text(leaf, context.options);
    width += table.width_of(tensor);
  }
  const std::string header = document.root.is<Struct>() ? header_of(table, context.options) : "";
  constexpr size_t kCellsInChunk = size_t{1} << 15;
  const Chunks chunks = {table.rows, kCellsInChunk / std::max<size_t>(width, 1) + 1};
  Scratch sample;
  const Bytes first_rows =
      table.format_rows(0, std::min({table.rows, kSampledRows, chunks.length(0) + 1}), sample);
  warn_of_misreading(table.tensors, !header.empty(), header + std::string(first_rows), separator,
                     findings);
  return [table, header, chunks](const Sink& sink) {
    sink(header);
    parallel_write(
        chunks.count(),
        [&](size_t chunk, Scratch& scratch) {
          return table.format_rows(chunks.first(chunk), chunks.length(chunk), scratch);
        },
        sink);
  };
}

}  // namespace tenvert::csv
