#include "ops/edit/resize.h"

#include <algorithm>

#include "base/text.h"
#include "base/usage_error.h"
#include "ops/edit/channels.h"
#include "tensor/cmyk.h"

namespace tenvert {
namespace {

// Each pass rounds to uint8, so their order matters. Pillow shrinks a tall strip's height first.
Pixels resampled(const Pixels& from, PictureSize to, Filter filter, const Place& place) {
  if (from.size.height > from.size.width * 100 && to.height < from.size.height)
    return with_width(with_height(from, to.height, filter, place), to.width, filter, place);
  return with_height(with_width(from, to.width, filter, place), to.height, filter, place);
}

}  // namespace

void Filters::add(EditScope scope, std::string_view name) {
  const auto* const found = std::ranges::find(kFilterNames, name);
  if (found == kFilterNames.end())
    throw UsageError("--filter does not take " + quote(name), suggest(name, kFilterNames));
  choices_.emplace_back(std::move(scope), static_cast<Filter>(found - kFilterNames.begin()));
}

bool Filters::are_limited() const {
  return std::ranges::any_of(choices_,
                             [](const auto& choice) { return !choice.first.is_everything(); });
}

Filter Filters::choose(const Path& path) {
  Filter chosen = Filter::kBilinear;
  for (auto& [scope, filter] : choices_) {
    if (scope.matches(DType::kUint8, path)) chosen = filter;
  }
  return chosen;
}

void Filters::require_matches() const {
  for (const auto& [scope, filter] : choices_) scope.require_match("--filter");
}

Resize Resize::parse(std::string_view text, std::shared_ptr<Filters> filters) {
  return {PictureSize::parse(text, "--resize", Flag::kResize), split_list(text).size() == 1,
          std::move(filters)};
}

Tensor Resize::apply(const Tensor& tensor, const Place& place) const {
  Pixels from = Pixels::of(tensor, "--resize", Flag::kResize, place);
  const Filter filter = filters->choose(place.path);
  // The limits come first, so that no product overflows and no work is in vain.
  from.type_at(size, place);
  const size_t shorter = std::min(from.size.height, from.size.width);
  const PictureSize to = keeps_proportions ? PictureSize{size.height * from.size.height / shorter,
                                                         size.width * from.size.width / shorter}
                                           : size;
  from.type_at(to, place);
  if (to == from.size) return tensor;
  if (is_cmyk(tensor)) return marked_as_cmyk(resampled(from, to, filter, place).tensor);
  if (from.channels % 2 == 1 || filter == Filter::kNearest)
    return resampled(from, to, filter, place).tensor;
  // The colour of a transparent pixel must not bleed into its neighbours.
  from.tensor = premultiplied(from);
  return unpremultiplied(resampled(from, to, filter, place));
}

}  // namespace tenvert
