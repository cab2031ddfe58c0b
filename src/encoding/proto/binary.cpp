#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/message.h>

#include "encoding/proto/decoded.h"
#include "encoding/proto/draft.h"
#include "encoding/proto/reflection.h"
#include "encoding/proto/sink_stream.h"
#include "encoding/proto/survey.h"

namespace tenvert {

Decoded decode_binary(Bytes bytes, const Message& prototype, UnknownFields unknown,
                      Findings& findings) {
  const Descriptor& type = *prototype.GetDescriptor();
  std::string known;
  if (unknown == UnknownFields::kSkip) bytes = known = without_unknown_fields(bytes, type);
  check_proto_size(bytes.size());
  const WireSurvey survey = survey_wire(bytes, type);
  if (survey.fault) throw Refusal(*survey.fault);
  for (const Finding& finding : survey.unknown_fields) findings.add(finding);

  Decoded decoded;
  decoded.message.reset(prototype.New());
  if (!decoded.message->ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
    refuse(Rule::kCorrupt, {}, "the bytes are not a protobuf message: a number is malformed");
  }
  normalize(*decoded.message, findings);
  return decoded;
}

Emitter Draft::binary(Findings& findings) && {
  normalize(*message_, findings);
  fill();
  const size_t size = message_->ByteSizeLong();
  check_proto_size(size);
  return [message = message_, size](const Sink& sink) {
    write_through_stream(sink, size, [&](google::protobuf::io::ZeroCopyOutputStream& stream) {
      google::protobuf::io::CodedOutputStream coded(&stream);
      coded.EnableAliasing(true);
      message->SerializeWithCachedSizes(&coded);
    });
  };
}

}  // namespace tenvert
