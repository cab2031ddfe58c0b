#include "encoding/proto/text_walker.h"

#include <google/protobuf/descriptor.h>

#include <algorithm>
#include <string>

#include "base/limits.h"
#include "base/text.h"
#include "encoding/json/number_token.h"
#include "encoding/proto/reflection.h"
#include "encoding/proto/well_known.h"

namespace tenvert {
namespace {

class TextWalker {
 public:
  TextWalker(Bytes text, const MessageType& schema, const TextVisitor& visitor)
      : rest_(text.substr(bom_length(text))), schema_(schema), visitor_(visitor) {}

  // `type` is null inside an unknown field.
  bool walk_fields(const Descriptor* type, size_t depth) {
    while (peek() != '\0' && peek() != '}' && peek() != '>') {
      const char* const start = rest_.data();
      const std::string_view name = peek() == '[' ? take_through(']') : take_word();
      if (name.empty()) return false;
      if (type != nullptr && name[0] == '[' && json_form(*type) == JsonForm::kAny) {
        if (!walk_payload(name, depth)) return false;
        continue;
      }
      const FieldDescriptor* const field = type != nullptr ? field_named(*type, name) : nullptr;
      if (field != nullptr && visitor_.known_field) visitor_.known_field(*field);
      const bool complete =
          (field != nullptr && hand_over(*field, start)) || walk_values(field, start, depth);
      if (!take(',')) take(';');
      if (type != nullptr && field == nullptr && visitor_.unknown_field) {
        visitor_.unknown_field(*type, name, {start, rest_.data()});
      }
      if (!complete) return false;
    }
    return true;
  }

  bool starts_with_field() {
    const std::string_view name = take_word();
    const char next = peek();
    return !name.empty() && lowercase(name)[0] >= 'a' &&
           (next == ':' || next == '{' || next == '<' || next == '[');
  }

 private:
  static std::string without_spaces(std::string_view name) {
    std::string joined(name);
    std::erase_if(joined, is_space);
    return joined;
  }

  const FieldDescriptor* field_named(const Descriptor& type, std::string_view name) const {
    if (name[0] == '[') return find_field(type, without_spaces(name));
    for (int i = 0; i < type.field_count(); ++i) {
      const FieldDescriptor* const field = type.field(i);
      if (name == text_name(*field))
        return schema_.use_of(*field) == FieldUse::kSkipped ? nullptr : field;
    }
    return nullptr;
  }

  bool hand_over(const FieldDescriptor& field, const char* name) {
    if (!visitor_.take_values || field.is_extension() || schema_.use_of(field) != FieldUse::kValues)
      return false;
    const Bytes from_name(name, rest_.data() + rest_.size());
    const size_t taken = visitor_.take_values(field, from_name);
    if (taken > 0) rest_ = from_name.substr(taken);
    return taken > 0;
  }

  bool walk_payload(std::string_view name, size_t depth) {
    take(':');
    if (!take('{') && !take('<')) return false;
    const Bytes from_body = rest_;
    const char closer = from_body.data()[-1] == '{' ? '}' : '>';
    const bool has_fields = walk_inner(nullptr, depth);
    const Bytes body(from_body.data(), rest_.data());
    const bool complete = has_fields && take(closer);
    if (visitor_.expanded_any) {
      visitor_.expanded_any(without_spaces(name.substr(1, name.size() - 2)),
                            complete ? body : from_body,
                            complete ? Bytes(name.data(), rest_.data()) : name.substr(0, 0));
    }
    if (!take(',')) take(';');
    return complete;
  }

  bool walk_inner(const Descriptor* type, size_t depth) {
    if (depth < kMaxMessageDepth) return walk_fields(type, depth + 1);
    if (visitor_.too_deep) visitor_.too_deep(rest_);
    return false;
  }

  bool walk_values(const FieldDescriptor* field, const char* start, size_t depth) {
    const auto walk_one = [&] {
      const bool complete = walk_value(field, depth);
      const char* const end = rest_.data() + (complete ? 0 : rest_.size());
      if (visitor_.value) visitor_.value(field, {start, end}, depth);
      start = rest_.data();
      return complete;
    };
    take(':');
    if (!take('[')) return walk_one();
    while (!take(']')) {
      if (!walk_one()) return false;
      take(',');
    }
    return true;
  }

  bool walk_value(const FieldDescriptor* field, size_t depth) {
    if (take('{') || take('<')) {
      return walk_inner(field != nullptr ? field->message_type() : nullptr, depth) &&
             (take('}') || take('>'));
    }
    if (peek() == '"' || peek() == '\'') {
      while (peek() == '"' || peek() == '\'') skip_string();
      return true;
    }
    take('-');
    const std::string_view token = take_word();
    if (field != nullptr && visitor_.scalar && !token.empty()) visitor_.scalar(*field, token);
    return !token.empty();
  }

  char peek() {
    while (!rest_.empty() && (is_space(rest_[0]) || rest_[0] == '#')) {
      const bool is_comment = rest_[0] == '#';
      rest_.remove_prefix(is_comment ? std::min(rest_.find_first_of("\r\n"), rest_.size()) : 1);
      if (is_comment && visitor_.after_comment) visitor_.after_comment(rest_);
    }
    return rest_.empty() ? '\0' : rest_[0];
  }

  bool take(char c) {
    if (peek() != c) return false;
    rest_.remove_prefix(1);
    return true;
  }

  std::string_view take_prefix(size_t size) {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string_view take_word() {
    peek();
    return take_prefix(word_at(rest_, 0).size());
  }

  std::string_view take_through(char c) { return take_prefix(rest_.find(c) + 1); }

  void skip_string() {
    size_t end = 1;
    while (end < rest_.size() && rest_[end] != rest_[0]) end += rest_[end] == '\\' ? size_t{2} : 1;
    take_prefix(end + 1);
  }

  Bytes rest_;
  const MessageType& schema_;
  const TextVisitor& visitor_;
};

}  // namespace

void walk_text(Bytes text, const MessageType& type, const TextVisitor& visitor) {
  TextWalker(text, type, visitor).walk_fields(&type.descriptor(), 0);
}

bool looks_like_text_proto(Bytes text) {
  // A field has one of these marks, which a table's column "x[0]" lacks.
  return !text.starts_with('{') && looks_like_text(text) &&
         TextWalker(text, {}, {}).starts_with_field() && text.find_first_of(":{<") != Bytes::npos;
}

TextSurvey survey_text(Bytes text, const MessageType& type) {
  constexpr size_t kSampleSize = size_t{1} << 20;
  TextSurvey survey;
  walk_text(text.substr(0, kSampleSize), type,
            {[&](const Descriptor&, std::string_view, Bytes) { ++survey.unknown; },
             [&](const FieldDescriptor&) { ++survey.known; },
             [&](const FieldDescriptor& field, std::string_view token) {
               survey.unknown += field.enum_type() != nullptr && !is_digit(token[0]) &&
                                 field.enum_type()->FindValueByName(std::string(token)) == nullptr;
             }});
  return survey;
}

}  // namespace tenvert
