#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/function_ref.h"
#include "document/document.h"
#include "encoding/proto/message_type.h"
#include "formats/options.h"

namespace tenvert {

class Draft;
class Rope;
struct Decoded;

// Serialized messages that are the rows of one document.
struct MessageRows {
  std::span<const Bytes> messages;
  std::shared_ptr<const void> owner;
  size_t first_row = 0;  // within the file

  // Says that a column has another dtype in `row` than before.
  Finding conflict(std::string_view column, size_t row, DType found, DType earlier) const;
};

struct RowEncoder {
  size_t count;
  std::function<std::string(size_t row)> encode;  // threads may call it at once
};

struct MessageRowsCodec {
  Document (*read)(const MessageRows&);
  RowEncoder (*write)(const Node& columns, Findings&);
};

// For a message of so many small parts that libprotobuf's objects would take most of the time.
struct WireCodec {
  // Reads only as far as it takes to tell that the message is valid. `decode` does the rest.
  Document (*read)(Bytes, const ReadContext&);
  void (*decode)(Document&, const ReadContext&);
  Rope (*write)(const Document&, const WriteContext&);
};

// Which is taken of several schemas that read the same bytes equally well, but differently.
enum class Precedence { kYields, kUsual, kWins };

// Between a protobuf message and a document. The encodings pb, txtpb and ProtoJSON come with it,
// and so does detection of the first two. Its functions may be objects with state, which the owner
// of its Schema keeps alive.
struct MessageCodec {
  MessageType type;
  FunctionRef<Document(Decoded&, const ReadContext&)> read;
  FunctionRef<Draft(const Document&, const WriteContext&)> write;
  // A field that the schema's writers always set, so that its absence tells against the schema.
  // In a call it holds the tensors, without which the call is never detected.
  int usual_field = 0;
  Precedence precedence = Precedence::kUsual;
  // Where several schemas fit equally and none is valid, this one's findings are the ones to show.
  bool explains_best = false;
  // The schema has one type for text and bytes, so readable bytes go into a REST body as text.
  bool text_is_bytes = false;
  // Each tensor is written with a dtype and a shape.
  bool states_types = true;
  std::optional<WireCodec> wire;  // in place of read and write
  std::optional<MessageRowsCodec> rows;
  // For a message of the user's, in place of slots: applies the fields that --set gave.
  FunctionRef<void(const Document&, const WriteContext&, Draft&)> set_fields;
};

}  // namespace tenvert
