#include <fmt/format.h>

#include <map>
#include <utility>

#include "base/text.h"
#include "encoding/json/node_reader.h"

namespace tenvert {

// Gathers what every row holds at one path: values, or further columns.
class NodeReader::Column {
 public:
  Column(NodeReader& reader, const std::string& label, std::string path, std::string within_row)
      : reader_(reader),
        label_(label),
        path_(std::move(path)),
        within_row_(std::move(within_row)) {}

  void add(const JsonValue& value, size_t row) {
    const bool is_record = value.is_object() && base64_member(value) == nullptr;
    if (rows_++ == 0) {
      first_row_ = row;
      offset_ = value.offset();
      form_ = is_record ? Form::kRecord : Form::kValues;
    }
    if (is_record != (form_ == Form::kRecord) || (form_ == Form::kTuple && !value.is_array())) {
      return differs(Rule::kValueType, value, row, "is " + value.describe(), describe_form(), "");
    }
    if (form_ == Form::kRecord) return add_record(value, row);
    if (form_ == Form::kTuple) return add_tuple(value, row);
    add_values(value, row);
  }

  Node finish() {
    if (invalid_) return {Invalid{}, offset_};
    if (form_ == Form::kValues) {
      shape_.insert(shape_.begin(), static_cast<int64_t>(rows_));
      Node node = reader_.make_tensor(cells_, shape_, kinds_, {path_, offset_});
      cells_ = {};
      return node;
    }
    List list = {{}, true};
    Struct members;
    for (Column& child : children_) {
      Node node = child.finish();
      if (child.rows_ != rows_) node.value = Invalid{};
      if (form_ == Form::kTuple) {
        list.items.push_back(std::move(node));
      } else {
        members.push_back({std::string(child.name_), std::move(node)});
      }
    }
    return form_ == Form::kTuple ? Node{std::move(list), offset_}
                                 : Node{std::move(members), offset_};
  }

 private:
  enum class Form { kValues, kRecord, kTuple };

  std::string in_row(size_t row) const { return item_path(label_, row) + within_row_; }

  std::string describe_form() const {
    if (form_ == Form::kValues) return fmt::format("holds {}", describe(kinds_));
    return form_ == Form::kRecord ? "is an object" : "is an array";
  }

  void differs(Rule rule, const JsonValue& value, size_t row, std::string_view here,
               std::string_view in_first, std::string help) {
    invalid_ = true;
    reader_.findings_.error(
        rule, {in_row(row), value.offset()},
        fmt::format("{} {}, but {} {}", in_row(row), here, in_row(first_row_), in_first),
        std::move(help));
  }

  void differs_in_shape(const JsonValue& value, size_t row, const Shape& shape) {
    differs(Rule::kRagged, value, row, "has shape " + format_shape(shape),
            "has shape " + format_shape(shape_), "pad or cut the rows to one shape");
  }

  void add_values(const JsonValue& value, size_t row) {
    const Block block = flatten(reader_.tree_, value, QuotedRuns::kAreStrings, cells_);
    const CellKinds kinds = kinds_ | block.kinds;
    if (kinds != kinds_ && !reader_.is_tensor(kinds, path_)) {
      if (rows_ > 1) {
        return differs(Rule::kValueType, value, row, fmt::format("holds {}", describe(block.kinds)),
                       describe_form(), "give it one type in every row");
      }
      form_ = Form::kTuple;
      return add_tuple(value, row);
    }
    kinds_ = kinds;
    if (rows_ == 1) shape_ = block.shape;
    if (block.irregular) {
      invalid_ = true;
      reader_.findings_.add(ragged_finding(*block.irregular, in_row(row)));
    } else if (block.shape != shape_) {
      differs_in_shape(value, row, block.shape);
    }
  }

  void add_tuple(const JsonValue& value, size_t row) {
    const auto items = reader_.tree_.expand(value).items();
    if (rows_ == 1) {
      shape_ = {std::ssize(items)};
      for (size_t i = 0; i < items.size(); ++i) {
        children_.emplace_back(reader_, label_, item_path(path_, i), item_path(within_row_, i));
      }
    }
    if (items.size() != children_.size()) return differs_in_shape(value, row, {std::ssize(items)});
    for (size_t i = 0; i < items.size(); ++i) children_[i].add(items[i], row);
  }

  void add_record(const JsonValue& record, size_t row) {
    size_t position = 0;
    for (const JsonMember& member : record.members()) {
      if (member.value.is_null()) continue;
      Column& child = child_named(member.name(), position);
      if (child.last_row_ == row) {
        reader_.findings_.error(Rule::kDuplicateField, {child.in_row(row), member.key.offset()},
                                "the key " + quote(member.name()) + " appears twice",
                                "keep one of them");
        continue;
      }
      ++position;
      child.last_row_ = row;
      child.add(member.value, row);
      if (child.rows_ == 1 && rows_ > 1) report_missing(child, first_row_, offset_);
    }
    if (position == children_.size()) return;
    // Rows whose keys all differ would otherwise cost the square of their number.
    constexpr size_t kMostReported = 1000;
    for (size_t i = 0; i < children_.size() && missing_ < kMostReported; ++i) {
      if (children_[i].last_row_ != row) report_missing(children_[i], row, record.offset());
    }
  }

  void report_missing(const Column& child, size_t row, size_t offset) {
    ++missing_;
    reader_.findings_.error(Rule::kMissingField, {child.in_row(row), offset},
                            fmt::format("{} has no {}, which {} has", in_row(row),
                                        quote(child.name_), in_row(child.first_row_)),
                            "give every row the same keys; null counts as absent");
  }

  Column& child_named(std::string_view name, size_t usual_position) {
    if (usual_position < children_.size() && children_[usual_position].name_ == name) {
      return children_[usual_position];
    }
    const auto [entry, is_new] = positions_.try_emplace(name, children_.size());
    if (is_new) {
      children_.emplace_back(reader_, label_, member_path(path_, name),
                             within_row_ + "." + std::string(name));
      children_.back().name_ = name;
    }
    return children_[entry->second];
  }

  NodeReader& reader_;
  const std::string& label_;
  std::string path_;
  std::string within_row_;
  std::string_view name_;

  Form form_ = Form::kValues;
  bool invalid_ = false;
  size_t rows_ = 0;
  size_t first_row_ = 0;
  std::optional<size_t> last_row_;
  size_t offset_ = 0;
  size_t missing_ = 0;

  Shape shape_;
  CellKinds kinds_;
  std::vector<JsonValue> cells_;

  std::vector<Column> children_;
  std::map<std::string_view, size_t> positions_;
};

Node NodeReader::read_rows(const JsonValue& rows, const std::string& label,
                           const std::string& path) {
  if (rows.is_run() && !rows.run().has_quotes && rows.run().literals == 0) return read(rows, path);
  Node node = {Invalid{}, rows.offset()};
  findings_.attempt([&] {
    Column column(*this, label, path, "");
    size_t row = 0;
    for (const JsonValue& value : tree_.expand(rows).items()) column.add(value, row++);
    node = column.finish();
  });
  return node;
}

}  // namespace tenvert
