#include "base/hint.h"

#include <algorithm>

namespace tenvert {

bool Hint::suggests(const Option& option) const {
  return std::ranges::find(pieces_, Piece(option)) != pieces_.end();
}

Hint Hint::then(const Hint& next, std::string_view separator) const {
  return {"{}{}{}", *this, empty() || next.empty() ? "" : separator, next};
}

void Hint::append(std::string_view prose) {
  if (!prose.empty()) pieces_.emplace_back(std::string(prose));
}

void Hint::fill(std::string_view wording, std::initializer_list<Hint> parts) {
  for (const Hint& part : parts) {
    const size_t slot = wording.find("{}");
    append(wording.substr(0, slot));
    pieces_.insert(pieces_.end(), part.pieces_.begin(), part.pieces_.end());
    wording = wording.substr(slot).substr(2);
  }
  append(wording);
}

}  // namespace tenvert
