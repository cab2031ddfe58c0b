#include <fmt/format.h>

#include <map>
#include <unordered_set>
#include <utility>

#include "base/text.h"
#include "document/ragged_builder.h"
#include "encoding/json/column_values.h"
#include "encoding/json/long_text.h"
#include "encoding/json/node_reader.h"
#include "encoding/json/number_token.h"
#include "encoding/json/syntax.h"

namespace tenvert {
namespace {

// The token -0 is 0 as an integer, and -0.0 as a float.
bool has_minus_zero(Bytes text) {
  for (size_t at = text.find("-0"); at != Bytes::npos; at = text.find("-0", at + 2)) {
    if (word_at(text, at).size() == 2) return true;
  }
  return false;
}

// A row's members are in the cache of whichever core parsed them.
void prefetch_members(const JsonValue& row) {
  for (const JsonMember& member : row.members()) __builtin_prefetch(&member);
}

void add_uneven(const JsonValue& value, size_t depth, RaggedBuilder& shapes) {
  if (value.kind() != JsonKind::kArray) {
    return shapes.add_block(depth, value.is_run() ? value.run().shape : Shape());
  }
  shapes.add_list(depth, value.items().size());
  for (const JsonValue& item : value.items()) add_uneven(item, depth + 1, shapes);
}

}  // namespace

// What the columns share during one reading of the rows.
struct NodeReader::Pass {
  const NodeReader& reader;
  const Path& label;
  Findings findings;
  JsonTree* tree = nullptr;        // for what is expanded within a batch
  std::vector<Column*> undecoded;  // the columns that have cells in this batch
  size_t cells = 0;
  size_t rows = 0;
  std::optional<bool> has_minus_zero;
};

// Gathers what every row holds at one path: values, or further columns.
class NodeReader::Column {
 public:
  // `earlier` is this column as an earlier pass left it, knowing what all its rows hold.
  Column(Pass& pass, const Column* parent, std::string name, Path path, const Column* earlier)
      : pass_(pass),
        parent_(parent),
        name_(std::move(name)),
        path_(std::move(path)),
        earlier_(earlier) {}

  void add(const JsonValue& value, size_t row) {
    if (!is_usual_number(value) || !shapes_.add_like_first(row)) return add_any(value, row);
    ++rows_;
    ++pass_.cells;
    values_.cells.emplace_back(value);
  }

  void decode() {
    if (invalid_ || form_ != Form::kValues) return values_.cells.clear();
    const auto [dtype, inferred] = choice();
    values_.decode(*pass_.tree, pass_.reader.dialect_, dtype, inferred,
                   std::bind_front(&Column::path_of_element, this));
  }

  bool settle() {
    const auto has_zero = [&] {
      if (!pass_.has_minus_zero) pass_.has_minus_zero = has_minus_zero(pass_.reader.tree_.text());
      return *pass_.has_minus_zero;
    };
    if (invalid_) return true;
    if (form_ != Form::kValues) return std::ranges::count(children_, false, &Column::settle) == 0;
    const auto [dtype, inferred] = choice();
    is_past_int64_ = inferred && dtype == DType::kInt64 && values_.is_out_of_range();
    return !is_past_int64_ && values_.settle(dtype, has_zero);
  }

  void discard_values() {
    values_ = {};
    std::ranges::for_each(children_, &Column::discard_values);
  }

  Node finish() {
    Node node = {Invalid{}, offset_};
    if (invalid_ || form_ == Form::kValues) {
      if (!invalid_) pass_.findings.attempt([&] { node.value = finish_values().value; });
      // No node is left to carry these faults.
      for (size_t i = 0; node.is<Invalid>() && i < irregularities_.size(); ++i)
        pass_.findings.add(irregularities_[i]);
    } else if (form_ == Form::kRecord) {
      Struct& members = node.value.emplace<Struct>();
      for (const auto& child : children_) members.push_back({child->name_, child->finish()});
    } else {
      Rows& rows = node.value.emplace<Rows>();
      for (const auto& child : children_) rows.items.push_back(child->finish());
    }
    return node;
  }

