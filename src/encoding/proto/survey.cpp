#include "encoding/proto/survey.h"

#include <fmt/format.h>
#include <google/protobuf/descriptor.h>

#include <algorithm>
#include <array>

#include "base/limits.h"
#include "base/text.h"
#include "encoding/proto/reflection.h"
#include "encoding/proto/wire.h"

namespace tenvert {
namespace {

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
    default:
      return WireType::kVarint;
  }
}

// How often each field of one message has been seen, by its index.
using FieldCounts = std::array<size_t, kMostFields>;

Finding too_deep(const Path& path) {
  return {Rule::kLimit,
          Severity::kError,
          {path, std::nullopt},
          fmt::format("messages are nested more than {} deep", kMaxMessageDepth),
          ""};
}

constexpr size_t kLargeMessage = size_t{1} << 20;

// Whether a record looks like another schema's values: one more packed run, a second field of
// values, or a vast shape or id. Reading would show that too, but only after a pass over it all.
bool is_stray_bulk(const WireRecord& record, const FieldDescriptor& field,
                   const FieldCounts& seen) {
  const size_t count = seen.at(static_cast<size_t>(field.index()));
  if (count > 1) return count == 2 && field.is_packable() && record.type == WireType::kLength;
  if (record.payload.size() <= kLargeMessage / 2) return false;
  if (!holds_tensor_values(field))
    return is_shape(field) || (field.type() == FieldDescriptor::TYPE_BYTES && !field.is_repeated());
  const Descriptor& type = *field.containing_type();
  for (int i = 0; i < type.field_count(); ++i) {
    const bool is_other = i != field.index() && seen.at(static_cast<size_t>(i)) > 0;
    if (is_other && holds_tensor_values(*type.field(i))) return true;
  }
  return false;
}

class Surveyor {
 public:
  explicit Surveyor(Coverage coverage) : coverage_(coverage) {
    constexpr size_t kSampledRecords = 20'000;
    records_left_.fill(coverage == Coverage::kSample ? kSampledRecords : SIZE_MAX);
  }

  WireSurvey survey(Bytes bytes, const Descriptor& type) {
    is_large_ = bytes.size() > kLargeMessage;
    visit_message(bytes, type, false);
    return std::move(result_);
  }

 private:
  struct Step {
    const FieldDescriptor* field;
    size_t index;
  };

  Path path() const {
    Path at;
    for (const auto [field, index] : steps_) {
      at = member_path(at, field->json_name());
      if (field->is_repeated() && !field->is_packable()) at = item_path(at, index);
    }
    return at;
  }

  void fail(Finding finding) {
    if (finding.rule == Rule::kCorrupt) ++result_.unknown;
    if (result_.fault) return;
    if (finding.rule == Rule::kCorrupt) finding.place.path = path();
    result_.fault = std::move(finding);
  }

  void fail_corrupt(std::string message) {
    fail({Rule::kCorrupt, Severity::kError, {}, std::move(message), ""});
  }

  // `cut`: the file ends inside this message, which is already a finding.
  void visit_message(Bytes bytes, const Descriptor& type, bool cut) {
    if (steps_.size() > kMaxMessageDepth) return fail(too_deep(""));
    // One that declares no fields is never looked into.
    const bool unread = type.field_count() == 0;
    FieldCounts seen{};
    WireReader reader(bytes);
    size_t& records_left = records_left_[steps_.empty() ? 0 : 1];
    while (const auto record = reader.next()) {
      if (records_left == 0) return;
      --records_left;
      if (!unread) visit_record(*record, type, seen, false);
    }
    if (reader.stop() == WireReader::Stop::kEnd) return;
    if (!cut || reader.stop() != WireReader::Stop::kCut)
      fail(broken_message(reader, steps_.empty()));
    if (reader.cut_record() && !unread && (cut || steps_.empty())) {
      visit_record(*reader.cut_record(), type, seen, true);
    }
  }

