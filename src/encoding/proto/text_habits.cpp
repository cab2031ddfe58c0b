#include "encoding/proto/text_habits.h"

#include "base/text.h"
#include "encoding/json/number_token.h"
#include "findings/pasted.h"

namespace tenvert {

std::optional<Finding> explain_text_habit(Bytes text, size_t offset) {
  if (auto pasted = explain_pasted(text, offset, "protobuf text")) return pasted;
  const auto finding = [&](const std::string& what, const char* help) {
    return Finding{
        Rule::kSyntax, Severity::kError, {"", offset}, "protobuf text does not take " + what, help};
  };
  const Bytes rest = text.substr(offset);
  if (rest.starts_with("//") || rest.starts_with("/*"))
    return finding("comments with slashes", "start each line of a comment with #");
  if (rest.starts_with(']') && trim(text.substr(0, offset)).ends_with(','))
    return finding("a trailing comma before ']'", "remove the comma");
  const Bytes before = text.substr(0, offset);
  const size_t last = before.find_last_not_of(" \n\r\t");
  if (last != Bytes::npos && before[last] == ':' && before.find('\n', last) != Bytes::npos &&
      (rest.starts_with("- ") || rest.substr(word_at(rest, 0).size()).starts_with(':')))
    return finding("YAML's indented blocks", "read YAML with --from yaml, or put fields in { }");
  return std::nullopt;
}

}  // namespace tenvert
