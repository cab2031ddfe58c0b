#include "formats/schema.h"

#include <algorithm>

#include "base/text.h"

namespace tenvert {

bool Schema::is_named_like(std::string_view path) const {
  return std::ranges::any_of(extensions, [name = lowercase(path)](std::string_view extension) {
    return !extension.empty() && name.ends_with(extension);
  });
}

}  // namespace tenvert
