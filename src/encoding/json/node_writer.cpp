#include "encoding/json/node_writer.h"

#include <algorithm>

#include "base/text.h"
#include "document/empty_rows.h"
#include "document/row_index.h"
#include "encoding/json/array_writer.h"
#include "encoding/json/tree.h"

namespace tenvert {
namespace {

ArrayWriter array_writer(const Tensor& tensor, bool spaced) {
  return {tensor,
          {.space_after_comma = spaced},
          tensor.dtype() == DType::kBytes ? TextStyle::kBase64Object : TextStyle::kString};
}

// A tree, prepared for writing one row after another.
class RowWriter {
 public:
  RowWriter(const Node& node, bool spaced) : is_list_(node.items() != nullptr) {
    rows_ = row_count(node).value_or(0);
    if (const auto* const tensor = node.get<Tensor>()) {
      values_ = array_writer(*tensor, spaced);
      shape_.assign(tensor->shape().begin() + 1, tensor->shape().end());
      row_size_ = tensor->count() / std::max<size_t>(rows_, 1);
    } else if (const auto* const ragged = node.get<Ragged>()) {
      values_ = array_writer(ragged->values, spaced);
      nesting_ = ragged->nesting.get();
      row_size_ = ragged->values.count() / std::max<size_t>(rows_, 1) + 1;
    } else if (is_list_) {
      for (const Node& item : *node.items()) add_child("", item, spaced);
    } else if (const auto* const members = node.get<Struct>()) {
      for (const Member& member : *members) add_child(member.name, member.node, spaced);
      std::vector<const Ragged::Nesting*> nestings(children_.size());
      std::ranges::transform(children_, nestings.begin(), &RowWriter::nesting_);
      index_ = RowIndex(nestings);
    }
  }

  void write(JsonWriter& json, size_t row) const {
    if (nesting_ != nullptr) {
      const auto index = nesting_->find_row(row);
      return index ? write_ragged(json, 0, *index) : json.null();
    }
    if (values_) return values_->write(json, row * row_size_, shape_);
    if (is_list_) {
      return json.array([&] {
        for (const RowWriter& child : children_) child.write(json, row);
      });
    }
    json.object([&] {
      index_.for_each_in(row, [&](size_t column) {
        const RowWriter& child = children_[column];
        if (child.has(row)) child.write(json.key(child.name_), row);
      });
    });
  }

  // Compact rows with `separator` between them. Short rows are formatted in parallel batches.
  void write_all(const Sink& sink, char separator) const {
    const Chunks batches = {rows_, std::max<size_t>(1, (size_t{8} << 10) / (row_size_ + 1))};
    const auto write_batch = [&](size_t batch, const Sink& to) {
      JsonWriter json(to, JsonLayout::kCompact);
      if (batch > 0) to({&separator, 1});
      for (size_t i = 0; i < batches.length(batch); ++i) {
        if (i > 0 && separator == '\n') json.end_line();
        write(json, batches.first(batch) + i);
      }
      json.flush();
    };
    if (row_size_ > size_t{32} << 10) {
      for (size_t batch = 0; batch < batches.count(); ++batch) write_batch(batch, sink);
      return;
    }
    parallel_ordered(batches.count(), [&](size_t batch, Scratch&) -> OrderedStep {
      return [&sink, text = emit_to_string([&](const Sink& to) { write_batch(batch, to); })] {
        sink(text);
      };
    });
  }

  size_t rows() const { return rows_; }

 private:
  bool has(size_t row) const {
    if (nesting_ != nullptr) return nesting_->find_row(row).has_value();
    return children_.empty() ||
           std::ranges::any_of(children_, [&](const RowWriter& child) { return child.has(row); });
  }

  void write_ragged(JsonWriter& json, size_t depth, size_t index) const {
    if (depth == nesting_->ends.size()) return values_->write(json, index, {});
    const auto extent = nesting_->extent(depth, index);
    json.array([&] {
      for (size_t i = extent.first; i < extent.second; ++i) write_ragged(json, depth + 1, i);
    });
  }

  void add_child(std::string_view name, const Node& node, bool spaced) {
    RowWriter& child = children_.emplace_back(node, spaced);
    child.name_ = name;
    rows_ = std::max(rows_, child.rows_);
    row_size_ += child.row_size_;
  }

  bool is_list_;
  std::string_view name_;
  std::optional<ArrayWriter> values_;
  const Ragged::Nesting* nesting_ = nullptr;
  RowIndex index_;
  Shape shape_;
  size_t rows_ = 0;
  size_t row_size_ = 0;  // in elements
  std::vector<RowWriter> children_;
};

bool has_no_rows(const Node& columns) {
  bool has_none = true;
  for_each_terminal(columns, "", [&](const Node& column, const Path&) {
    has_none = has_none && row_count(column).value_or(0) == 0;
  });
  return has_none;
}

}  // namespace

void write_nested(JsonWriter& json, const Node& node) {
  if (const auto* const tensor = node.get<Tensor>()) {
    array_writer(*tensor, json.spaced()).write_nested(json);
  } else if (const auto* const literal = node.get<JsonText>()) {
    json.raw(literal->text);
  } else if ((node.is<Rows>() || node.is_records) && has_no_rows(node)) {
    json.array([] {});
  } else if (node.is<Rows>() || node.is_records || node.is<Ragged>()) {
    write_rows(json, node);
  } else if (const auto* const items = node.items()) {
    json.array([&] {
      for (const Node& item : *items) write_nested(json, item);
    });
  } else {
    json.object([&] {
      if (!node.is<Struct>()) return;
      for (const Member& member : *node.get<Struct>())
        write_nested(json.key(member.name), member.node);
    });
  }
}

std::string nested_text(const Node& node) {
  EmptyRowBudget().spend_on(node, {});
  return json_text([&](JsonWriter& json) { write_nested(json, node); });
}

void write_rows(JsonWriter& json, const Node& node) {
  if (const auto* const rows = node.get<JsonText>()) {
    if (!json.spaced() && !node.offset) return json.raw(rows->text);
    JsonTree tree(rows->text);
    return json.copy(tree.parse(0, rows->text.size()).value);
  }
  if (node.is<Tensor>() && !json.spaced()) return write_nested(json, node);
  const RowWriter writer(node, json.spaced());
  json.array([&] {
    if (!json.spaced()) return json.stream([&](const Sink& sink) { writer.write_all(sink, ','); });
    for (size_t row = 0; row < writer.rows(); ++row) writer.write(json, row);
  });
}

void write_row_lines(const Sink& sink, const Node& node) {
  if (const auto* const rows = node.get<JsonText>()) {
    JsonTree tree(rows->text);
    JsonWriter json(sink, JsonLayout::kCompact);
    for (const JsonValue& row : tree.expand(tree.parse(0, rows->text.size()).value).items()) {
      json.copy(row);
      json.end_line();
    }
    return json.flush();
  }
  const auto* const tensor = node.get<Tensor>();
  if (tensor != nullptr && tensor->count() > 0 && !is_text(tensor->dtype())) {
    Scratch scratch;
    NumberWriter(*tensor, {.lines = true}).write(0, tensor->shape(), scratch, sink);
  } else {
    RowWriter(node, false).write_all(sink, '\n');
  }
  sink("\n");
}

}  // namespace tenvert
