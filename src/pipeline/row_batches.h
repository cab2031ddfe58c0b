#pragma once

#include <map>

#include "pipeline/source.h"
#include "tensor/text_builder.h"

namespace tenvert {

// Reads serialized messages that are rows, such as tf.Examples, as one table: an entry for all of
// them, or for each batch where the access allows that.
class RowBatches {
 public:
  RowBatches(const Schema& schema, Access access, Findings& findings, const EntryVisitor& visit)
      : schema_(schema), in_batches_(access.in_batches), findings_(findings), visit_(visit) {}

  // Whether so many messages, of `size` bytes in all, are enough for a batch.
  bool is_full(size_t count, size_t size) const {
    constexpr size_t kBatchBytes = size_t{2} << 20;
    return in_batches_ && count * sizeof(Bytes) + size >= kBatchBytes;
  }
  size_t rows() const { return rows_; }

  // A whole batch, whose messages live as long as `owner`.
  void add(std::span<const Bytes> messages, std::shared_ptr<const void> owner);

  // For messages that lie in no file: `push` gathers copies, and `flush` adds the last batch.
  void push(Bytes message);
  void flush();

 private:
  void check_dtypes(const Node& columns, const MessageRows& rows);

  const Schema& schema_;
  const bool in_batches_;
  Findings& findings_;
  const EntryVisitor& visit_;
  size_t rows_ = 0;
  std::map<std::string, DType> dtypes_;
  TextBuilder<Spool> gathered_;
  size_t gathered_size_ = 0;
};

}  // namespace tenvert
