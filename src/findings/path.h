#pragma once

#include <fmt/format.h>

#include <concepts>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/text.h"

namespace tenvert {

// Where a value lies in a tree. Two paths may read alike and still differ: the one name "a.b" is
// not the member b of a. Paths share their beginnings, so a step down costs the same at any depth.
class Path {
 public:
  // A member's name, an item's position, or an element's index in a tensor.
  using Segment = std::variant<std::string, size_t, std::vector<int64_t>>;

  // The root.
  Path() = default;
  // A member of the root. The empty name stands for the root itself.
  template <std::convertible_to<std::string_view> Text>
  Path(const Text& name) {  // NOLINT(google-explicit-constructor)
    if (const std::string_view text = name; !text.empty()) *this = {Path(), std::string(text)};
  }
  Path(const Path& parent, Segment last);
  Path(const Path&) = default;
  Path(Path&&) noexcept = default;
  Path& operator=(const Path&) = default;
  Path& operator=(Path&&) noexcept = default;
  // Out of line, since GCC 12 otherwise takes a path within an aggregate for uninitialized.
  ~Path();

  // Whether the path's text is empty.
  bool empty() const { return link_ == nullptr || !link_->has_text; }
  std::vector<Segment> segments() const;
  // The tensor's path, if this is the path of one of its elements.
  Path without_index() const;
  // "items[0].embedding".
  std::string text() const;

  bool operator==(const Path& other) const;

 private:
  struct Link {
    std::shared_ptr<const Link> parent;
    Segment segment;
    bool has_text;
  };

  static void append_text(const Link* link, std::string& text);

  std::shared_ptr<const Link> link_;
};

inline Path member_path(const Path& parent, std::string_view name) {
  return {parent, std::string(name)};
}
inline Path item_path(const Path& parent, size_t index) { return {parent, index}; }
// The path of a scalar's only element is the scalar's own.
Path element_path(const Path& tensor, std::span<const int64_t> index);
// `path` starts where `prefix` ends.
Path joined_path(Path prefix, const Path& path);

// For messages, as base/text.h quotes any other text.
template <std::same_as<Path> Exactly>
std::string quote(const Exactly& path) {
  return quote(path.text());
}

}  // namespace tenvert

template <>
struct fmt::formatter<tenvert::Path> : fmt::formatter<std::string> {
  template <class Context>
  auto format(const tenvert::Path& path, Context& context) const {
    return fmt::formatter<std::string>::format(path.text(), context);
  }
};
