#include <google/protobuf/arena.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/text_format.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/limits.h"
#include "base/text.h"
#include "encoding/json/number_token.h"
#include "encoding/proto/decoded.h"
#include "encoding/proto/draft.h"
#include "encoding/proto/text_habits.h"
#include "encoding/proto/text_mender.h"
#include "encoding/proto/text_paths.h"
#include "encoding/proto/whole_message.h"

namespace tenvert {
namespace {

using google::protobuf::TextFormat;

// From lines and columns of the mended text to offsets in the original.
class LineIndex {
 public:
  explicit LineIndex(const MendedText& mended)
      : text_(mended.text.view),
        owner_(mended.text.owner),
        pieces_(mended.pieces),
        has_tabs_(text_.find('\t') != Bytes::npos) {
    constexpr size_t kBetweenMarks = 512;
    for (size_t at = 0; (at = text_.find('\n', at)) != Bytes::npos;) {
      ++last_line_;
      if (++at >= marks_.back().start + kBetweenMarks) marks_.push_back({last_line_, at});
    }
  }

  std::optional<size_t> offset(int line, int column) const {
    if (line < 0 || line > last_line_) return std::nullopt;
    auto [reached, at] = *std::prev(std::ranges::upper_bound(marks_, line, {}, &Mark::line));
    for (; reached < line; ++reached) at = text_.find('\n', at) + 1;
    if (!has_tabs_) return original(std::min(at + static_cast<size_t>(column), text_.size()));
    // libprotobuf counts a tab as up to 8 columns.
    for (int seen = 0; seen < column && at < text_.size(); ++at) {
      seen += text_[at] == '\t' ? 8 - seen % 8 : 1;
    }
    return original(at);
  }

 private:
  struct Mark {
    int line;
    size_t start;
  };

  size_t original(size_t offset) const {
    const auto next = std::ranges::upper_bound(pieces_, std::pair(offset, SIZE_MAX));
    const auto [start, original_start] = *std::prev(next);
    // A replacement may be longer than what it replaces.
    const size_t end = next != pieces_.end() ? next->second : SIZE_MAX;
    return std::min(original_start + (offset - start), end);
  }

  Bytes text_;
  std::shared_ptr<const void> owner_;
  std::vector<std::pair<size_t, size_t>> pieces_;
  bool has_tabs_;
  int last_line_ = 0;
  std::vector<Mark> marks_ = {{0, 0}};  // of some lines only, since each value may have its own
};

class FirstError : public google::protobuf::io::ErrorCollector {
 public:
  explicit FirstError(const LineIndex& lines) : lines_(lines) {}
  const Finding& finding() const { return finding_; }

#if GOOGLE_PROTOBUF_VERSION >= 4022000
  void RecordError(int line, int column, absl::string_view message) override {
#else
  void AddError(int line, int column, const std::string& message) override {
#endif
    if (!finding_.message.empty()) return;
    finding_.message = message;
    finding_.place.offset = lines_.offset(line, column);
    constexpr std::array kRules = std::to_array<std::pair<std::string_view, Rule>>({
        {"out of range", Rule::kValueRange},
        {"multiple times", Rule::kDuplicateField},
        {"Expected integer", Rule::kValueType},
        {"too deep", Rule::kLimit},
        {"another member of oneof", Rule::kDuplicateField},
        {"Unknown enumeration value", Rule::kValueType},
    });
    for (const auto& [words, rule] : kRules) {
      if (finding_.message.find(words) != std::string::npos) finding_.rule = rule;
    }
  }

 private:
  const LineIndex& lines_;
  Finding finding_ = {Rule::kSyntax, Severity::kError, {}, "", ""};
};

// The mender has packed each expanded Any that is well-formed.
class NoPayloads : public TextFormat::Finder {
 public:
  const Descriptor* FindAnyType(const Message& /*any*/, const std::string& /*prefix*/,
                                const std::string& /*name*/) const override {
    return nullptr;
  }
};

// libprotobuf finds some faults only once it has passed the value, and names the next token.
Finding at_its_value(Finding finding, Bytes text) {
  const bool is_late = finding.message.starts_with("Unknown enumeration value") ||
                       finding.message.starts_with("Invalid value for boolean");
  if (!is_late || !finding.place.offset) return finding;
  size_t& at = *finding.place.offset;
  while (at > 0 && is_space(text[at - 1])) --at;
  while (at > 0 && is_word_character(text[at - 1])) --at;
  return finding;
}

// Where each message and its fields are in the text.
class TextPositions {
 public:
  explicit TextPositions(const MendedText& text) : lines(text) {}

  void index(const Message& message, const TextFormat::ParseInfoTree& info,
             std::optional<size_t> offset) {
    messages_[&message] = {&info, offset};
    const auto& reflection = *message.GetReflection();
    std::vector<const FieldDescriptor*> fields;
    reflection.ListFields(message, &fields);
    for (const FieldDescriptor* field : fields) {
      if (field->message_type() == nullptr) continue;
      const bool repeated = field->is_repeated();
      for (int i = 0; i < (repeated ? reflection.FieldSize(message, field) : 1); ++i) {
        if (const auto* const inner = info.GetTreeForNested(field, repeated ? i : -1)) {
          index(repeated ? reflection.GetRepeatedMessage(message, field, i)
                         : reflection.GetMessage(message, field),
                *inner, locate(message, field, i));
        }
      }
    }
  }

