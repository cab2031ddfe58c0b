#pragma once

#include <yaml.h>

#include <string>
#include <string_view>

#include "base/bytes.h"

namespace tenvert {

// libyaml's parser, which stands at one event at a time.
class YamlEvents {
 public:
  explicit YamlEvents(Bytes yaml);
  ~YamlEvents();
  YamlEvents(const YamlEvents&) = delete;
  YamlEvents& operator=(const YamlEvents&) = delete;

  // Refuses with syntax.
  yaml_event_type_t next();

  yaml_event_type_t type() const { return event_.type; }
  size_t offset() const { return offset_; }
  // The anchor that a node sets or an alias names, or "".
  std::string anchor() const;
  // "", "!!int", "!mine".
  std::string tag() const;
  // Of a scalar.
  std::string_view text() const;
  bool is_plain() const { return event_.data.scalar.style == YAML_PLAIN_SCALAR_STYLE; }

 private:
  size_t offset_of(const yaml_mark_t& mark);
  [[noreturn]] void refuse_syntax();

  Bytes yaml_;
  yaml_parser_t parser_{};
  yaml_event_t event_{};
  size_t offset_;
  size_t characters_ = 0;  // before offset_, which is how libyaml counts
};

}  // namespace tenvert
