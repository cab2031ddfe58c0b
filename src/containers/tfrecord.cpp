#include "containers/tfrecord.h"

#include <cryptopp/crc.h>
#include <fmt/format.h>

#include <bit>

#include "base/text.h"
#include "findings/finding.h"

namespace tenvert {
namespace {

constexpr size_t kLengthSize = 8;
constexpr size_t kCrcSize = 4;
constexpr size_t kHeaderSize = kLengthSize + kCrcSize;

uint32_t masked_crc(Bytes bytes) {
  uint32_t crc = 0;
  CryptoPP::CRC32C().CalculateDigest(reinterpret_cast<CryptoPP::byte*>(&crc),
                                     reinterpret_cast<const CryptoPP::byte*>(bytes.data()), bytes.size());
  return std::rotr(crc, 15) + 0xa282ead8;
}

}  // namespace

bool starts_with_record(Bytes file) {
  return file.size() >= kHeaderSize &&
         masked_crc(file.substr(0, kLengthSize)) == load<uint32_t>(file.data() + kLengthSize);
}

Bytes take_record(Bytes& file, bool verify) {
  if (file.size() >= kHeaderSize && !starts_with_record(file)) {
    refuse(Rule::kCorrupt, {}, "no TFRecord starts here: the checksum of the length is wrong",
           "the file is damaged, or holds a bare message; convert writes the framing");
  }
  const size_t framing = kHeaderSize + kCrcSize;
  if (file.size() < framing || load<uint64_t>(file.data()) > file.size() - framing) {
    refuse(Rule::kTruncated, {},
           fmt::format("the file ends {} into a record", counted(file.size(), "byte")),
           "copy or save the file again");
  }
  const Bytes payload = file.substr(kHeaderSize, load<uint64_t>(file.data()));
  if (verify && masked_crc(payload) != load<uint32_t>(payload.data() + payload.size())) {
    refuse(Rule::kCorrupt, {}, "the checksum of the record's content is wrong",
           "the file is damaged; write it again");
  }
  file.remove_prefix(framing + payload.size());
  return payload;
}

void write_record(Bytes payload, const Sink& sink) {
  const std::string length = little_endian(uint64_t{payload.size()});
  sink(length + little_endian(masked_crc(length)));
  sink(payload);
  sink(little_endian(masked_crc(payload)));
}

}  // namespace tenvert
