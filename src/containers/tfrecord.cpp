#include "containers/tfrecord.h"

#include <cryptopp/crc.h>
#include <fmt/format.h>

#include "base/text.h"
#include "containers/crc32c.h"
#include "findings/finding.h"

namespace tenvert {
namespace {

constexpr size_t kLengthSize = 8;
constexpr size_t kCrcSize = 4;
constexpr size_t kHeaderSize = kLengthSize + kCrcSize;

class MaskedCrc {
 public:
  MaskedCrc& add(Bytes bytes) {
    crc_.Update(reinterpret_cast<const CryptoPP::byte*>(bytes.data()), bytes.size());
    return *this;
  }
  uint32_t finish() {
    uint32_t crc = 0;
    crc_.TruncatedFinal(reinterpret_cast<CryptoPP::byte*>(&crc), sizeof crc);
    return mask_crc32c(crc);
  }

 private:
  CryptoPP::CRC32C crc_;
};

uint32_t masked_crc(Bytes bytes) { return MaskedCrc().add(bytes).finish(); }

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

void write_record(size_t size, const Emitter& payload, const Sink& sink) {
  const std::string length = little_endian(uint64_t{size});
  sink(length + little_endian(masked_crc(length)));
  MaskedCrc crc;
  payload([&](Bytes piece) {
    crc.add(piece);
    sink(piece);
  });
  sink(little_endian(crc.finish()));
}

}  // namespace tenvert
