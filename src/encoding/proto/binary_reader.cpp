#include <google/protobuf/arena.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/message.h>
#include <google/protobuf/unknown_field_set.h>

#include <vector>

#include "encoding/proto/decoded.h"
#include "encoding/proto/draft.h"
#include "encoding/proto/reflection.h"
#include "encoding/proto/survey.h"
#include "encoding/proto/varints.h"
#include "encoding/proto/whole_message.h"
#include "tensor/prefixed_text.h"

namespace tenvert {
namespace {

// Below this, a copy costs less than a view.
constexpr size_t kSmallestBorrowed = size_t{1} << 10;

[[noreturn]] void refuse_malformed_number() {
  refuse(Rule::kCorrupt, {}, "the bytes are not a protobuf message: a number is malformed");
}

// Unlike other varints, a tag or a length has at most 32 bits.
void check_header(const WireRecord& record) {
  Bytes rest = record.whole;
  for (int part = record.type == WireType::kLength ? 2 : 1; part > 0; --part) {
    const size_t before = rest.size();
    take_varint(rest);
    if (before - rest.size() > 5) refuse_malformed_number();
  }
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
  bool is_usual = true;  // the records are adjacent, with usual headers

  void add(const WireRecord& record) {
    if (count++ == 0) span = record.whole.substr(0, 0);
    is_usual = is_usual && has_usual_header(record) && span.end() == record.whole.begin();
    if (is_usual) span = {span.begin(), record.whole.end()};
  }
  bool can_borrow(const FieldDescriptor& field) const {
    const bool is_plain = field.enum_type() == nullptr && !is_zigzag(field) &&
                          field.real_containing_oneof() == nullptr &&
                          (field.is_repeated() || field.type() == FieldDescriptor::TYPE_BYTES);
    return is_usual && span.size() >= kSmallestBorrowed && is_plain &&
           (count == 1 || (field.is_repeated() && !field.is_packable()));
  }
};

// Parses a message directly where maps must stay lists, or values must stay where they lie.
// libprotobuf, which is faster, gets all other records. The bytes have passed the survey.
class BinaryReader {
 public:
  BinaryReader(const MessageType& type, std::shared_ptr<const void> owner, Attachments& borrowed,
               bool has_maps)
      : type_(type), owner_(std::move(owner)), borrowed_(borrowed), has_maps_(has_maps) {}

  // Nothing is borrowed from a message in several parts, whose values have to be merged.
  void parse(Bytes bytes, Message& message, bool may_borrow) {
    const Descriptor& type = *message.GetDescriptor();
    may_borrow = may_borrow && bytes.size() >= kSmallestBorrowed;
    if (!may_borrow && !has_maps_) return merge(bytes, message);
    const std::vector<FieldRecords> fields =
        may_borrow ? records_by_field(bytes, type) : std::vector<FieldRecords>();
    size_t merged = 0;
    for (size_t at = 0, end = 0; at < bytes.size(); at = end) {
      const WireRecord record = WireReader(bytes.substr(at)).next().value();
      end = at + record.whole.size();
      const FieldDescriptor* const field = field_of(record, type);
      if (field == nullptr && type.map_key() != nullptr) keep_unknown(record, message);
      if (field == nullptr) continue;
      const FieldRecords records = may_borrow && !field->is_extension()
                                       ? fields[static_cast<size_t>(field->index())]
                                       : FieldRecords();
      if (field->is_map() && has_unknown_enum(record.payload, *field->message_type())) {
        merge(bytes.substr(merged, at - merged), message);
        add_unknown(record, message);
        merged = end;
      } else if (field->message_type() != nullptr) {
        if (!has_maps_ && record.payload.size() < kSmallestBorrowed) continue;
        merge(bytes.substr(merged, at - merged), message);
        check_header(record);
        parse(record.payload, inner_message(message, *field),
              may_borrow && (field->is_repeated() || records.count == 1));
        merged = end;
      } else if (records.can_borrow(*field) && type_.use_of(*field) == FieldUse::kValues) {
        merge(bytes.substr(merged, at - merged), message);
        borrowed_.add(message, record.number, view(*field, record, records));
        merged = end = at + records.span.size();
      }
    }
    merge(bytes.substr(merged), message);
  }

