#include "formats/common/records.h"

#include "findings/finding.h"

namespace tenvert {

void for_each_record(Bytes message, const std::function<void(const WireRecord&)>& visit) {
  WireReader reader(message);
  while (const auto record = reader.next()) visit(*record);
  if (reader.stop() == WireReader::Stop::kEnd) return;
  const bool is_cut = reader.stop() == WireReader::Stop::kCut;
  refuse(is_cut ? Rule::kTruncated : Rule::kCorrupt, {},
         is_cut ? "the model ends within a field" : "the model is not a sound protobuf message",
         "copy or download the file again");
}

}  // namespace tenvert
