#pragma once

#include <string>
#include "models/mlflow/check.h"

namespace tenvert::mlflow {

// Checks one column or tensor of a document against its place in the signature.
class InputCheck {
 public:
  InputCheck(const Signature& signature, Role role, Delivery delivery, bool is_table,
             Findings& findings)
      : is_reply_(role == Role::kResponse),
        has_hints_(signature.enforcement == Signature::Enforcement::kTypeHints),
        is_table_(is_table),
        delivery_(delivery),
        findings_(findings) {}

  void check(const TensorSpec& spec, const Node& node, const Path& path) const;

 private:
  std::string subject(const TensorSpec& spec) const;
  bool takes_dtype(const TensorSpec& spec, const Node& node) const;
  void check_shape(const TensorSpec& spec, DType dtype, const Shape& shape,
                   const Place& place) const;
  void check_dates(const Tensor& texts, const Place& place) const;
  void check_nested(const TensorSpec& spec, const Node& node, const Place& place) const;

  bool is_reply_;
  bool has_hints_;
  bool is_table_;
  Delivery delivery_;
  Findings& findings_;
};

}  // namespace tenvert::mlflow
