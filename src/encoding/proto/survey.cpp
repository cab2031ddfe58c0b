#include "encoding/proto/survey.h"

#include <fmt/format.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "base/limits.h"
#include "base/text.h"
#include "encoding/proto/any.h"
#include "encoding/proto/maps.h"
#include "encoding/proto/reflection.h"
#include "encoding/proto/well_known.h"
#include "encoding/proto/whole_message.h"
#include "encoding/proto/wire.h"

namespace tenvert {
namespace {

constexpr size_t kLargeMessage = size_t{1} << 20;

class Surveyor {
 public:
  Surveyor(const MessageType& type, Coverage coverage) : type_(type), coverage_(coverage) {
    constexpr size_t kSampledRecords = 20'000;
    records_left_.fill(coverage == Coverage::kSample ? kSampledRecords : SIZE_MAX);
  }

  WireSurvey survey(Bytes bytes) {
    is_large_ = bytes.size() > kLargeMessage;
    visit_message(bytes, type_.descriptor(), false);
    return std::move(result_);
  }

 private:
  struct Step {
    const FieldDescriptor* field;
    size_t index;
    Bytes payload;
  };

  Path path() const {
    Path at;
    for (const auto& [field, index, payload] : steps_) {
      const bool as_in_proto = type_.paths_use_proto_names;
      at = as_in_proto ? path_through(at, *field, true) : member_path(at, field->json_name());
      if (field->is_map() && as_in_proto) {
        at = member_path(at, key_of(payload, *field->message_type()));
      } else if (field->is_repeated() && !field->is_packable()) {
        at = item_path(at, index);
      }
    }
    return at;
  }

  std::string key_of(Bytes entry, const Descriptor& type) const {
    if (type.map_key()->type() == FieldDescriptor::TYPE_STRING)
      return std::string(find_length_record(entry, 1).value_or(""));
    const std::unique_ptr<Message> parsed(
        type_.outermost().GetReflection()->GetMessageFactory()->GetPrototype(&type)->New());
    WireReader reader(entry);
    while (const auto record = reader.next()) {
      if (record->number == 1)
        parsed->ParsePartialFromArray(record->whole.data(), static_cast<int>(record->whole.size()));
    }
    return key_text(*parsed);
  }

  void fail(Finding finding) {
    if (finding.rule == Rule::kCorrupt) ++result_.corrupt;
    if (result_.fault) return;
    if (finding.rule == Rule::kCorrupt) finding.place.path = path();
    result_.fault = std::move(finding);
  }

  void fail_corrupt(std::string message) {
    fail({Rule::kCorrupt, Severity::kError, {}, std::move(message), ""});
  }

  // How often each field of one message has been seen, and what the fields mean to the schema.
  struct Seen {
    size_t first_count;  // within counts_
    bool has_dtype = false;
    bool has_shape = false;
    std::map<int, size_t> extension_counts;
  };

  size_t& count_of(const FieldDescriptor& field, Seen& seen) {
    if (field.is_extension()) return seen.extension_counts[field.number()];
    return counts_[seen.first_count + static_cast<size_t>(field.index())];
  }

  // `cut`: the file ends inside this message, which is already a finding.
  void visit_message(Bytes bytes, const Descriptor& type, bool cut, bool is_opaque = false) {
    if (steps_.size() > kMaxMessageDepth) return fail(nested_too_deep({}));
    Seen seen = {counts_.size()};
    counts_.resize(counts_.size() + static_cast<size_t>(type.field_count()));
    WireReader reader(bytes);
    size_t& records_left = records_left_[steps_.empty() ? 0 : 1];
    for (std::optional<WireRecord> record; records_left > 0 && (record = reader.next());) {
      --records_left;
      if (!is_opaque) visit_record(*record, type, seen, false);
    }
    if (reader.stop() != WireReader::Stop::kEnd &&
        (!cut || reader.stop() != WireReader::Stop::kCut))
      fail(broken_message(reader, steps_.empty()));
    if (reader.cut_record() && !is_opaque && (cut || steps_.empty()))
      visit_record(*reader.cut_record(), type, seen, true);
    result_.states_type = result_.states_type || (seen.has_dtype && seen.has_shape);
    counts_.resize(seen.first_count);
    if (!cut && json_form(type) == JsonForm::kAny) visit_payload(bytes, type);
  }

  // The payload of an unknown type is treated as plain bytes. A payload keeps its unknown fields,
  // and the code that unpacks the payload lists them.
  void visit_payload(Bytes any, const Descriptor& type) {
    const auto payload =
        PayloadType::find(type_.outermost(), find_length_record(any, 1).value_or(""));
    if (!payload) return;
    const Bytes value = find_length_record(any, 2).value_or("");
    steps_.push_back({type.field(1), 0, value});
    const bool listed = std::exchange(lists_unknown_, false);
    visit_message(value, payload->type().descriptor(), false);
    lists_unknown_ = listed;
    steps_.pop_back();
  }