 private:
  enum class Form : uint8_t { kValues, kRecord, kTuple };

  const Verdicts& verdicts() const { return *pass_.reader.dialect_.verdicts; }
  CellKinds known_kinds() const { return (earlier_ != nullptr ? earlier_ : this)->kinds_; }
  Choice choice() const {
    Choice chosen = pass_.reader.choose_dtype(known_kinds(), path_);
    const bool is_unsigned = earlier_ != nullptr && earlier_->is_past_int64_;
    if (is_unsigned && chosen.inferred && chosen.dtype == DType::kInt64)
      chosen.dtype = DType::kUint64;
    return chosen;
  }

  Path in_row(size_t row) const {
    return parent_ == nullptr ? item_path(pass_.label, row)
                              : Path(parent_->in_row(row), path_.segments().back());
  }

  // A named column is a tensor to its user, while a position means something only within a row.
  Path path_of_element(size_t position) const {
    auto [row, index] = shapes_.locate(position);
    for (const Column* outer = parent_; outer != nullptr; outer = outer->parent_) {
      if (outer->form_ == Form::kTuple) return element_path(in_row(row), index);
    }
    index.insert(index.begin(), static_cast<int64_t>(row));
    return element_path(path_, index);
  }

  std::string describe_form() const {
    if (form_ == Form::kValues) return fmt::format("holds {}", describe(kinds_));
    return form_ == Form::kRecord ? "is an object" : "is an array";
  }

  Finding differs(Rule rule, const JsonValue& value, size_t row, std::string_view here,
                  std::string_view in_first, Hint help) const {
    return {rule,
            Severity::kError,
            {in_row(row), value.offset()},
            fmt::format("{} {}, but {} {}", in_row(row), here, in_row(first_row_), in_first),
            std::move(help)};
  }

  Finding differs_in_shape(const JsonValue& value, size_t row, const Shape& shape) const {
    return differs(Rule::kRagged, value, row, "has shape " + format_shape(shape),
                   "has shape " + format_shape(first_shape_), "pad or cut the rows to one shape");
  }

  void refuse_row(Finding finding) {
    invalid_ = true;
    pass_.findings.add(std::move(finding));
  }

  void note_irregular(const std::function<Finding()>& describe) {
    constexpr size_t kMostDescribed = 10;
    if (irregularities_.size() < kMostDescribed) return irregularities_.push_back(describe());
    ++irregularities_.back().count;
  }

  void add_any(const JsonValue& value, size_t row) {
    const bool is_record = value.is_object() && base64_member(value) == nullptr;
    if (rows_++ == 0) {
      first_row_ = row;
      offset_ = value.offset();
      form_ = is_record ? Form::kRecord : Form::kValues;
    }
    if (is_record != (form_ == Form::kRecord) || (form_ == Form::kTuple && !value.is_array())) {
      return refuse_row(
          differs(Rule::kValueType, value, row, "is " + value.describe(), describe_form(), ""));
    }
    if (form_ == Form::kRecord) return add_record(value, row);
    if (form_ == Form::kTuple) return add_tuple(value, row);
    add_values(value, row);
  }

  // Nearly every cell is one more number in a column of numbers, which leaves the column's type
  // alone.
  bool is_usual_number(const JsonValue& value) const {
    return value.kind() == JsonKind::kNumber && form_ == Form::kValues && first_shape_.empty() &&
           !values_.cells.empty() &&
           (kinds_.contains(CellKind::kFraction) ||
            (kinds_.contains(CellKind::kInteger) && is_integer_token(value.text())));
  }

  // Very many strings in one row are decoded at once, and never become cells.
  Block take_cells(const JsonValue& value) {
    const bool is_worth_trying = values_.cells.empty() && value.is_array() &&
                                 (known_kinds().empty() || is_text(choice().dtype));
    const auto text = is_worth_trying
                          ? read_long_text(*pass_.tree, value, marked_base64(verdicts()))
                          : std::nullopt;
    if (!text) return flatten(*pass_.tree, value, QuotedRuns::kAreStrings, values_.cells);
    values_.add_decoded(*text);
    return {text->shape(), kinds_of_text(*text)};
  }

