// An outline records structure that values alone do not show, such as a dict's keys or an object's
// class. An outline is a setting with a list of text, which `diff` compares where both sides have
// it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "document/document.h"

namespace tenvert {

enum class Outline : uint8_t { kKeys, kItems, kShape, kClass };

// The field gets a name such as `OWNER.(keys)`.
Field outline_field(const Path& owner, Outline kind, std::vector<std::string> texts);
// Empty unless `name` is that of an outline.
std::optional<std::string_view> outline_owner(std::string_view name);

}  // namespace tenvert
