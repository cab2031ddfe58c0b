#include "encoding/proto/text_habits.h"

#include "base/text.h"
#include "findings/pasted.h"

namespace tenvert {
namespace {

// Whether a line that ends in a colon is followed by an item, or by a key that is indented further.
bool starts_yaml_block(Bytes text, size_t offset) {
  const Bytes before = text.substr(0, offset);
  const size_t colon = before.find_last_not_of(" \n\r\t");
  const size_t line = before.rfind('\n') + 1;
  if (colon == Bytes::npos || before[colon] != ':' || line <= colon) return false;
  const Bytes rest = trim(text.substr(offset, text.find('\n', offset) - offset));
  const size_t outer_indent = before.substr(before.rfind('\n', colon) + 1).find_first_not_of(' ');
  return rest == "-" || rest.starts_with("- ") ||
         (offset - line > outer_indent && rest.find(':') != Bytes::npos);
}

}  // namespace

std::optional<Finding> explain_text_habit(Bytes text, size_t offset) {
  if (auto pasted = explain_pasted(text, offset, "protobuf text")) return pasted;
  const auto finding = [&](const std::string& what, const Hint& help) {
    return Finding{
        Rule::kSyntax, Severity::kError, {"", offset}, "protobuf text does not take " + what, help};
  };
  const Bytes rest = text.substr(offset);
  if (rest.starts_with("//") || rest.starts_with("/*"))
    return finding("comments with slashes", "start each line of a comment with #");
  if (rest.starts_with(']') && trim(text.substr(0, offset)).ends_with(','))
    return finding("a trailing comma before ']'", "remove the comma");
  if (starts_yaml_block(text, offset)) {
    return finding(
        "YAML's indented blocks",
        Hint("put fields in { }; YAML needs the ending .yaml, or {}", Option{Flag::kFrom, "yaml"}));
  }
  return std::nullopt;
}

}  // namespace tenvert