  void add_values(const JsonValue& value, size_t row) {
    const size_t cells_before = values_.cells.size();
    const Block block = take_cells(value);
    if (cells_before == 0 && !values_.cells.empty()) pass_.undecoded.push_back(this);
    pass_.cells += value.is_run() ? value.run().count : values_.cells.size() - cells_before;
    const CellKinds kinds = kinds_ | block.kinds;
    if (kinds != kinds_ && !pass_.reader.is_tensor(kinds, path_)) {
      if (rows_ > 1) {
        return refuse_row(differs(Rule::kValueType, value, row,
                                  fmt::format("holds {}", describe(block.kinds)), describe_form(),
                                  "give it one type in every row"));
      }
      form_ = Form::kTuple;
      return add_tuple(value, row);
    }
    kinds_ = kinds;
    if (rows_ == 1) first_shape_ = block.shape;
    if (block.irregular) {
      note_irregular([&] { return ragged_finding(*block.irregular, in_row(row)); });
      shapes_.start_uneven_row(row);
      return add_uneven(value, 0, shapes_);
    }
    if (block.shape != first_shape_) {
      note_irregular([&] { return differs_in_shape(value, row, block.shape); });
    }
    shapes_.add_row(row, block.shape);
  }

  void add_tuple(const JsonValue& value, size_t row) {
    const auto items = pass_.tree->expand(value).items();
    if (rows_ == 1) {
      first_shape_ = {std::ssize(items)};
      for (size_t i = 0; i < items.size(); ++i) add_child("", item_path(path_, i));
    }
    if (items.size() != children_.size()) {
      return refuse_row(differs_in_shape(value, row, {std::ssize(items)}));
    }
    for (size_t i = 0; i < items.size(); ++i) children_[i]->add(items[i], row);
  }

  void add_record(const JsonValue& record, size_t row) {
    size_t position = 0;
    for (const JsonMember& member : record.members()) {
      if (member.value.is_null()) {
        if (verdicts().refuses(Topic::kNullInput))
          pass_.reader.judge_null(member, in_row(row), pass_.findings);
        if (pass_.reader.on_null_ && null_keys_.insert(std::string(member.name())).second)
          pass_.reader.on_null_(member_path(path_, member.name()));
        continue;
      }
      const bool is_in_place =
          position < children_.size() && is_same_key(children_[position]->name_, member.name());
      Column& child = is_in_place ? *children_[position] : child_named(member.name());
      if (child.last_row_ == row) {
        report_repeated_key(member.key, in_row(row), pass_.findings);
        continue;
      }
      ++position;
      child.last_row_ = row;
      child.add(member.value, row);
      if (child.rows_ == 1 && rows_ > 1) note_missing(child, first_row_, offset_);
    }
    if (position == children_.size()) return;
    // Rows whose keys all differ would otherwise cost the square of their number.
    constexpr size_t kMostReported = 1000;
    for (size_t i = 0; i < children_.size() && missing_ < kMostReported; ++i) {
      if (children_[i]->last_row_ != row) note_missing(*children_[i], row, record.offset());
    }
  }

  void note_missing(Column& child, size_t row, size_t offset) {
    ++missing_;
    child.note_irregular([&] {
      return Finding{Rule::kMissingField,
                     Severity::kError,
                     {child.in_row(row), offset},
                     fmt::format("{} has no {}, which {} has", in_row(row), quote(child.name_),
                                 in_row(child.first_row_)),
                     "give every row the same keys; null counts as absent"};
    });
  }

  void add_child(std::string name, Path path) {
    const Column* const earlier =
        earlier_ != nullptr ? earlier_->children_.at(children_.size()).get() : nullptr;
    children_.push_back(
        std::make_unique<Column>(pass_, this, std::move(name), std::move(path), earlier));
  }

