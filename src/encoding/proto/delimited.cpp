#include "encoding/proto/delimited.h"

#include <fmt/format.h>

#include <string>

#include "base/limits.h"
#include "base/text.h"
#include "encoding/proto/wire.h"
#include "findings/finding.h"

namespace tenvert {

Bytes take_delimited(Bytes& stream) {
  const auto bare = [] { return Hint("for a bare message, use {}", Option{Flag::kFrom, "pb"}); };
  const auto length = take_varint(stream);
  if (length ? *length > kMaxProtoBytes : stream.size() >= kLongestVarint)
    refuse(Rule::kCorrupt, {}, "no message starts here: its length would be 2 GiB or more", bare());
  if (!length || *length > stream.size()) {
    refuse(Rule::kTruncated, {},
           length ? fmt::format("the file ends {} into a message of {}",
                                counted(stream.size(), "byte"), counted(*length, "byte"))
                  : "the file ends within the length of a message",
           Hint("copy or save the file again").then(bare()));
  }
  const Bytes message = stream.substr(0, *length);
  stream.remove_prefix(message.size());
  return message;
}

void write_delimited(size_t size, const Emitter& message, const Sink& sink) {
  std::string length;
  append_varint(length, size);
  sink(length);
  message(sink);
}

}  // namespace tenvert
