#pragma once

#include "ops/edit/arithmetic.h"
#include "ops/edit/cast.h"
#include "ops/edit/edit_scope.h"

namespace tenvert {

// A run of --subtract and --divide, and the adjacent --cast options after it. Either may be empty.
class ValueEdit {
 public:
  void add(EditScope scope, Step step) { steps_.emplace_back(std::move(scope), std::move(step)); }
  void add(EditScope scope, DType dtype) { casts_.emplace_back(std::move(scope), dtype); }

  bool has_steps() const { return !steps_.empty(); }
  bool has_casts() const { return !casts_.empty(); }
  bool casts_to(DType dtype, const std::optional<Path>& path) const;
  // Whether a step gives each item of this tensor's last axis a number of its own.
  bool needs_axes(DType dtype, const Path& path);
  Tensor apply(const Tensor& tensor, const Place& place, Rounding rounding, LateCasts* late);
  // After a tree: warns if a bare --cast was meant for its floats, and rounded its integers too.
  void warn_of_rounded_integers(Findings& findings);
  void require_matches() const;

 private:
  std::vector<std::pair<EditScope, Step>> steps_;
  std::vector<std::pair<EditScope, DType>> casts_;
  bool has_floats_ = false;
  std::vector<std::string> rounded_integers_;
  DType rounded_to_ = DType::kFloat32;
};

}  // namespace tenvert