  Column& child_named(std::string_view name) {
    if (const auto found = by_name_.find(name); found != by_name_.end()) return *found->second;
    add_child(std::string(name), member_path(path_, name));
    return *(by_name_[children_.back()->name_] = children_.back().get());
  }

  std::vector<Finding> irregularities() const {
    if (!irregularities_.empty()) return irregularities_;
    return {{Rule::kMissingField,
             Severity::kError,
             {path_, offset_},
             "some rows have no " + quote(path_),
             "give every row the same keys"}};
  }

  Node finish_values() {
    const auto values = std::move(values_).finish(choice().dtype, pass_.findings);
    Node node = {Invalid{}};
    if (values)
      node = std::move(shapes_).finish(*values, pass_.rows, [&] { return irregularities()[0]; });
    if (auto* const ragged = node.get<Ragged>())
      ragged->faults = std::make_shared<const std::vector<Finding>>(irregularities());
    return node;
  }

  Pass& pass_;
  std::unordered_set<std::string> null_keys_;
  const Column* parent_;
  std::string name_;
  Path path_;
  const Column* earlier_;

  Form form_ = Form::kValues;
  bool invalid_ = false;
  bool is_past_int64_ = false;
  size_t rows_ = 0;
  size_t first_row_ = 0;
  size_t last_row_ = SIZE_MAX;
  size_t offset_ = 0;
  size_t missing_ = 0;

  Shape first_shape_;
  CellKinds kinds_;
  ColumnValues values_;
  RaggedBuilder shapes_;
  std::vector<Finding> irregularities_;

  std::vector<std::unique_ptr<Column>> children_;
  std::map<std::string_view, Column*> by_name_;
};

Node NodeReader::read_rows(const JsonValue& rows, const Path& label, const Path& path) {
  if (rows.is_run() && !rows.run().has_quotes && rows.run().literals == 0) return read(rows, path);
  return read_rows(items_in_batches(tree_, rows), label, path);
}

Node NodeReader::read_rows(const JsonBatches& rows, const Path& label, const Path& path) {
  const auto gather = [&](Pass& pass, Column& root) {
    return pass.findings.attempt([&] {
      rows(pass.findings, [&](std::span<const JsonValue> batch) {
        JsonTree expanded(tree_.text());
        pass.tree = &expanded;
        for (size_t i = 0; i < batch.size(); ++i) {
          prefetch_members(batch[std::min(i + 2, batch.size() - 1)]);
          root.add(batch[i], pass.rows++);
        }
        // A column of long rows has work for all cores by itself.
        constexpr size_t kWorthThreads = size_t{16} << 10;
        const std::vector<Column*> columns = std::exchange(pass.undecoded, {});
        if (columns.size() < 8 || std::exchange(pass.cells, 0) < kWorthThreads) {
          std::ranges::for_each(columns, &Column::decode);
        } else {
          parallel_for(columns.size(), [&](size_t i, Scratch&) { columns[i]->decode(); });
        }
      });
    }) && pass.rows > 0;
  };
  const auto conclude = [&](Pass& pass, Column* root) {
    Node node = root != nullptr ? root->finish() : Node{Invalid{}};
    const bool is_miscounted = has_misplaced_comma(pass.findings, tree_.text());
    for (const Finding& finding : pass.findings.all()) {
      if (finding.rule != Rule::kRagged || !is_miscounted) findings_.add(finding);
    }
    return node;
  };
  Pass first = {*this, label, Findings()};
  Column columns(first, nullptr, "", path, nullptr);
  if (!gather(first, columns)) return conclude(first, nullptr);
  if (columns.settle()) return conclude(first, &columns);

  // A late row has changed a column's dtype, and the earlier values cannot be converted exactly.
  columns.discard_values();
  Pass second = {*this, label, Findings()};
  Column settled(second, nullptr, "", path, &columns);
  return conclude(second, gather(second, settled) ? &settled : nullptr);
}

}  // namespace tenvert
