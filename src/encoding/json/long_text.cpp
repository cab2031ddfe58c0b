#include "encoding/json/long_text.h"

#include "encoding/json/batches.h"
#include "encoding/json/block.h"
#include "tensor/text_builder.h"

namespace tenvert {
namespace {

// Strings that start with a digit pass for a run.
bool is_quoted_run(const JsonValue& value) {
  return value.is_run() && value.run().has_quotes && value.run().text.size() > kPieceSize;
}

// A short array, such as a batch of one, may hold long arrays.
bool opens_with_long_array(const JsonValue& value) {
  if (value.long_array() != nullptr || is_quoted_run(value)) return true;
  return !value.items().empty() && opens_with_long_array(value.items()[0]);
}

class LongText {
 public:
  explicit LongText(Base64 base64) : base64_(base64) {}

  // Refuses an item that is no text, or differs in shape from the first.
  void add(JsonTree& tree, const JsonValue& item) {
    if (const auto inner = read_long_text(tree, item, base64_)) {
      count_item(inner->shape());
      if (inner->dtype() == DType::kBytes) dtype_ = DType::kBytes;
      return inner->for_each_text([&](Bytes element) { text_.add(element); });
    }
    if (!item.is_run() && opens_with_long_array(item)) give_up();
    cells_.clear();
    const Block block = flatten(tree, item, QuotedRuns::kAreStrings, cells_);
    count_item(block.shape);
    CellKinds others = block.kinds - CellKinds{CellKind::kString};
    if (base64_ == Base64::kMarked || base64_ == Base64::kMarkedStandard)
      others = others - CellKinds{CellKind::kBase64};
    if (block.irregular || cells_.empty() || !others.empty()) give_up();
    for (const JsonValue& cell : cells_) {
      const JsonValue* const encoded = base64_ == Base64::kAlways ? &cell : base64_member(cell);
      if (encoded != nullptr) dtype_ = DType::kBytes;
      if (encoded != nullptr && base64_ == Base64::kMarkedStandard && is_url_safe(encoded->text()))
        give_up();
      encoded != nullptr ? text_.add(decode_base64(*encoded, "")) : text_.add(cell.text());
    }
  }

  Tensor finish() && {
    item_shape_.insert(item_shape_.begin(), items_);
    return std::move(text_).finish({dtype_, std::move(item_shape_)});
  }

 private:
  [[noreturn]] static void give_up() {
    refuse(Rule::kValueType, {}, "this is not one array of text");
  }

  void count_item(const Shape& shape) {
    if (items_++ == 0) item_shape_ = shape;
    if (shape != item_shape_) give_up();
  }

  Base64 base64_;
  TextBuilder<Spool> text_;
  std::vector<JsonValue> cells_;
  DType dtype_ = DType::kString;
  Shape item_shape_;
  int64_t items_ = 0;
};

}  // namespace

std::optional<Tensor> read_long_text(JsonTree& tree, const JsonValue& value, Base64 base64) {
  if (!opens_with_long_array(value)) return std::nullopt;
  const auto measured =
      value.is_run() ? scan_long_array(tree.text(), value.offset()) : std::nullopt;
  if (value.is_run() && !measured) return std::nullopt;
  const JsonValue array = measured ? JsonValue(value.offset(), *measured) : value;
  const LongArray* const long_array = array.long_array();
  const bool was_checked = long_array != nullptr && long_array->checked;
  std::optional<Tensor> tensor;
  Findings faults;
  faults.attempt([&] {
    LongText text(base64);
    items_in_batches(tree, array)(faults, [&](std::span<const JsonValue> items) {
      JsonTree expanded(tree.text());
      for (const JsonValue& item : items) text.add(expanded, item);
    });
    tensor = std::move(text).finish();
  });
  if (faults.has_errors()) {
    if (long_array != nullptr) long_array->checked = was_checked;
    return std::nullopt;
  }
  if (value.is_run()) value.run().checked = true;
  return tensor;
}

}  // namespace tenvert