  std::optional<size_t> locate(const Message& message, const FieldDescriptor* field,
                               std::optional<size_t> element) const {
    const auto found = messages_.find(&message);
    if (found == messages_.end()) return std::nullopt;
    const auto& [info, offset] = found->second;
    if (field == nullptr) return offset;
    // A list in brackets has one location for all its elements.
    for (const size_t index : {element.value_or(0), size_t{0}}) {
      const auto at = info->GetLocation(field, field->is_repeated() ? static_cast<int>(index) : -1);
      if (at.line >= 0) return lines.offset(at.line, at.column);
    }
    return offset;
  }

  LineIndex lines;
  TextFormat::ParseInfoTree root;

 private:
  std::map<const Message*, std::pair<const TextFormat::ParseInfoTree*, std::optional<size_t>>>
      messages_;
};

// Swaps each stand-in for its values. A stand-in stays where its field has further values.
void restore_bulks(Message& message, const TextPositions& positions,
                   std::map<size_t, Tensor>& bulks, Attachments& borrowed) {
  const auto& reflection = *message.GetReflection();
  std::vector<const FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const FieldDescriptor* field : fields) {
    const int count = field->is_repeated() ? reflection.FieldSize(message, field) : 1;
    for (int i = 0; field->message_type() != nullptr && i < count; ++i) {
      restore_bulks(field->is_repeated() ? *reflection.MutableRepeatedMessage(&message, field, i)
                                         : *reflection.MutableMessage(&message, field),
                    positions, bulks, borrowed);
    }
    if (field->message_type() != nullptr || count > 1) continue;
    auto bulk = bulks.extract(positions.locate(message, field, 0).value_or(Bytes::npos));
    if (!bulk) continue;
    reflection.ClearField(&message, field);
    borrowed.add(message, field->number(), std::move(bulk.mapped()));
  }
}

// Empty if some long values could not be put back.
std::optional<Decoded> parse_text(Bytes text, MendedText mended, const MessageType& type) {
  check_input_proto_size(mended.text.view.size());
  const auto positions = std::make_shared<TextPositions>(mended);
  FirstError error(positions->lines);
  TextFormat::Parser parser;
  parser.RecordErrorsTo(&error);
  parser.WriteLocationsTo(&positions->root);
  parser.AllowPartialMessage(true);
  const NoPayloads finder;
  parser.SetFinder(&finder);
  parser.SetRecursionLimit(kMaxMessageDepth);
  Decoded decoded;
  if (mended.bulks.empty()) {
    decoded.message.reset(type.prototype().New());
  } else {
    // An arena never reuses an address, so no message inherits the attached values of another.
    const auto arena = std::make_shared<google::protobuf::Arena>();
    decoded.message = {arena, type.prototype().New(arena.get())};
  }
  google::protobuf::io::ArrayInputStream stream(mended.text.view.data(),
                                                static_cast<int>(mended.text.view.size()));
  if (!parser.Parse(&stream, decoded.message.get()))
    throw DataError(explain_text_habit(text, error.finding().place.offset.value_or(text.size()))
                        .value_or(at_its_value(error.finding(), text)));

  positions->index(*decoded.message, positions->root, 0);
  if (!mended.bulks.empty())
    restore_bulks(*decoded.message, *positions, mended.bulks, decoded.borrowed);
  if (!mended.bulks.empty()) return std::nullopt;
  decoded.locate = [positions](const Message& message, const FieldDescriptor* field,
                               std::optional<size_t> element) {
    return positions->locate(message, field, element);
  };
  decoded.snake_case = true;
  if (mended.lacks_fields) decoded.damaged.insert(decoded.message.get());
  return decoded;
}

Decoded mend_and_parse(Bytes text, const MessageType& type, Findings& findings) {
  std::optional<Decoded> decoded = parse_text(text, mend_text(text, type, true, findings), type);
  Findings repeated;
  if (!decoded) decoded = parse_text(text, mend_text(text, type, false, repeated), type);
  return std::move(decoded).value();
}

Decoded parse_with_whole_paths(Bytes text, const MessageType& type, Findings& findings) {
  Findings own;
  const auto pass_on = [&] {
    for (const Finding& finding : own.all()) findings.add(with_whole_path(finding, text, type));
  };
  try {
    Decoded decoded = mend_and_parse(text, type, own);
    pass_on();
    return decoded;
  } catch (const DataError& fault) {
    pass_on();
    if (fault.finding.rule == Rule::kLimit) throw;
    throw DataError(with_whole_path(fault.finding, text, type));
  }
}

}  // namespace

Decoded decode_text(Bytes text, const MessageType& type, Findings& findings) {
  check_input_proto_size(text.size());
  Decoded decoded = type.paths_use_proto_names ? parse_with_whole_paths(text, type, findings)
                                               : mend_and_parse(text, type, findings);
  normalize(*decoded.message, decoded.borrowed, findings,
            {.has_whole_paths = type.paths_use_proto_names, .source = &decoded});
  return decoded;
}

}  // namespace tenvert
