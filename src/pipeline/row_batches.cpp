#include "pipeline/row_batches.h"

#include <utility>
#include <vector>

namespace tenvert {

void RowBatches::add(std::span<const Bytes> messages, std::shared_ptr<const void> owner) {
  if (messages.empty()) return;
  const MessageRows rows = {messages, std::move(owner), rows_};
  yield_entry(std::nullopt, findings_, visit_, [&](Findings&) {
    Entry entry = {.document = schema_.message_rows()->read(rows),
                   .schema = &schema_,
                   .was_message = true,
                   .first_row = rows_};
    check_dtypes(entry.document.root, rows);
    return entry;
  });
  rows_ += messages.size();
}

void RowBatches::push(Bytes message) {
  gathered_.add(message);
  gathered_size_ += message.size();
  if (is_full(gathered_.count(), gathered_size_)) flush();
}

void RowBatches::flush() {
  const TensorType type = TensorType::vector(DType::kBytes, gathered_.count());
  const auto batch = std::make_shared<const Tensor>(std::exchange(gathered_, {}).finish(type));
  gathered_size_ = 0;
  std::vector<Bytes> messages;
  batch->for_each_text([&](Bytes message) { messages.push_back(message); });
  add(messages, batch);
}

// Each batch is read by itself, so a column's dtype must be followed from one to the next.
void RowBatches::check_dtypes(const Node& columns, const MessageRows& rows) {
  for_each_terminal(columns, "", [&](const Node& column, const Path& path) {
    const std::string name = path.text();
    const auto* const ragged = column.get<Ragged>();
    const DType dtype = column.values()->dtype();
    const DType earlier = dtypes_.try_emplace(name, dtype).first->second;
    const size_t row =
        ragged != nullptr && ragged->nesting->present ? ragged->nesting->present->at(0) : 0;
    if (earlier != dtype) throw DataError(rows.conflict(name, row, dtype, earlier));
  });
}

}  // namespace tenvert