 private:
  static std::vector<FieldRecords> records_by_field(Bytes bytes, const Descriptor& type) {
    std::vector<FieldRecords> fields(static_cast<size_t>(type.field_count()));
    WireReader reader(bytes);
    while (const auto record = reader.next()) {
      const FieldDescriptor* const field = field_of(*record, type);
      if (field != nullptr && !field->is_extension())
        fields[static_cast<size_t>(field->index())].add(*record);
    }
    return fields;
  }

  // The generated parser of a map's entry drops an unknown record, and a dynamic parser keeps it.
  static void keep_unknown(const WireRecord& record, Message& entry) {
    const auto* const factory = entry.GetReflection()->GetMessageFactory();
    if (factory == google::protobuf::MessageFactory::generated_factory())
      add_unknown(record, entry);
  }

  // To protobuf the whole entry is then an unknown field, and not one with the enum's default.
  static bool has_unknown_enum(Bytes entry, const Descriptor& type) {
    if (!has_closed_enum(*type.map_value())) return false;
    bool is_unknown = false;
    WireReader reader(entry);
    while (const auto record = reader.next()) {
      if (field_of(*record, type) == type.map_value())
        is_unknown = !enum_name(*type.map_value(), static_cast<int32_t>(record->varint));
    }
    return is_unknown;
  }

  static void add_unknown(const WireRecord& record, Message& message) {
    google::protobuf::UnknownFieldSet one;
    one.ParseFromArray(record.whole.data(), static_cast<int>(record.whole.size()));
    message.GetReflection()->MutableUnknownFields(&message)->MergeFrom(one);
  }

  static void merge(Bytes records, Message& message) {
    if (records.empty()) return;
    google::protobuf::io::CodedInputStream stream(reinterpret_cast<const uint8_t*>(records.data()),
                                                  static_cast<int>(records.size()));
    if (!message.MergePartialFromCodedStream(&stream)) refuse_malformed_number();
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
    if (wire_type_of(field) != WireType::kVarint)
      return {TensorType::vector(carrier, payload.view.size() / item_size(carrier)), payload};
    auto integers = read_varints(payload, carrier);
    if (!integers) refuse_malformed_number();
    return std::move(*integers);
  }

  const MessageType& type_;
  const std::shared_ptr<const void> owner_;
  Attachments& borrowed_;
  const bool has_maps_;
};

Decoded decode(const SharedBytes& bytes, const MessageType& type, bool may_borrow,
               Findings& findings) {
  check_input_proto_size(bytes.view.size());
  const WireSurvey survey = survey_wire(bytes.view, type);
  if (survey.fault) throw DataError(*survey.fault);
  for (const Finding& finding : survey.unknown_fields) findings.add(finding);
  // An arena never reuses an address. So when the message of a repeated key is dropped, its
  // attached values cannot be mistaken for those of another message.
  const auto arena = std::make_shared<google::protobuf::Arena>();
  Decoded decoded = {.message = {arena, type.prototype().New(arena.get())},
                     .has_unread_records = survey.unknown + survey.opaque + survey.odd_enums > 0,
                     .snake_case = type.paths_use_proto_names};
  BinaryReader(type, bytes.owner, decoded.borrowed, survey.has_maps)
      .parse(bytes.view, *decoded.message, may_borrow);
  normalize(*decoded.message, decoded.borrowed, findings,
            {.has_whole_paths = type.paths_use_proto_names});
  return decoded;
}

}  // namespace

Decoded decode_binary(Bytes bytes, const MessageType& type, Findings& findings) {
  std::string known;
  if (type.unknown == UnknownFields::kSkip) bytes = known = without_unknown_fields(bytes, type);
  return decode({bytes}, type, false, findings);
}

Decoded decode_in_place(const SharedBytes& bytes, const MessageType& type, Findings& findings) {
  return decode(bytes, type, true, findings);
}

void merge_binary(Bytes records, Message& message) {
  Attachments none;
  BinaryReader({}, nullptr, none, true).parse(records, message, false);
}

}  // namespace tenvert