  void visit_record(const WireRecord& record, const Descriptor& type, Seen& seen, bool cut) {
    const FieldDescriptor* const field = field_of(record, type);
    if (field == nullptr) return note_unknown(record);
    ++result_.known;
    const size_t index = count_of(*field, seen)++;
    if (index == 0) note_first(*field, seen);
    if (index > 0 && !field->is_repeated()) ++result_.anomalies;

    steps_.push_back({field, index, record.payload});
    if (field->message_type() != nullptr) {
      const bool is_opaque = type_.use_of(*field) == FieldUse::kOpaque;
      result_.opaque += is_opaque;
      visit_message(record.payload, *field->message_type(), cut, is_opaque);
    } else if (!cut) {
      result_.anomalies += is_large_ && is_stray_bulk(record, *field, seen);
      visit_value(record, *field, index);
    }
    steps_.pop_back();
  }

  void note_first(const FieldDescriptor& field, Seen& seen) {
    if (steps_.empty()) result_.top_fields.push_back(field.number());
    const FieldUse use = type_.use_of(field);
    seen.has_dtype = seen.has_dtype || use == FieldUse::kDtype;
    seen.has_shape = seen.has_shape || use == FieldUse::kShape;
    result_.has_maps = result_.has_maps || field.is_map();
    result_.has_values = result_.has_values || use == FieldUse::kValues;
    const auto* const choice = field.real_containing_oneof();
    for (int i = 0; choice != nullptr && i < choice->field_count(); ++i)
      result_.anomalies += choice->field(i) != &field && count_of(*choice->field(i), seen) > 0;
  }

  // Whether a record looks like another schema's values: one more packed run, a second field of
  // values, or a vast shape or id. Reading would show that too, but only after a pass over it all.
  bool is_stray_bulk(const WireRecord& record, const FieldDescriptor& field, Seen& seen) {
    const size_t count = count_of(field, seen);
    if (count > 1) return count == 2 && field.is_packable() && record.type == WireType::kLength;
    if (record.payload.size() <= kLargeMessage / 2) return false;
    if (const FieldUse use = type_.use_of(field); use != FieldUse::kValues) {
      return use == FieldUse::kShape ||
             (field.type() == FieldDescriptor::TYPE_BYTES && !field.is_repeated());
    }
    const Descriptor& type = *field.containing_type();
    for (int i = 0; i < type.field_count(); ++i) {
      const FieldDescriptor& other = *type.field(i);
      if (&other != &field && count_of(other, seen) > 0 && type_.use_of(other) == FieldUse::kValues)
        return true;
    }
    return false;
  }

  void visit_value(const WireRecord& record, const FieldDescriptor& field, size_t index) {
    const bool packed = field.is_packable() && record.type == WireType::kLength;
    // A field that is written the other way counts as one anomaly, however many values it has.
    result_.anomalies += index == 0 && field.is_packable() && packed != field.is_packed();
    if (packed) return visit_packed(record.payload, field);
    if (field.type() == FieldDescriptor::TYPE_ENUM) {
      visit_enum(record.varint, field);
    } else if (field.type() == FieldDescriptor::TYPE_BOOL) {
      result_.anomalies += record.varint > 1;
    } else if (field.type() == FieldDescriptor::TYPE_STRING && !is_utf8(covered(record.payload))) {
      fail_corrupt("a string field is not UTF-8");
    }
  }

  void visit_enum(uint64_t bits, const FieldDescriptor& field) {
    const auto number = static_cast<int32_t>(bits);
    if (enum_name(field, number)) return;
    ++result_.odd_enums;
    if (!type_.paths_use_proto_names || !has_closed_enum(field)) return;
    list_unknown([&] {
      return fmt::format("{} has no value {}", std::string_view(field.enum_type()->name()), number);
    });
  }

  // Limits the text that is checked, since even a gigabyte of zeros is valid UTF-8.
  Bytes covered(Bytes text) const {
    constexpr size_t kSampledBytes = size_t{64} << 10;
    if (coverage_ == Coverage::kAll || text.size() <= kSampledBytes) return text;
    size_t end = kSampledBytes;
    while (end + 3 > kSampledBytes && (text[end] & 0xc0) == 0x80) --end;
    return text.substr(0, end);
  }

