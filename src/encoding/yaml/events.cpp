#include "encoding/yaml/events.h"

#include <fmt/format.h>

#include <new>

#include "base/text.h"
#include "encoding/json/number_token.h"
#include "findings/finding.h"
#include "findings/pasted.h"

namespace tenvert {
namespace {

std::string string_of(const yaml_char_t* text) {
  return text != nullptr ? reinterpret_cast<const char*>(text) : "";
}

// In text without quotes, YAML takes these characters for letters, so that a mapping or a number
// would quietly become a string.
void refuse_pasted(Bytes yaml, size_t begin, size_t end) {
  const Bytes text = yaml.substr(begin, end - begin);
  size_t at = text.find(":\u00a0");
  if (at != Bytes::npos) ++at;
  if (text.starts_with("-\u00a0")) at = 1;
  constexpr Bytes kMinus = "\u2212";
  if (text.starts_with("\u00a0") || text.starts_with("\u200b") ||
      (text.starts_with(kMinus) && is_number_token(text.substr(kMinus.size()))))
    at = 0;
  if (at == Bytes::npos) return;
  Finding finding = explain_pasted(yaml, begin + at, "YAML").value();
  finding.help = finding.help.then("if it is meant, put the text in quotes");
  throw DataError(std::move(finding));
}

}  // namespace

YamlEvents::YamlEvents(Bytes yaml) : yaml_(yaml.empty() ? "" : yaml), offset_(bom_length(yaml)) {
  if (yaml_parser_initialize(&parser_) == 0) throw std::bad_alloc();
  const Bytes text = yaml_.substr(offset_);
  yaml_parser_set_encoding(&parser_, YAML_UTF8_ENCODING);
  yaml_parser_set_input_string(&parser_, reinterpret_cast<const yaml_char_t*>(text.data()),
                               text.size());
}

YamlEvents::~YamlEvents() {
  yaml_event_delete(&event_);
  yaml_parser_delete(&parser_);
}

yaml_event_type_t YamlEvents::next() {
  yaml_event_delete(&event_);
  if (yaml_parser_parse(&parser_, &event_) == 0) refuse_syntax();
  const size_t begin = offset_of(event_.start_mark);
  if (type() == YAML_SCALAR_EVENT && is_plain()) refuse_pasted(yaml_, begin, begin + text().size());
  return type();
}

std::string YamlEvents::anchor() const {
  if (type() == YAML_ALIAS_EVENT) return string_of(event_.data.alias.anchor);
  if (type() == YAML_SCALAR_EVENT) return string_of(event_.data.scalar.anchor);
  if (type() == YAML_MAPPING_START_EVENT) return string_of(event_.data.mapping_start.anchor);
  return string_of(event_.data.sequence_start.anchor);
}

std::string YamlEvents::tag() const {
  constexpr std::string_view kStandard = "tag:yaml.org,2002:";
  std::string tag;
  if (type() == YAML_SCALAR_EVENT) tag = string_of(event_.data.scalar.tag);
  if (type() == YAML_MAPPING_START_EVENT) tag = string_of(event_.data.mapping_start.tag);
  if (type() == YAML_SEQUENCE_START_EVENT) tag = string_of(event_.data.sequence_start.tag);
  if (tag.starts_with(kStandard)) tag.replace(0, kStandard.size(), "!!");
  return tag;
}

std::string_view YamlEvents::text() const {
  return {reinterpret_cast<const char*>(event_.data.scalar.value), event_.data.scalar.length};
}

size_t YamlEvents::offset_of(const yaml_mark_t& mark) {
  for (; characters_ < mark.index && offset_ < yaml_.size(); ++characters_) {
    ++offset_;
    while (offset_ < yaml_.size() && is_utf8_continuation(yaml_[offset_])) ++offset_;
  }
  return offset_;
}

void YamlEvents::refuse_syntax() {
  if (parser_.error == YAML_MEMORY_ERROR) throw std::bad_alloc();
  if (parser_.error == YAML_READER_ERROR) {
    refuse(Rule::kSyntax, {"", bom_length(yaml_) + parser_.problem_offset},
           fmt::format("this is not YAML text: {}", parser_.problem),
           "save the file as UTF-8, without control characters");
  }
  const size_t last_event = offset_;
  const size_t offset = offset_of(parser_.problem_mark);
  refuse_pasted(yaml_, last_event, offset);
  if (auto pasted = explain_pasted(yaml_, offset, "YAML")) throw DataError(std::move(*pasted));
  std::string message = fmt::format("bad YAML: {}", parser_.problem);
  if (parser_.context != nullptr) {
    message += fmt::format(" {} from line {}", parser_.context, parser_.context_mark.line + 1);
  }
  if (offset == yaml_.size()) {
    refuse(Rule::kSyntax, {"", yaml_.find_last_not_of(" \n\r\t") + 1}, message,
           "it is truncated, or a closing bracket or quote is missing");
  }
  refuse(Rule::kSyntax, {"", offset}, message,
         yaml_[offset] == '\t'
             ? "indent with spaces, not tabs"
             : "check the indentation and the commas, and put text with punctuation in quotes");
}

}  // namespace tenvert
