#include "encoding/json/node_writer.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/limits.h"
#include "base/text.h"
#include "encoding/json/array_writer.h"

namespace tenvert {
namespace {

ArrayWriter array_writer(const Tensor& tensor, bool spaced) {
  return {tensor,
          {.space_after_comma = spaced},
          tensor.dtype() == DType::kBytes ? TextStyle::kBase64Object : TextStyle::kString};
}

std::vector<const Member*> sorted_members(const Struct& members) {
  std::vector<const Member*> sorted;
  for (const Member& member : members) sorted.push_back(&member);
  std::ranges::stable_sort(sorted, {}, &Member::name);
  return sorted;
}

void check_empty_tensor(const Shape& shape, const Place& place) {
  const auto zero = std::ranges::find(shape, 0);
  if (zero == shape.end()) return;
  constexpr size_t kBytesForEach = 3;  // "[],"
  if (TensorType(DType::kBool, {shape.begin(), zero}).count() > kMaxImpliedBytes / kBytesForEach) {
    refuse(Rule::kLimit, place,
           fmt::format("shape {} holds no values, but takes over 2 GiB as nested arrays",
                       format_shape(shape)),
           "write a format that states the shape, such as npy");
  }
  if (zero + 1 != shape.end()) {
    refuse(Rule::kLossy, place,
           fmt::format("nested arrays cannot show shape {}: the sizes after the 0 would be lost",
                       format_shape(shape)),
           "write a format that states the shape, such as npy or oip-request");
  }
}

// A tree, prepared for writing one row after another.
class RowWriter {
 public:
  RowWriter(const Node& node, bool spaced) : is_list_(node.is<List>()) {
    if (const auto* const tensor = node.get<Tensor>()) {
      values_ = array_writer(*tensor, spaced);
      rows_ = static_cast<size_t>(tensor->shape()[0]);
      shape_.assign(tensor->shape().begin() + 1, tensor->shape().end());
      row_size_ = tensor->count() / std::max<size_t>(rows_, 1);
    } else if (const auto* const list = node.get<List>()) {
      for (const Node& item : list->items) add_child("", item, spaced);
    } else if (const auto* const members = node.get<Struct>()) {
      for (const Member* member : sorted_members(*members)) {
        add_child(member->name, member->node, spaced);
      }
    }
  }

  void write(JsonWriter& json, size_t row) const {
    if (values_) return values_->write(json, row * row_size_, shape_);
    const auto write_children = [&] {
      for (const RowWriter& child : children_) {
        child.write(is_list_ ? json : json.key(child.name_), row);
      }
    };
    is_list_ ? json.array(write_children) : json.object(write_children);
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
  void add_child(std::string_view name, const Node& node, bool spaced) {
    RowWriter& child = children_.emplace_back(node, spaced);
    child.name_ = name;
    rows_ = std::max(rows_, child.rows_);
    row_size_ += child.row_size_;
  }

  bool is_list_;
  std::string_view name_;
  std::optional<ArrayWriter> values_;
  Shape shape_;
  size_t rows_ = 0;
  size_t row_size_ = 0;  // in elements
  std::vector<RowWriter> children_;
};

}  // namespace

void check_nested(const Node& node, const std::string& path) {
  for (const Leaf& leaf : leaves(node, path)) check_empty_tensor(leaf.tensor.shape(), leaf.place);
}

void write_nested(JsonWriter& json, const Node& node) {
  if (const auto* const tensor = node.get<Tensor>()) {
    array_writer(*tensor, json.spaced()).write_nested(json);
  } else if (const auto* const list = node.get<List>()) {
    if (list->columns) return write_rows(json, node);
    json.array([&] {
      for (const Node& item : list->items) write_nested(json, item);
    });
  } else {
    json.object([&] {
      if (!node.is<Struct>()) return;
      for (const Member* member : sorted_members(*node.get<Struct>())) {
        write_nested(json.key(member->name), member->node);
      }
    });
  }
}

void check_rows(const Node& node, const std::string& path) {
  check_nested(node, path);
  const std::vector<Leaf> columns = leaves(node, path);
  if (columns.empty()) refuse(Rule::kEmptyInput, {}, "there is no tensor to write as rows");
  for (const auto& [place, tensor] : columns) {
    const std::string name = place.path.empty() ? "the tensor" : quote(place.path);
    if (tensor.ndim() == 0 || tensor.shape()[0] == 0) {
      refuse(Rule::kLossy, place,
             fmt::format("{} has shape {}, so it has no rows", name, format_shape(tensor.shape())),
             "give it a batch dimension, as with --reshape 1,-1, or write --to tf-request");
    }
    const Leaf& first = columns[0];
    if (tensor.shape()[0] != first.tensor.shape()[0]) {
      refuse(Rule::kRagged, place,
             fmt::format("{} has {}, but {} has {}", name,
                         counted(static_cast<size_t>(tensor.shape()[0]), "row"),
                         quote(first.place.path), first.tensor.shape()[0]),
             "rows need one batch size; the columns of --to tf-request do not");
    }
  }
}

void write_rows(JsonWriter& json, const Node& node) {
  if (node.is<Tensor>() && !json.spaced()) return write_nested(json, node);
  const RowWriter writer(node, json.spaced());
  json.array([&] {
    if (!json.spaced()) return json.stream([&](const Sink& sink) { writer.write_all(sink, ','); });
    for (size_t row = 0; row < writer.rows(); ++row) writer.write(json, row);
  });
}

void write_row_lines(const Sink& sink, const Node& node) {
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
