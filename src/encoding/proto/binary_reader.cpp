#include <google/protobuf/arena.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/message.h>

#include <array>

#include "encoding/proto/decoded.h"
#include "encoding/proto/draft.h"
#include "encoding/proto/reflection.h"
#include "encoding/proto/survey.h"
#include "encoding/proto/varints.h"
#include "tensor/prefixed_text.h"

namespace tenvert {
namespace {

// Below this, a copy costs less than a view.
constexpr size_t kSmallestBorrowed = size_t{1} << 10;

[[noreturn]] void refuse_malformed_number() {
  refuse(Rule::kCorrupt, {}, "the bytes are not a protobuf message: a number is malformed");
}

void check_wire(Bytes bytes, const Descriptor& type, Findings& findings) {
  check_input_proto_size(bytes.size());
  const WireSurvey survey = survey_wire(bytes, type);
  if (survey.fault) throw DataError(*survey.fault);
  for (const Finding& finding : survey.unknown_fields) findings.add(finding);
}

// Whether an odd header is still sound is for libprotobuf to say.
bool has_usual_header(const WireRecord& record) {
  const size_t size = record.payload.size();
  return record.type == WireType::kLength &&
         record.whole.size() == tag_size(record.number) + varint_size(size) + size;
}

Bytes take_payload(Bytes& records) {
  take_varint(records);
  const uint64_t size = take_varint(records).value_or(0);
  const Bytes payload = records.substr(0, size);
  records.remove_prefix(size);
  return payload;
}

// The records of one field within a message.
struct FieldRecords {
  Bytes span;
  size_t count = 0;
  bool is_usual = true;  // they are side by side, with usual headers

  void add(const WireRecord& record) {
    if (count++ == 0) span = record.whole.substr(0, 0);
    is_usual = is_usual && has_usual_header(record) && span.end() == record.whole.begin();
    if (is_usual) span = {span.begin(), record.whole.end()};
  }
  bool can_borrow(const FieldDescriptor& field) const {
    return is_usual && span.size() >= kSmallestBorrowed && holds_tensor_values(field) &&
           (count == 1 || (field.is_repeated() && !field.is_packable()));
  }
};

// Leaves values where they lie, and gives libprotobuf all that is between them, and any field
// whose records would have to be merged. The bytes have passed the survey.
class Borrower {
 public:
  Borrower(std::shared_ptr<const void> owner, Attachments& borrowed)
      : owner_(std::move(owner)), borrowed_(borrowed) {}

  void parse(Bytes bytes, Message& message) {
    const Descriptor& type = *message.GetDescriptor();
    std::array<FieldRecords, kMostFields> fields;
    WireReader reader(bytes);
    while (const auto record = reader.next()) {
      if (const FieldDescriptor* const field = field_of(*record, type))
        fields.at(static_cast<size_t>(field->index())).add(*record);
    }
    size_t merged = 0;
    for (size_t at = 0, end = 0; at < bytes.size(); at = end) {
      const WireRecord record = WireReader(bytes.substr(at)).next().value();
      end = at + record.whole.size();
      const FieldDescriptor* const field = field_of(record, type);
      if (field == nullptr) continue;
      const FieldRecords& records = fields.at(static_cast<size_t>(field->index()));
      if (records.can_borrow(*field)) {
        merge(bytes.substr(merged, at - merged), message);
        borrowed_.add(message, record.number, view(*field, record, records));
        merged = end = at + records.span.size();
      } else if (can_enter(*field, record, records)) {
        merge(bytes.substr(merged, at - merged), message);
        const auto& reflection = *message.GetReflection();
        parse(record.payload, field->is_repeated() ? *reflection.AddMessage(&message, field)
                                                   : *reflection.MutableMessage(&message, field));
        merged = end;
      }
    }
    merge(bytes.substr(merged), message);
  }

 private:
  static bool can_enter(const FieldDescriptor& field, const WireRecord& record,
                        const FieldRecords& records) {
    return field.message_type() != nullptr && record.payload.size() >= kSmallestBorrowed &&
           has_usual_header(record) && field.real_containing_oneof() == nullptr &&
           (field.is_repeated() || records.count == 1);
  }

  static void merge(Bytes records, Message& message) {
    if (records.empty()) return;
    google::protobuf::io::CodedInputStream stream(reinterpret_cast<const uint8_t*>(records.data()),
                                                  static_cast<int>(records.size()));
    if (!message.MergeFromCodedStream(&stream)) refuse_malformed_number();
  }

  Tensor view(const FieldDescriptor& field, const WireRecord& first,
              const FieldRecords& records) const {
    const DType carrier = dtype_of_field(field);
    const SharedBytes payload = {first.payload, owner_};
    if (!field.is_repeated()) return Tensor::of_bytes(payload);
    if (is_text(carrier)) {
      return prefixed_text<take_payload>({records.span, owner_},
                                         TensorType::vector(carrier, records.count));
    }
    if (is_float(carrier))
      return {TensorType::vector(carrier, payload.view.size() / item_size(carrier)), payload};
    auto integers = read_varints(payload, carrier);
    if (!integers) refuse_malformed_number();
    return std::move(*integers);
  }

  const std::shared_ptr<const void> owner_;
  Attachments& borrowed_;
};

}  // namespace

Decoded decode_binary(Bytes bytes, const Message& prototype, UnknownFields unknown,
                      Findings& findings) {
  const Descriptor& type = *prototype.GetDescriptor();
  std::string known;
  if (unknown == UnknownFields::kSkip) bytes = known = without_unknown_fields(bytes, type);
  check_wire(bytes, type, findings);
  Decoded decoded;
  decoded.message.reset(prototype.New());
  if (!decoded.message->ParseFromArray(bytes.data(), static_cast<int>(bytes.size())))
    refuse_malformed_number();
  normalize(*decoded.message, findings);
  return decoded;
}

Decoded decode_in_place(const SharedBytes& bytes, const Message& prototype, Findings& findings) {
  if (bytes.view.size() < kSmallestBorrowed)
    return decode_binary(bytes.view, prototype, UnknownFields::kReport, findings);
  check_wire(bytes.view, *prototype.GetDescriptor(), findings);
  // An arena gives no address out twice, so the values of a repeated key, whose message is
  // dropped, cannot come to be another's.
  const auto arena = std::make_shared<google::protobuf::Arena>();
  Decoded decoded;
  decoded.message = {arena, prototype.New(arena.get())};
  Borrower(bytes.owner, decoded.borrowed).parse(bytes.view, *decoded.message);
  normalize(*decoded.message, findings);
  return decoded;
}

}  // namespace tenvert
