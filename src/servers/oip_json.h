#pragma once

#include "servers/body.h"
#include "servers/parameters.h"

namespace tenvert {

// Takes the members of an Open Inference Protocol body as one server's parser does. Each method
// refuses, in the server's name, a value of another kind. `path` is that of its first argument.
class OipJson {
 public:
  OipJson(const Body& body, Role role) : tree_(body.tree), checker_(body.checker), role_(role) {}

  const JsonValue& required(const JsonValue& object, std::string_view key, const Path& path) const;
  // Null if it is absent or null.
  const JsonValue* optional(const JsonValue& object, std::string_view key, const Path& path) const;
  std::string text(const JsonValue& value, const Path& path) const;
  std::span<const JsonValue> array(const JsonValue& value, const Path& path) const;
  // An empty object if there are none.
  JsonValue parameters_of(const JsonValue& object, ParameterOwner owner, const Path& path) const;

  [[noreturn]] void refuse_value(const JsonValue& value, const Path& path, std::string_view wanted,
                                 Rule rule = Rule::kValueType) const;

 private:
  JsonTree& tree_;
  const ServerChecker& checker_;
  const Role role_;
};

inline bool is_true(const JsonValue* flag) { return flag != nullptr && flag->text() == "true"; }

}  // namespace tenvert
