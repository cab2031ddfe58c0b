#include <fast_float/fast_float.h>
#include <fmt/format.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/text_format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <map>

#include "base/limits.h"
#include "base/text.h"
#include "encoding/proto/decoded.h"
#include "encoding/proto/draft.h"
#include "encoding/proto/reflection.h"
#include "encoding/proto/text_habits.h"
#include "encoding/proto/text_walker.h"
#include "encoding/proto/whole_message.h"

namespace tenvert {
namespace {

using google::protobuf::TextFormat;

// Copies the text for libprotobuf, mending what it would get wrong: it rounds a float twice, makes
// an overflow infinite, and stops at the first unknown name. Line numbers stay as they are.
class TextMender {
 public:
  TextMender(Bytes text, UnknownFields unknown, Findings& findings)
      : text_(text), unknown_(unknown), findings_(findings) {}

  std::string mend(const MessageType& type) {
    const Bytes body = text_.substr(bom_length(text_));
    blank(text_.substr(0, bom_length(text_)));
    walk_text(body, type,
              {[&](const Descriptor& parent, std::string_view name, Bytes whole) {
                 drop_unknown(parent, name, whole);
               },
               nullptr,
               [&](const FieldDescriptor& field, std::string_view token) {
                 if (field.enum_type() != nullptr) check_enum(field, token);
                 if (is_float(dtype_of_field(field))) mend_float(field, token);
               },
               [&](Bytes rest) { require_line_feed(rest); }});
    return std::move(mended_.append(text_.substr(copied_)));
  }

  bool dropped_any() const { return dropped_any_; }

 private:
  size_t offset_of(Bytes part) const { return static_cast<size_t>(part.data() - text_.data()); }

  // Every server's libprotobuf would take what follows for a part of the comment.
  void require_line_feed(Bytes after_comment) const {
    const size_t next = after_comment.find_first_not_of(" \r\t");
    if (next == Bytes::npos || after_comment[next] == '\n' || after_comment[next] == '#') return;
    refuse(Rule::kSyntax, {"", offset_of(after_comment)},
           "a lone CR does not end a comment in protobuf text, so what follows would be lost",
           "save the file with LF or CRLF line ends");
  }

  void replace(Bytes part, std::string_view replacement) {
    mended_.append(text_.substr(copied_, offset_of(part) - copied_)).append(replacement);
    copied_ = offset_of(part) + part.size();
  }

  void blank(Bytes part) {
    std::string spaces(part);
    std::ranges::replace_if(
        spaces, [](char c) { return c != '\n'; }, ' ');
    replace(part, spaces);
  }

  void drop_unknown(const Descriptor& parent, std::string_view name, Bytes whole) {
    blank(whole);
    if (unknown_ == UnknownFields::kSkip) return;
    dropped_any_ = true;
    findings_.error(Rule::kUnknownField, {std::string(name), offset_of(name)},
                    "the schema has no field " + quote(name),
                    suggest(name, field_names(parent, true), "the fields are"));
  }

  void check_enum(const FieldDescriptor& field, std::string_view token) {
    if (is_digit(token[0]) || field.enum_type()->FindValueByName(std::string(token)) != nullptr) {
      return;
    }
    throw DataError(
        unknown_enum_value({std::string(field.name()), offset_of(token)}, token, field));
  }

  void mend_float(const FieldDescriptor& field, std::string_view token) {
    if (!is_digit(token[0]) && token[0] != '.') return;
    const char* const end = token.data() + token.size();
    double wide = 0;
    float narrow = 0;
    const char* const stop = fast_float::from_chars(token.data(), end, wide).ptr;
    const DType dtype = dtype_of_field(field);
    if (dtype == DType::kFloat32) fast_float::from_chars(token.data(), end, narrow);
    if (std::isinf(wide) || std::isinf(narrow)) {
      findings_.error(Rule::kValueRange, {std::string(field.name()), offset_of(token)},
                      fmt::format("{} is outside the range of {} ({})", quote(token),
                                  name_of(dtype), describe_range(dtype)),
                      "correct the value, or write inf");
    } else if (dtype == DType::kFloat32 &&
               (wide > std::numeric_limits<float>::max() || static_cast<float>(wide) != narrow)) {
      replace({token.data(), stop}, fmt::format("{:.17e}", static_cast<double>(narrow)));
    }
  }

  const Bytes text_;
  const UnknownFields unknown_;
  Findings& findings_;
  std::string mended_;
  size_t copied_ = 0;
  bool dropped_any_ = false;
};

class LineIndex {
 public:
  explicit LineIndex(Bytes text) : text_(text), has_tabs_(text.find('\t') != Bytes::npos) {
    for (size_t at = 0; (at = text.find('\n', at)) != Bytes::npos;) starts_.push_back(++at);
  }

  std::optional<size_t> offset(int line, int column) const {
    if (line < 0 || std::cmp_greater_equal(line, starts_.size())) return std::nullopt;
    size_t at = starts_[static_cast<size_t>(line)];
    if (!has_tabs_) return std::min(at + static_cast<size_t>(column), text_.size());
    // libprotobuf counts a tab as up to 8 columns.
    for (int seen = 0; seen < column && at < text_.size(); ++at) {
      seen += text_[at] == '\t' ? 8 - seen % 8 : 1;
    }
    return at;
  }

 private:
  Bytes text_;
  bool has_tabs_;
  std::vector<size_t> starts_ = {0};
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
    });
    for (const auto& [words, rule] : kRules) {
      if (finding_.message.find(words) != std::string::npos) finding_.rule = rule;
    }
  }

 private:
  const LineIndex& lines_;
  Finding finding_ = {Rule::kSyntax, Severity::kError, {}, "", ""};
};

// Where each message and its fields are in the text.
class TextPositions {
 public:
  explicit TextPositions(Bytes text) : lines(text) {}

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

}  // namespace

Decoded decode_text(Bytes text, const MessageType& type, Findings& findings) {
  check_input_proto_size(text.size());
  TextMender mender(text, type.unknown, findings);
  const std::string mended = mender.mend(type);
  check_input_proto_size(mended.size());

  const auto positions = std::make_shared<TextPositions>(text);
  FirstError error(positions->lines);
  TextFormat::Parser parser;
  parser.RecordErrorsTo(&error);
  parser.WriteLocationsTo(&positions->root);
  parser.AllowPartialMessage(true);
  parser.SetRecursionLimit(kMaxMessageDepth);
  Decoded decoded;
  decoded.message.reset(type.prototype().New());
  if (!parser.ParseFromString(mended, decoded.message.get()))
    throw DataError(explain_text_habit(text, error.finding().place.offset.value_or(text.size()))
                        .value_or(error.finding()));

  positions->index(*decoded.message, positions->root, 0);
  normalize(*decoded.message, decoded.borrowed, findings);
  decoded.locate = [positions](const Message& message, const FieldDescriptor* field,
                               std::optional<size_t> element) {
    return positions->locate(message, field, element);
  };
  decoded.snake_case = true;
  if (mender.dropped_any()) decoded.damaged.insert(decoded.message.get());
  return decoded;
}

}  // namespace tenvert
