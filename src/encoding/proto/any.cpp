#include "encoding/proto/any.h"

#include <google/protobuf/any.pb.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/duration.pb.h>
#include <google/protobuf/empty.pb.h>
#include <google/protobuf/field_mask.pb.h>
#include <google/protobuf/message.h>
#include <google/protobuf/struct.pb.h>
#include <google/protobuf/timestamp.pb.h>
#include <google/protobuf/wrappers.pb.h>

#include <utility>

#include "base/sink.h"
#include "base/text.h"
#include "encoding/proto/draft.h"
#include "encoding/proto/reflection.h"

namespace tenvert {
namespace {

// A payload's type need not be imported by the file that declares the Any.
const Message* well_known_prototype(const std::string& name) {
  namespace known = google::protobuf;
  for (const Descriptor* const first :
       {known::Any::descriptor(), known::Duration::descriptor(), known::Empty::descriptor(),
        known::FieldMask::descriptor(), known::Struct::descriptor(), known::Timestamp::descriptor(),
        known::DoubleValue::descriptor()}) {
    for (int i = 0; i < first->file()->message_type_count(); ++i) {
      const Descriptor* const type = first->file()->message_type(i);
      if (type->full_name() == name)
        return known::MessageFactory::generated_factory()->GetPrototype(type);
    }
  }
  return nullptr;
}

// Borrowing spares a copy of the bytes for each Any that lies around them.
FieldUse borrow_all(const FieldDescriptor& field) {
  return field.message_type() == nullptr ? FieldUse::kValues : FieldUse::kPlain;
}

std::string_view payload_name(std::string_view url) { return url.substr(url.rfind('/') + 1); }

}  // namespace

std::optional<PayloadType> PayloadType::find(const Message& outermost, std::string_view url) {
  const std::string name(payload_name(url));
  const Descriptor* const type =
      outermost.GetDescriptor()->file()->pool()->FindMessageTypeByName(name);
  const Message* const prototype =
      type != nullptr ? outermost.GetReflection()->GetMessageFactory()->GetPrototype(type)
                      : well_known_prototype(name);
  if (prototype == nullptr || prototype->GetDescriptor()->map_key() != nullptr) return std::nullopt;
  return PayloadType(*prototype, outermost);
}

MessageType PayloadType::type() const {
  return {.prototype = *this,
          .use_of = borrow_all,
          .paths_use_proto_names = true,
          .strict_json = true,
          .host = outermost_};
}

Finding unknown_payload_type(std::string_view url, const Place& place) {
  return {Rule::kUnknownField, Severity::kError, place,
          "an Any holds " + quote(payload_name(url)) + ", and the schema has no such message",
          Hint("add the file that declares it with another {}", Flag::kProto)};
}

const std::string& type_url(const Message& any) {
  return any.GetReflection()->GetStringReference(any, any.GetDescriptor()->field(0), nullptr);
}

Decoded unpack_any(const Message& any, const Attachments& attached, const Message& outermost,
                   Findings& findings) {
  const auto payload = PayloadType::find(outermost, type_url(any));
  if (!payload) throw DataError(unknown_payload_type(type_url(any), {}));
  return decode_in_place(field_content(any, *any.GetDescriptor()->field(1), attached).storage(),
                         payload->type(), findings);
}

std::string pack_payload(Decoded payload) {
  Findings repeated;
  return emit_to_string(
      Draft(std::move(payload.message), std::move(payload.borrowed)).binary(repeated));
}

}  // namespace tenvert
