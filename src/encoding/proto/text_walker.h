#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/bytes.h"
#include "encoding/proto/fwd.h"
#include "encoding/proto/message_type.h"

namespace tenvert {

// A look at protobuf text before libprotobuf parses it. Views point into the text.
struct TextVisitor {
  // `whole` runs from the name to the end of the value.
  std::function<void(const Descriptor& parent, std::string_view name, Bytes whole)> unknown_field;
  std::function<void(const FieldDescriptor&)> known_field;
  std::function<void(const FieldDescriptor&, std::string_view token)> scalar;
  // The text after a comment, from the CR or LF that ends it.
  std::function<void(Bytes rest)> after_comment;
  // May deal with a field of values itself, from its name on, and returns how much it has taken.
  std::function<size_t(const FieldDescriptor&, Bytes rest)> take_values;
  // An Any in the form `[url] { body }`. A body that is malformed runs to the end of the text, and
  // then `whole` is empty.
  std::function<void(const std::string& url, Bytes body, Bytes whole)> expanded_any;
  // Called after each value, inner values first. For a field's first value, `whole` starts at the
  // name. For a malformed value, `whole` runs to the end of the text. `field` is null for an
  // unknown field.
  std::function<void(const FieldDescriptor* field, Bytes whole, size_t depth)> value;
  // The text from where messages are nested past protobuf's limit.
  std::function<void(Bytes rest)> too_deep;
};

// Stops quietly where the text is malformed; the parser reports that.
void walk_text(Bytes text, const MessageType& type, const TextVisitor& visitor);

// Whether the text opens with a field name and a ':' or a bracket.
bool looks_like_text_proto(Bytes text);

struct TextSurvey {
  size_t known = 0;
  size_t unknown = 0;  // unknown fields and enum names
};
TextSurvey survey_text(Bytes text, const MessageType& type);

}  // namespace tenvert
