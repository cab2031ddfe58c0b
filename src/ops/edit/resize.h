#pragma once

#include <memory>
#include <vector>

#include "ops/edit/edit_scope.h"
#include "ops/edit/resample.h"

namespace tenvert {

// The --filter options that go with a --resize. The last that matches a tensor wins.
class Filters {
 public:
  // Throws UsageError.
  void add(EditScope scope, std::string_view name);
  bool are_limited() const;
  Filter choose(const Path& path);
  void require_matches() const;

 private:
  std::vector<std::pair<EditScope, Filter>> choices_;
};

// --resize, bit for bit as Pillow's `resize`.
struct Resize {
  // Throws UsageError.
  static Resize parse(std::string_view text, std::shared_ptr<Filters> filters);
  Tensor apply(const Tensor& tensor, const Place& place) const;

  PictureSize size;
  bool keeps_proportions;  // if true, `size` is that of the shorter side
  std::shared_ptr<Filters> filters;
};

}  // namespace tenvert
