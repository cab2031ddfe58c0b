#pragma once

#include <optional>
#include <string_view>

#include "document/signature.h"
#include "tensor/shape.h"

namespace tenvert {

// What one step of perf_analyzer is to a model: a row of its batch, or its whole input if it does
// not batch. Without a model, a step is a row.
class StepModel {
 public:
  // `expected` may be null.
  StepModel(const Expectation* expected, Role role);

  bool is_known() const { return signature_ != nullptr; }
  // Whether a step holds all of the tensor. A shape tensor has no batch even in a model with one.
  bool is_whole(std::string_view name) const;
  // The sizes of the tensor in one step, with kAnySize for the open ones. Empty if unknown.
  std::optional<Shape> dims(std::string_view name) const;

 private:
  const Signature* signature_;
  std::optional<SpecIndex> specs_;
  bool batches_;
};

}  // namespace tenvert
