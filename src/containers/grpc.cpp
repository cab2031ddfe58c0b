#include "containers/grpc.h"

#include <fmt/format.h>

#include "base/text.h"
#include "containers/compression.h"
#include "findings/finding.h"

namespace tenvert {
namespace {

constexpr size_t kPrefixSize = 5;

size_t declared_length(Bytes frame) { return __builtin_bswap32(load<uint32_t>(frame.data() + 1)); }

}  // namespace

bool starts_with_frame(Bytes file) {
  if (file.size() <= kPrefixSize || static_cast<uint8_t>(file[0]) > 1) return false;
  const size_t length = declared_length(file);
  const Bytes rest = file.substr(kPrefixSize);
  if (length == 0 || (file[0] == 0 && static_cast<uint8_t>(rest[0]) < 8)) return false;
  // Most messages open with a length record, and few pass 16 MiB.
  if (length > rest.size())
    return file[1] == 0 && (file[0] == 1 ? is_gzip(rest) : (rest[0] & 0x87) == 2 || rest[0] == 8);
  return length == rest.size() || static_cast<uint8_t>(rest[length]) <= 1;
}

SharedBytes take_frame(SharedBytes& file) {
  const Bytes bytes = file.view;
  if (static_cast<uint8_t>(bytes.at(0)) > 1) {
    refuse(Rule::kCorrupt, {}, "no gRPC frame starts here: its first byte is 0 or 1",
           Hint("for a bare message, use {}", Option{Flag::kFrom, "pb"}));
  }
  if (bytes.size() < kPrefixSize || declared_length(bytes) > bytes.size() - kPrefixSize) {
    refuse(Rule::kTruncated, {},
           fmt::format("the file ends {} into a gRPC frame", counted(bytes.size(), "byte")),
           "capture or copy it again");
  }
  SharedBytes message = file.slice(kPrefixSize, declared_length(bytes));
  file = file.slice(kPrefixSize + message.view.size());
  if (bytes[0] == 0) return message;
  if (!is_gzip(message.view) && peek_zlib(message.view, 1).empty()) {
    refuse(Rule::kUnknownFormat, {},
           "the gRPC frame is compressed, and neither with gzip nor with deflate",
           "capture it without compression");
  }
  return decompress(message.view);
}

void write_frame(size_t size, const Emitter& message, const Sink& sink) {
  sink('\0' + little_endian(__builtin_bswap32(static_cast<uint32_t>(size))));
  message(sink);
}

}  // namespace tenvert
