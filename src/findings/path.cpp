#include "findings/path.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace tenvert {

Path::Path(const Path& parent, Segment last) {
  const auto* const name = std::get_if<std::string>(&last);
  const bool has_text = !parent.empty() || name == nullptr || !name->empty();
  link_ = std::make_shared<const Link>(Link{parent.link_, std::move(last), has_text});
}

Path::~Path() = default;

std::vector<Path::Segment> Path::segments() const {
  std::vector<Segment> all;
  for (const Link* link = link_.get(); link != nullptr; link = link->parent.get())
    all.push_back(link->segment);
  std::ranges::reverse(all);
  return all;
}

Path Path::without_index() const {
  Path tensor = *this;
  if (link_ != nullptr && std::holds_alternative<std::vector<int64_t>>(link_->segment))
    tensor.link_ = link_->parent;
  return tensor;
}

void Path::append_text(const Link* link, std::string& text) {
  if (link == nullptr) return;
  append_text(link->parent.get(), text);
  if (const auto* const name = std::get_if<std::string>(&link->segment)) {
    text.append(text.empty() ? "" : ".").append(*name);
  } else if (const auto* const position = std::get_if<size_t>(&link->segment)) {
    text.append("[").append(std::to_string(*position)).append("]");
  } else {
    text += fmt::format("[{}]", fmt::join(std::get<std::vector<int64_t>>(link->segment), ", "));
  }
}

std::string Path::text() const {
  std::string text;
  append_text(link_.get(), text);
  return text;
}

bool Path::operator==(const Path& other) const {
  const Link* a = link_.get();
  const Link* b = other.link_.get();
  for (; a != b; a = a->parent.get(), b = b->parent.get()) {
    if (a == nullptr || b == nullptr || a->segment != b->segment) return false;
  }
  return true;
}

Path element_path(const Path& tensor, std::span<const int64_t> index) {
  return index.empty() ? tensor : Path(tensor, std::vector<int64_t>(index.begin(), index.end()));
}

Path joined_path(Path prefix, const Path& path) {
  if (prefix == Path()) return path;
  for (Path::Segment& segment : path.segments()) prefix = {prefix, std::move(segment)};
  return prefix;
}

}  // namespace tenvert
