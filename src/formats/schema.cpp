#include "formats/schema.h"

#include <absl/strings/match.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace tenvert {

Finding MessageRows::conflict(std::string_view column, size_t row, DType found,
                              DType earlier) const {
  return {Rule::kValueType,
          Severity::kError,
          {member_path(item_path("", first_row + row), column)},
          fmt::format("{} is {} here, but {} in earlier rows", quote(column), name_of(found),
                      name_of(earlier)),
          "give it one type in every row"};
}

bool Schema::has(Encoding encoding) const {
  if (encoding == Encoding::kOwn) return file || log;
  if (encoding == Encoding::kBinary) return json && json->write_with_payload != nullptr;
  return message || is_users() || (json && (is_json(encoding) || encoding == Encoding::kYaml));
}

bool Schema::is_named_like(std::string_view path) const {
  const std::string_view inner = without_compression(path);
  return std::ranges::any_of(extensions, [&](std::string_view extension) {
    return !extension.empty() && absl::EndsWithIgnoreCase({inner.data(), inner.size()},
                                                          {extension.data(), extension.size()});
  });
}

}  // namespace tenvert
