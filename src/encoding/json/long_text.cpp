#include "encoding/json/long_text.h"

#include "encoding/json/batches.h"
#include "encoding/json/block.h"
#include "tensor/text_builder.h"

namespace tenvert {
namespace {

class LongText {
 public:
  explicit LongText(Base64 base64) : base64_(base64) {}

  // Refuses an item that is no text, or differs in shape from the first.
  void add(JsonTree& tree, const JsonValue& item) {
    cells_.clear();
    const Block block = flatten(tree, item, QuotedRuns::kAreStrings, cells_);
    if (items_++ == 0) item_shape_ = block.shape;
    CellKinds others = block.kinds - CellKinds{CellKind::kString};
    if (base64_ == Base64::kMarked) others = others - CellKinds{CellKind::kBase64};
    if (block.irregular || block.shape != item_shape_ || cells_.empty() || !others.empty()) {
      refuse(Rule::kValueType, {}, "this is not one array of text");
    }
    for (const JsonValue& cell : cells_) {
      const JsonValue* const encoded = base64_ == Base64::kAlways ? &cell : base64_member(cell);
      if (encoded != nullptr) dtype_ = DType::kBytes;
      encoded != nullptr ? text_.add(decode_base64(*encoded, "")) : text_.add(cell.text());
    }
  }

  Tensor finish() && {
    item_shape_.insert(item_shape_.begin(), items_);
    return std::move(text_).finish({dtype_, std::move(item_shape_)});
  }

 private:
  Base64 base64_;
  TextBuilder<Spool> text_;
  std::vector<JsonValue> cells_;
  DType dtype_ = DType::kString;
  Shape item_shape_;
  int64_t items_ = 0;
};

}  // namespace

std::optional<Tensor> read_long_text(JsonTree& tree, const JsonValue& value, Base64 base64) {
  // Strings that start with a digit pass for a run.
  const bool is_quoted_run = value.is_run() && value.run().has_quotes;
  const auto measured = is_quoted_run ? scan_long_array(tree.text(), value.offset()) : std::nullopt;
  const JsonValue array = measured ? JsonValue(value.offset(), *measured) : value;
  if (array.long_array() == nullptr) return std::nullopt;
  const bool was_checked = array.long_array()->checked;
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
    array.long_array()->checked = was_checked;
    return std::nullopt;
  }
  if (is_quoted_run) value.run().checked = true;
  return tensor;
}

}  // namespace tenvert