  void visit_packed(Bytes run, const FieldDescriptor& field) {
    if (run.empty()) {
      ++result_.anomalies;
      return;
    }
    const WireType element = wire_type_of(field);
    const bool whole = element == WireType::kVarint
                           ? (run.back() & 0x80) == 0
                           : run.size() % (element == WireType::kFixed32 ? 4 : 8) == 0;
    if (!whole) {
      return fail_corrupt(fmt::format("a packed run of {} does not hold whole values",
                                      counted(run.size(), "byte")));
    }
    if (has_closed_enum(field)) {
      while (const auto bits = take_varint(run)) visit_enum(*bits, field);
    }
    // Writers put only 0 and 1 in a bool. A sample is enough to recognize another schema's bytes.
    result_.anomalies += field.type() == FieldDescriptor::TYPE_BOOL &&
                         run.substr(0, 256).find_first_not_of(Bytes("\0\1", 2)) != Bytes::npos;
  }

  void note_unknown(const WireRecord& record) {
    ++result_.unknown;
    list_unknown([&] {
      return fmt::format("the schema has no field {} of wire type {}", record.number,
                         static_cast<int>(record.type));
    });
  }

  template <class Describe>
  void list_unknown(Describe describe) {
    constexpr size_t kMostListed = 5;
    if (!lists_unknown_) return;
    if (result_.unknown_fields.size() == kMostListed) {
      ++result_.unknown_fields.back().count;
      return;
    }
    const Place place = {path()};
    result_.unknown_fields.push_back(
        {Rule::kUnknownField, Severity::kWarning, place, describe(),
         "only binary output of the same schema, without edits, keeps it"});
  }

  const MessageType& type_;
  const Coverage coverage_;
  bool is_large_ = false;
  bool lists_unknown_ = true;
  WireSurvey result_;
  std::vector<Step> steps_;
  std::vector<size_t> counts_;            // for the fields of each message that is being visited
  std::array<size_t, 2> records_left_{};  // in the outermost message, and within it
};

std::string keep_known(Bytes bytes, const MessageType& schema, const Descriptor& type,
                       size_t depth) {
  if (depth > kMaxMessageDepth) throw DataError(nested_too_deep({}));
  std::string kept;
  WireReader reader(bytes);
  while (const auto record = reader.next()) {
    const FieldDescriptor* const field = field_of(*record, type);
    if (field == nullptr || schema.use_of(*field) == FieldUse::kSkipped) continue;
    if (field->type() != FieldDescriptor::TYPE_MESSAGE) {
      kept += record->whole;
      continue;
    }
    append_length_record(kept, record->number,
                         keep_known(record->payload, schema, *field->message_type(), depth + 1));
  }
  if (reader.stop() != WireReader::Stop::kEnd) throw DataError(broken_message(reader, depth == 0));
  return kept;
}

}  // namespace

WireType wire_type_of(const FieldDescriptor& field) {
  switch (field.type()) {
    case FieldDescriptor::TYPE_FLOAT:
    case FieldDescriptor::TYPE_FIXED32:
    case FieldDescriptor::TYPE_SFIXED32:
      return WireType::kFixed32;
    case FieldDescriptor::TYPE_DOUBLE:
    case FieldDescriptor::TYPE_FIXED64:
    case FieldDescriptor::TYPE_SFIXED64:
      return WireType::kFixed64;
    case FieldDescriptor::TYPE_STRING:
    case FieldDescriptor::TYPE_BYTES:
    case FieldDescriptor::TYPE_MESSAGE:
      return WireType::kLength;
    case FieldDescriptor::TYPE_GROUP:
      return WireType::kGroup;
    default:
      return WireType::kVarint;
  }
}

bool is_zigzag(const FieldDescriptor& field) {
  return field.type() == FieldDescriptor::TYPE_SINT32 ||
         field.type() == FieldDescriptor::TYPE_SINT64;
}

const FieldDescriptor* field_of(const WireRecord& record, const Descriptor& type) {
  const FieldDescriptor* const field = field_numbered(type, record.number);
  const bool fits =
      field != nullptr && (record.type == wire_type_of(*field) ||
                           (record.type == WireType::kLength && field->is_packable()));
  return fits ? field : nullptr;
}

Finding broken_message(const WireReader& reader, bool outermost) {
  if (reader.stop() == WireReader::Stop::kTooDeep) return nested_too_deep({});
  if (reader.stop() != WireReader::Stop::kCut || !outermost) {
    return {Rule::kCorrupt, Severity::kError, {}, "the bytes are not a protobuf message", ""};
  }
  const auto& cut = reader.cut_record();
  return {Rule::kTruncated,
          Severity::kError,
          {},
          cut && cut->varint > 0
              ? fmt::format("field {} declares {}, found {}", cut->number,
                            counted(cut->varint, "byte"), with_commas(cut->payload.size()))
              : "the last record is cut short",
          "copy or save the file again"};
}

WireSurvey survey_wire(Bytes bytes, const MessageType& type, Coverage coverage) {
  return Surveyor(type, coverage).survey(bytes);
}

std::string without_unknown_fields(Bytes bytes, const MessageType& type) {
  return keep_known(bytes, type, type.descriptor(), 0);
}

}  // namespace tenvert