  void visit_record(const WireRecord& record, const Descriptor& type, FieldCounts& seen, bool cut) {
    const FieldDescriptor* const field = field_of(record, type);
    if (field == nullptr) return note_unknown(record);
    ++result_.known;
    if (steps_.empty()) result_.top_fields |= uint64_t{1} << field->index();
    const size_t index = seen.at(static_cast<size_t>(field->index()))++;
    if (index > 0 && !field->is_repeated()) ++result_.anomalies;
    if (const auto* const choice = field->real_containing_oneof()) {
      for (int i = 0; i < choice->field_count(); ++i) {
        result_.anomalies += choice->field(i) != field &&
                             seen.at(static_cast<size_t>(choice->field(i)->index())) > 0;
      }
    }

    steps_.push_back({field, index});
    if (field->message_type() != nullptr) {
      visit_message(record.payload, *field->message_type(), cut);
    } else if (!cut) {
      result_.anomalies += is_large_ && is_stray_bulk(record, *field, seen);
      visit_value(record, *field, index);
    }
    steps_.pop_back();
  }

  void visit_value(const WireRecord& record, const FieldDescriptor& field, size_t index) {
    if (field.is_packable()) {
      const bool packed = record.type == WireType::kLength;
      // However many values were written the other way, it is one habit.
      result_.anomalies += index == 0 && packed != field.is_packed();
      if (packed) visit_packed(record.payload, field);
    } else if (field.enum_type() != nullptr) {
      result_.anomalies +=
          field.enum_type()->FindValueByNumber(static_cast<int>(record.varint)) == nullptr;
    } else if (field.type() == FieldDescriptor::TYPE_STRING) {
      const Bytes text = covered(record.payload);
      if (!is_utf8(text)) return fail_corrupt("a string field is not UTF-8");
      // A name has no control characters, but data may.
      const bool is_data = field.is_repeated() || field.name() == "label";
      result_.anomalies += !is_data && std::ranges::any_of(text, is_control);
    }
  }

  // A gigabyte of zeros is UTF-8 too.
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
    // Writers put only 0 and 1 there. A sample is enough to tell another schema's bytes.
    result_.anomalies += field.type() == FieldDescriptor::TYPE_BOOL &&
                         run.substr(0, 256).find_first_not_of(Bytes("\0\1", 2)) != Bytes::npos;
  }

  void note_unknown(const WireRecord& record) {
    constexpr size_t kMostListed = 5;
    ++result_.unknown;
    if (result_.unknown_fields.size() == kMostListed) {
      ++result_.unknown_fields.back().count;
      return;
    }
    result_.unknown_fields.push_back({Rule::kUnknownField,
                                      Severity::kWarning,
                                      {path(), std::nullopt},
                                      fmt::format("the schema has no field {} of wire type {}",
                                                  record.number, static_cast<int>(record.type)),
                                      "only binary output of the same schema keeps it"});
  }

  const Coverage coverage_;
  bool is_large_ = false;
  WireSurvey result_;
  std::vector<Step> steps_;
  std::array<size_t, 2> records_left_{};  // in the outermost message, and within it
};

std::string keep_known(Bytes bytes, const Descriptor& type, size_t depth) {
  if (depth > kMaxMessageDepth) throw DataError(too_deep(""));
  std::string kept;
  WireReader reader(bytes);
  while (const auto record = reader.next()) {
    const FieldDescriptor* const field = field_of(*record, type);
    if (field == nullptr) continue;
    if (field->message_type() == nullptr) {
      kept += record->whole;
      continue;
    }
    append_length_record(kept, record->number,
                         keep_known(record->payload, *field->message_type(), depth + 1));
  }
  if (reader.stop() != WireReader::Stop::kEnd) throw DataError(broken_message(reader, depth == 0));
  return kept;
}

}  // namespace

const FieldDescriptor* field_of(const WireRecord& record, const Descriptor& type) {
  const FieldDescriptor* const field = type.FindFieldByNumber(record.number);
  const bool fits =
      field != nullptr && (record.type == wire_type_of(*field) ||
                           (record.type == WireType::kLength && field->is_packable()));
  return fits ? field : nullptr;
}

Finding broken_message(const WireReader& reader, bool outermost) {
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

WireSurvey survey_wire(Bytes bytes, const Descriptor& type, Coverage coverage) {
  return Surveyor(coverage).survey(bytes, type);
}

std::string without_unknown_fields(Bytes bytes, const Descriptor& type) {
  return keep_known(bytes, type, 0);
}

}  // namespace tenvert
